"""The default run converges to the optimum, and every run's stop reason is correct."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from visualizer.analysis.status_messages import get_status_message
from visualizer.model.objective import Objective
from visualizer.model.training.convergence import StopReason
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import DEFAULT_CLASS_NAMES, Dataset
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import get_steps_per_second, train_run
from visualizer.storage.builtin_datasets import make_dataset

DATASET_KINDS = ("correlated", "skewed", "outlying", "imbalanced")


def create_ill_conditioned_dataset(kind, seed, point_count=None):
    rng = np.random.default_rng([seed, DATASET_KINDS.index(kind)])
    class_count = rng.integers(2, 6)
    point_count = point_count or rng.choice([30, 200, 1000])
    class_weights = 0.12 ** np.arange(class_count) if kind == "imbalanced" else np.ones(class_count)
    labels = np.append(
        np.arange(class_count),
        rng.choice(class_count, point_count, p=class_weights / class_weights.sum()),
    )
    xy = rng.normal(0, rng.choice([1, 4]), (2, class_count))[:, labels]
    xy += rng.normal(size=xy.shape)
    if kind == "correlated":
        xy = 1e6 + rng.normal(0, 10 ** rng.uniform(1, 5), len(labels)) + xy * [[0], [1]]
    if kind == "skewed":
        xy = np.exp(2.5 * xy / xy.std())
    if kind == "outlying":
        xy[rng.integers(2), rng.integers(len(labels), size=2)] *= 10 ** rng.uniform(2, 6)
    return Dataset.from_arrays(xy, labels, DEFAULT_CLASS_NAMES[:class_count], equal_axes=False)


def compute_reference_loss(dataset):
    """Return scikit-learn's loss on whitened inputs, where it is most accurate."""
    x = (
        np.linalg.svd((dataset.xy.T - dataset.xy.mean(axis=1)), full_matrices=False)[0]
        * len(dataset) ** 0.5
    )
    with warnings.catch_warnings(action="ignore"):
        estimator = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-13, max_iter=500)
        return log_loss(dataset.labels, estimator.fit(x, dataset.labels).predict_proba(x))


def is_separable(dataset):
    """Return whether some weights give every point a margin of 1, by linear programming."""
    x = np.linalg.svd(np.vstack([dataset.xy, np.ones(len(dataset))]), full_matrices=False)[2]
    identity = np.eye(len(dataset.classes))
    constraints = [
        np.kron(identity[other_label] - identity[label], point)
        for point, label in zip(x.T * len(dataset) ** 0.5, dataset.labels, strict=True)
        for other_label in np.flatnonzero(dataset.class_counts)
        if other_label != label
    ]
    costs = np.zeros(len(constraints[0]))
    return linprog(costs, constraints, -np.ones(len(constraints)), bounds=(None, None)).success


def assert_converged(run, dataset, start_step=0):
    z = run.model.output_layer[:, :2] @ dataset.xy + run.model.output_layer[:, 2:]
    loss = np.mean(np.logaddexp.reduce(z) - z[dataset.labels, np.arange(len(dataset))])
    assert run.step - start_step <= 400
    if (z.argmax(axis=0) == dataset.labels).all():
        assert run.stop_reason is StopReason.SEPARABLE
    else:
        assert (
            run.stop_reason is StopReason.CONVERGED
            and loss < compute_reference_loss(dataset) + 1e-3
        )
        assert len(dataset) > 2_000 or not is_separable(dataset)


@pytest.mark.parametrize("kind", DATASET_KINDS)
def test_default_run_matches_scikit_learn(kind):
    for seed in range(10):
        dataset = create_ill_conditioned_dataset(
            kind, seed, 11_000 if seed == 0 else None
        )  # large sets begin in float32
        assert_converged(train_run(Scene.from_dataset(dataset, Settings(seed=seed)).run), dataset)


@pytest.mark.parametrize("seed", range(8))
def test_default_run_converges_after_every_edit(seed):
    rng = np.random.default_rng(seed)
    scene = Scene.from_dataset(
        Dataset.from_arrays(rng.uniform(-5, 5, (2, 9)), np.arange(9) % 3, "ABC")
    )
    for _ in range(6):
        start_step = scene.run.step
        dataset = scene.dataset
        scene = replace(scene, run=train_run(scene.run))
        assert_converged(scene.run, dataset, start_step)
        index = rng.integers(3, len(dataset))
        position = rng.uniform(-5, 5, 2)
        nearby_point = dataset.xy[:, [index]] + rng.normal(0, 0.02, (2, 1))
        edits = (
            dataset.with_point_moved(index, position * rng.choice([1, 100])),
            dataset.with_points(nearby_point, rng.integers(3)),
            dataset.without_points(np.arange(len(dataset)) == index),
        )
        scene = scene.with_dataset(edits[rng.integers(3)])


def test_auto_starts_slowly_and_does_not_saturate_on_separable_points():
    dataset = make_dataset("blobs3", noise=0.5)
    run = train_run(Scene.from_dataset(dataset).run)
    first, tenth, thirtieth, sixtieth = run.history.curve[[0, 10, 30, 60], 1]
    assert (
        first > tenth > first / 4 and tenth > thirtieth > sixtieth > 2 * run.train_evaluation.loss
    )
    assert (
        run.stop_reason is StopReason.SEPARABLE
        and 0.04 < run.train_evaluation.max_loss <= -np.log(0.95)
    )
    assert (
        np.abs(train_run(run, 1000).model.output_layer).max()
        < 3 * np.abs(run.model.output_layer).max()
    )


def test_auto_takes_fewer_steps_on_many_points_in_about_the_same_time():
    def play_training(point_count):
        scene = Scene.from_dataset(make_dataset("overlap", point_count))
        seconds = 0
        while not scene.run.stop_reason:
            seconds += 1 / get_steps_per_second(scene)
            scene = replace(scene, run=scene.run.take_step())
        assert scene.run.stop_reason is StopReason.CONVERGED
        return scene.run.step, seconds

    step_count, seconds = play_training(100_000)
    usual_step_count, usual_seconds = play_training(1000)
    assert step_count < usual_step_count / 3
    assert seconds == pytest.approx(usual_seconds, rel=0.25)


def test_auto_follows_a_dragged_point_in_small_steps():
    scene = Scene.from_dataset(make_dataset("overlap", 20))
    scene = replace(scene, run=train_run(scene.run))
    for x1 in np.linspace(-5, 5, 30):
        previous_weights = scene.run.model.output_layer
        scene = scene.with_dataset(scene.dataset.with_point_moved(0, (x1, -5)))
        scene = replace(scene, run=scene.run.take_step())
        assert 0 < np.abs(scene.run.model.output_layer - previous_weights).max() < 0.03


@pytest.mark.parametrize("optimizer", ["gd", "sgd", "adam", "newton"])
@pytest.mark.parametrize("kind", DATASET_KINDS)
def test_stop_reason_is_correct_for_every_optimizer(optimizer, kind):
    dataset = create_ill_conditioned_dataset(kind, 3, 60)
    scene = Scene.from_dataset(dataset, Settings(optimizer=optimizer, standardize=True))
    run = train_run(scene.run, 1500)
    message = get_status_message(replace(scene, run=run.determine_stop_reason()))
    reference_loss = compute_reference_loss(dataset)
    if run.determine_stop_reason().stop_reason is StopReason.STOPPED:
        assert (
            "Press S to fit" in message and "cannot" not in message and "outweighs" not in message
        )
        assert run.train_evaluation.loss > reference_loss + 9e-4 or is_separable(dataset)
    else:
        assert run.train_evaluation.loss < reference_loss + 1e-3 or not run.misclassified.any()


@pytest.mark.parametrize("kind", ["outlying", "correlated"])
def test_newton_does_not_backtrack_on_rounding_error_at_the_optimum(kind, monkeypatch):
    dataset = create_ill_conditioned_dataset(kind, 3, 60)
    run = train_run(Scene.from_dataset(dataset, Settings(optimizer="newton")).run, 100)
    evaluation_count = 0
    evaluate = Objective.evaluate

    def count_evaluation(*arguments, **options):
        nonlocal evaluation_count
        evaluation_count += 1
        return evaluate(*arguments, **options)

    monkeypatch.setattr(Objective, "evaluate", count_evaluation)
    run = train_run(run, 20)
    assert run.stop_reason is StopReason.CONVERGED
    assert 20 <= evaluation_count <= 3 * 20


def test_stall_on_separable_points_is_reported_as_a_stall():
    mileage = np.linspace(5_000, 150_000, 40)
    labels = np.arange(40) % 2
    dataset = Dataset.from_arrays(
        np.array([mileage, mileage + 100 + 300 * labels]), labels, "AB", equal_axes=False
    )
    scene = Scene.from_dataset(dataset, Settings(optimizer="gd", standardize=True))
    run = train_run(scene.run)
    assert run.stop_reason is StopReason.STOPPED and run.train_evaluation.accuracy < 0.8
    assert get_status_message(replace(scene, run=run)).startswith(
        "Stopped short of the optimum, which has no errors"
    )
    assert not run.solve_to_optimum().misclassified.any()


def test_large_penalty_is_not_reported_as_inseparable_points():
    scene = Scene.from_dataset(
        make_dataset("imbalanced", noise=0.2).without_class(1), Settings(l2=1e4)
    )
    scene = Scene.from_dataset(
        scene.dataset.with_points(np.full((2, 60), (3,)) * [[1], [-1]], 1), scene.settings
    )
    run = scene.run.solve_to_optimum()
    assert is_separable(scene.dataset) and run.train_evaluation.accuracy < 0.8
    assert "cannot" not in get_status_message(replace(scene, run=run))


def test_solve_reports_the_float64_precision_limit():
    dataset = make_dataset("overlap")
    scene = Scene.from_dataset(replace(dataset.with_point_moved(0, (1e25, 0)), equal_axes=False))
    run = scene.run.solve_to_optimum()
    if run.stop_reason is StopReason.CONVERGED:
        assert run.train_evaluation.loss < compute_reference_loss(dataset) + 0.02
    else:
        assert "outlier" in get_status_message(replace(scene, run=run))
