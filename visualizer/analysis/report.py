"""Summarizes a trained scene for the command line and the Python API."""

from typing import Any

import numpy as np

from visualizer.analysis.status_messages import get_precision_limit_message
from visualizer.common.i18n import tr
from visualizer.model.array_types import FloatArray
from visualizer.model.classifier import Model
from visualizer.model.softmax import softmax
from visualizer.model.training.convergence import (
    StopReason,
    determine_stop_reason,
    has_objective_increased,
    has_reached_precision_limit,
)
from visualizer.model.training.run import TrainingRun
from visualizer.scene.scene import Scene


def get_weights_and_bias(model: Model) -> tuple[FloatArray | None, FloatArray | None]:
    """Return copies of W, of shape (C, n), and b, of shape (C,). Both are None for a network."""
    if not model.is_linear:
        return None, None
    return model.output_layer[:, :-1].copy(), model.output_layer[:, -1].copy()


def predict_probabilities(model: Model, xy: FloatArray) -> FloatArray:
    """Return probabilities of shape (m, C) for `xy`, of shape (n, m). Inactive classes get 0."""
    probabilities = np.zeros((xy.shape[1], len(model.active_mask)))
    if model.active_mask.any():
        probabilities[:, model.active_mask] = softmax(model.compute_logits(xy)).T
    return probabilities


def summarize_baseline(scene: Scene) -> dict[str, Any] | None:
    """Return the name, weights, bias and accuracy of the baseline model of `scene`, if any."""
    if not (scene.display.baseline and scene.run.can_train):
        return None
    name, model, accuracy = scene.run.metrics.objectives.get_baseline(scene.display.baseline)
    weights, bias = get_weights_and_bias(model)
    return {"name": name, "weights": weights, "bias": bias, "accuracy": accuracy}


def get_run_status(run: TrainingRun) -> StopReason:
    """Return the status of `run`. For a trained linear model, convergence is checked again."""
    if not run.is_rewound and (
        run.stop_reason is StopReason.DIVERGED
        or has_objective_increased(run.history, run.checkpoint.optimizer)
    ):
        return StopReason.DIVERGED
    if run.model.is_linear and run.can_train and not run.is_untrained:
        return determine_stop_reason(run.metrics)
    return run.stop_reason or StopReason.STOPPED


def get_convergence_warning(run: TrainingRun) -> str:
    """Return a warning if `run` diverged or stopped before convergence, and otherwise ""."""
    if not (run.can_train and run.step):
        return ""
    if (status := get_run_status(run)) is StopReason.DIVERGED:
        if run.settings.uses_unscaled_inputs:
            return tr("The run diverged. Add --standardize on, or lower --lr.")
        return tr("The run diverged. Lower --lr.")
    if (
        status is not StopReason.STOPPED
        or determine_stop_reason(run.metrics) is not StopReason.STOPPED
    ):
        return ""
    if not run.model.is_linear:
        return tr("The run stopped at step {step:,}, before it converged.", step=run.step)
    if has_reached_precision_limit(run.metrics):
        return get_precision_limit_message(run)
    if run.metrics.objectives.get_optimum().is_separated:
        return tr(
            "The run stopped at step {step:,} with misclassified samples, "
            "but the data is separable.",
            step=run.step,
        )
    return tr(
        "The run stopped short of the optimum at step {step:,}: J = {loss:.4g} against {best:.4g}. "
        "Use --optimizer newton without --steps to solve it.",
        step=run.step,
        loss=run.train_evaluation.loss,
        best=run.metrics.objectives.get_optimum().final_evaluation.loss,
    )
