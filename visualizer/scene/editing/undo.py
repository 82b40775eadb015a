"""Undo snapshots, which restore only the part of a scene that an edit could change."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Self

from visualizer.scene.dataset import Dataset
from visualizer.scene.reference_curves import ReferenceCurve
from visualizer.scene.scene import DatasetParameters, DisplayOptions, Scene, create_training_problem


class EditScope(Enum):
    """The part of a scene that an edit changes."""

    POINTS = auto()  # and the classes; after an undo, training continues from the current weights
    RUN = auto()  # also the weights and the training history
    CURVES = auto()  # only the reference curves
    LAYOUT = auto()  # the display options in `LayoutChanges`


@dataclass(frozen=True)
class UndoSnapshot:
    """One scope of a scene, as it was before an edit."""

    scope: EditScope
    had_manual_edits: bool
    dataset: Dataset
    dataset_parameters: DatasetParameters | None
    reference_curves: tuple[ReferenceCurve, ...]
    display: DisplayOptions
    scene: Scene | None  # only for RUN, so that otherwise the run's memory can be freed

    @classmethod
    def from_scene(cls, scene: Scene, scope: EditScope, had_manual_edits: bool) -> Self:
        full_scene = scene if scope is EditScope.RUN else None
        return cls(
            scope,
            had_manual_edits,
            scene.dataset,
            scene.dataset_parameters,
            scene.reference_curves,
            scene.display,
            full_scene,
        )

    @property
    def nbytes(self) -> int:
        return self.scene.nbytes if self.scene else self.dataset.nbytes

    def restore_into(self, current: Scene) -> Scene:
        """Return `current` with the part in this snapshot's scope restored."""
        if self.scope is EditScope.CURVES:
            return replace(current, reference_curves=self.reference_curves)
        if self.scope is EditScope.LAYOUT:
            return current.with_display_options(
                view=self.display.view,
                exact_view=self.display.exact_view,
                query_point=self.display.query_point,
                snap_to_grid=self.display.snap_to_grid,
                point_numbers=self.display.point_numbers,
            )
        scene = self._restore_dataset_and_run(current)
        if _is_query_point_on_sample(current) and not _is_query_point_on_sample(scene):
            # Otherwise a saved file could keep the coordinates of an erased point.
            scene = scene.with_display_options(query_point=self.display.query_point)
        return scene

    def _restore_dataset_and_run(self, current: Scene) -> Scene:
        if (previous := self.scene) is None:
            return replace(
                current.with_dataset(self.dataset), dataset_parameters=self.dataset_parameters
            )
        scene = replace(
            current,
            dataset=previous.dataset,
            dataset_parameters=previous.dataset_parameters,
            title=previous.title,
            run=previous.run,
            is_playing=previous.is_playing,
            # A new architecture or learning rate adds a curve, which can evict the oldest.
            reference_curves=previous.reference_curves,
        )
        has_same_architecture = previous.settings.architecture == current.settings.architecture
        # Settings other than the architecture are not undone.
        if has_same_architecture and previous.settings != current.settings:
            scene = replace(
                scene,
                run=previous.run.apply_edit(
                    create_training_problem(previous.dataset, current.settings)
                ),
            )
        if len(previous.dataset.classes) != len(current.dataset.classes):
            scene = scene.with_display_options(
                heatmap_class=previous.display.heatmap_class,
                landscape_axes=previous.display.landscape_axes,
                compared_classes=previous.display.compared_classes,
            )
        return scene


def _is_query_point_on_sample(scene: Scene) -> bool:
    query_point = scene.display.query_point
    return query_point is not None and scene.dataset.get_labels_at(query_point).size > 0
