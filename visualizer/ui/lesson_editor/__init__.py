"""The lesson editor: its dock, its step and challenge forms, and its save flow."""
