"""Read-only computations on a scene: breakdowns, reports, status messages and scripts."""
