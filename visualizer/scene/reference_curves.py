"""Loss curves of earlier runs, stored for comparison, and their legend labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from visualizer.common.i18n import tr
from visualizer.model.array_types import FloatArray
from visualizer.model.training.history import (
    LOSS_COLUMN,
    MAX_CURVE_ROWS,
    STEP_COLUMN,
    TrainingHistory,
    compute_extrema_mask,
)
from visualizer.model.training.run import TrainingRun
from visualizer.model.training.settings import Settings, translate_choice

MAX_REFERENCE_CURVES = 5
TRAJECTORY_STEPS = 150


@dataclass(frozen=True, eq=False)
class ReferenceCurve:
    """The loss curve and the settings of an earlier run."""

    steps: FloatArray
    losses: FloatArray
    settings: Settings | None  # None for an imported curve, or one saved by release 1.0
    point_count: int = 0
    name: str = ""  # set by the user; replaces the generated label
    color_index: int = 0  # into the curve palette; stable when other curves are removed
    # [W b] at sampled steps, for the loss landscape. None with hidden layers or images.
    trajectory: FloatArray | None = None

    @classmethod
    def from_run(cls, run: TrainingRun) -> Self:
        curve = run.history.curve
        steps = curve[:, STEP_COLUMN].copy()
        losses = curve[:, LOSS_COLUMN].copy()
        return cls(
            steps,
            losses,
            run.last_step_settings,
            len(run.points.labels),
            trajectory=None if run.points.are_images else extract_weight_trajectory(run.history),
        )

    @classmethod
    def from_losses(cls, steps: FloatArray, losses: FloatArray, name: str) -> Self:
        """Create a curve from imported `steps` and `losses`, downsampled to `MAX_CURVE_ROWS`."""
        if len(steps) > MAX_CURVE_ROWS:
            keep_mask = compute_extrema_mask(steps, losses, MAX_CURVE_ROWS // 2 - 1)
            steps = steps[keep_mask]
            losses = losses[keep_mask]
        return cls(steps, losses, None, name=name)


def extract_weight_trajectory(history: TrainingHistory) -> FloatArray | None:
    """Return [W b] at the first checkpoints of `history` and at a sample of the later ones.

    The shape is (checkpoints, C, n + 1). The result is None for a model with hidden layers.
    """
    first, *rest = history.checkpoints
    if not first.model.is_linear:
        return None
    reverse_stride = -1 - len(rest) // TRAJECTORY_STEPS  # includes the last checkpoint
    later = rest[TRAJECTORY_STEPS:][::reverse_stride][::-1]
    checkpoints = (first, *rest[:TRAJECTORY_STEPS], *later)
    return np.array([checkpoint.model.output_layer for checkpoint in checkpoints])


def create_curve_labels(run: TrainingRun, curves: Sequence[ReferenceCurve]) -> list[str]:
    """Return a label for `run` and for each of `curves`, naming only the settings that differ."""
    descriptions = [_describe_run(run.last_step_settings, len(run.points.labels))]
    for curve in curves:
        descriptions.append(
            _describe_run(curve.settings, curve.point_count) if curve.settings else {}
        )
    differing_keys = {
        key
        for description in descriptions
        for key, text in description.items()
        if any(candidate.get(key, text) != text for candidate in descriptions)
    }
    if "optimizer" in differing_keys or not differing_keys:
        differing_keys |= {"optimizer", "lr"}
    labels = []
    for description in descriptions:
        texts = [text for key, text in description.items() if text and key in differing_keys]
        labels.append(" ".join(texts) or description.get("optimizer", ""))
    labels[1:] = [curve.name or label for curve, label in zip(curves, labels[1:], strict=True)]
    return [labels[0]] + [
        f"{label} #{curve.color_index + 1}" if labels.count(label) > 1 else label
        for curve, label in zip(curves, labels[1:], strict=True)
    ]


def _describe_run(settings: Settings, point_count: int) -> dict[str, str]:
    """Return a short text for each value that affects a run, keyed by its name."""
    optimizer_type = settings.optimizer_type
    properties = {
        "optimizer": "GD" if settings.optimizer == "gd" else translate_choice(settings.optimizer),
        "hidden": f"[{','.join(map(str, settings.hidden))}]" if settings.hidden else tr("linear"),
    }
    if optimizer_type.learning_rate_title and (
        optimizer_type.uses_standardize_setting or settings.lr != settings.default_lr
    ):
        properties["lr"] = f"α={settings.lr:g}"
    elif optimizer_type.learning_rate_title:
        properties["lr"] = ""  # the optimizer selects its own learning rate
    if optimizer_type.uses_standardize_setting:
        properties["standardize"] = tr("standardized") if settings.standardize else tr("unscaled")
    if optimizer_type.uses_batches:
        properties["batch_size"] = tr("batch={size}", size=settings.batch_size)
    if not settings.hidden:
        properties["start"] = tr("random") if settings.has_random_initialization else tr("zero")
    return properties | {
        "degree": tr("degree {degree}", degree=settings.degree),
        "l2": f"λ={settings.l2:g}",
        "seed": tr("seed={seed}", seed=settings.seed),
        "test_fraction": tr("test={share:g}", share=settings.test_fraction),
        "point_count": f"m={point_count:,}",
    }
