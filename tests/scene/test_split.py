"""The train/test split is random, stratified, stable under edits, and kept by saved scenes."""

import math
from itertools import combinations

import numpy as np
import pytest
from scene_loading import GOLDEN_DIRECTORY, open_scene

from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import DEFAULT_CLASS_NAMES, Dataset
from visualizer.scene.editing.cell_edits import apply_cell_edits
from visualizer.scene.editing.document import Document
from visualizer.scene.editing.workspace import Workspace
from visualizer.scene.scene import Scene
from visualizer.storage.scene_file import save_scene


def create_dataset(labels):
    xy = np.random.default_rng(0).normal(size=(2, len(labels)))
    return Dataset.from_arrays(xy, labels, DEFAULT_CLASS_NAMES[: labels.max() + 1])


def get_split_by_point_id(scene):
    points = scene.run.points
    return dict(zip(points.point_ids.tolist(), points.test_mask.tolist(), strict=True))


def assert_stratified(labels, test_mask, fraction):
    for label in np.unique(labels):
        expected = round(fraction * np.count_nonzero(labels == label), 9)
        assert math.floor(expected) <= test_mask[labels == label].sum() <= math.ceil(expected)


@pytest.mark.parametrize("fraction", [0.01, 0.1, 0.2, 0.3, 1 / 3, 0.5, 0.55, 0.75, 0.9])
@pytest.mark.parametrize(
    "labels",
    [np.arange(150) % 13, np.arange(150) // 50, np.random.default_rng(0).geometric(0.6, 400) % 4],
    ids=["rotation", "sorted", "imbalanced"],
)
def test_each_class_has_its_fraction_of_test_points_within_rounding(labels, fraction):
    dataset = create_dataset(labels)
    for seed in (*range(20), 2**31 - 1):
        assert_stratified(labels, dataset.compute_test_mask(fraction, seed), fraction)


@pytest.mark.parametrize("fraction", [0.2, 0.5, 0.8])
def test_seeds_give_independent_splits(fraction):
    dataset = create_dataset(np.arange(150) // 50)
    masks = np.array([dataset.compute_test_mask(fraction, seed) for seed in range(100)])
    overlaps = [np.sum(first & second) for first, second in combinations(masks, 2)]
    # The first point of each of the 3 classes is a training point for every seed.
    assert np.mean(overlaps) == pytest.approx(150 * fraction**2, abs=3)
    assert max(overlaps) < 150 * fraction**2 + 24  # 5 standard deviations at 0.5
    # The selections of consecutive classes are independent too.
    assert np.mean(masks[:, :50] & masks[:, 50:100]) == pytest.approx(fraction**2, abs=0.03)


def test_the_split_of_a_seed_never_changes_since_saved_scenes_depend_on_it():
    dataset = create_dataset(np.arange(30) % 2)
    assert np.flatnonzero(dataset.compute_test_mask(0.2, 1)).tolist() == [5, 6, 12, 15, 22, 23]
    assert np.flatnonzero(~dataset.compute_test_mask(0.8, 7)).tolist() == [0, 1, 10, 19, 20, 29]


@pytest.mark.parametrize("seed", range(5))
def test_split_is_stable_across_edits_undo_and_saving(seed, tmp_path):
    rng = np.random.default_rng(seed)
    scene = Scene.from_dataset(
        create_dataset(np.arange(120) % 4), Settings(test_fraction=0.3, seed=seed)
    )
    workspace = Workspace(Document(scene))
    expected_split = get_split_by_point_id(scene)

    def assert_split_unchanged(scene):
        for point_id, is_test_point in get_split_by_point_id(scene).items():
            assert expected_split.setdefault(point_id, is_test_point) == is_test_point

    for _ in range(15):
        workspace.dataset_editor.select_class(int(rng.integers(4)))
        workspace.dataset_editor.add_points(rng.normal(size=(2, 3)))
        assert_split_unchanged(workspace.scene)
        workspace.dataset_editor.erase_points(rng.choice(workspace.scene.dataset.point_ids[:-3], 4))
        assert_split_unchanged(workspace.scene)
    workspace.navigator.undo()
    assert_split_unchanged(workspace.scene)
    workspace.dataset_editor.remove_class(1)
    assert_split_unchanged(workspace.scene)
    save_scene(workspace.scene, tmp_path / "scene.json")
    assert get_split_by_point_id(
        open_scene(tmp_path / "scene.json").scene
    ) == get_split_by_point_id(workspace.scene)


def test_clicked_and_pasted_points_are_stratified():
    clicked = Dataset.create_empty()
    for index in range(60):
        clicked = clicked.with_points(np.full((2, 1), float(index)), index % 3)
    cells = [[str(index), "0", "ABC"[index % 3]] for index in range(60)]
    pasted = apply_cell_edits(Dataset.create_empty(), cells, (0, 0), 0, 0)
    for dataset in (clicked, pasted):
        for seed in range(10):
            assert_stratified(dataset.labels, dataset.compute_test_mask(0.2, seed), 0.2)


def test_class_keeps_one_training_point_after_erasure():
    dataset = create_dataset(np.arange(40) % 2)
    remaining = dataset.without_points(~dataset.compute_test_mask(0.5, 0))
    assert sorted(remaining.labels[~remaining.compute_test_mask(0.5, 0)]) == [0, 1]


def test_legacy_split_is_kept_until_seed_or_fraction_changes(tmp_path):
    scene = open_scene(GOLDEN_DIRECTORY / "1.0.0/scenes/linear.json").scene
    scene = scene.with_dataset(scene.dataset.with_points(np.zeros((2, 40)), 0))
    save_scene(scene, tmp_path / "again.json")
    scene = open_scene(tmp_path / "again.json").scene
    assert np.flatnonzero(scene.run.points.test_mask[:11]).tolist() == [2, 10]
    reseeded = scene.with_settings(scene.settings.with_changes(seed=4))
    expected = create_dataset(scene.dataset.labels).compute_test_mask(0.25, 4)
    assert reseeded.run.points.test_mask.tolist() == expected.tolist()
