"""Builds the weights panel: the editable weights, and the equation of each boundary."""

import numpy as np

from visualizer.analysis.softmax_breakdown import get_display_weights
from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.model.features import get_weight_titles
from visualizer.rendering.chart import ViewTransform
from visualizer.rendering.plot_layers.regions import compute_partition
from visualizer.rendering.table_content.blocks import (
    HIGHLIGHT_BACKGROUND,
    Cell,
    EditableNumber,
    Row,
    TableBlock,
    TableContent,
    TextBlock,
    create_class_cell,
    create_header_row,
)
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.scene import Scene


def build_weights_table(state: RenderState) -> TableContent:
    scene = state.scene
    model = scene.run.model
    view = scene.display.view
    if not model.is_linear:
        reason = tr(
            "A network has too many weights to list. Choose the linear model to see W and b."
        )
        return [TextBlock(reason, muted=True)]
    # A drag of 100 pixels changes the logit by about 2 at the edge of the view.
    spans = np.ptp(model.compute_inputs(np.linspace(view.low, view.high, 3).T)[:-1], axis=1)
    drag_steps = (*(0.12 / np.where(spans > 0, spans, 1)).tolist(), 0.02)
    center_inputs = model.compute_inputs(np.array([view.center]).T)[:, 0]
    digits = number_formatting.count_required_digits(
        (model.output_layer * center_inputs).ravel().tolist()
    )
    inactive_mask = ~model.active_mask & model.active_mask.any()
    rows = [create_header_row("", *get_weight_titles(model.degree))]
    texts = [
        number_formatting.format_significant_column(column_weights, digits)
        for column_weights in get_display_weights(scene.run).T.tolist()
    ]
    for label, (point_class, weights) in enumerate(
        zip(scene.dataset.classes, get_display_weights(scene.run).tolist(), strict=True)
    ):
        muted = bool(inactive_mask[label])
        cells = [
            Cell(
                number_formatting.MISSING_VALUE_TEXT
                if scene.run.needs_initialization
                else texts[column][label],
                muted,
                background=HIGHLIGHT_BACKGROUND
                if state.interaction.is_highlighted(_get_parameter_name(column, weights), label)
                else None,
                key=(label, column),
                editable_number=EditableNumber(weight, step),
            )
            for column, (weight, step) in enumerate(zip(weights, drag_steps, strict=True))
        ]
        rows.append(Row([create_class_cell(point_class, muted=muted), *cells]))
    if model.degree > 1:  # transpose to one row per feature, since there are many
        header, *feature_rows = zip(*(row.cells for row in rows), strict=True)
        return [
            TableBlock(
                [Row(header, has_separator=True), *map(Row, feature_rows)],
                [76] * len(model.output_layer),
            )
        ]
    content: TableContent = [TableBlock(rows, [76] * 3)]
    if "boundaries" not in state.interaction.columns:
        return content
    # Use 10 times the view range, so that boundaries just outside the view are also listed.
    partition = compute_partition(model, ViewTransform(view.zoom(0.1, view.center), 1, 1))
    boundaries = partition.boundaries if partition else []
    pairs = sorted(boundary.class_pair for boundary in boundaries if boundary.class_pair)
    if pairs:
        classes = scene.dataset.classes
        boundary_rows = [
            Row(
                [
                    create_class_cell(classes[i]),
                    create_class_cell(classes[j]),
                    Cell(get_boundary_equation(scene, i, j)),
                ]
            )
            for i, j in pairs
        ]
        content.append(
            TableBlock(
                [create_header_row(tr("Boundaries"), "", "zᵢ − zⱼ = 0"), *boundary_rows],
                [0, 0],
                name_column_count=2,
                stretch_column=2,
            )
        )
    return content


def _get_parameter_name(column: int, row: list[float]) -> str:
    return "b" if column == len(row) - 1 else "W"


def get_boundary_equation(scene: Scene, first_label: int, second_label: int) -> str:
    """Return the equation of the boundary between the classes `first_label` and `second_label`."""
    weights = get_display_weights(scene.run)
    return number_formatting.format_boundary_equation(
        (weights[first_label] - weights[second_label]).tolist(), scene.display.view.center
    )
