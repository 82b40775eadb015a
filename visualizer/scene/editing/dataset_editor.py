"""Edits of the points, the classes and the axes."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.training.run import TrainingRun
from visualizer.scene.dataset import Dataset
from visualizer.scene.editing.changes import AxesChanges, ClassChanges
from visualizer.scene.editing.document import Document
from visualizer.scene.editing.undo import EditScope
from visualizer.scene.editing.workspace_state import WorkspaceState
from visualizer.scene.scene import DatasetParameters
from visualizer.scene.view_range import Point, ViewRange


class DatasetEditor:
    """Undoable edits of the current scene's dataset."""

    def __init__(self, state: WorkspaceState) -> None:
        self._state = state

    @property
    def _dataset(self) -> Dataset:
        return self._state.scene.dataset

    def add_points(self, xy: FloatArray) -> None:
        """Add the points `xy`, of shape (2, n), to the active class."""
        state = self._state
        self._replace_dataset(
            self._dataset.with_points(xy, state.interaction.active_label, state.scene.next_point_id)
        )

    def apply_point_edits(self, source: Dataset, edited: Dataset) -> None:
        """Replace `source`, which must still be the current dataset, with `edited`.

        The view grows to contain the new points, unless its ranges were typed.
        """
        self._dataset.check_editable()
        if self._dataset is not source:
            raise InputError(tr("The points changed meanwhile. Paste again."))
        self._replace_dataset(edited)
        display = self._state.scene.display
        if display.exact_view:
            return
        if display.view.count_points_outside(edited) > display.view.count_points_outside(source):
            self._state.set_display_options(
                view=ViewRange.from_dataset(edited, include_outliers=True)
            )

    def set_axes(self, **changes: Unpack[AxesChanges]) -> None:
        self._dataset.check_editable()
        self._replace_dataset(replace(self._dataset, **changes))

    def move_point(self, point_id: int, position: Point) -> None:
        """Move a point to `position`. A query point that is pinned on it moves too."""
        dataset = self._dataset
        dataset.check_editable()
        index = dataset.find_point_index(point_id)
        if index is None:
            raise InputError(tr("That point was erased at a later step."))
        has_query_point = self._state.scene.display.query_point == tuple(dataset.xy[:, index])
        self._replace_dataset(dataset.with_point_moved(index, position))
        if has_query_point:
            self._state.set_display_options(query_point=position)

    def erase_points(self, point_ids: IntArray) -> None:
        """Remove points by ID, since the displayed points may be those of an earlier step."""
        removal_mask = np.isin(self._dataset.point_ids, point_ids)
        if removal_mask.any():
            self._replace_dataset(self._dataset.without_points(removal_mask))

    def clear_class(self, label: int) -> None:
        self.erase_points(self._dataset.point_ids[self._dataset.labels == label])

    def clear_points(self) -> None:
        """Remove all points and start a new run. Weights that the user has set are kept."""
        state = self._state
        dataset = self._dataset
        keeps_run = state.scene.run.model.manual_mask.any() or "training" in state.interaction.locks
        if keeps_run or len(dataset) == 0:
            self.erase_points(dataset.point_ids)
            return
        state.check_unlocked("points")
        scene = state.scene.with_dataset(dataset.without_points(np.ones(len(dataset), bool)))
        run = TrainingRun.from_problem(scene.run.problem, len(dataset.classes))
        if scene.dataset_parameters:  # the next points are not those of the built-in dataset
            scene = replace(scene, dataset_parameters=None, title="")
        state.apply_edit(replace(scene, run=run), EditScope.RUN)

    def regenerate_points(
        self, generated: Dataset, parameters: DatasetParameters, title: str
    ) -> bool:
        """Replace the dataset with `generated`, a built-in dataset made with `parameters`.

        Training continues. Unsaved manual edits are kept in a separate document; return whether
        there were any.
        """
        state = self._state
        state.check_unlocked("points")
        self._dataset.check_editable()
        classes = self._dataset.classes
        if len(classes) == len(generated.classes):
            generated = replace(generated, classes=classes)
        scene = state.scene.with_dataset(generated, add_marker=not state.is_continuing_gesture)
        scene = replace(scene, dataset_parameters=parameters, title=title)
        had_manual_edits = state.document.has_manual_edits and state.document.is_modified
        if had_manual_edits:
            state.documents.open(Document(scene))
            state.commit_scene(scene)
        else:
            scope = EditScope.POINTS if generated.classes is classes else EditScope.RUN
            state.apply_edit(scene, scope, is_manual=False)
        return had_manual_edits

    def add_class(self) -> None:
        self._replace_dataset(self._dataset.with_new_class())
        self._state.update_interaction(active_label=len(self._dataset.classes) - 1)

    def select_class(self, label: int) -> None:
        """Make `label` the active class. The label after the last one adds a class."""
        class_count = len(self._dataset.classes)
        if label < class_count:
            self._state.update_interaction(active_label=label)
        elif label == class_count:
            self.add_class()

    def update_class(self, label: int, **changes: Unpack[ClassChanges]) -> None:
        """Change the name, color or marker of the class `label`."""
        updated_class = replace(self._dataset.classes[label], **changes)
        if updated_class != self._dataset.classes[label]:
            self._replace_dataset(self._dataset.with_class(label, updated_class))

    def remove_class(self, label: int) -> None:
        state = self._state
        state.check_unlocked("points")
        remaining_labels = [index for index in range(len(self._dataset.classes)) if index != label]
        scene = state.scene.with_dataset(self._dataset.without_class(label), remaining_labels)
        active_label = state.interaction.active_label
        if active_label > label:
            active_label -= 1
        state.interaction = replace(
            state.interaction, active_label=active_label, confusion_cell=None
        )
        state.apply_edit(scene, EditScope.RUN)

    def _replace_dataset(self, dataset: Dataset) -> None:
        state = self._state
        state.check_unlocked("points")
        scene = state.scene.with_dataset(dataset, add_marker=not state.is_continuing_gesture)
        state.apply_edit(scene, EditScope.POINTS)
