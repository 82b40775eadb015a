"""Training runs: optimizers, stopping, edits, rewinding and the bounded history."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from visualizer.common.errors import InputError
from visualizer.model.optimizers import OPTIMIZERS
from visualizer.model.training import history
from visualizer.model.training.convergence import StopReason, is_oscillating
from visualizer.model.training.history import LOSS_COLUMN, OBJECTIVE_COLUMN, STEP_COLUMN
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import Dataset
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import get_steps_per_second, train_run
from visualizer.storage.builtin_datasets import make_dataset


def create_scene(name="blobs3", **changes):
    return Scene.from_dataset(make_dataset(name), Settings().with_changes(**changes))


def create_sparse_scene(seed):
    """Return a scene with a few random points in each class, often clustered off center."""
    rng = np.random.default_rng(seed)
    class_count = rng.integers(2, 6)
    spread = rng.choice([0.7, 2, 4])
    labels = np.repeat(np.arange(class_count), rng.integers(1, 6, class_count))
    centers = rng.uniform(-3, 3, 2) + rng.uniform(-spread, spread, (class_count, 2))
    xy = centers[labels] + rng.normal(0, spread / 6, (len(labels), 2))
    return Scene.from_dataset(
        Dataset.from_arrays(xy.T, labels, "ABCDE"[:class_count]), Settings(seed=seed)
    )


def standardize_dataset(dataset):
    x = (dataset.xy - dataset.xy.mean(axis=1, keepdims=True)) / dataset.xy.std(
        axis=1, keepdims=True
    )
    return np.vstack([x, np.ones(len(dataset))]), np.eye(len(dataset.classes))[:, dataset.labels]


@settings(max_examples=12)
@given(st.integers(0, 10_000))
def test_auto_decreases_monotonically_and_stops(seed):
    run = train_run(create_sparse_scene(seed).run)
    assert run.stop_reason in (StopReason.CONVERGED, StopReason.SEPARABLE)
    assert (np.diff(run.history.curve[:, OBJECTIVE_COLUMN]) <= 1e-12).all()


def test_stopped_run_resumes_after_a_new_point():
    scene = create_scene("overlap")
    scene = replace(scene, run=train_run(scene.run))
    edited = scene.with_dataset(scene.dataset.with_points(np.full((2, 40), 5.0), 0))
    assert edited.run.stop_reason is None
    assert np.array_equal(edited.run.model.output_layer, scene.run.model.output_layer)
    assert edited.run.history.edit_steps == (scene.run.step,)
    assert train_run(edited.run).train_evaluation.loss == pytest.approx(
        edited.run.solve_to_optimum().train_evaluation.loss, abs=1e-3
    )


@pytest.mark.parametrize(
    "changes", [*({"optimizer": name} for name in OPTIMIZERS), {"hidden": (8, 8)}]
)
def test_replay_after_a_rewind_is_exact(changes):
    scene = create_scene(test_fraction=0.2, **changes)
    scene = replace(scene, run=train_run(scene.run, 3))
    run = train_run(scene.with_dataset(scene.dataset.with_point_moved(0, (4, 4))).run, 40)
    for step in (3, 5, 30):
        replayed = train_run(run.rewind_to_step(step), run.step - step)
        assert np.array_equal(replayed.model.output_layer, run.model.output_layer)
        assert np.array_equal(replayed.history.curve, run.history.curve)


def test_resuming_from_before_an_edit_records_an_edit():
    scene = create_scene()
    scene = replace(scene, run=train_run(scene.run, 20))
    run = (
        scene.with_dataset(scene.dataset.with_point_moved(0, (4, 4)))
        .run.rewind_to_step(10)
        .take_step()
    )
    assert (run.step, run.last_step, run.history.edit_steps) == (11, 11, (10,))


def test_history_is_bounded_and_keeps_recent_steps_and_peaks():
    scene = create_scene("blobs2", optimizer="gd")
    scene = replace(scene, run=train_run(scene.run, 777))
    spike = scene.with_dataset(scene.dataset.with_points(np.full((2, 1), -40.0), 1))
    run = train_run(
        replace(spike, run=spike.run.take_step()).with_dataset(scene.dataset).run, 9_000
    )
    curve = run.history.curve
    steps = [checkpoint.step for checkpoint in run.history.checkpoints]
    assert len(curve) <= history.MAX_CURVE_ROWS and len(steps) <= history.MAX_CHECKPOINTS
    assert steps[0] == 0 and steps[-500:] == list(range(run.step - 499, run.step + 1))
    assert np.diff(steps).max() < run.step / 25
    assert curve[curve[:, STEP_COLUMN] > 500, LOSS_COLUMN].max() == spike.run.train_evaluation.loss


def test_a_huge_rate_pauses_at_the_last_finite_step():
    run = train_run(create_scene(optimizer="gd", lr=1e6, l2=1).run)
    assert run.stop_reason is StopReason.DIVERGED
    assert (
        np.isfinite(run.model.output_layer).all()
        and np.isfinite(run.history.curve[:, LOSS_COLUMN]).all()
    )


@pytest.mark.parametrize("hidden", [(8,), (64, 64, 64)])
def test_a_diverged_network_can_still_be_drawn(hidden):
    run = train_run(create_scene(hidden=hidden, optimizer="gd", lr=1e12, l2=1).run)
    assert run.stop_reason is StopReason.DIVERGED
    assert np.abs(run.model.compute_logits(np.array([[1e6, -1e6], [1e6, 3.0]]))).max() < 1e120


def test_oscillating_run_does_not_stop():
    run = train_run(create_scene("overlap", optimizer="gd", lr=30).run, 400)
    assert run.stop_reason is None and is_oscillating(run.history, 400, run.checkpoint.optimizer)
    run = train_run(create_scene("overlap", optimizer="gd").run, 100)
    assert not is_oscillating(run.history, 100, run.checkpoint.optimizer)


def test_a_tiny_rate_is_not_called_converged():
    assert train_run(create_scene(optimizer="gd", lr=1e-7).run).stop_reason is StopReason.STOPPED


@given(st.integers(0, 10_000), st.sampled_from([0, 1e-6, 0.01]))
def test_solve_always_converges(seed, l2):
    scene = create_sparse_scene(seed)
    run = Scene.from_dataset(scene.dataset, Settings(l2=l2)).run.solve_to_optimum()
    assert run.step < 40
    if run.stop_reason is StopReason.SEPARABLE:
        assert run.train_evaluation.max_loss < -np.log(0.95)
    else:
        assert np.abs(run.train_evaluation.gradient).max() < 1e-8


@pytest.mark.parametrize("kind", ["overlapping", "on a line", "with outliers", "with a rare class"])
def test_a_large_solve_is_exact_although_it_begins_in_float32(kind):
    rng = np.random.default_rng(5)
    labels = rng.integers(0, 3, 20_000)
    noise = rng.standard_cauchy if kind == "with outliers" else rng.standard_normal
    xy = np.array([[0, 2, 1], [0, 0, 2]])[:, labels] + noise((2, len(labels)))
    if kind == "on a line":
        xy[1] = 2 * xy[0] + 1
    if kind == "with a rare class":
        labels[-2:] = 3
    dataset = Dataset.from_arrays(xy, labels, "ABCD"[: labels.max() + 1], equal_axes=False)
    run = Scene.from_dataset(dataset, Settings(optimizer="newton")).run.solve_to_optimum()
    x, y = standardize_dataset(dataset)
    z = run.model.compute_logits(xy)
    t = np.exp(z - z.max(axis=0))
    assert run.stop_reason is StopReason.CONVERGED
    assert np.abs((t / t.sum(axis=0) - y) @ x.T).max() / len(dataset) < 1e-8
    assert np.abs(run.model.output_layer.sum(axis=0)).max() < 1e-5


def test_one_mistyped_point_does_not_keep_solve_from_the_optimum():
    dataset = make_dataset("overlap", 3_000)
    clean = Scene.from_dataset(dataset, Settings(optimizer="newton")).run.solve_to_optimum()
    outlier_index = int(np.flatnonzero(~clean.misclassified)[0])
    mistyped = dataset.with_point_moved(outlier_index, tuple(dataset.xy[:, outlier_index] * 1e8))
    run = Scene.from_dataset(mistyped, Settings(optimizer="newton")).run.solve_to_optimum()
    # So deep in its own region, the point adds no loss, and the others decide as before.
    assert run.stop_reason is StopReason.CONVERGED
    assert run.train_evaluation.loss == pytest.approx(clean.train_evaluation.loss, abs=1e-3)


def test_a_large_set_trains_in_float32_to_the_same_answer():
    run = train_run(Scene.from_dataset(make_dataset("overlap", 30_000)).run)
    objective = run.metrics.objective
    exact = replace(objective, float32=False).evaluate(run.model.layers)
    assert objective.float32 and run.stop_reason is StopReason.CONVERGED
    assert run.train_evaluation.loss == pytest.approx(exact.loss, abs=1e-6)
    assert exact.loss == pytest.approx(run.solve_to_optimum().train_evaluation.loss, abs=1e-4)


def test_solve_keeps_weights_that_are_already_better():
    run = train_run(Scene.from_dataset(make_dataset("blobs3", noise=0.4)).run, 600)
    assert np.array_equal(run.solve_to_optimum().model.output_layer, run.model.output_layer)


def test_empty_class_is_inactive_and_activates_without_changing_predictions():
    scene = create_scene()
    scene = replace(scene, run=train_run(scene.run, 100))
    with_empty_class = scene.with_dataset(scene.dataset.with_new_class())
    assert with_empty_class.run.train_evaluation.loss == scene.run.train_evaluation.loss
    assert with_empty_class.run.chance_loss == pytest.approx(np.log(3))
    joined = with_empty_class.with_dataset(
        with_empty_class.dataset.with_points(np.array([[5.0], [-5.0]]), 3)
    ).run
    grid = np.random.default_rng(0).uniform(-6, 6, (2, 500))
    assert (
        joined.model.compute_logits(grid).argmax(axis=0)
        == scene.run.model.compute_logits(grid).argmax(axis=0)
    ).all()
    assert not train_run(joined).misclassified[-1]


def test_test_points_never_influence_training_and_keep_their_split():
    scene = create_scene(test_fraction=0.3)
    test_mask = scene.run.points.test_mask
    assert test_mask.mean() == pytest.approx(0.3, abs=0.04)
    moved = replace(scene.dataset, xy=np.where(test_mask, 1000.0, scene.dataset.xy))
    first, second = (
        train_run(Scene.from_dataset(dataset, scene.settings).run, 30)
        for dataset in (scene.dataset, moved)
    )
    assert np.array_equal(first.model.output_layer, second.model.output_layer)
    assert first.test_evaluation.loss != second.test_evaluation.loss
    with_more_points = scene.with_dataset(scene.dataset.with_points(np.zeros((2, 9)), 1))
    assert (with_more_points.run.points.test_mask[: len(test_mask)] == test_mask).all()


@given(st.integers(0, 1000))
def test_first_point_of_a_class_is_never_a_test_point(seed):
    dataset = Dataset.from_arrays(np.eye(2, 3), np.arange(3), "ABC")
    assert not dataset.compute_test_mask(0.9, seed).any()


def test_two_points_with_nearly_equal_x2_give_a_vertical_boundary():
    dataset = Dataset.from_arrays(np.array([[-2, 2], [1.0, 1.02]]), np.arange(2), "AB")
    (w1, w2, _), _ = Scene.from_dataset(dataset).run.solve_to_optimum().model.output_layer
    assert abs(w2 / w1) < 0.1


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize(
    ("xy", "labels", "loss"),
    [
        ([[1], [1]], [0], 0),
        ([[1, 2], [1, 3]], [0, 0], 0),
        ([[1, 1], [2, 2]], [0, 1], np.log(2)),
        ([[0.1] * 4, [1, 2, 1, 2]], [0, 0, 1, 1], np.log(2)),
    ],
    ids=["one point", "one class", "one spot", "one line"],
)
def test_degenerate_points_train_to_the_minimum(optimizer, xy, labels, loss):
    dataset = Dataset.from_arrays(np.array(xy, float), np.array(labels), "AB", equal_axes=False)
    run = train_run(
        Scene.from_dataset(dataset, Settings(optimizer=optimizer, standardize=True)).run
    )
    assert run.stop_reason is not None
    assert run.train_evaluation.loss == pytest.approx(loss, abs=2e-3)


def test_the_first_60_steps_take_about_four_seconds():
    scene = create_scene().start_training()
    seconds = 0
    while scene.run.step < 60:
        seconds += 1 / get_steps_per_second(scene)
        scene = replace(scene, run=scene.run.take_step())
    assert 3.5 < seconds < 4.6


def test_dependent_settings_follow_the_model_unless_set_explicitly():
    hidden = Settings().with_changes(hidden=(25, 25))
    assert (hidden.optimizer, hidden.lr) == ("adam", 0.01)
    assert hidden.with_changes(hidden=()) == Settings()
    assert Settings(lr=3).with_changes(optimizer="sgd").lr == 3
    with pytest.raises(InputError, match="linear model"):
        hidden.with_changes(optimizer="newton")
