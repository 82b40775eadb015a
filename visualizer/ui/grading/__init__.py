"""The Grade Submissions window."""
