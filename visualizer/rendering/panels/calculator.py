"""Builds the calculator panel: the softmax computation for user-entered logits."""

import math

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from visualizer.analysis.softmax_breakdown import SoftmaxBreakdown
from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.rendering.drawing import ALIGN_CENTER, draw_text
from visualizer.rendering.table_content.blocks import (
    Cell,
    EditableNumber,
    ImageBlock,
    Row,
    TableBlock,
    TableContent,
    TextBlock,
    create_class_cell,
    create_header_row,
)
from visualizer.rendering.table_content.layout import PADDING
from visualizer.rendering.table_content.softmax_table import (
    TableColumn,
    build_softmax_table,
    create_number_cells,
    format_loss_line,
)
from visualizer.rendering.theme import TEXT_SIZE, Theme, get_pen
from visualizer.scene.interaction_state import RenderState

LOGIT_RANGE = (-10.0, 10.0)
PIXEL_CELL_SIZE = 34
MAX_EXPONENT = 709  # above this, eᶻ overflows float64


def build_calculator_table(state: RenderState) -> TableContent:
    """Return the editable inputs and the softmax breakdown of the calculator in `state`."""
    calculator = state.calculator
    breakdown = SoftmaxBreakdown.from_calculator(calculator)
    logits = calculator.z
    if calculator.is_probability_input:
        probabilities = [math.exp(z) for z in logits]
        input_cells = [
            _create_editable_cell(row, value, EditableNumber(value, 0.005, (0.001, 1)))
            for row, value in enumerate(probabilities)
        ]
        columns = [
            TableColumn(
                "y_hat",
                tr("Input")
                if "a" in state.interaction.columns
                else f"{tr('Probability')} {state.interaction.probability_symbol}",
                62,
                input_cells,
                number_formatting.format_exp(breakdown.log_sum_exp - calculator.shift),
            ),
            TableColumn("z", tr("Logit z"), 54, create_number_cells(np.array(logits))),
        ]
    else:
        input_cells = [
            _create_editable_cell(row, z, EditableNumber(z, 0.1, LOGIT_RANGE))
            for row, z in enumerate(logits)
        ]
        columns = [TableColumn("z", tr("Logit z"), 70, input_cells)]
    if calculator.shift:
        title = number_formatting.format_signed_sum(
            ["z", number_formatting.format_compact(calculator.shift)]
        )
        columns.append(
            TableColumn(
                "shifted",
                title,
                54,
                [Cell(number_formatting.format_compact(z)) for z in breakdown.z],
            )
        )
    table = build_softmax_table(
        breakdown,
        state,
        columns,
        calculator.show_sigmoids,
        calculator.is_probability_input and not calculator.shift,
    )
    content: TableContent = [table]
    if image := calculator.image:
        height = math.isqrt(len(image.pixels)) * PIXEL_CELL_SIZE
        content.insert(0, ImageBlock(_paint_pixels, height, image.pixels))
    if loss := format_loss_line(breakdown, state):
        content.append(TextBlock(loss))
    is_shifted = calculator.shift or np.abs(breakdown.z).max() > MAX_EXPONENT
    if state.interaction.columns == ("code",):
        return _build_float64_table(breakdown)
    if is_shifted and "code" in state.interaction.columns:
        content += _build_float64_table(breakdown)
    elif calculator.is_probability_input and abs(breakdown.log_sum_exp) > 5e-4:
        content.append(
            TextBlock(tr("The inputs do not add up to 1, so softmax rescales them."), muted=True)
        )
    return content


def _build_float64_table(breakdown: SoftmaxBreakdown) -> TableContent:
    """Compare the float64 results of naive softmax with those after subtracting the maximum."""
    z = breakdown.z
    with np.errstate(all="ignore"):
        exponentials = np.exp(z)
        shifted_exponentials = np.exp(z - z.max())
        columns = (
            exponentials,
            exponentials / exponentials.sum(),
            z - z.max(),
            shifted_exponentials,
            shifted_exponentials / shifted_exponentials.sum(),
        )

    def create_cells(values: np.ndarray) -> list[Cell]:
        finite_texts = iter(number_formatting.format_column(values[np.isfinite(values)].tolist()))
        value_cells = []
        for value in values:
            if math.isfinite(value):
                value_cells.append(Cell(next(finite_texts)))
            else:
                text = tr("overflow") if math.isinf(value) else "?"
                value_cells.append(Cell(text, background=(0.15, "#e5484d")))
        return value_cells

    rows = [
        Row([create_class_cell(point_class), *row])
        for point_class, *row in zip(breakdown.classes, *map(create_cells, columns), strict=True)
    ]
    header = create_header_row(tr("in float64"), "eᶻ", "a", "z − max", "eᶻ⁻ᵐᵃˣ", "a")
    has_invalid_probabilities = not np.isfinite(columns[1]).all()
    explanation = (
        tr("Plain eᶻ gives no valid a. Subtracting the maximum first gives the correct a.")
        if has_invalid_probabilities
        else tr("Adding a constant to every logit changes no probability.")
    )
    return [TableBlock([header, *rows], [0] * 5), TextBlock(explanation, muted=True)]


def _create_editable_cell(row: int, value: float, editable_number: EditableNumber) -> Cell:
    return Cell(number_formatting.format_compact(value), key=row, editable_number=editable_number)


def _paint_pixels(painter: QPainter, area: QRectF, theme: Theme, *gray_levels: float) -> None:
    side = math.isqrt(len(gray_levels))
    top = area.top()
    for index, gray_level in enumerate(gray_levels):
        row, column = divmod(index, side)
        rect = QRectF(
            PADDING + column * PIXEL_CELL_SIZE, top + row * PIXEL_CELL_SIZE, *[PIXEL_CELL_SIZE] * 2
        )
        painter.setPen(get_pen(theme.muted))
        painter.setBrush(QColor(int(gray_level), int(gray_level), int(gray_level)))
        painter.drawRect(rect)
        color = "#000000" if gray_level > 118 else "#ffffff"
        draw_text(
            painter, rect.center().x(), rect.center().y(), f"{gray_level:g}", color, ALIGN_CENTER
        )
    vector_text = f"→  x = ({', '.join(f'{gray_level:g}' for gray_level in gray_levels)})"
    left = side * PIXEL_CELL_SIZE + 18
    y = top + side * PIXEL_CELL_SIZE / 2
    draw_text(painter, left, y, vector_text, theme.foreground, size=TEXT_SIZE)
