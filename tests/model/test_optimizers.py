"""Each optimizer against an independent implementation of its textbook formula."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest
from scene_loading import open_scene

from visualizer.analysis.softmax_breakdown import StepBreakdown
from visualizer.model.newton import compute_newton_direction
from visualizer.model.optimizer import Optimizer, StepResult
from visualizer.model.optimizers import OPTIMIZERS
from visualizer.model.training.convergence import StopReason
from visualizer.model.training.settings import SETTING_SPECS, Settings
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import train_run
from visualizer.storage.builtin_datasets import make_dataset
from visualizer.storage.scene_file import save_scene
from visualizer.storage.scene_optimizers import OPTIMIZER_FORMATS, OptimizerFormat

# Unequal classes, or Adam would magnify the rounding error in a gradient of 0.
IRIS = make_dataset("iris").without_points((np.arange(150) % 7 == 0) | (np.arange(150) > 140))
POINT_COUNT = len(IRIS)
L2 = 0.01
Y = np.eye(3)[:, IRIS.labels]

parametrize_standardize = pytest.mark.parametrize("standardize", [False, True])


def create_run(**settings):
    return Scene.from_dataset(IRIS, Settings(**{"start": "zero", "l2": L2} | settings)).run


def create_inputs(standardize):
    """Return the inputs with a row of ones, and λ for each column of [W b]."""
    center = IRIS.xy.mean(axis=1) if standardize else 0
    scale = IRIS.xy.std(axis=1) if standardize else np.ones(2)
    return np.vstack([((IRIS.xy.T - center) / scale).T, np.ones(POINT_COUNT)]), np.append(
        L2 / scale**2, 0
    )


def compute_probabilities(weights, x):
    t = np.exp(weights @ x)
    return t / t.sum(axis=0)


def compute_gradient(weights, x, y, l2):
    return (compute_probabilities(weights, x) - y) @ x.T / x.shape[1] + l2 * weights


def compute_hessian(weights, x, l2):
    pairs = zip(compute_probabilities(weights, x).T, x.T, strict=True)
    total = sum(np.kron(np.diag(a) - np.outer(a, a), np.outer(u, u)) for a, u in pairs)
    return total / POINT_COUNT + np.diag(np.tile(l2, 3))


def assert_logits(run, z):
    assert run.model.compute_logits(IRIS.xy) == pytest.approx(z, abs=1e-9)


@parametrize_standardize
def test_gd(standardize):
    x, l2 = create_inputs(standardize)
    weights = np.zeros((3, 3))
    for _ in range(200):
        weights -= 0.1 * compute_gradient(weights, x, Y, l2)
    assert_logits(train_run(create_run(optimizer="gd", standardize=standardize), 200), weights @ x)


@parametrize_standardize
def test_sgd_visits_every_point_once_an_epoch(standardize):
    x, l2 = create_inputs(standardize)
    weights = np.zeros((3, 3))
    batches = []
    run = create_run(optimizer="sgd", batch_size=35, standardize=standardize)
    for _ in range(8):
        batches.append(run.batch_indices)
        weights -= 0.1 * compute_gradient(
            weights, x[:, run.batch_indices], Y[:, run.batch_indices], l2
        )
        run = run.take_step()
    assert_logits(run, weights @ x)
    first_epoch = np.concatenate(batches[:4])
    second_epoch = np.concatenate(batches[4:])
    assert (
        sorted(first_epoch) == sorted(second_epoch) == list(range(POINT_COUNT))
        and (first_epoch != second_epoch).any()
    )


@parametrize_standardize
def test_sgd_on_all_the_points_is_gd(standardize):
    gd, sgd = (
        train_run(create_run(optimizer=name, batch_size=POINT_COUNT, standardize=standardize), 100)
        for name in ("gd", "sgd")
    )
    assert np.array_equal(gd.model.output_layer, sgd.model.output_layer)


@parametrize_standardize
def test_adam(standardize):
    x, l2 = create_inputs(standardize)
    weights = np.zeros((3, 3))
    first_moment = np.zeros((3, 3))
    second_moment = np.zeros((3, 3))
    for step in range(1, 51):
        g = compute_gradient(weights, x, Y, l2)
        first_moment = 0.9 * first_moment + 0.1 * g
        second_moment = 0.999 * second_moment + 0.001 * g**2
        weights -= (
            0.1
            * first_moment
            / (1 - 0.9**step)
            / (np.sqrt(second_moment / (1 - 0.999**step)) + 1e-8)
        )
    assert_logits(train_run(create_run(optimizer="adam", standardize=standardize), 50), weights @ x)


@parametrize_standardize
def test_newton_is_scale_invariant(standardize):
    x, l2 = create_inputs(False)
    weights = np.zeros((3, 3))
    for _ in range(4):
        step = (
            np.linalg.pinv(compute_hessian(weights, x, l2), 1e-12)
            @ compute_gradient(weights, x, Y, l2).ravel()
        )
        weights -= step.reshape(3, 3)
    z = train_run(create_run(optimizer="newton", standardize=standardize), 4).model.compute_logits(
        IRIS.xy
    )
    assert z - z[0] == pytest.approx((weights - weights[0]) @ x, abs=1e-6)


def test_auto_matches_the_user_guide():
    x = create_inputs(True)[0]
    weights = np.zeros((3, 3))
    rate = 0.1 / 1.03
    for step in range(70):
        rate *= 1.03 if step < 60 else 1.15
        curvature = compute_hessian(weights, x, np.zeros(3)) if step >= 60 else 0
        change = np.linalg.solve(
            curvature + np.eye(9) / rate, compute_gradient(weights, x, Y, 0).ravel()
        )
        weights -= change.reshape(3, 3)
    assert_logits(train_run(create_run(l2=0), 70), weights @ x)


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_every_optimizer_solves_xor_with_features(name):
    dataset = make_dataset("xor")
    run = train_run(
        Scene.from_dataset(dataset, Settings().with_changes(optimizer=name, degree=2)).run
    )
    x1, x2 = dataset.xy
    z = run.model.output_layer @ [x1, x2, x1 * x1, x1 * x2, x2 * x2, np.ones(200)]
    assert run.stop_reason is StopReason.SEPARABLE and (z.argmax(axis=0) == dataset.labels).all()


def test_a_new_optimizer_is_one_class_and_its_file_keys(monkeypatch, tmp_path):
    @dataclass(frozen=True, eq=False)
    class Momentum(Optimizer):
        name = "momentum"
        description = "keeps rolling"
        velocity: np.ndarray | float = 0

        def take_step(self, objective, current, lr):
            velocity = 0.9 * self.velocity + current.gradient
            return StepResult(
                objective.evaluate_theta(current.theta - lr * velocity), Momentum(velocity)
            )

        def describe_step(self, lr):
            return "heavy ball"

    monkeypatch.setitem(OPTIMIZERS, "momentum", Momentum)
    file_format = OptimizerFormat(
        lambda momentum: {"velocity": momentum.velocity},
        lambda field, _: Momentum(np.array(field["velocity"].value)),
    )
    monkeypatch.setitem(OPTIMIZER_FORMATS, "momentum", file_format)
    # `SETTING_SPECS` was built at import time, before this class existed.
    spec = replace(SETTING_SPECS["optimizer"], choices=tuple(OPTIMIZERS))
    monkeypatch.setitem(SETTING_SPECS, "optimizer", spec)
    scene = Scene.from_dataset(IRIS, Settings(optimizer="momentum"))
    scene = replace(scene, run=train_run(scene.run, 5))
    save_scene(scene, tmp_path / "rolling.json")
    reopened = open_scene(tmp_path / "rolling.json").scene.run
    assert np.array_equal(
        reopened.take_step().model.output_layer, scene.run.take_step().model.output_layer
    )
    assert (
        StepBreakdown.from_run(reopened).after.checkpoint.optimizer.describe_step(0.1)
        == "heavy ball"
    )
    assert "keeps rolling" in spec.help_text


def test_newton_direction_with_a_singular_hessian():
    current = SimpleNamespace(hessian=np.diag([2.0, 0.0]), gradient=np.array([4.0, 0.0]))
    assert compute_newton_direction(
        SimpleNamespace(float32=False), current, np.inf
    ) == pytest.approx([-2, 0])
