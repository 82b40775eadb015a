"""Class indices in a scene are remapped when a class is removed."""

from dataclasses import replace

import numpy as np

from visualizer.model.training.settings import Settings
from visualizer.scene.editing.document import Document
from visualizer.scene.editing.workspace import Workspace
from visualizer.scene.reference_curves import ReferenceCurve
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import train_run
from visualizer.storage.builtin_datasets import make_dataset


def test_class_removal_remaps_landscape_axes_heatmap_and_trajectories():
    scene = Scene.from_dataset(make_dataset("overlap", 12))
    curve = ReferenceCurve.from_run(train_run(scene.run, 3))
    scene = scene.with_reference_curve(curve)
    scene = replace(
        scene, display=replace(scene.display, landscape_axes=(1, 0, 2, 1), heatmap_class=2)
    )

    without_first = scene.with_dataset(scene.dataset.without_class(0), [1, 2])
    assert without_first.display.landscape_axes == (0, 0, 1, 1)
    assert without_first.display.heatmap_class == 1
    np.testing.assert_array_equal(
        without_first.reference_curves[0].trajectory, curve.trajectory[:, 1:]
    )

    without_last = scene.with_dataset(scene.dataset.without_class(2), [0, 1])
    assert without_last.display.landscape_axes is None
    assert without_last.display.heatmap_class is None


def test_undo_and_redo_keep_the_selected_classes():
    workspace = Workspace(Document(Scene.from_dataset(make_dataset("blobs4", 12), Settings())))
    workspace.set_display_options(heatmap_class=2, compared_classes=(1, 2, 3))
    workspace.dataset_editor.remove_class(0)
    workspace.navigator.undo()
    display = workspace.scene.display
    assert (display.heatmap_class, display.compared_classes) == (2, (1, 2, 3))
    workspace.navigator.redo()
    display = workspace.scene.display
    assert (display.heatmap_class, display.compared_classes) == (1, (0, 1, 2))
