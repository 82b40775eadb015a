"""Formats the output of `fit`, as JSON or as text."""

import json
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from visualizer.analysis.report import (
    get_run_status,
    get_weights_and_bias,
    predict_probabilities,
    summarize_baseline,
)
from visualizer.common.i18n import tr
from visualizer.model.features import get_weight_titles
from visualizer.scene.view_range import Point
from visualizer.storage.opening import OpenResult


def build_report(result: OpenResult, positions: Sequence[Point]) -> dict[str, Any]:
    """Return the `--json` object for `result`, with the probabilities at `positions`."""
    dataset = result.scene.dataset
    run = result.scene.run
    weights, bias = get_weights_and_bias(run.model)
    report = {
        "columns": result.columns,
        "classes": dataset.class_names,
        "counts": dataset.class_counts.tolist(),
        "points": len(dataset),
        "skipped": result.skipped_row_count,
        "weights": weights,
        "bias": bias,
        "loss": run.train_evaluation.loss if len(dataset) else None,
        "accuracy": run.train_evaluation.accuracy if len(dataset) else None,
        "steps": run.step,
        "status": get_run_status(run),
        "probabilities": predict_probabilities(
            run.model, np.reshape(positions, (-1, len(dataset.xy))).T
        ),
    }
    if dataset.image_shape:
        report["image_shape"] = dataset.image_shape
    if run.test_evaluation:
        report |= {
            "test_loss": run.test_evaluation.loss,
            "test_accuracy": run.test_evaluation.accuracy,
        }
    if baseline := summarize_baseline(result.scene):
        report["rival"] = baseline
    return report


def format_json_report(result: OpenResult, positions: Sequence[Point]) -> str:
    return json.dumps(
        build_report(result, positions), ensure_ascii=False, default=np.ndarray.tolist
    )


def format_text_report(result: OpenResult, positions: Sequence[Point]) -> str:
    report = build_report(result, positions)
    columns = [
        [tr("class"), *map(_replace_control_characters, report["classes"])],
        [tr("images") if "image_shape" in report else tr("points"), *map(str, report["counts"])],
    ]

    def add_column(title: str, values: Sequence[float]) -> None:
        columns.append([title, *(f"{value:.6g}" for value in values)])

    if report["weights"] is not None and "image_shape" not in report:  # too many for a terminal
        model = result.scene.run.model
        for title, values in zip(
            get_weight_titles(model.degree), model.output_layer.T.tolist(), strict=True
        ):
            add_column(title, values)
    for (x1, x2), probabilities in zip(positions, report["probabilities"], strict=True):
        add_column(f"P({x1:g}, {x2:g})", probabilities)

    lines = [_replace_control_characters(result.columns_message), "", *_align_columns(columns), ""]
    for name, prefix in ((tr("training"), ""), (tr("test"), "test_")):
        if (loss := report.get(f"{prefix}loss")) is not None:
            accuracy = report[f"{prefix}accuracy"]
            lines.append(f"{name}: J = {loss:.7g}, {tr('accuracy')} {accuracy:.1%}")
    if baseline := report.get("rival"):
        lines.append(f"{baseline['name']}: {tr('accuracy')} {baseline['accuracy']:.1%}")
    lines.append(tr("{status} at step {steps:,}", status=report["status"], steps=report["steps"]))
    return "\n".join(lines)


def _replace_control_characters(text: str) -> str:
    """Replace control characters, so that a name cannot inject line breaks or escape sequences."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def _align_columns(columns: list[list[str]]) -> list[str]:
    """Return the rows, with the first column left-aligned and the others right-aligned."""

    def measure_width(text: str) -> int:
        """Return the width of `text` in terminal cells. A Chinese character takes two."""
        return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)

    padded_columns = []
    for index, column in enumerate(columns):
        gaps = [" " * (max(map(measure_width, column)) - measure_width(text)) for text in column]
        padded_columns.append(
            [gap + text if index else text + gap for text, gap in zip(column, gaps, strict=True)]
        )
    return ["   ".join(row) for row in zip(*padded_columns, strict=True)]
