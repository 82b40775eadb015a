"""Grading of submitted losses and weights against an answer key, without Qt."""
