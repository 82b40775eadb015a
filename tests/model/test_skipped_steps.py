"""Test that training without a history gives exactly the result of training step by step."""

import numpy as np
import pytest

from visualizer.analysis.report import get_run_status
from visualizer.model.training.convergence import StopReason
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import Dataset
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import train_run, train_without_history


def create_run(point_count=60, **changes):
    labels = np.arange(point_count) % 3
    xy = np.random.default_rng(0).normal(labels, 1, (2, point_count))
    dataset = Dataset.from_arrays(xy, labels, "abcd")  # the last class is inactive
    return Scene.from_dataset(dataset, Settings().with_changes(**changes)).run


@pytest.mark.parametrize(
    ("steps", "changes"),
    [
        (30, {"optimizer": "gd", "l2": 0.01}),
        (30, {"optimizer": "sgd", "batch_size": 7, "test_fraction": 0.2}),
        (30, {"optimizer": "adam", "degree": 3, "standardize": True}),
        (5, {"optimizer": "sgd", "point_count": 10_000, "standardize": True}),
        (600, {"optimizer": "gd", "hidden": (3,), "l2": 0.3}),
    ],
)
def test_skipped_steps_give_identical_weights_and_status(steps, changes):
    expected = train_run(create_run(**changes), steps)
    run = train_without_history(create_run(**changes), steps)
    assert len(run.history.curve) < len(expected.history.curve)
    assert np.array_equal(run.history.curve[-1], expected.history.curve[-1], equal_nan=True)
    assert all(map(np.array_equal, run.model.layers, expected.model.layers, strict=True))
    assert get_run_status(run) is get_run_status(expected)


def test_divergence_is_reported_at_its_step():
    initial_run = create_run(optimizer="gd", lr=100, l2=1)
    run = train_without_history(initial_run, 500)
    assert run.stop_reason is StopReason.DIVERGED
    assert run.step == train_run(initial_run, 500).step < 500


def test_optimizer_with_line_search_records_every_step():
    assert len(train_without_history(create_run(optimizer="auto"), 10).history.curve) == 11
