"""Switches the current document for opening, lesson steps, undo and redo."""

from collections.abc import Callable
from functools import partial

from visualizer.scene.editing.document import Document
from visualizer.scene.editing.workspace_state import WorkspaceState
from visualizer.scene.interaction_state import InteractionState
from visualizer.scene.open_panels import OpenPanels
from visualizer.scene.panels import QUERY_PANEL_ID


class DocumentNavigator:
    """Moves through a window's documents and their undo steps."""

    def __init__(self, state: WorkspaceState) -> None:
        self._state = state
        # Called with the previous document when opening, undo or redo replaces it.
        self.on_replace: Callable[[Document], None] = lambda _: None
        self._selected_id_before_lesson = QUERY_PANEL_ID

    def open_document(self, document: Document) -> None:
        self._navigate(partial(self._state.documents.open, document))
        self._state.update_interaction(
            pointer_position=None, selected_point_id=None, confusion_cell=None
        )

    def show_lesson_step(self, step: Document, interaction: InteractionState) -> None:
        """Make `step` current, with `interaction`. `exit_lesson` restores the user's document."""
        state = self._state
        if state.document is state.documents.user_document:
            self._selected_id_before_lesson = state.interaction.panels.selected_id
        state.documents.open_lesson_step(step)
        self._activate_current_document(interaction)

    def exit_lesson(self, keep_current: bool = False) -> None:
        """Restore the user's document or, with `keep_current`, adopt the current one as theirs."""
        self._state.documents.exit_lesson(keep_current)
        if keep_current:
            self._activate_current_document(self._state.interaction)
        else:
            panels = OpenPanels(selected_id=self._selected_id_before_lesson)
            self._activate_current_document(InteractionState(panels=panels))

    def undo(self) -> None:
        self._navigate(self._state.documents.undo)

    def redo(self) -> None:
        self._navigate(self._state.documents.redo)

    def _navigate(self, change_document: Callable[[], None]) -> None:
        previous_document = self._state.document
        change_document()
        if self._state.document is not previous_document:
            self.on_replace(previous_document)
        self._activate_current_document(self._state.interaction)

    def _activate_current_document(self, interaction: InteractionState) -> None:
        self._state.end_gesture()
        self._state.replace_interaction(interaction)
        self._state.commit_scene(self._state.scene)
