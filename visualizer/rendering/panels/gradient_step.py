"""Builds the gradient step panel: the next step's intermediate values, for checking by hand."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from visualizer.analysis.softmax_breakdown import LossBreakdown, StepBreakdown
from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.features import (
    AXIS_ORIGIN,
    compute_polynomial_features,
    get_feature_names,
    get_weight_titles,
)
from visualizer.model.training.convergence import StopReason
from visualizer.rendering.panels.prediction import create_uninitialized_note
from visualizer.rendering.table_content.blocks import (
    HIGHLIGHT_BACKGROUND,
    Cell,
    Row,
    TableBlock,
    TableContent,
    TextBlock,
    create_class_cell,
    create_header_row,
)
from visualizer.scene.dataset import PointClass
from visualizer.scene.interaction_state import InteractionState, RenderState

POINT_COLUMN_WIDTH = 54


def build_step_table(
    state: RenderState,
    step: StepBreakdown | None = None,
    first_index: int = 0,
    point_count: int = 6,
) -> TableContent:
    """Return the tables for `step`, which an export computes from `state` if it is None.

    Only `point_count` points, starting at `first_index`, are evaluated.
    """
    if not state.current_scene.run.can_train:
        return [TextBlock(tr("Add points of two classes to see a gradient step."), muted=True)]
    if (step.before if step else state.current_scene.run).needs_initialization:
        return [create_uninitialized_note()]
    if step is None and state.is_live:
        return [TextBlock(tr("Computing the next step…"), muted=True)]
    step = step or StepBreakdown.from_run(state.current_scene.run)
    run = step.before
    blocks = state.interaction.blocks
    classes = [state.current_scene.dataset.classes[label] for label in run.model.active_classes]
    title = tr("Step {now:,} → {next:,}", now=run.step, next=run.step + 1)
    content: TableContent = (
        [TextBlock(f"{title}:  {_describe_update_rule(step)}")] if "after" in blocks else []
    )
    content += [TextBlock(text, muted=True) for text in _collect_notes(state, step)]
    content += _build_points_table(
        state, step, classes, step.point_indices[first_index : first_index + point_count]
    )
    omitted_count = len(step.point_indices) - point_count
    if not state.is_live and omitted_count > 0:  # an exported figure cannot scroll
        content.append(
            TextBlock(tr("Points not shown: {count:,}", count=omitted_count), muted=True)
        )
    if "L" in blocks:
        m = len(step.point_indices)
        loss = run.step_evaluation.loss
        mean_name = "J" if m == run.points.training_count else tr("batch mean")
        sum_text = number_formatting.format_fixed(loss * m)
        mean_text = number_formatting.format_fixed(loss)
        content.append(TextBlock(f"ΣL = {sum_text}      {mean_name} = ΣL / {m:,} = {mean_text}"))
    if run.model.is_linear:
        if "gradient" in blocks:
            input_symbol = "U" if step.scaling else "X"
            penalty = ""
            if run.settings.l2:
                penalty = " + λW/σ²" if step.scaling else " + λW"
            content.append(TextBlock(f"dW = dZ {input_symbol}ᵀ / m{penalty}      db = Σdz / m"))
        content += _build_weights_table(state.interaction, step, classes)
    return content


def _describe_update_rule(step: StepBreakdown) -> str:
    if step.after.stop_reason is StopReason.DIVERGED:
        return tr("it would overflow, so it is not taken.")
    return step.after.checkpoint.optimizer.describe_step(step.before.settings.lr)


def _collect_notes(state: RenderState, step: StepBreakdown) -> list[str]:
    """Return notes on why the values of `step` differ from those in other panels."""
    notes = []
    m = step.before.points.training_count
    if state.scene is not state.current_scene:
        notes.append(tr("This step would use the latest points, not the displayed ones."))
    if (size := len(step.point_indices)) < m:
        notes.append(tr("This step's batch is {size:,} of the {m:,} points.", size=size, m=m))
    if scaling := step.scaling:
        names = get_feature_names(step.before.model.degree)
        origin = step.before.problem.origin
        prefix = "x" if origin == AXIS_ORIGIN else "t"
        formulas = []
        if origin != AXIS_ORIGIN:
            for subscript, center, scale in zip("₁₂", origin, scaling.scale, strict=False):
                formulas.append(
                    f"t{subscript} = {_format_centered(f'x{subscript}', center, scale)}"
                )
        for name, center, scale in zip(names, scaling.center, scaling.scale, strict=True):
            numerator = _format_centered(name.replace("x", prefix), center, scale)
            denominator = number_formatting.format_compact(scale, 5)
            formulas.append(f"u({name}) = ({numerator}) / {denominator}")
        notes.append(tr("W and b here are for the standardized inputs:"))
        notes.append(
            ",   ".join(formula.replace(" ", "\N{NO-BREAK SPACE}") for formula in formulas)
        )
    return notes


def _format_centered(name: str, center: float, scale: float) -> str:
    """Format `name` minus `center`, with enough digits to resolve a hundredth of `scale`."""
    digits = _count_significant_digits(center, scale / 100, max_digits=15)
    offset = number_formatting.format_compact(-center, digits)
    return number_formatting.format_signed_sum([name, offset])


def _count_significant_digits(value: float, change: float, max_digits: int = 7) -> int:
    """Return how many digits of `value` are needed to show the first three digits of `change`."""
    return min(max(int(np.log10(abs(value) / max(change, 1e-12) + 1)) + 3, 4), max_digits)


def _build_points_table(
    state: RenderState, step: StepBreakdown, classes: Sequence[PointClass], indices: IntArray
) -> TableContent:
    points = step.before.points
    breakdown = LossBreakdown.from_points(step.before, indices)
    point_ids = points.point_ids[indices].tolist()

    def create_cells(
        values: FloatArray | IntArray, texts: Iterable[str], muted: bool = False
    ) -> list[Cell]:
        return [
            Cell(
                text,
                muted or not value,
                key=point_id,
                is_selected=point_id == state.interaction.selected_point_id,
            )
            for value, text, point_id in zip(values.tolist(), texts, point_ids, strict=True)
        ]

    def create_input_rows(title: str, matrix: FloatArray, name_template: str) -> list[Row]:
        names = get_feature_names(step.before.model.degree)
        return [
            Row(
                [
                    Cell("" if row else title),
                    Cell(name_template.format(name)),
                    *create_cells(matrix[row], map(number_formatting.format_compact, matrix[row])),
                ],
                has_separator=name == names[-1],
            )
            for row, name in enumerate(names)
        ]

    def create_class_rows(
        title: str,
        matrix: FloatArray,
        format_values: Callable[[list[float]], list[str]] = number_formatting.format_column,
    ) -> list[Row]:
        texts = np.reshape(format_values(matrix.ravel().tolist()), matrix.shape)
        return _create_matrix_rows(
            title, classes, list(map(create_cells, matrix, texts.tolist(), strict=False))
        )

    x = compute_polynomial_features(points.x[:, indices], step.before.model.degree)
    centered = compute_polynomial_features(
        points.x[:, indices], step.before.model.degree, step.before.problem.origin
    )
    header = Row(
        [
            Cell(tr("point"), True),
            Cell(),
            *create_cells(indices + 1, map(str, indices + 1), muted=True),
        ],
        has_separator=True,
    )
    rows = {
        "X": create_input_rows("X", x, "{}")
        + (
            create_input_rows("U", step.scaling.transform_inputs(centered), "u({})")
            if step.scaling
            else []
        ),
        "Z": create_class_rows("Z", breakdown.z),
        "Y": create_class_rows(
            "Y", breakdown.y, partial(number_formatting.format_column, decimals=0)
        ),
        "Y_hat": create_class_rows("Ŷ", breakdown.a),
        "dZ": create_class_rows("dZ", breakdown.dz),
        "L": [
            Row(
                [
                    Cell("L"),
                    Cell(),
                    *create_cells(
                        breakdown.losses, number_formatting.format_column(breakdown.losses.tolist())
                    ),
                ]
            )
        ],
    }
    return _build_selected_blocks(
        state.interaction, header, rows, [POINT_COLUMN_WIDTH] * len(indices)
    )


def _build_weights_table(
    interaction: InteractionState, step: StepBreakdown, classes: Sequence[PointClass]
) -> TableContent:
    before, after = step.weights
    max_magnitudes = np.abs(before).max(axis=0)
    change = np.abs(after - before).max(axis=0)
    column_digits = [
        _count_significant_digits(*pair) if pair[1] else 4
        for pair in zip(max_magnitudes, change, strict=True)
    ]

    def create_class_rows(
        title: str, matrix: FloatArray, digits: Sequence[int] = (4,) * len(column_digits)
    ) -> list[Row]:
        columns = map(
            number_formatting.format_significant_column, matrix.T.tolist(), digits, strict=False
        )
        cells = [list(map(Cell, row)) for row in zip(*columns, strict=True)]
        return _create_matrix_rows(title, classes, cells)

    gradients = {"dW, db": step.gradient} | step.optimizer_state
    rows = {
        "gradient": [row for pair in gradients.items() for row in create_class_rows(*pair)],
        "before": create_class_rows(tr("before"), before, column_digits),
        "change": create_class_rows(tr("change"), after - before),
        "after": create_class_rows(tr("after"), after, column_digits),
    }
    return _build_selected_blocks(
        interaction,
        create_header_row("", "", *get_weight_titles(step.before.model.degree)),
        rows,
        [70] * len(column_digits),
    )


def _build_selected_blocks(
    interaction: InteractionState, header: Row, rows: dict[str, list[Row]], widths: Sequence[float]
) -> TableContent:
    """Return a table of the `rows` named in `interaction.blocks`, or nothing if there are none."""
    selected_rows = [
        _highlight_row(row) if interaction.is_highlighted(name, row_index) else row
        for name in rows
        if name in interaction.blocks
        for row_index, row in enumerate(rows[name])
    ]
    return (
        [TableBlock([header, *selected_rows], [0, *widths], name_column_count=2)]
        if selected_rows
        else []
    )


def _highlight_row(row: Row) -> Row:
    highlighted_cells = (
        cell._replace(background=HIGHLIGHT_BACKGROUND, is_selected=False) for cell in row.cells[2:]
    )
    return row._replace(cells=[*row.cells[:2], *highlighted_cells])


def _create_matrix_rows(
    title: str, classes: Sequence[PointClass], matrix: Sequence[Sequence[Cell]]
) -> list[Row]:
    return [
        Row(
            [Cell("" if row else title), create_class_cell(point_class), *cells],
            has_separator=row == len(classes) - 1,
        )
        for row, (point_class, cells) in enumerate(zip(classes, matrix, strict=True))
    ]
