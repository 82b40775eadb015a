"""The command palette, which searches every command and setting by name."""
