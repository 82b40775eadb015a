"""The feature space panel: its chart, point sample, projection and view range."""
