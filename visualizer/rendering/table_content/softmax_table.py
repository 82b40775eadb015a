"""Builds the table of softmax values for one input: the query point or the calculator's."""

from typing import NamedTuple

import numpy as np

from visualizer.analysis.softmax_breakdown import FINITE_DIFFERENCE_STEP, SoftmaxBreakdown
from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.softmax import hardmax, sigmoid, softmax
from visualizer.rendering.table_content.blocks import (
    HIGHLIGHT_BACKGROUND,
    Cell,
    Row,
    TableBlock,
    create_class_cell,
    create_header_row,
)
from visualizer.rendering.table_content.probability_bars import (
    BAR_WIDTH,
    COUNT_WIDTH,
    MIN_DISPLAYED_PROBABILITY,
)
from visualizer.scene.interaction_state import ALL_COLUMNS, SAMPLES_COLUMN, RenderState

SAMPLE_COUNT = 100


class TableColumn(NamedTuple):
    """One column, with a cell for each class."""

    name: str  # the ID by which a lesson selects or highlights it
    title: str
    min_width: float
    cells: list[Cell]
    total: str = ""


def count_display_digits(breakdown: SoftmaxBreakdown) -> int:
    """Return the number of digits needed to show the terms of `breakdown`."""
    if breakdown.weights is None:
        return number_formatting.count_required_digits(breakdown.x)
    return number_formatting.count_required_digits(
        (breakdown.weights * (*breakdown.inputs, 1)).ravel().tolist()
    )


def format_loss_line(breakdown: SoftmaxBreakdown, state: RenderState) -> str:
    """Return the line "Loss L = −ln a = …", or "" without a true class or the column "L"."""
    if (
        breakdown.loss_breakdown is None
        or breakdown.true_row is None
        or "L" not in state.interaction.columns
    ):
        return ""
    loss = float(breakdown.loss_breakdown.losses[0])
    # Four digits of a, which a calculator needs to give three decimals of L.
    probability_text = number_formatting.format_exp(-loss)
    loss_text = number_formatting.format_fixed(round(loss, 3))
    return f"{tr('Loss')} L = −ln {probability_text} = {loss_text}"


def draw_sample_counts(z: FloatArray, state: RenderState) -> IntArray | None:
    """Count `SAMPLE_COUNT` draws from softmax(`z` / T), for the temperature and seeds of `state`.

    `z` and the result have shape (C,). Return None unless `SAMPLES_COLUMN` is enabled.
    """
    if SAMPLES_COLUMN not in state.interaction.columns:
        return None
    scene = state.scene
    generator = np.random.default_rng([scene.settings.seed, state.interaction.sample_seed])
    # `choice` inverts the cumulative distribution, so the counts change gradually with `z` and T.
    draws = generator.choice(len(z), SAMPLE_COUNT, p=softmax(z / scene.display.temperature))
    return np.bincount(draws, minlength=len(z))


def create_number_cells(values: np.ndarray) -> list[Cell]:
    return list(map(Cell, number_formatting.format_column(values.tolist())))


def build_softmax_table(
    breakdown: SoftmaxBreakdown,
    state: RenderState,
    leading_columns: list[TableColumn],
    show_sigmoids: bool = False,
    t_is_given: bool = False,
) -> TableBlock:
    """Return a table with a row per class: `leading_columns`, then the enabled softmax columns.

    `t_is_given` omits the column of exponentials.
    """
    interaction = state.interaction
    classes = breakdown.classes
    columns = [
        *leading_columns,
        *_create_softmax_columns(breakdown, state, show_sigmoids, t_is_given),
    ]
    columns = [column for column in columns if _is_column_enabled(column.name, interaction.columns)]
    details = [""] * len(classes)
    # More features would not fit on a line.
    if breakdown.weights is not None and breakdown.degree == 1 and "worked" in interaction.columns:
        digits = count_display_digits(breakdown)
        details = [
            f"z = {number_formatting.format_logit_expression(w, breakdown.x, digits)}"
            for w in breakdown.weights.tolist()
        ]

    def get_cell(column: TableColumn, row: int) -> Cell:
        is_highlighted = interaction.is_highlighted(column.name, row)
        return (
            column.cells[row]._replace(background=HIGHLIGHT_BACKGROUND)
            if is_highlighted
            else column.cells[row]
        )

    rows = [create_header_row("", *(column.title for column in columns))]
    rows += [
        Row(
            [create_class_cell(classes[row]), *(get_cell(column, row) for column in columns)],
            detail,
        )
        for row, detail in enumerate(details)
    ]
    if any(column.total for column in columns):
        rows.append(Row([Cell("Σ", muted=True), *(Cell(column.total) for column in columns)]))
    bar_columns = [index for index, column in enumerate(columns, 1) if column.cells[0].bar]
    stretch_column = bar_columns[0] if len(bar_columns) == 1 else None
    return TableBlock(rows, [column.min_width for column in columns], stretch_column=stretch_column)


def _create_softmax_columns(
    breakdown: SoftmaxBreakdown, state: RenderState, show_sigmoids: bool, t_is_given: bool
) -> list[TableColumn]:
    z = breakdown.z
    temperature = state.scene.display.temperature
    symbol = state.interaction.probability_symbol
    columns = []

    def create_probability_column(
        name: str, title: str, values: np.ndarray, has_bars: bool = True
    ) -> TableColumn:
        cells = [
            Cell(
                _format_probability(probability),
                bar=(probability, point_class.color) if has_bars else None,
            )
            for probability, point_class in zip(values.tolist(), breakdown.classes, strict=True)
        ]
        total = number_formatting.format_fixed(float(values.sum()))
        return TableColumn(name, title, BAR_WIDTH if has_bars else 54, cells, total)

    if "share" in state.interaction.columns:
        columns.append(_create_share_column(breakdown.logit_shares))
    if not t_is_given:
        *t, total = map(number_formatting.format_exp, [*z.tolist(), breakdown.log_sum_exp])
        columns.append(TableColumn("t", "t = eᶻ", 58, list(map(Cell, t)), total))
    # At another temperature, the bars move to the next column, and this one is narrow.
    title = f"{tr('Probability')} {symbol}" if temperature == 1 else symbol
    columns.append(create_probability_column("a", title, breakdown.a, temperature == 1))
    if temperature != 1:
        title = f"T = {number_formatting.format_compact(temperature, 2)}"
        columns.append(create_probability_column("a_at_T", title, softmax(z / temperature)))
    if (counts := draw_sample_counts(z, state)) is not None:
        cells = [Cell(str(count)) for count in counts]
        columns.append(
            TableColumn(SAMPLES_COLUMN, tr("Draws"), COUNT_WIDTH, cells, str(counts.sum()))
        )
    columns.append(create_probability_column("twice", f"softmax({symbol})", softmax(breakdown.a)))
    if show_sigmoids:
        columns.append(create_probability_column("sigmoids", "σ(z)", sigmoid(z)))
    columns.append(
        TableColumn("hardmax", "hardmax", 0, _create_one_hot_cells(hardmax(z[:, None])[:, 0]))
    )
    if breakdown.loss_breakdown:
        columns.append(
            TableColumn(
                "y", "y", 20, _create_one_hot_cells(np.arange(len(z)) == breakdown.true_row)
            )
        )
        columns.append(
            TableColumn(
                "dz", f"dz = {symbol}−y", 54, create_number_cells(breakdown.loss_breakdown.dz[:, 0])
            )
        )
        if "slope" in state.interaction.columns:
            slope_cells = create_number_cells(breakdown.loss_slopes)
            columns.append(TableColumn("slope", f"ΔL/{FINITE_DIFFERENCE_STEP}", 54, slope_cells))
    return columns


def _create_share_column(shares: FloatArray) -> TableColumn:
    """Return the column z/Σz of `shares`, of shape (C,), which are not finite if Σz is 0."""
    is_defined = np.isfinite(shares).all()
    missing_cells = [Cell(number_formatting.MISSING_VALUE_TEXT)] * len(shares)
    cells = create_number_cells(shares) if is_defined else missing_cells
    total = number_formatting.format_fixed(float(shares.sum())) if is_defined else ""
    return TableColumn("share", "z/Σz", 54, cells, total)


def _is_column_enabled(name: str, enabled_names: tuple[str, ...]) -> bool:
    name = "a" if name == "a_at_T" else name
    return name in enabled_names or name not in ALL_COLUMNS


def _format_probability(a: float) -> str:
    """Format the probability `a`. A tiny value is not round-off, so it is never shown as 0."""
    return "<0.001" if a < MIN_DISPLAYED_PROBABILITY else number_formatting.format_fixed(a)


def _create_one_hot_cells(values: np.ndarray) -> list[Cell]:
    return [Cell("1", bold=True) if value else Cell("0", muted=True) for value in values]
