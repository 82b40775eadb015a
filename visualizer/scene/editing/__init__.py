"""Documents, undo, and the editors that change a scene."""
