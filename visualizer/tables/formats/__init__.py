"""File format readers. Each produces a `Grid`, so that later stages are format-independent."""
