"""Controllers and dialogs that open, save, export and recover files."""
