"""Test training on images against scikit-learn and against the explicit Hessian."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression, Ridge

from visualizer.analysis.report import get_convergence_warning
from visualizer.common.errors import CanceledError
from visualizer.model import solver
from visualizer.model.softmax import compute_hessian, softmax
from visualizer.model.training.convergence import StopReason
from visualizer.model.training.history import MAX_CHECKPOINT_BYTES
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import Dataset
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import train_run
from visualizer.storage.builtin_datasets import make_dataset


def create_run(dataset, **changes):
    return Scene.from_dataset(dataset, Settings().with_changes(**changes)).run


def create_random_images(count, *shape):
    rng = np.random.default_rng(0)
    return Dataset.from_images(rng.random((count, *shape)), np.arange(count) % 3, "abc")


def test_digits_optimum_matches_scikit_learn():
    pixels, labels = load_digits(return_X_y=True)
    expected = LogisticRegression(alpha=0.001 * len(labels), solver="newton-cg", tol=1e-9)
    expected.fit(pixels / 16, labels)
    run = create_run(make_dataset("digits"), l2=0.001).solve_to_optimum()
    assert run.stop_reason is StopReason.CONVERGED
    assert run.train_evaluation.loss == pytest.approx(0.1410007, abs=5e-8)
    assert np.count_nonzero(~run.misclassified) == 1759
    assert run.model.output_layer[:, :-1] == pytest.approx(expected.coef_, abs=1e-4)


@pytest.mark.parametrize("optimizer", ["auto", "newton"])
def test_stepped_optimizer_converges(optimizer):
    run = train_run(create_run(make_dataset("digits"), l2=0.001, optimizer=optimizer))
    assert run.stop_reason is StopReason.CONVERGED
    assert run.train_evaluation.loss == pytest.approx(0.1410007, abs=2e-4)


def create_partly_separable_images():
    """Return images with random labels, and with rarely set pixels that separate a few of them."""
    rng = np.random.default_rng(0)
    images = rng.random((400, 6, 6)) ** np.geomspace(1, 3000, 36).reshape(6, 6)
    return Dataset.from_images(images, rng.integers(3, size=400), "abc")


@pytest.mark.parametrize("optimizer", ["auto", "newton"])
def test_slow_progress_on_many_images_stops_without_claiming_convergence(optimizer, monkeypatch):
    monkeypatch.setattr(solver, "MIN_SIZE_FOR_EARLY_STOP", 0)
    run = train_run(create_run(create_partly_separable_images(), optimizer=optimizer))
    assert len(run.metrics.objectives.get_optimum().path) < 20
    assert run.step < 200
    assert run.stop_reason is StopReason.STOPPED
    assert "Raise the L2 penalty" in get_convergence_warning(run)


def test_convergence_check_can_be_canceled():
    def cancel(_):
        raise CanceledError

    run = create_run(create_random_images(60, 6, 6), l2=0.01, optimizer="newton")
    with pytest.raises(CanceledError):
        for _ in range(20):
            run = run.take_step(cancel)
    assert run.metrics.objectives.cached_optimum is None


def test_lecture_network_generalizes():
    run = create_run(make_dataset("digits"), l2=0.001, test_fraction=0.2, hidden=(25, 25))
    assert train_run(run, 150).test_evaluation.accuracy > 0.94


@pytest.mark.parametrize("side", [6, 12])
def test_hessian_operator_solves_newton_equation(side):
    run = create_run(create_random_images(60, side, side), l2=0.01)
    objective = run.metrics.objectives.robust
    theta = np.random.default_rng(1).normal(0, 0.1, len(objective.l2))
    current = objective.evaluate_theta(theta, with_hessian=True)
    x = objective.points.x
    hessian = compute_hessian(softmax(theta.reshape(3, -1) @ x), x) / 60
    expected = np.linalg.solve(hessian + np.diag(objective.l2 + 0.01), current.gradient)
    assert current.hessian.solve(current.gradient, 0.01, 1e-6) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("optimizer", ["auto", "gd", "sgd", "adam", "newton"])
def test_constant_pixels_get_no_weight(optimizer):
    images = np.random.default_rng(0).random((40, 6, 6))
    images[:, 0] = [0, 0, 0.1, 0.1, 255, 255]
    dataset = Dataset.from_images(images, np.arange(40) % 2, "ab")
    run = train_run(create_run(dataset, optimizer=optimizer, standardize=True), 70)
    assert run.train_evaluation.loss < run.chance_loss
    assert np.abs(run.model.output_layer[:, :6]).max() < 1e-9


def test_identical_images_converge_to_class_frequencies():
    dataset = Dataset.from_images(np.ones((8, 8, 8)), np.array([0] * 6 + [1] * 2), "ab")
    run = create_run(dataset).solve_to_optimum()
    assert softmax(run.model.compute_logits(dataset.xy[:, :1])).ravel() == pytest.approx(
        [0.75, 0.25]
    )


@pytest.mark.parametrize("count", [20, 90])
def test_least_squares_matches_ridge(count):
    dataset = create_random_images(count, 6, 6)
    baseline = create_run(dataset, l2=0.01).metrics.objectives.get_baseline("least-squares")
    expected = Ridge(0.01 * count).fit(dataset.xy.T, np.eye(3)[dataset.labels])
    assert baseline.model.output_layer[:, :-1] == pytest.approx(expected.coef_)
    assert baseline.model.output_layer[:, -1] == pytest.approx(expected.intercept_)


def test_history_of_largest_images_is_bounded_in_bytes():
    run = train_run(create_run(create_random_images(6, 64, 64, 3), hidden=(16,)), 30)
    assert run.history.nbytes < 1.5 * MAX_CHECKPOINT_BYTES
    assert (run.history.checkpoints[0].step, run.step) == (0, 30)
