"""The record of which panels are open, in the ordinary window, a lesson or a presentation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from visualizer.scene.panels import (
    LOSS_PANEL_ID,
    MAX_STAGED_PANELS,
    PANELS,
    PRIMARY_PANEL_ID,
    QUERY_PANEL_ID,
    exclude_primary_panel,
    get_secondary_view_ids,
    get_table_ids,
)


@dataclass(frozen=True)
class OpenPanels:
    """The IDs of the open panels. Each method returns a new value.

    The ordinary window shows the main plot, the loss curve, and `selected_id`. A lesson step or a
    presentation shows only the staged panels. A selected secondary panel that is not among them is
    an overlay: it replaces them until it is closed.

    `is_querying` is `RenderState.is_querying`. It selects the panels of a presentation where none
    have been staged.
    """

    selected_id: str = QUERY_PANEL_ID  # the value of the panel chooser
    staged_ids: tuple[str, ...] = ()  # empty until a lesson step or the presenter selects some
    lesson_ids: tuple[str, ...] = ()  # as the current lesson step lists them; otherwise empty
    is_presenting: bool = False

    @property
    def is_staged(self) -> bool:
        """Whether a lesson step or a presentation is displayed."""
        return self.is_presenting or bool(self.lesson_ids)

    @property
    def overlay_id(self) -> str | None:
        """The secondary panel that temporarily replaces the staged panels, if any."""
        is_unstaged = self.is_staged and self.selected_id not in self.staged_ids
        is_overlay = is_unstaged and PANELS[self.selected_id].is_secondary_view
        return self.selected_id if is_overlay else None

    def get_visible_ids(self, is_querying: bool) -> tuple[str, ...]:
        """Return the IDs of all open panels. Staged panels are in layout order."""
        if not self.is_staged:
            return PRIMARY_PANEL_ID, LOSS_PANEL_ID, self.selected_id
        if self.overlay_id:
            return PRIMARY_PANEL_ID, self.overlay_id
        default_id = QUERY_PANEL_ID if is_querying else LOSS_PANEL_ID
        return self.staged_ids or (PRIMARY_PANEL_ID, default_id)

    def get_linked_ids(self) -> tuple[str, ...]:
        """Return the IDs of the panels whose selection the main plot highlights."""
        return (self.selected_id, *self.staged_ids) if self.is_staged else (self.selected_id,)

    def open(self, panel_id: str) -> Self:
        """Select `panel_id` if the panel chooser lists it. `staged_ids` is unchanged."""
        return replace(self, selected_id=panel_id) if panel_id in get_selectable_ids() else self

    def close_selected(self) -> Self:
        """Return to the default panel or, in a lesson or a presentation, close the overlay."""
        if self.is_staged:
            return self.with_staged(self.staged_ids)
        return replace(self, selected_id=QUERY_PANEL_ID)

    def toggle(self, panel_id: str, is_querying: bool) -> Self:
        """Open `panel_id` if it is closed, and close it if it is open and can be closed."""
        if not self.is_staged:
            return self.close_selected() if panel_id == self.selected_id else self.open(panel_id)
        if PANELS[panel_id].is_secondary_view:
            if self.overlay_id and panel_id in (self.overlay_id, *self.staged_ids):
                return self.close_selected()
            if panel_id not in (*self.staged_ids, *self.lesson_ids):
                return self.open(panel_id)
        return self.with_staged(_toggle_id(self.get_visible_ids(is_querying), panel_id))

    def with_staged(self, panel_ids: Sequence[str]) -> Self:
        """Stage exactly `panel_ids`, without an overlay."""
        panels = replace(self, staged_ids=tuple(panel_ids), selected_id=QUERY_PANEL_ID)
        for panel_id in panel_ids:
            panels = panels.open(panel_id)
        return panels


def get_selectable_ids() -> list[str]:
    """Return the IDs that the panel chooser can list, with the tables first."""
    return [*get_table_ids(), *get_secondary_view_ids()]


def _toggle_id(staged_ids: Sequence[str], panel_id: str) -> list[str]:
    """Remove `panel_id` from `staged_ids`, or add it. At the limit, it replaces the last ID."""
    if panel_id in staged_ids:
        return [staged_id for staged_id in staged_ids if staged_id != panel_id] or [
            PRIMARY_PANEL_ID
        ]
    side_ids = exclude_primary_panel(staged_ids)
    if PANELS[panel_id].is_primary:
        return [panel_id, *side_ids]
    primary_ids = [staged_id for staged_id in staged_ids if PANELS[staged_id].is_primary]
    return [*primary_ids, *side_ids[: MAX_STAGED_PANELS - 1], panel_id]
