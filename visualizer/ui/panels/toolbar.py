"""The toolbar above the plot."""

from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from visualizer.common.i18n import tr
from visualizer.scene.interaction_state import RenderState, Tool
from visualizer.ui.panels.training_controls import TrainingButtons
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import (
    STRETCH,
    create_action_button,
    create_container,
    create_menu_button,
    create_row_layout,
)
from visualizer.ui.widgets.popup_button import PopupButton
from visualizer.ui.widgets.ui_style import UiStyle
lazy from visualizer.ui.panels.dataset_gallery import DatasetGallery

GROUP_SPACING = 14


class Toolbar(QWidget):
    """The data, tool and output buttons. Their text is hidden as the window narrows."""

    def __init__(self, ui_style: UiStyle, session: Session, actions: ActionRegistry) -> None:
        super().__init__()
        self._actions = actions
        self.datasets_button = PopupButton(
            ui_style,
            session,
            tr("Datasets"),
            tr("Open a built-in dataset"),
            "datasets",
            lambda: DatasetGallery(ui_style, session, actions),
        )
        clear_button = create_action_button(ui_style, actions["clear"])
        history_buttons = [
            create_action_button(ui_style, actions[name], show_text=False)
            for name in ("undo", "redo")
        ]
        tool_buttons = [create_action_button(ui_style, actions[f"tool_{tool}"]) for tool in Tool]
        # Displayed only while the sidebar, which has the same buttons, is hidden.
        self.training_buttons = TrainingButtons(ui_style, session, actions)
        self.training_buttons.hide()
        self.lessons_button = create_menu_button(
            ui_style, tr("Lessons"), tr("Start a guided lesson"), self._populate_lessons, "lessons"
        )
        self.output_buttons = [
            self.lessons_button,
            *(create_action_button(ui_style, actions[name]) for name in ("present", "export")),
        ]
        self._row = create_row_layout(
            ui_style,
            create_row_layout(
                ui_style, self.datasets_button, clear_button, *history_buttons, spacing=2
            ),
            create_container(
                create_row_layout(ui_style, *tool_buttons, spacing=0, margins=(1, 1)), "segments"
            ),
            STRETCH,
            self.training_buttons,
            STRETCH,
            create_row_layout(ui_style, *self.output_buttons, spacing=2),
            spacing=GROUP_SPACING,
            margins=(8, 4),
        )
        self.setLayout(self._row)
        self.setMinimumWidth(1)
        # The groups hide their text in this order.
        self._button_groups = (
            tool_buttons,
            self.output_buttons,
            [self.datasets_button, clear_button],
            [self.training_buttons.step_button, self.training_buttons.reset_button],
        )

    def set_training_buttons_visible(self, is_visible: bool) -> None:
        if self.training_buttons.isHidden() == is_visible:
            self.training_buttons.setVisible(is_visible)
            self._fit_button_texts()

    def update_view(self, state: RenderState) -> None:
        self.datasets_button.update_view(state)
        self.training_buttons.update_view(state)

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_button_texts()

    def _populate_lessons(self, widget: QMenu) -> None:
        menu = next(menu for menu in self._actions.menus if menu.title == tr("&Lessons"))
        self._actions.populate_menu(widget, menu)

    def _fit_button_texts(self) -> None:
        for icon_only_count in range(len(self._button_groups) + 1):
            for index, group in enumerate(self._button_groups):
                _set_text_visible(group, index >= icon_only_count)
            self._row.activate()
            if self._row.sizeHint().width() <= self.width():
                break


def _set_text_visible(buttons: list[QToolButton], is_visible: bool) -> None:
    styles = Qt.ToolButtonStyle
    for button in buttons:
        button.setToolButtonStyle(
            styles.ToolButtonTextBesideIcon if is_visible else styles.ToolButtonIconOnly
        )
        if (parent := button.parentWidget()) and (layout := parent.layout()):
            layout.activate()
