"""The interactive decision regions plot and its gestures."""
