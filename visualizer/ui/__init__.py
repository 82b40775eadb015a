"""The window: its panels, gestures, dialogs and actions."""

import visualizer.rendering  # noqa: F401  # configures the environment before Qt loads
