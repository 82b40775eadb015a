"""Builds the one-line status message that explains the state of training."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.scaling import COLLINEARITY_TOLERANCE, OUTLIER_RATIO, Scaling
from visualizer.model.training.convergence import (
    TOLERANCE,
    StopReason,
    has_reached_precision_limit,
    is_oscillating,
)
from visualizer.model.training.run import TrainingRun
from visualizer.scene.scene import Scene

POOR_ACCURACY = 0.8
MAX_POINTS_TO_INSPECT = 20_000
MAX_NAME_LENGTH = 24


def get_training_status(scene: Scene) -> str:
    """Return the state of training as a short label, such as "Training" or "Converged"."""
    run = scene.run
    if scene.is_training:
        return tr("Training…").removesuffix("…")  # the bare word translates to a noun
    if not run.can_train:
        return tr("Needs data")
    if run.is_untrained:
        return tr("Untrained")
    match run.stop_reason:
        case None:
            return tr("Paused")
        case StopReason.DIVERGED:
            return tr("Diverged")
        case StopReason.STOPPED | StopReason.SEPARABLE:
            return tr("Stopped")
    return tr("Converged")


def get_status_message(scene: Scene) -> str:
    return (
        _describe_untrained_scene(scene)
        or _describe_interruption(scene.run)
        or _describe_progress(scene)
    )


def _get_elided_class_names(scene: Scene) -> list[str]:
    """Return the class names, truncated so that the message fits on one line."""
    names = scene.dataset.class_names
    return [
        name if len(name) <= MAX_NAME_LENGTH else f"{name[:MAX_NAME_LENGTH]}…" for name in names
    ]


def _describe_untrained_scene(scene: Scene) -> str | None:
    run = scene.run
    if len(scene.dataset) == 0:
        if run.model.active_mask.any():
            return tr("These regions come from the weights alone. Add points to train on.")
        return tr(
            "Click the plot to add points. Select their class above the plot, or with 1 to 9."
        )
    if len(run.model.active_classes) == 1:
        name = _get_elided_class_names(scene)[run.model.active_classes[0]]
        if run.is_untrained:
            return tr("Only {name} has points. Select another class and add some.", name=name)
        return tr(
            "Only {name} has points, so it is predicted everywhere. Add another class's points.",
            name=name,
        )
    if run.needs_initialization:
        return tr("Untrained. Press Train, or Step to initialize the weights at random.")
    if run.is_untrained and not (scene.is_playing or run.is_rewound):
        return tr("Untrained: every class is equally likely, so the loss is at chance level.")
    return None


def _describe_interruption(run: TrainingRun) -> str | None:
    if run.is_rewound:
        return _describe_rewound_run(run)
    if run.stop_reason is StopReason.STOPPED:
        return _describe_stalled_run(run)
    is_unscaled = run.settings.uses_unscaled_inputs
    if run.stop_reason is StopReason.DIVERGED:
        if is_unscaled:
            return tr(
                "Diverged, and paused at the last finite step. "
                "Lower the learning rate, or turn on Standardize inputs in Settings."
            )
        return tr("Diverged, and paused at the last finite step. Lower the learning rate.")
    if run.stop_reason is None and is_oscillating(run.history, run.step, run.checkpoint.optimizer):
        if is_unscaled:
            return tr(
                "The loss oscillates: the learning rate is too high. "
                "Lower it, or turn on Standardize inputs in Settings."
            )
        return tr("The loss oscillates: the learning rate is too high.")
    return None


def _describe_rewound_run(run: TrainingRun) -> str:
    point_log = run.history.point_log
    if run.step < point_log.first_known_step:
        return tr(
            "Rewound to step {step:,}. Its points are not known, so these are the latest ones.",
            step=run.step,
        )
    if run.points is not point_log.latest_points:
        return tr(
            "Rewound to step {step:,}, with the points as they were. "
            "Training or editing restores the latest ones.",
            step=run.step,
        )
    return tr(
        "Rewound to step {step:,} of {last:,}. Press Train to continue from here.",
        step=run.step,
        last=run.last_step,
    )


def _describe_stalled_run(run: TrainingRun) -> str:
    if not run.model.is_linear:
        return tr("Stopped: the loss barely changes at this learning rate. Try another.")
    optimum = run.metrics.objectives.get_optimum()
    if optimum.is_separated:
        return tr(
            "Stopped short of the optimum, which has no errors. Press S to fit to convergence."
        )
    if has_reached_precision_limit(run.metrics):
        return get_precision_limit_message(run)
    return tr(
        "Stopped short of the minimum loss, {loss}. Press S to fit to convergence.",
        loss=number_formatting.format_fixed(optimum.final_evaluation.loss),
    )


def get_precision_limit_message(run: TrainingRun) -> str:
    """Return why the optimum of `run` cannot be confirmed: the degree, or else the inputs."""
    if run.points.are_images:
        return tr(
            "Stopped: the optimum cannot be confirmed within the iteration limit. "
            "Raise the L2 penalty."
        )
    if run.settings.degree > 1 and run.problem.input_relative_spread > 1 / OUTLIER_RATIO:
        return tr(
            "Stopped: the optimum cannot be confirmed at degree {degree}. "
            "Lower the degree, or raise the L2 penalty.",
            degree=run.settings.degree,
        )
    return tr(
        "Stopped at the limit of floating-point precision. "
        "Look for an outlier or for collinear inputs."
    )


def _describe_progress(scene: Scene) -> str:
    run = scene.run
    if run.stop_reason is None:
        if not scene.is_playing:
            return tr("Paused. Press Train to continue, or Step for one update.")
        if scene.dataset.read_only_reason:
            return tr("Training…")
        return tr("Click to add a point. Drag to move it, right-click to remove it.")
    is_editable = not scene.dataset.read_only_reason  # diagnostics are about points in the plot
    names = _get_elided_class_names(scene)
    diagnostics = list(islice(_iter_diagnostics(run, names), 2)) if is_editable else []
    if run.stop_reason is StopReason.SEPARABLE:
        return " ".join([_describe_separated_run(run), *diagnostics[:1]])
    if diagnostics or not is_editable:
        return " ".join([tr("Converged."), *diagnostics])
    return tr("Converged. Click to add a point. Drag to move it, right-click to remove it.")


def _describe_separated_run(run: TrainingRun) -> str:
    if run.misclassified.any():
        return tr(
            "Stopped: every training point is correct, so the loss has no minimum. "
            "Some test points are misclassified."
        )
    return tr("Stopped: every point is classified correctly, so the loss has no minimum.")


def _iter_diagnostics(run: TrainingRun, names: list[str]) -> Iterator[str]:
    """Yield explanations of unexpected results of the finished `run`, most important first."""
    x, labels = run.points.training_data
    is_small = len(labels) <= MAX_POINTS_TO_INSPECT
    if is_small and _has_conflicting_duplicates(x, labels):
        yield tr("Points of different classes coincide, so they cannot all be correct.")
    elif _is_inseparable(run):
        yield tr("Linear boundaries cannot separate these classes.")
    for label in _find_dominated_classes(run):
        yield tr(
            "{name} is predicted at none of its points: another class outweighs it.",
            name=names[label],
        )
    if is_small and len(labels) > 2 and run.model.has_linear_boundaries and _are_collinear(x):
        yield tr("The points are collinear, so the boundaries' slope is undetermined.")
    for label in np.flatnonzero(~run.model.active_mask).tolist():
        yield tr("{name} has no points yet, so the softmax excludes it.", name=names[label])


def _is_inseparable(run: TrainingRun) -> bool:
    """Return whether the linear optimum has poor accuracy. With a penalty, that proves nothing."""
    if not (run.model.has_linear_boundaries and run.stop_reason is StopReason.CONVERGED):
        return False
    return (
        run.settings.l2 == 0
        and run.metrics.objectives.get_optimum().final_evaluation.accuracy < POOR_ACCURACY
    )


def _find_dominated_classes(run: TrainingRun) -> list[int]:
    """Return the classes whose points are all misclassified, both by `run` and at the optimum."""
    if not (run.model.is_linear and run.stop_reason is StopReason.CONVERGED):
        return []
    optimal = run.metrics.objectives.get_optimum().final_evaluation
    labels = run.points.training_data[1]
    if optimal.loss > run.chance_loss - TOLERANCE:
        return []  # the classes are nearly tied, so none dominates
    class_count = len(run.model.active_mask)
    misclassified_by_both = optimal.misclassified & run.train_evaluation.misclassified
    counts = np.bincount(labels, minlength=class_count)
    correct_counts = np.bincount(labels[~misclassified_by_both], minlength=class_count)
    return np.flatnonzero((counts > 0) & (correct_counts == 0)).tolist()


def _has_conflicting_duplicates(x: FloatArray, labels: IntArray) -> bool:
    order = np.lexsort(x)
    return bool(((np.diff(x[:, order]) == 0).all(axis=0) & (np.diff(labels[order]) != 0)).any())


def _are_collinear(x: FloatArray) -> bool:
    max_singular_value, min_singular_value = np.linalg.svd(
        Scaling.from_standardization(x).transform_inputs(x)[:-1], compute_uv=False
    )
    return bool(
        min_singular_value <= COLLINEARITY_TOLERANCE * max_singular_value and max_singular_value > 0
    )
