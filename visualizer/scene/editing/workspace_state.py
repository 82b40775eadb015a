"""The mutable state of one window, and the primitive operations that all editors use."""

from collections.abc import Callable
from dataclasses import replace
from typing import Unpack

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.scene.display_changes import DisplayChanges, LayoutChanges
from visualizer.scene.editing.changes import InteractionChanges
from visualizer.scene.editing.document import Document
from visualizer.scene.editing.document_history import DocumentHistory
from visualizer.scene.editing.undo import EditScope
from visualizer.scene.interaction_state import InteractionState, RenderState
from visualizer.scene.open_panels import OpenPanels
from visualizer.scene.scene import Scene
from visualizer.scene.view_range import ViewRange


class WorkspaceState:
    """The open documents and the interaction state."""

    def __init__(self, document: Document) -> None:
        self.documents = DocumentHistory(document)
        self.interaction = InteractionState()
        self.on_change: Callable[[], None] = lambda: None
        # Counts every change except training, pointer moves and display options.
        self.edit_count = 0
        self._gesture_edit_count: int | None = None  # None outside a gesture

    @property
    def document(self) -> Document:
        return self.documents.current

    @property
    def scene(self) -> Scene:
        return self.documents.current.scene

    @property
    def render_state(self) -> RenderState:
        return RenderState(self.scene, self.interaction, is_live=True)

    @property
    def is_in_gesture(self) -> bool:
        """Whether a gesture is active. Undo or a document switch ends it before the mouse does."""
        return self._gesture_edit_count is not None

    @property
    def is_continuing_gesture(self) -> bool:
        """Whether the active gesture has already made an edit."""
        return bool(self._gesture_edit_count)

    def start_gesture(self) -> None:
        """Merge all edits until `end_gesture` into one undo step and one loss curve marker."""
        self._gesture_edit_count = 0

    def end_gesture(self) -> None:
        self._gesture_edit_count = None

    def set_display_options(self, **changes: Unpack[DisplayChanges]) -> None:
        """Change display options without an undo step."""
        self.show_scene(self.scene.with_display_options(**changes))

    def set_problem_layout(self, **changes: Unpack[LayoutChanges]) -> None:
        """Change display options that define a problem, as an undoable edit."""
        scene = self.scene.with_display_options(**changes)
        if scene.display != self.scene.display:
            self.apply_edit(scene, EditScope.LAYOUT)

    def fit_view(self) -> None:
        """Fit the view to the inliers or, if it already fits them, to all points."""
        dataset = self.scene.dataset
        fits_inliers = self.scene.display.view == ViewRange.from_dataset(dataset)
        self.set_display_options(
            view=ViewRange.from_dataset(dataset, include_outliers=fits_inliers), exact_view=False
        )

    def update_interaction(self, **changes: Unpack[InteractionChanges]) -> None:
        """Change the interaction state. The heat map follows the active class."""
        new_label = changes.get("active_label")
        self.interaction = replace(self.interaction, **changes)
        if new_label is not None and self.scene.display.heatmap_class is not None:
            self.set_display_options(heatmap_class=self.interaction.active_label)
        self.on_change()

    def replace_interaction(self, interaction: InteractionState) -> None:
        """Adopt another document's interaction state. Presentation mode stays as it is."""
        panels = replace(interaction.panels, is_presenting=self.interaction.panels.is_presenting)
        self.interaction = replace(interaction, panels=panels)

    def open_panel(self, panel_id: str) -> None:
        self._set_panels(self.interaction.panels.open(panel_id))

    def close_selected_panel(self) -> None:
        self._set_panels(self.interaction.panels.close_selected())

    def toggle_panel(self, panel_id: str) -> None:
        self._set_panels(self.interaction.panels.toggle(panel_id, self.render_state.is_querying))

    def set_presenting(self, is_presenting: bool) -> None:
        self._set_panels(replace(self.interaction.panels, is_presenting=is_presenting))

    def _set_panels(self, panels: OpenPanels) -> None:
        """Replace the open panels. The hovered hidden unit is cleared if its panel can close."""
        previous = self.interaction.panels
        keeps_unit = (
            panels.selected_id == previous.selected_id and panels.staged_ids == previous.staged_ids
        )
        self.interaction = replace(
            self.interaction,
            panels=panels,
            hovered_unit=self.interaction.hovered_unit if keeps_unit else None,
        )
        self.on_change()

    def check_unlocked(self, *parts: str) -> None:
        """Raise `InputError` if the current challenge locks any of `parts`."""
        if locked_parts := self.interaction.locks.intersection(parts):
            raise InputError(
                tr(
                    "Cannot change {name}: the challenge locks {locked_names}.",
                    name=", ".join(sorted(locked_parts)),
                    locked_names=", ".join(sorted(self.interaction.locks)),
                )
            )

    def apply_edit(self, scene: Scene, scope: EditScope, is_manual: bool = True) -> None:
        """Replace the scene as an undoable edit of `scope`.

        `is_manual` is False for results of training, which alone are not unsaved work.
        """
        self.document.apply_edit(
            scene, scope, is_manual, merge_with_previous=self.is_continuing_gesture
        )
        self.documents.clear_redo_stack()
        if self._gesture_edit_count is not None:
            self._gesture_edit_count += 1
        self.commit_scene(scene)

    def commit_scene(self, scene: Scene) -> None:
        """Replace the scene and increment `edit_count`, without an undo step."""
        self.edit_count += 1
        self.show_scene(scene)

    def show_scene(self, scene: Scene) -> None:
        """Replace the scene, and keep the class indices of the interaction state in range."""
        self.document.scene = scene
        last_label = len(scene.dataset.classes) - 1
        confusion_labels = self.interaction.confusion_cell or (0,)
        if max(self.interaction.active_label, *confusion_labels) > last_label:
            self.interaction = replace(
                self.interaction,
                active_label=min(self.interaction.active_label, last_label),
                confusion_cell=None,
            )
        self.on_change()
