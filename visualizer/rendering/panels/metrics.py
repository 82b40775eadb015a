"""Builds the metrics panel: accuracy, loss, the confusion matrix, recall and precision."""

import numpy as np

from visualizer.analysis.softmax_breakdown import compute_confusion_matrix
from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.model.training.run import TrainingRun
from visualizer.rendering.table_content.blocks import (
    Cell,
    Row,
    TableBlock,
    TableContent,
    TextBlock,
    create_class_cell,
    create_header_row,
)
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.panels import has_primary_panel

MAX_NAMED_COLUMNS = 4
MAX_CLASSES_WITH_MARGINS = 6


def build_metrics_table(state: RenderState) -> TableContent:
    scene = state.scene
    run = scene.run
    if not has_results(run):
        return [TextBlock(tr("Train the model to see its accuracy."), muted=True)]
    summary_rows = [create_header_row("", tr("Correct"), tr("Accuracy"), tr("Loss J"))]
    for name, evaluation in (
        (tr("Training"), run.train_evaluation),
        (tr("Test"), run.test_evaluation),
    ):
        if evaluation is not None:
            m = len(evaluation.misclassified)
            accuracy = evaluation.accuracy
            texts = (
                f"{round(accuracy * m):,} / {m:,}",
                number_formatting.format_percent(accuracy),
                number_formatting.format_fixed(evaluation.loss),
            )
            summary_rows.append(Row([Cell(name), *map(Cell, texts)]))

    labels = run.model.active_classes.tolist()
    classes = [scene.dataset.classes[label] for label in labels]
    counts = compute_confusion_matrix(run, state.uses_test_points)[np.ix_(labels, labels)].tolist()
    max_name_length = 10 if len(classes) <= MAX_NAMED_COLUMNS else 1  # such as a digit
    show_names = all(len(point_class.name) <= max_name_length for point_class in classes)
    titles = [
        Cell(point_class.name if show_names else "", point_class=point_class)
        for point_class in classes
    ]
    rows = []
    zero_cell = Cell("0", muted=True)
    for true_label, point_class, row in zip(labels, classes, counts, strict=True):
        cells = [create_class_cell(point_class)]
        total = sum(row)
        for predicted_label, count in zip(labels, row, strict=True):
            if count:
                background = (
                    0.1 + 0.25 * count / total,
                    "" if true_label == predicted_label else "#e5484d",
                )
                key = true_label, predicted_label
                cells.append(
                    Cell(
                        f"{count:,}",
                        background=background,
                        key=key,
                        is_selected=key == state.interaction.confusion_cell,
                    )
                )
            else:
                cells.append(zero_cell)
        rows.append(cells)
    hints = []
    if state.is_live and has_primary_panel(state.visible_panel_ids):
        hint = (
            tr("Click a cell to list its images.")
            if scene.dataset.image_shape
            else tr("Click a cell to find its points in the plot.")
        )
        hints.append(TextBlock(hint, muted=True))
    return [TableBlock(summary_rows, [60] * 3), *_build_matrix_blocks(titles, rows, counts, hints)]


def _build_matrix_blocks(
    titles: list[Cell],
    count_rows: list[list[Cell]],
    counts: list[list[int]],
    hints: list[TextBlock],
) -> TableContent:
    """Return the confusion matrix `counts`, its `hints`, and each class's recall and precision.

    Each of `count_rows` starts with its class. Percentages are wider than counts, so with many
    classes they move from the margins of the matrix to a table below it.
    """
    recalls, precisions = (
        [_create_ratio_cell(line[index], sum(line)) for index, line in enumerate(lines)]
        for lines in (counts, zip(*counts, strict=True))
    )
    axis_title = tr("True ↓  Predicted →")
    if len(titles) <= MAX_CLASSES_WITH_MARGINS:
        header = [Cell(axis_title, muted=True), *titles, Cell(tr("Recall"), muted=True)]
        rows = [
            Row(header, has_separator=True),
            *(
                Row([*cells, recall], has_separator=cells is count_rows[-1])
                for cells, recall in zip(count_rows, recalls, strict=True)
            ),
            Row([Cell(tr("Precision"), muted=True), *precisions, Cell()]),
        ]
        return [TableBlock(rows, [30] * (len(titles) + 1)), *hints]
    matrix_rows = [Row([Cell(), *titles], has_separator=True), *map(Row, count_rows)]
    ratio_rows = [
        create_header_row("", tr("Recall"), tr("Precision")),
        *(
            Row([cells[0], recall, precision])
            for cells, recall, precision in zip(count_rows, recalls, precisions, strict=True)
        ),
    ]
    return [
        TextBlock(axis_title, muted=True),
        TableBlock(matrix_rows, [30] * len(titles)),
        *hints,
        TableBlock(ratio_rows, [60] * 2),
    ]


def _create_ratio_cell(count: int, total: int) -> Cell:
    """Return `count` / `total` as a percentage, which is undefined if `total` is 0."""
    if not total:
        return Cell(number_formatting.MISSING_VALUE_TEXT)
    return Cell(number_formatting.format_percent(count / total))


def has_results(run: TrainingRun) -> bool:
    """Return whether `run` has training points and a nonzero output layer to evaluate."""
    return run.points.training_count > 0 and run.model.has_nonzero_output
