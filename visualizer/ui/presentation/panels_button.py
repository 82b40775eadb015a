"""The presentation toolbar's button, whose menu opens the panels and the baseline models."""

from PySide6.QtWidgets import QMenu, QToolButton

from visualizer.common.i18n import tr
from visualizer.model.baselines import BASELINE_METHODS
from visualizer.scene.panels import get_secondary_view_ids, get_table_ids
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import create_menu_button
from visualizer.ui.widgets.ui_style import UiStyle


def create_panels_button(ui_style: UiStyle, actions: ActionRegistry) -> QToolButton:
    """Return a tool button with a menu of the panel and baseline entries in `actions`."""

    def populate_menu(menu: QMenu) -> None:
        menu.addActions([actions[f"panel_{name}"] for name in get_table_ids()])
        menu.addSeparator()
        menu.addActions([actions[f"explain_{name}"] for name in get_secondary_view_ids()])
        menu.addSeparator()
        menu.addActions([actions[f"rival_{name}"] for name in BASELINE_METHODS])

    description = tr("Open a panel or a baseline model")
    return create_menu_button(
        ui_style, tr("Panels"), description, populate_menu, "panels", show_text=False
    )
