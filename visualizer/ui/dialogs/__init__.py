"""Dialogs for table import, figure export, reference curves and step counts."""
