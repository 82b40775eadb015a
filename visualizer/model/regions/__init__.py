"""The shapes of decision regions: exact polygons, or curves traced on a grid."""
