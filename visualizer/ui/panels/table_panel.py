"""The base class of the table panels."""

from PySide6.QtWidgets import QWidget

from visualizer.common.i18n import tr
from visualizer.rendering.panels import build_panel_table
from visualizer.rendering.table_content.blocks import TableContent
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.panels import PANELS
from visualizer.ui.panel_page import PanelContext
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import (
    LayoutItem,
    create_column_layout,
)
from visualizer.ui.widgets.table_content_view import TableContentView


class TablePanel(QWidget):
    """A table that implements `PanelView`. Subclasses add rows of controls."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self.panel_id = context.panel_id
        self.ui_style = context.ui_style
        self.session = context.session
        self.workspace = context.session.workspace
        self.table_view = TableContentView(
            self.ui_style, tr(PANELS[self.panel_id].title), self.session
        )
        self.table_view.scale_to_fill = context.is_staged
        self._control_rows = self.create_control_rows(context.actions)
        self.setLayout(create_column_layout(self.ui_style, self.table_view))

    def create_control_rows(self, actions: ActionRegistry) -> list[LayoutItem]:
        """Create the rows of controls below the table, from top to bottom."""
        return []

    def create_controls(self) -> list[LayoutItem]:
        rows = self._control_rows
        return (
            [create_column_layout(self.ui_style, *rows, spacing=4, margins=(2, 0))] if rows else []
        )

    def build_table_content(self, state: RenderState) -> TableContent:
        return build_panel_table(self.panel_id, state)

    def update_view(self, state: RenderState) -> None:
        self.table_view.set_content(self.build_table_content(state))
