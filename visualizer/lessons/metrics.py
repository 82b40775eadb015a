"""The metrics that a lesson can display, ask for or use in a goal."""

import math
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from visualizer.analysis.calibration import Calibration, compute_calibration, get_evaluation_indices
from visualizer.analysis.softmax_breakdown import (
    FINITE_DIFFERENCE_STEP,
    LossBreakdown,
    SoftmaxBreakdown,
    StepBreakdown,
    compute_confusion_matrix,
)
from visualizer.common.number_formatting import (
    format_compact,
    format_exp,
    format_fixed,
    format_percent,
)
from visualizer.model.objective import Evaluation
from visualizer.model.softmax import sigmoid, softmax
from visualizer.model.training.convergence import StopReason, has_objective_increased
from visualizer.model.training.history import STEP_COLUMN, TEST_LOSS_COLUMN
from visualizer.model.training.run import TrainingRun
from visualizer.scene.scene import Scene

METRIC_NAME_PATTERN = re.compile(
    r"([A-Za-z_]+)(\d{0,9})"
)  # a vector's name may end in a 1-based index


class SceneMetric(NamedTuple):
    """A scalar metric of a scene. `compute` returns None while the value is undefined."""

    compute: Callable[[Scene], float | None]
    formatter: Callable[[float], str] = format_fixed
    needs_weights: bool = True


class BreakdownMetric(NamedTuple):
    """A vector metric of the calculator or the query point. `compute` also takes the
    temperature.
    """

    compute: Callable[[SoftmaxBreakdown, float], Iterable[float]]
    formatter: Callable[[float], str] = format_fixed


def _format_count(value: float) -> str:
    return f"{value:,.0f}"


def _create_next_step_metric(get_value: Callable[[StepBreakdown], float]) -> SceneMetric:
    return SceneMetric(
        lambda scene: get_value(StepBreakdown.from_run(scene.run)) if scene.run.can_train else None
    )


def _create_optimum_metric(
    get_value: Callable[[TrainingRun, Evaluation], float], formatter: Callable[[float], str]
) -> SceneMetric:
    def compute_metric(scene: Scene) -> float | None:
        run = scene.run
        if not (run.can_train and run.model.is_linear):
            return None
        return get_value(run, run.metrics.objectives.get_optimum().final_evaluation)

    return SceneMetric(compute_metric, formatter, needs_weights=False)


def _get_first_weight(run: TrainingRun) -> float:
    return float(run.model.active_layers[-1][0, 0])


def _get_accuracy(run: TrainingRun, evaluation: Evaluation | None) -> float | None:
    """Return the accuracy, or None while every logit is zero, since nothing is predicted then."""
    return (
        evaluation.accuracy
        if evaluation and len(evaluation.misclassified) and run.model.has_nonzero_output
        else None
    )


def _find_best_test_step(scene: Scene) -> float | None:
    curve = scene.run.history.curve
    if np.isnan(curve[:, TEST_LOSS_COLUMN]).all():
        return None
    return float(curve[np.nanargmin(curve[:, TEST_LOSS_COLUMN]), STEP_COLUMN])


def _has_diverged(scene: Scene) -> float:
    run = scene.run
    return run.stop_reason is StopReason.DIVERGED or has_objective_increased(
        run.history, run.checkpoint.optimizer
    )


def _compute_baseline_accuracy(scene: Scene) -> float | None:
    name = scene.display.baseline
    run = scene.run
    return run.metrics.objectives.get_baseline(name).accuracy if name and run.can_train else None


def _compute_total_loss(scene: Scene) -> float:
    return scene.run.train_evaluation.loss * scene.run.points.training_count


def _compute_perturbed_loss(scene: Scene, offset: float) -> float | None:
    """Return J with `offset` added to the first class's w₁, or None if the run cannot train."""
    run = scene.run
    if not run.can_train:
        return None
    weights = run.model.output_layer.copy()
    weights[run.model.active_classes[0], 0] += offset
    x, labels = run.points.training_data
    logits = run.model.with_output_layer(weights).compute_logits(x)
    return float(LossBreakdown.from_logits(logits, run.model.class_to_row[labels]).losses.mean())


def _create_perturbed_loss_metric(offset: float) -> SceneMetric:
    # Six decimals, so that the difference of two such losses still has three digits.
    return SceneMetric(
        partial(_compute_perturbed_loss, offset=offset), partial(format_fixed, decimals=6)
    )


def _compute_numeric_gradient(scene: Scene) -> float | None:
    """Return the central difference of J with respect to the first class's w₁."""
    upper_loss = _compute_perturbed_loss(scene, FINITE_DIFFERENCE_STEP)
    lower_loss = _compute_perturbed_loss(scene, -FINITE_DIFFERENCE_STEP)
    if upper_loss is None or lower_loss is None:
        return None
    return (upper_loss - lower_loss) / (2 * FINITE_DIFFERENCE_STEP)


def _create_calibration_metric(get_value: Callable[[Calibration], float]) -> SceneMetric:
    def compute_metric(scene: Scene) -> float | None:
        run = scene.run
        if not (run.points.training_count and run.model.has_nonzero_output):
            return None
        indices = get_evaluation_indices(run.points)
        return get_value(
            compute_calibration(run.model, run.points, indices, scene.display.temperature)
        )

    return SceneMetric(compute_metric, format_percent)


def _compute_rare_class_ratio(scene: Scene, axis: int) -> float | None:
    """Return the recall (`axis` 1) or precision (`axis` 0) of the rarest training class."""
    run = scene.run
    if not (run.points.training_count and run.model.has_nonzero_output):
        return None
    counts = compute_confusion_matrix(run, use_test_points=False)
    class_sizes = counts.sum(axis=1)
    label = np.where(class_sizes > 0, class_sizes, np.inf).argmin()
    total = counts.sum(axis=axis)[label]
    return float(counts[label, label] / total) if total else None


SCENE_METRICS = frozendict(
    {
        "C": SceneMetric(lambda scene: len(scene.run.model.active_classes), _format_count, False),
        "m": SceneMetric(lambda scene: scene.run.points.training_count, _format_count, False),
        "step": SceneMetric(lambda scene: scene.run.step, _format_count, False),
        "ln_C": SceneMetric(lambda scene: scene.run.chance_loss, format_fixed, False),
        "lr": SceneMetric(lambda scene: scene.settings.lr, format_compact, False),
        "lambda": SceneMetric(lambda scene: scene.settings.l2, format_compact, False),
        "degree": SceneMetric(lambda scene: scene.settings.degree, _format_count, False),
        "T": SceneMetric(
            lambda scene: scene.display.temperature, lambda t: format_compact(t, 2), False
        ),
        "J": SceneMetric(lambda scene: scene.run.train_evaluation.loss),
        "total_L": SceneMetric(_compute_total_loss),
        "likelihood": SceneMetric(lambda scene: -_compute_total_loss(scene), format_exp),
        "accuracy": SceneMetric(
            lambda scene: _get_accuracy(scene.run, scene.run.train_evaluation), format_percent
        ),
        "test_J": SceneMetric(
            lambda scene: test.loss if (test := scene.run.test_evaluation) else None
        ),
        "test_accuracy": SceneMetric(
            lambda scene: _get_accuracy(scene.run, scene.run.test_evaluation), format_percent
        ),
        "best_test_step": SceneMetric(_find_best_test_step, _format_count),
        "best_J": _create_optimum_metric(lambda run, optimum: optimum.loss, format_fixed),
        "best_accuracy": _create_optimum_metric(
            lambda run, optimum: optimum.accuracy, format_percent
        ),
        "J_gap": _create_optimum_metric(
            lambda run, optimum: run.train_evaluation.loss - optimum.loss, format_fixed
        )._replace(needs_weights=True),
        "rival_accuracy": SceneMetric(_compute_baseline_accuracy, format_percent, False),
        "diverged": SceneMetric(_has_diverged, _format_count),
        "W_size": SceneMetric(
            lambda scene: float(np.linalg.norm(scene.run.model.active_layers[-1][:, :-1])),
            lambda size: format_fixed(size, 2),
        ),
        "w": _create_next_step_metric(lambda step: _get_first_weight(step.before)),
        "dw": _create_next_step_metric(lambda step: step.gradient[0, 0]),
        "next_w": _create_next_step_metric(lambda step: _get_first_weight(step.after)),
        "next_J": _create_next_step_metric(lambda step: step.after.train_evaluation.loss),
        "J_plus": _create_perturbed_loss_metric(FINITE_DIFFERENCE_STEP),
        "J_minus": _create_perturbed_loss_metric(-FINITE_DIFFERENCE_STEP),
        "numeric_dw": SceneMetric(_compute_numeric_gradient),
        "confidence": _create_calibration_metric(lambda result: result.mean_confidence),
        "ECE": _create_calibration_metric(lambda result: result.expected_error),
        "rare_recall": SceneMetric(partial(_compute_rare_class_ratio, axis=1), format_percent),
        "rare_precision": SceneMetric(partial(_compute_rare_class_ratio, axis=0), format_percent),
    }
)

BREAKDOWN_METRICS = frozendict(
    {
        "x": BreakdownMetric(lambda breakdown, _: breakdown.x, format_compact),
        "z": BreakdownMetric(lambda breakdown, _: breakdown.z, format_compact),
        "t": BreakdownMetric(lambda breakdown, _: breakdown.z, format_exp),
        "total_t": BreakdownMetric(lambda breakdown, _: [breakdown.log_sum_exp], format_exp),
        "a": BreakdownMetric(lambda breakdown, _: breakdown.a),
        "percent": BreakdownMetric(lambda breakdown, _: breakdown.a, format_percent),
        "top_a": BreakdownMetric(lambda breakdown, _: [float(breakdown.a.max())]),
        "twice": BreakdownMetric(lambda breakdown, _: softmax(breakdown.a)),
        "a_at_T": BreakdownMetric(
            lambda breakdown, temperature: softmax(breakdown.z / temperature)
        ),
        "hardmax": BreakdownMetric(
            lambda breakdown, _: np.arange(len(breakdown.z)) == breakdown.z.argmax(), format_compact
        ),
        "sigmoid": BreakdownMetric(lambda breakdown, _: sigmoid(breakdown.z)),
        "total_sigmoid": BreakdownMetric(lambda breakdown, _: [float(sigmoid(breakdown.z).sum())]),
        "share": BreakdownMetric(
            lambda breakdown, _: filter(math.isfinite, breakdown.logit_shares)
        ),
        "slope": BreakdownMetric(lambda breakdown, _: breakdown.loss_slopes),
        "z_gap": BreakdownMetric(lambda breakdown, _: np.diff(breakdown.z[:2]), format_compact),
        "L": BreakdownMetric(
            lambda breakdown, _: breakdown.loss_breakdown.losses if breakdown.loss_breakdown else ()
        ),
        "dz": BreakdownMetric(
            lambda breakdown, _: (
                breakdown.loss_breakdown.dz[:, 0] if breakdown.loss_breakdown else ()
            )
        ),
    }
)


def is_metric_name(name: str) -> bool:
    if not (match := METRIC_NAME_PATTERN.fullmatch(name)):
        return False
    if match[2]:
        return match[1] in BREAKDOWN_METRICS and int(match[2]) > 0
    return name in SCENE_METRICS or name in BREAKDOWN_METRICS


def split_metric_name(name: str) -> tuple[str, slice]:
    """Return `name` without its 1-based index suffix, and the slice that the suffix selects."""
    stem = name.rstrip("0123456789")
    position = int(name.removeprefix(stem) or 0)
    return stem, slice(position - 1, position) if position else slice(None)


def get_metric(name: str) -> SceneMetric | BreakdownMetric:
    stem, _ = split_metric_name(name)
    return SCENE_METRICS.get(stem) or BREAKDOWN_METRICS[stem]


def is_percentage(name: str) -> bool:
    """Return whether the metric `name` is formatted as a percentage."""
    return is_metric_name(name) and get_metric(name).formatter is format_percent


def compute_raw_values(name: str, scene: Scene, breakdown: SoftmaxBreakdown | None) -> list[float]:
    """Return the values of the metric `name` as its formatter takes them, or [] if undefined."""
    if isinstance(metric := get_metric(name), SceneMetric):
        value = (
            None
            if metric.needs_weights and scene.run.needs_initialization
            else metric.compute(scene)
        )
        return [] if value is None else [float(value)]
    values = metric.compute(breakdown, scene.display.temperature) if breakdown else ()
    return list(map(float, values))[split_metric_name(name)[1]]


def compute_metric_value(
    name: str, scene: Scene, breakdown: SoftmaxBreakdown | None
) -> float | None:
    """Return the value of the metric `name`, or None unless it has exactly one."""
    values = compute_raw_values(name, scene, breakdown)
    if len(values) != 1:
        return None
    # t and the likelihood are stored as logarithms, so that formatting them cannot overflow.
    return math.exp(min(values[0], 700)) if get_metric(name).formatter is format_exp else values[0]
