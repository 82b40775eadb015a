"""The panel chooser, below the selected panel."""

import time

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from visualizer.common.i18n import tr
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.open_panels import get_selectable_ids
from visualizer.scene.panels import PANELS, QUERY_PANEL_ID, adapt_panel_ids
from visualizer.ui.panel_page import PageFactory, PanelPages, PanelView
from visualizer.ui.panels.table_panel import TablePanel
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import (
    STRETCH,
    ValueComboBox,
    create_column_layout,
    create_label,
    create_menu_button,
    create_row_layout,
    create_separator,
    format_tooltip,
)
from visualizer.ui.widgets.ui_style import UiStyle

CHOOSER_WIDTH = 190
# Digits that change 60 times a second are unreadable, and a table of 32 classes is slow to lay out.
TRAINING_REFRESH_SECONDS = 0.06
IDLE_RATIO = 12  # the minimum ratio of the refresh interval to the update time


class PanelArea(QWidget):
    """Display one panel at a time, and throttle tables and images during training."""

    def __init__(
        self, ui_style: UiStyle, session: Session, actions: ActionRegistry, create_page: PageFactory
    ) -> None:
        super().__init__()
        self._stack = PanelPages(session, create_page)
        self._dataset_kind: DatasetKind | None = None
        self._displayed_state: RenderState | None = None
        self._next_update_time = 0.0
        self.chooser = ValueComboBox(tr("Panel"), tr("Select another view of the model"))
        self.chooser.setFixedWidth(ui_style.scale_length(CHOOSER_WIDTH))
        self.chooser.value_selected.connect(session.workspace.open_panel)
        self.copy_button = create_menu_button(
            ui_style,
            tr("Copy this table"),
            "",
            lambda menu: menu.addActions(
                [actions["copy_table_picture"], actions["copy_table_text"]]
            ),
            "copy",
            show_text=False,
        )
        size_policy = self.copy_button.sizePolicy()
        size_policy.setRetainSizeWhenHidden(True)  # it is taller than the chooser
        self.copy_button.setSizePolicy(size_policy)
        footer = create_row_layout(
            ui_style,
            create_label(tr("Panel")),
            self.chooser,
            STRETCH,
            self.copy_button,
            spacing=10,
            margins=(14, 6),
        )
        # A large panel extends the area upward, so only its bottom edge is a fixed position.
        self.setLayout(
            create_column_layout(
                ui_style, self._stack, create_separator(ui_style), footer, spacing=0
            )
        )

    def get_view(self, panel_id: str) -> PanelView:
        """Return the view for `panel_id`, creating it on first use."""
        return self._stack.get_page(panel_id).view

    def update_view(self, state: RenderState) -> None:
        panel_id = state.selected_panel_id
        self._update_chooser_options(state.dataset_kind)
        self.chooser.select_value(panel_id)
        page = self._stack.get_page(panel_id)
        self._stack.setCurrentWidget(page)
        is_table = isinstance(page.view, TablePanel)
        self.copy_button.setVisible(is_table and panel_id != QUERY_PANEL_ID)
        is_throttled = is_table or state.dataset_kind is DatasetKind.IMAGES
        if not (is_throttled and self._can_skip_update(state)):
            start_time = time.perf_counter()
            page.view.update_view(state)
            end_time = time.perf_counter()
            self._displayed_state = state
            self._next_update_time = end_time + max(
                TRAINING_REFRESH_SECONDS, IDLE_RATIO * (end_time - start_time)
            )

    def _update_chooser_options(self, dataset_kind: DatasetKind) -> None:
        if dataset_kind is self._dataset_kind:
            return
        self._dataset_kind = dataset_kind
        panel_ids = adapt_panel_ids(get_selectable_ids(), dataset_kind)
        self.chooser.set_options((tr(PANELS[panel_id].title), panel_id) for panel_id in panel_ids)
        for row, panel_id in enumerate(panel_ids):
            if description := PANELS[panel_id].description:
                tooltip = format_tooltip(tr(description))
                self.chooser.setItemData(row, tooltip, Qt.ItemDataRole.ToolTipRole)

    def _can_skip_update(self, state: RenderState) -> bool:
        """Return whether only training changed `state`, and a later update is certain."""
        if not (
            self._displayed_state
            and state.scene.is_training
            and time.perf_counter() < self._next_update_time
        ):
            return False
        scene = state.current_scene
        displayed_scene = self._displayed_state.current_scene
        is_same_scene = (
            scene.dataset is displayed_scene.dataset and scene.display == displayed_scene.display
        )
        return (
            is_same_scene
            and state.interaction == self._displayed_state.interaction
            and scene.run.step > displayed_scene.run.step
        )
