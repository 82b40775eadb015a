"""Table import and export, shared by the window and the command line.

Import has three stages, so that the user can intervene before the slow one: `decode_table` finds
the rows and profiles a sample, `select_columns` selects the columns, and `extract_points` converts
only those.
"""

from visualizer.tables.column_selection import (
    ColumnIndices,
    ImageColumns,
    SelectedColumns,
    select_columns,
    select_default_columns,
    select_image_columns,
    suggest_image_columns,
)
from visualizer.tables.formats.encoding import get_encoding_warning, normalize_encoding_name
from visualizer.tables.points import ImportResult, extract_points
from visualizer.tables.reading import LabelFile, decode_table, parse_table, read_table
from visualizer.tables.table import Table
from visualizer.tables.writing import write_points, write_table

__all__ = [
    "ColumnIndices",
    "ImageColumns",
    "ImportResult",
    "LabelFile",
    "SelectedColumns",
    "Table",
    "decode_table",
    "extract_points",
    "get_encoding_warning",
    "normalize_encoding_name",
    "parse_table",
    "read_table",
    "select_columns",
    "select_default_columns",
    "select_image_columns",
    "suggest_image_columns",
    "write_points",
    "write_table",
]
