"""Builds the prediction panel: the probabilities at the query point, and their computation."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from visualizer.analysis.softmax_breakdown import SoftmaxBreakdown
from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.model.array_types import FloatArray
from visualizer.model.features import get_feature_names
from visualizer.model.softmax import sigmoid, softmax
from visualizer.rendering.chart import ViewTransform
from visualizer.rendering.drawing import ALIGN_CENTER, ALIGN_RIGHT, draw_polylines, draw_text
from visualizer.rendering.table_content.blocks import (
    Cell,
    ImageBlock,
    Row,
    TableBlock,
    TableContent,
    TextBlock,
    create_class_cell,
    create_header_row,
)
from visualizer.rendering.table_content.probability_bars import build_probability_bars
from visualizer.rendering.table_content.softmax_table import (
    TableColumn,
    build_softmax_table,
    count_display_digits,
    create_number_cells,
    draw_sample_counts,
    format_loss_line,
)
from visualizer.rendering.theme import Theme, get_pen
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.scene import Scene
from visualizer.scene.view_range import Point, ViewRange

MAX_CLASSES_WITHOUT_SUMMARY = 5
SIGMOID_HEIGHT = 92
LOG_CURVE_HEIGHT = 130


def build_prediction_table(state: RenderState, max_bars: int | None = None) -> TableContent:
    """Return the prediction at the query point of `state`, as bars or as the full computation.

    `max_bars` limits the number of bars, if the computation is hidden.
    """
    scene = state.scene
    position = state.prediction_point
    breakdown = SoftmaxBreakdown.from_position(scene, position)
    if breakdown is None:
        note = (
            create_uninitialized_note()
            if scene.run.model.active_mask.any()
            else TextBlock(tr("Add points to get a prediction."), muted=True)
        )
        return [note, build_probability_bars(scene.dataset.classes, None, max_bars)]
    digits = count_display_digits(breakdown)
    coordinates = (number_formatting.format_compact(value, digits) for value in breakdown.x)
    position_text = f"x = ({', '.join(coordinates)})"
    if state.interaction.panels.lesson_ids:  # its large text wraps
        position_text = position_text.replace(" ", "\N{NO-BREAK SPACE}")
    if state.shows_math:
        heading = (
            f"{tr('Query point')} {position_text}    {format_loss_line(breakdown, state)}".strip()
        )
        return [TextBlock(heading), *_build_computation(state, breakdown, position)]
    temperature = scene.display.temperature
    if temperature != 1:
        position_text += f", T = {number_formatting.format_compact(temperature, 2)}"
    bars = build_probability_bars(
        breakdown.classes,
        softmax(breakdown.z / temperature),
        max_bars,
        tr("Probability at {position}", position=position_text),
        draw_sample_counts(breakdown.z, state),
    )
    return [bars, *_build_log_curve(state, breakdown)]


def _build_computation(
    state: RenderState, breakdown: SoftmaxBreakdown, position: Point
) -> TableContent:
    """Return the softmax table of `breakdown`, with the notes and curves that `state` enables."""
    scene = state.scene
    digits = count_display_digits(breakdown)
    logit_column = TableColumn("z", tr("Logit z"), 54, create_number_cells(breakdown.z))
    content: TableContent = [
        *_build_log_curve(state, breakdown),  # first, so that it is visible on a small screen
        build_softmax_table(breakdown, state, [logit_column]),
        *_build_stack_table(scene, breakdown, position),
    ]
    if breakdown.degree > 1:
        named_features = zip(
            get_feature_names(breakdown.degree)[2:], breakdown.inputs[2:], strict=True
        )
        feature_texts = (
            f"{name} = {number_formatting.format_compact(value, digits)}".replace(
                " ", "\N{NO-BREAK SPACE}"
            )
            for name, value in named_features
        )
        content.append(TextBlock(",  ".join(feature_texts), muted=True))
    # With many classes, the predicted class's row may be scrolled out of view.
    if len(breakdown.z) > MAX_CLASSES_WITHOUT_SUMMARY and "a" in state.interaction.columns:
        predicted_row = int(breakdown.z.argmax())
        prediction_text = tr(
            "Predicted class: {name}, with probability {a}",
            name=breakdown.classes[predicted_row].name,
            a=number_formatting.format_fixed(breakdown.a[predicted_row]),
        )
        content.insert(0, TextBlock(prediction_text))
    if (
        np.count_nonzero(breakdown.z == breakdown.z.max()) > 1
        and "hardmax" in state.interaction.columns
    ):
        content.append(
            TextBlock(tr("The largest logits tie, so hardmax takes the first."), muted=True)
        )
    if (
        len(breakdown.z) == 2
        and not scene.display.show_log_curve
        and "sigmoid" in state.interaction.columns
    ):
        difference = float(breakdown.z[1] - breakdown.z[0])
        probability_text = number_formatting.format_fixed(float(sigmoid(np.array(difference))))
        second_class = breakdown.classes[1]
        difference_text = number_formatting.format_fixed(difference)
        symbol = state.interaction.probability_symbol
        content += [
            TextBlock(
                f"{symbol}({second_class.name}) = σ(z₂ − z₁) = σ({difference_text})"
                f" = {probability_text}"
            ),
            ImageBlock(_paint_sigmoid, SIGMOID_HEIGHT, (difference, second_class.color)),
        ]
    return content


def _build_log_curve(state: RenderState, breakdown: SoftmaxBreakdown) -> TableContent:
    """Return the curve −ln a for the true or else the predicted class, if `state` enables it."""
    if not state.scene.display.show_log_curve:
        return []
    row = int(breakdown.z.argmax()) if breakdown.true_row is None else breakdown.true_row
    loss = breakdown.log_sum_exp - float(breakdown.z[row])
    point_class = breakdown.classes[row]
    curve = ImageBlock(
        _paint_log_curve,
        LOG_CURVE_HEIGHT,
        (loss, point_class.color, state.interaction.probability_symbol),
    )
    if breakdown.true_row is not None:
        return [curve]
    caption = tr("The loss of a point of {name} here:", name=point_class.name)
    return [TextBlock(caption, muted=True), curve]


def _build_stack_table(scene: Scene, breakdown: SoftmaxBreakdown, position: Point) -> TableContent:
    """Return the count and the loss per class at `position`, if several points coincide there."""
    labels = scene.dataset.get_labels_at(position)
    if len(labels) < 2:
        return []
    rows = [
        create_header_row(
            tr("{count:,} points here", count=len(labels)), tr("points"), f"{tr('Loss')} L"
        )
    ]
    for label, count in zip(*np.unique(labels, return_counts=True), strict=True):
        loss = breakdown.log_sum_exp - breakdown.z[scene.run.model.class_to_row[label]]
        cells = Cell(f"{count:,}"), Cell(number_formatting.format_fixed(loss))
        rows.append(Row([create_class_cell(scene.dataset.classes[label]), *cells]))
    return [TableBlock(rows, [50, 54])]


def create_uninitialized_note() -> TextBlock:
    return TextBlock(tr("The first training step initializes the weights."), muted=True)


def _paint_sigmoid(
    painter: QPainter, area: QRectF, theme: Theme, difference: float, color: str
) -> None:
    z = np.append(np.linspace(-8, 8, 65), difference)
    view = ViewRange(-8, 8, 0, 1)
    _paint_curve(painter, area, theme, view, "z₂ − z₁ →", np.array([z, sigmoid(z)]), color)


def _paint_log_curve(
    painter: QPainter, area: QRectF, theme: Theme, loss: float, color: str, symbol: str
) -> None:
    view = ViewRange(0, 1, 0, 4 if loss <= 4 else 2 * math.ceil(min(loss, 50) / 2))
    losses = np.append(view.y_max * np.linspace(1, 0, 65) ** 2, loss)
    _paint_curve(
        painter, area, theme, view, f"{symbol} →", np.array([np.exp(-losses), losses]), color
    )
    label = f"L = −ln {symbol} = {number_formatting.format_fixed(loss)}"
    draw_text(painter, area.right() - 18, area.top() + 18, label, theme.foreground, ALIGN_RIGHT)


def _paint_curve(
    painter: QPainter,
    area: QRectF,
    theme: Theme,
    view: ViewRange,
    title: str,
    xy: FloatArray,
    color: str,
) -> None:
    """Plot the curve `xy` (2 × n) in `area`. The last column is the point to mark on it."""
    rect = area.adjusted(34, 6, -12, -22)
    transform = ViewTransform(view, rect.width(), rect.height())
    pixels = transform.to_pixels(xy).T.clip(0, transform[1:]) + rect.topLeft().toTuple()
    for fraction in (0, 0.5, 1):
        x = rect.left() + fraction * rect.width()
        y = rect.bottom() - fraction * rect.height()
        x_text, y_text = (
            number_formatting.format_compact(value) for value in view.low + fraction * view.span
        )
        painter.setPen(get_pen(theme.border))
        painter.drawLines(
            [QLineF(rect.left(), y, rect.right(), y), QLineF(x, rect.top(), x, rect.bottom())]
        )
        draw_text(painter, rect.left() - 8, y, y_text, theme.muted, ALIGN_RIGHT)
        draw_text(painter, x, rect.bottom() + 13, x_text, theme.muted, ALIGN_CENTER)
    draw_text(
        painter,
        rect.left() + 0.75 * rect.width(),
        rect.bottom() + 13,
        title,
        theme.muted,
        ALIGN_CENTER,
    )
    draw_polylines(painter, [pixels[:-1]], get_pen(theme.foreground, 1.5), use_segments=False)
    x, y = pixels[-1]
    painter.setPen(get_pen(color, 1.2, dashed=True))
    painter.drawLines([QLineF(x, rect.bottom(), x, y), QLineF(rect.left(), y, x, y)])
    painter.setPen(get_pen(theme.background, 1.5))
    painter.setBrush(QColor(color))
    painter.drawEllipse(QPointF(x, y), 5.5, 5.5)
