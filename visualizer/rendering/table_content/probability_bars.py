"""Builds a table with one labeled probability bar per class."""

from collections.abc import Sequence

import numpy as np

from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.rendering.table_content.blocks import (
    Cell,
    Row,
    TableBlock,
    create_class_cell,
    create_header_row,
)
from visualizer.scene.dataset import PointClass

BAR_WIDTH = 88
COUNT_WIDTH = 40
MIN_DISPLAYED_PROBABILITY = 0.0005
OTHER_CLASSES_COLOR = "#8a93a6"


def build_probability_bars(
    classes: Sequence[PointClass],
    probabilities: FloatArray | None,
    max_rows: int | None = None,
    title: str = "",
    sample_counts: IntArray | None = None,
) -> TableBlock:
    """Return a header and a bar for each of `classes`. A unique maximum is bold.

    `probabilities` has shape (C,), or is None for empty bars. With more than `max_rows` classes,
    the most probable come first and the last row sums the others. `title` replaces the default
    header of the bars. `sample_counts`, of shape (C,), adds a column.
    """
    values = np.zeros(len(classes)) if probabilities is None else probabilities
    groups = [[index] for index in range(len(classes))]
    if max_rows and len(classes) > max_rows:
        order = np.argsort(-values, kind="stable").tolist()
        groups = [*([index] for index in order[: max_rows - 1]), order[max_rows - 1 :]]
    titles = ["", title or tr("Probability")]
    if sample_counts is not None:
        titles.append(tr("Draws"))
    rows = [create_header_row(*titles)]
    predicted_group = np.flatnonzero(values == values.max(initial=0)).tolist()
    for group in groups:
        probability = float(values[group].sum())
        if len(group) == 1:
            name_cell = create_class_cell(classes[group[0]])
            color = classes[group[0]].color
        else:
            name_cell = Cell(tr("{count} others", count=len(group)), muted=True)
            color = OTHER_CLASSES_COLOR
        text = (
            number_formatting.MISSING_VALUE_TEXT
            if probabilities is None
            else _format_percent(probability)
        )
        cells = [name_cell, Cell(text, bold=group == predicted_group, bar=(probability, color))]
        if sample_counts is not None:
            cells.append(Cell(str(sample_counts[group].sum())))
        rows.append(Row(cells))
    return TableBlock(rows, [BAR_WIDTH, COUNT_WIDTH][: len(titles) - 1], stretch_column=1)


def _format_percent(probability: float) -> str:
    if probability < MIN_DISPLAYED_PROBABILITY:
        return "<0.1%"
    return number_formatting.format_percent(probability)
