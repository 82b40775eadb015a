"""The commands that toggle panels, in the default layout and in a presentation."""

from functools import partial

from visualizer.common.i18n import tr
from visualizer.scene.panels import PANELS, get_secondary_view_ids, has_primary_panel
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import Command, Menu


def create_panel_command(session: Session, panel_id: str) -> Command:
    panel = PANELS[panel_id]

    def get_disabled_reason() -> str:
        if not (session.presented_panels or panel.is_table or panel.is_secondary_view):
            return tr("It can be hidden only in a lesson or a presentation.")
        if panel.is_model_view and not session.is_panel_visible(panel_id):
            return get_model_view_disabled_reason(session, needs_points=panel.requires_samples)
        return ""

    return Command(
        f"explain_{panel_id}" if panel.is_secondary_view else f"panel_{panel_id}",
        tr(panel.title),
        partial(session.workspace.toggle_panel, panel_id),
        [f"Ctrl+{get_secondary_view_ids().index(panel_id) + 1}"] if panel.is_secondary_view else [],
        panel.description and tr(panel.description),
        is_checked=partial(session.is_panel_visible, panel_id),
        get_disabled_reason=get_disabled_reason,
        is_in_menu=panel.is_table or panel.is_secondary_view,
        dataset_kinds=panel.dataset_kinds,
    )


def get_model_view_disabled_reason(session: Session, needs_points: bool = True) -> str:
    """Return why a model view is unavailable, or "" if it is available.

    It is unavailable in a lesson step that has neither points nor a plot to add them on. If
    `needs_points` is false, initialized weights are sufficient.
    """
    scene = session.workspace.scene
    staged_ids = session.workspace.interaction.panels.staged_ids
    if not (session.presented_panels and staged_ids):
        return ""
    if has_primary_panel(staged_ids) or len(scene.dataset):
        return ""
    if needs_points or scene.run.model.is_uninitialized:
        return tr("This step has no points.")
    return ""


def create_panels_menu(session: Session) -> Menu:
    return Menu(tr("Panels"), [create_panel_command(session, panel_id) for panel_id in PANELS])
