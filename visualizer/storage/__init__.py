"""Loads and saves scenes: scene files, recovery files, tables and built-in datasets."""
