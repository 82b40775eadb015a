"""Gradients and the Hessian against finite differences, and optima against scikit-learn."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from visualizer.model.layers import flatten_layers, unflatten_layers
from visualizer.model.softmax import softmax
from visualizer.model.training.convergence import StopReason
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import DEFAULT_CLASS_NAMES, Dataset
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import train_run
from visualizer.storage.builtin_datasets import make_dataset


def compute_finite_differences(function, theta, step=1e-6):
    offsets = np.eye(len(theta)) * step
    return np.array(
        [(function(theta + offset) - function(theta - offset)) / (2 * step) for offset in offsets]
    )


def compute_reference_objective(layers, dataset, l2):
    """Compute the objective from the lecture's formulas, independently of the model's code."""
    a = dataset.xy
    for layer in layers[:-1]:
        a = np.maximum(layer[:, :-1] @ a + layer[:, -1:], 0)
    t = np.exp(layers[-1][:, :-1] @ a + layers[-1][:, -1:])
    losses = -np.log(t[dataset.labels, np.arange(len(dataset))] / t.sum(axis=0))
    return losses.mean() + l2 / 2 * sum((layer[:, :-1] ** 2).sum() for layer in layers)


@pytest.mark.parametrize("hidden", [(), (5,), (4, 3, 4)])
@pytest.mark.parametrize("l2", [0, 0.3])
def test_gradient_in_axis_units(hidden, l2):
    dataset = make_dataset("iris")
    objective = Scene.from_dataset(dataset, Settings(l2=l2, hidden=hidden)).run.metrics.objective
    rng = np.random.default_rng(1)
    layers = [rng.normal(0, 0.4, shape) for shape in objective.shapes]
    split_indices = np.cumsum([layer.size for layer in layers])[:-1]

    def compute_objective(theta):
        parts = zip(np.split(theta, split_indices), layers, strict=True)
        return compute_reference_objective(
            [part.reshape(layer.shape) for part, layer in parts], dataset, l2
        )

    evaluation = objective.evaluate(layers)
    assert evaluation.value == pytest.approx(compute_objective(flatten_layers(layers)))
    expected = compute_finite_differences(compute_objective, flatten_layers(layers))
    gradient = objective.scaling.unscale_gradient(
        unflatten_layers(evaluation.gradient, objective.shapes)
    )
    assert flatten_layers(gradient) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("point_count", [60, 30_000])
def test_hessian(point_count):
    objective = Scene.from_dataset(
        make_dataset("blobs4", point_count), Settings(l2=0.1, optimizer="newton")
    ).run.metrics.objective
    theta = np.random.default_rng(2).normal(size=12)
    expected = compute_finite_differences(
        lambda parameters: objective.evaluate_theta(parameters).gradient, theta
    )
    assert objective.evaluate_theta(theta, with_hessian=True).hessian == pytest.approx(
        expected, abs=1e-7
    )


@pytest.mark.parametrize(
    ("name", "point_count", "l2"),
    [
        ("blobs2", None, 0.01),
        ("blobs2", None, 0),
        ("overlap", None, 0),
        ("penguins", None, 0.001),
        ("blobs10", None, 0.1),
        ("imbalanced", 9_000, 0),
        ("blobs6", 70_000, 1e-4),
    ],
)
def test_solve_finds_scikit_learns_optimum(name, point_count, l2):
    dataset = make_dataset(name, point_count)
    run = Scene.from_dataset(dataset, Settings(l2=l2)).run.solve_to_optimum()
    alpha = l2 * len(dataset) / (2 if len(dataset.classes) == 2 else 1)
    estimator = LogisticRegression(alpha=alpha, solver="newton-cholesky", tol=1e-12)
    expected = estimator.fit(dataset.xy.T, dataset.labels).predict_proba(dataset.xy.T)
    assert run.stop_reason is StopReason.CONVERGED
    assert np.abs(softmax(run.model.compute_logits(dataset.xy)).T - expected).max() < 1e-4
    assert run.train_evaluation.loss == pytest.approx(log_loss(dataset.labels, expected), abs=1e-6)
    assert run.train_evaluation.accuracy == pytest.approx(
        (expected.argmax(axis=1) == dataset.labels).mean()
    )


@pytest.mark.parametrize(
    ("scale", "offset"), [((1e4, 1), (5e4, 40)), ((1e-4, 1e-4), (0, 0)), ((1e3, 1), (1.7e9, 0))]
)
def test_scale_and_offset_do_not_matter(scale, offset):
    original = make_dataset("overlap")
    xy = (original.xy.T * scale + offset).T
    run = Scene.from_dataset(
        Dataset.from_arrays(xy, original.labels, original.class_names, equal_axes=False)
    ).run
    expected_loss = Scene.from_dataset(original).run.solve_to_optimum().train_evaluation.loss
    assert run.solve_to_optimum().train_evaluation.loss == pytest.approx(expected_loss, abs=1e-6)
    assert train_run(run).train_evaluation.loss == pytest.approx(expected_loss, abs=1e-3)


def test_a_large_set_with_a_rare_class_is_solved():
    base_dataset = make_dataset("overlap", 40_000)
    labels = base_dataset.labels.copy()
    labels[:2] = len(base_dataset.classes)
    dataset = Dataset.from_arrays(base_dataset.xy, labels, DEFAULT_CLASS_NAMES[: labels.max() + 1])
    run = Scene.from_dataset(dataset, Settings(optimizer="newton")).run.solve_to_optimum()
    assert np.abs(run.train_evaluation.gradient).max() < 1e-8


@pytest.mark.parametrize("point_count", [None, 20_000])
def test_separable_points_stop_at_95_percent(point_count):
    dataset = make_dataset("blobs3", point_count, noise=0.4)
    run = Scene.from_dataset(dataset).run.solve_to_optimum()
    label_probabilities = softmax(run.model.compute_logits(dataset.xy))[
        dataset.labels, np.arange(len(dataset))
    ]
    assert run.stop_reason is StopReason.SEPARABLE
    assert 0.95 <= label_probabilities.min() < 0.9999
