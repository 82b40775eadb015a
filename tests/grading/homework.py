"""A homework problem, and an independent numpy solution that can make each known mistake."""

from functools import cache

import numpy as np

from visualizer.analysis.fitting import DEFAULT_FIT_SETTINGS, fit_scene
from visualizer.grading.answer_key import AnswerKey
from visualizer.storage.opening import ColumnSelection, open_source

CLASS_NAMES = ("ash", "elm", "oak")
POINTS_PER_CLASS = 7
STEP_COUNT = 60
LEARNING_RATE = 0.1


@cache
def generate_points(class_count):
    labels = np.repeat(np.arange(class_count), POINTS_PER_CLASS)
    centers = np.array([[0.5, 1.0], [2.5, 0.5], [2.0, 2.8]])
    noise = np.random.default_rng(5).normal(0, 0.7, (len(labels), 2))
    return (centers[labels] + noise).round(2), labels


def write_points(directory, class_names=CLASS_NAMES):
    points, labels = generate_points(len(class_names))
    rows = [f"{x},{y},{class_names[label]}" for (x, y), label in zip(points, labels, strict=True)]
    path = directory / "points.csv"
    path.write_text("\n".join(["height,girth,tree", *rows]), encoding="utf-8")
    return path


def create_key(directory, class_names=CLASS_NAMES, step_count=STEP_COUNT, **changes):
    settings = DEFAULT_FIT_SETTINGS.with_changes(
        **{"optimizer": "gd", "lr": LEARNING_RATE} | changes
    )
    scene = open_source(
        str(write_points(directory, class_names)), settings, ColumnSelection()
    ).scene
    return AnswerKey(fit_scene(scene, step_count))


def train_model(
    class_count=3,
    step_count=STEP_COUNT,
    learning_rate=LEARNING_RATE,
    l2=0.0,
    gradient_factor=1,
    updates_bias=True,
    is_sigmoid=False,
    is_standardized=False,
    dtype=np.float64,
):
    """Return the losses and the penalties at steps 0 to step_count + 1, and [W b] at step_count."""
    points, labels = generate_points(class_count)
    if is_standardized:
        points = (points - points.mean(axis=0)) / points.std(axis=0)
    inputs = np.column_stack([points, np.ones(len(points))]).astype(dtype)
    targets = np.eye(class_count, dtype=dtype)[labels]
    weights = np.zeros((class_count, 3), dtype)
    losses = []
    penalties = []
    history = []
    for _ in range(step_count + 2):
        logits = inputs @ weights.T
        logits -= logits.max(axis=1, keepdims=True)
        log_probabilities = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
        losses.append(-(targets * log_probabilities).sum(axis=1).mean())
        penalties.append(l2 / 2 * (weights[:, :2] ** 2).sum())
        history.append(weights[1:] if is_sigmoid else weights)
        gradient = gradient_factor * (np.exp(log_probabilities) - targets).T @ inputs / len(inputs)
        gradient[:, :2] += l2 * weights[:, :2]
        gradient[:, 2] *= updates_bias
        gradient[0] *= not is_sigmoid  # a sigmoid is a softmax whose first logit stays zero
        weights = weights - learning_rate * gradient
    return np.array(losses, float), np.array(penalties, float), history[step_count].astype(float)


def format_log(template, losses, steps, first_step=0):
    return "\n".join(template.format(step=step + first_step, loss=losses[step]) for step in steps)


def format_rows(matrix, separator=",", labels=None, decimals=4):
    rows = [[f"{value:.{decimals}f}" for value in row] for row in np.atleast_2d(matrix)]
    if labels is not None:
        rows = [[str(label), *row] for label, row in zip(labels, rows, strict=True)]
    return "\n".join(map(separator.join, rows))
