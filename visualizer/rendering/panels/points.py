"""Builds the table of points, numbered as in the plot and in the gradient step panel."""

import numpy as np

from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.rendering.drawing import measure_text_width
from visualizer.rendering.table_content.blocks import (
    Cell,
    Row,
    TableBlock,
    TableContent,
    TextBlock,
    create_class_cell,
    create_header_row,
)
from visualizer.rendering.table_content.layout import MARKER_WIDTH, PADDING
from visualizer.scene.interaction_state import RenderState

ROWS_PER_TABLE = 15  # longer lists are split into tables that can be laid out side by side
MAX_NAME_WIDTH = 160  # pixels; wider than in other tables, since an exercise needs full names
MAX_INPUT_DIGITS = 10
MAX_LISTED_POINTS = 2 * ROWS_PER_TABLE


def build_points_table(state: RenderState) -> TableContent:
    """Return the first `MAX_LISTED_POINTS` points of the dataset in `state` as tables.

    They contain no model output, so they can be used in an exercise.
    """
    dataset = state.scene.dataset
    points = state.scene.run.points
    if not len(dataset):
        return [TextBlock(tr("There are no points."), muted=True)]
    xy = dataset.xy[:, :MAX_LISTED_POINTS]
    # Use 6 digits, plus the leading digits that the values have in common, as timestamps do.
    common_digits = np.log10(np.maximum(np.abs(xy).max(axis=1) / state.scene.display.view.span, 1))
    digits = np.minimum(6 + common_digits.astype(int), 15).tolist()
    rows = []
    for index, position in enumerate(xy.T.tolist()):
        cells = [
            Cell(str(index + 1), muted=True),
            create_class_cell(dataset.classes[dataset.labels[index]]),
            *map(Cell, map(_format_coordinate, position, digits, strict=False)),
        ]
        rows.append(Row([*cells, Cell(tr("test") if points.test_mask[index] else "", muted=True)]))
    header = create_header_row(tr("point"), tr("class"), *dataset.axis_titles, "")
    widths = _compute_column_widths(rows)
    content: TableContent = [
        TableBlock(
            [header, *rows[start : start + ROWS_PER_TABLE]],
            widths,
            name_column_count=2,
            stretch_column=1,
        )
        for start in range(0, len(rows), ROWS_PER_TABLE)
    ]
    if omitted_count := len(dataset) - len(rows):
        content.append(
            TextBlock(tr("Points not shown: {count:,}", count=omitted_count), muted=True)
        )
    return content


def _compute_column_widths(rows: list[Row]) -> list[float]:
    """Return column widths that fit all `rows`, so that the columns of all tables align."""
    columns = zip(*(row.cells for row in rows), strict=True)
    _, name_width, x1_width, x2_width, test_width = (
        max(measure_text_width(cell.text) for cell in cells) for cells in columns
    )
    text_widths = (
        min(name_width, MAX_NAME_WIDTH) + MARKER_WIDTH,
        max(x1_width, 50),
        max(x2_width, 50),
        test_width,
    )
    return [width + 2 * PADDING if width else 0 for width in text_widths]


def _format_coordinate(value: float, digits: int) -> str:
    """Format `value` exactly if it is a short decimal or a fraction, otherwise to `digits`."""
    if float(f"{value:.{MAX_INPUT_DIGITS}g}") == value:
        return number_formatting.format_compact(value, MAX_INPUT_DIGITS)
    return number_formatting.format_fraction(value) or number_formatting.format_compact(
        value, digits
    )
