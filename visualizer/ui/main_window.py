"""The main window, which owns the session and builds the menus and the central widget."""

from typing import NamedTuple, override

import shiboken6
from PySide6.QtCore import QByteArray, QEvent, QSize, Qt
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QFocusEvent,
    QIcon,
    QKeyEvent,
    QResizeEvent,
    QWindowStateChangeEvent,
)
from PySide6.QtWidgets import QMainWindow

from visualizer.common.i18n import get_language, tr
from visualizer.rendering.application import APPLICATION_NAME
from visualizer.scene.scene import Scene
from visualizer.ui.actions import (
    data_menu,
    edit_menu,
    file_menu,
    help_menu,
    lessons_menu,
    presentation_menu,
    train_menu,
    view_menu,
)
from visualizer.ui.appearance import Appearance
from visualizer.ui.central_widget import CentralWidget
from visualizer.ui.close_controller import CloseController
from visualizer.ui.command_palette.palette import CommandPalette
from visualizer.ui.file_controllers.autosave_controller import AutosaveController
from visualizer.ui.file_controllers.image_export_controller import ImageExportController
from visualizer.ui.file_controllers.open_controller import OpenController
from visualizer.ui.file_controllers.save_controller import SaveController
from visualizer.ui.lesson_editor.dock import get_lesson_editor_dock
from visualizer.ui.presentation.controller import PresentationController
from visualizer.ui.presentation.spotlight import SpotlightOverlay
from visualizer.ui.session import Session, get_document_title
from visualizer.ui.widgets.action_registry import ActionRegistry, Menu
from visualizer.ui.widgets.controls import should_consume_key
from visualizer.ui.widgets.ui_style import UiStyle, render_svg_icon

DEFAULT_SIZE = (1360, 840)
WINDOW_DECORATION_SIZE = (16, 48)  # for the title bar and borders that the desktop adds
MIN_SIZE = (800, 540)
PAGE_KEYS = (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class WidgetBuildKey(NamedTuple):
    """The inputs from which the widgets are built. A change to any of them causes a rebuild."""

    ui_style: UiStyle
    language: str
    arrows_navigate_lesson: bool


class MainWindow(QMainWindow):
    """The top-level window. It rebuilds its widgets when their `WidgetBuildKey` changes."""

    ui_style: UiStyle
    action_registry: ActionRegistry
    open_controller: OpenController
    central_widget: CentralWidget
    _build_key: WidgetBuildKey

    def __init__(self, session: Session, appearance: Appearance) -> None:
        super().__init__()
        self.session = session
        self.appearance = appearance
        session.setParent(self)
        appearance.setParent(self)
        self.save_controller = SaveController(self, session)
        self.autosave = AutosaveController(session)
        self._close_controller = CloseController(self, session, self.save_controller, self.autosave)
        self._display_key: object = None
        self.spotlight = SpotlightOverlay(self)
        self.presentation = PresentationController(self, appearance)
        self.setAcceptDrops(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(*MIN_SIZE)
        self.setWindowIcon(QIcon(render_svg_icon("app", "", 128)))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        if not self.restoreGeometry(session.preferences.get("geometry", QByteArray())):
            available_size = self.screen().availableSize() - QSize(*WINDOW_DECORATION_SIZE)
            self.resize(QSize(*DEFAULT_SIZE).boundedTo(available_size))
        self._build_widgets()
        session.redraw_requested.connect(self.redraw)
        appearance.changed.connect(session.schedule_redraw)
        session.schedule_redraw()

    @property
    def arrows_navigate_lesson(self) -> bool:
        return self.appearance.is_presenting and self.session.lesson_player.lesson is not None

    def redraw(self) -> None:
        if self._build_key != self._compute_build_key():
            self._rebuild_widgets()
        self._update_views()

    def toggle_presentation(self) -> None:
        self.presentation.toggle()

    @override
    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            focused_widget = self.focusWidget()
            has_default_focus = focused_widget in (
                self,
                self.central_widget.default_focus_widget,
                self.spotlight,
            )
            lesson_bar = self.central_widget.lesson_bar
            is_lesson_navigation = event.key() in PAGE_KEYS and lesson_bar.isAncestorOf(
                focused_widget
            )
            prefers_shortcut = has_default_focus or is_lesson_navigation
            event.setAccepted(not prefers_shortcut and should_consume_key(focused_widget, event))
            return True
        if isinstance(event, QWindowStateChangeEvent):
            self.presentation.handle_window_state_change(event)
        return super().event(event)

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        for overlay in (self.presentation.blank_screen, *self.findChildren(CommandPalette)):
            overlay.setGeometry(self.rect())
        self.session.schedule_redraw()

    @override
    def focusInEvent(self, event: QFocusEvent) -> None:
        """Restore the default focus after a click on a widget that does not accept focus."""
        self._restore_default_focus()  # a focus proxy would make Tab skip widgets before the plot

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() != Qt.Key.Key_Escape:
            super().keyPressEvent(event)
        elif self.session.jobs.foreground_jobs:
            self.session.cancel_jobs()
        elif self.spotlight.is_active:
            self.action_registry["pointer"].trigger()
        elif self.session.workspace.interaction.panels.overlay_id:
            self.session.workspace.close_selected_panel()
        elif self.appearance.is_presenting:
            self.toggle_presentation()
        else:
            self.setFocus()
            self.session.workspace.update_interaction(selected_point_id=None, confusion_cell=None)

    @override
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.acceptProposedAction()

    @override
    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # a move would empty the spreadsheet's cells
        event.accept()
        self.activateWindow()  # so that shortcuts work immediately
        with self.session.handle_input_errors():
            self.open_controller.import_mime_data(event.mimeData())

    @override
    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._close_controller.confirm_close(get_lesson_editor_dock(self.open_controller)):
            event.ignore()
            return
        self.session.preferences.set("geometry", self.presentation.window_geometry)
        self.session.stop()
        self.central_widget.plot_view.end_gesture()
        self.autosave.close()
        self.session.preferences.flush()

    def force_close(self) -> None:
        """Discard all unsaved work, and close the window from the event loop."""
        get_lesson_editor_dock(self.open_controller).discard()
        self._close_controller.schedule_close(*self.session.workspace.documents.all_documents)

    def _restore_default_focus(self) -> None:
        """Focus the topmost visible overlay, or else the default focus widget."""
        for overlay in (self.presentation.blank_screen, self.spotlight):
            if overlay.isVisible():
                overlay.setFocus()
                return
        self.central_widget.default_focus_widget.setFocus()

    def _update_views(self) -> None:
        state = self.session.render_state
        document = self.session.workspace.document
        self.action_registry.refresh()
        self.central_widget.update_view(state)
        toolbar_height = self.central_widget.toolbar.sizeHint().height()
        overlay_rect = self.central_widget.geometry().adjusted(0, toolbar_height, 0, 0)
        self.spotlight.update_overlay(self.ui_style, overlay_rect)
        title = get_document_title(document)
        display_key = (state.scene.is_training, title, document.is_modified)
        if display_key != self._display_key:
            self._display_key = display_key
            self._update_play_action(state.scene)
            escaped_title = title.replace("[*]", "[*][*]")
            self.setWindowTitle(f"{escaped_title}[*] – {APPLICATION_NAME}")
            self.setWindowModified(document.is_modified)

    def _update_play_action(self, scene: Scene) -> None:
        action = self.action_registry["play"]
        action.setText(tr("Pause") if scene.is_training else tr("Train"))
        action.setIconText(action.text())
        icon_name = "pause" if scene.is_training else "play"
        action.setIcon(self.ui_style.create_icon(icon_name, self.ui_style.theme.on_accent))

    def _compute_build_key(self) -> WidgetBuildKey:
        ui_style = self.appearance.create_style(self.size(), self.screen().size())
        return WidgetBuildKey(ui_style, get_language(), self.arrows_navigate_lesson)

    def _create_menus(self) -> list[Menu]:
        session = self.session
        ui_style = self.ui_style
        arrows_navigate_lesson = self.arrows_navigate_lesson
        open_controller = OpenController(self, ui_style, session, self.autosave)
        export_controller = ImageExportController(
            self,
            ui_style,
            session,
            self.save_controller,
            lambda: self.central_widget.plot_view,
            lambda: self.central_widget.build_table_content(session.render_state),
        )
        self.open_controller = open_controller
        self.image_export_controller = export_controller
        key_overrides = (
            presentation_menu.PRESENTATION_KEY_OVERRIDES if ui_style.is_presenting else {}
        )
        menus = [
            file_menu.create_file_menu(session, open_controller, export_controller, self.close),
            edit_menu.create_edit_menu(
                session, open_controller, export_controller, self.spotlight
            ).with_keys(key_overrides),
            data_menu.create_data_menu(
                session, open_controller, lambda: self.central_widget.class_list
            ),
            train_menu.create_train_menu(self, ui_style, session, arrows_navigate_lesson).with_keys(
                key_overrides
            ),
            view_menu.create_view_menu(
                session,
                self.appearance,
                lambda factor: self.central_widget.plot_view.zoom(factor),
                presentation_menu.create_presentation_entries(self.presentation),
            ),
            lessons_menu.create_lessons_menu(session, open_controller, arrows_navigate_lesson),
        ]
        return [*menus, help_menu.create_help_menu(self, ui_style, menus, self._open_palette)]

    def _open_palette(self) -> None:
        CommandPalette(self, self.session, self.action_registry)

    def _build_widgets(self) -> None:
        self._build_key = self._compute_build_key()
        self.ui_style = self._build_key.ui_style
        self._display_key = None
        self.ui_style.apply()
        self.action_registry = ActionRegistry(
            self, self.ui_style, self.session, self._create_menus()
        )
        # Adding the actions to the window keeps shortcuts working while the menu bar is hidden.
        self.addActions(self.action_registry.list_actions())
        for menu in self.action_registry.menus:
            self.action_registry.populate_menu(self.menuBar().addMenu(menu.title), menu)
        self.menuBar().setVisible(not self.ui_style.is_presenting)
        self.central_widget = CentralWidget(self.ui_style, self.session, self.action_registry)
        self.setCentralWidget(self.central_widget)
        self.central_widget.lower()  # below the spotlight and the blank screen
        if self.ui_style.is_presenting:
            self.presentation.hide_tooltips(self.central_widget, self.central_widget.toolbar)
        self._restore_default_focus()
        self._update_views()
        self.session.schedule_redraw()  # again, after the new widgets are laid out

    def _rebuild_widgets(self) -> None:
        answer_text = self.central_widget.lesson_bar.answer_field.text()
        if self._build_key.language != get_language():
            self.session.clear_status()
            self.session.lesson_player.reload_for_language()
        if self.ui_style.is_presenting and not self.appearance.is_presenting:
            self.spotlight.set_active(False)
        self.session.workspace.end_gesture()  # a widget in mid-drag is about to be deleted
        for palette in self.findChildren(CommandPalette):
            palette.close()
        for action in self.action_registry.list_actions():
            self.removeAction(action)
            action.setShortcuts([])
        for menu_action in self.menuBar().actions():
            if menu := menu_action.menu():
                menu.deleteLater()
        self.menuBar().clear()
        # Delete the old widgets now, so that applying the new style does not restyle them.
        shiboken6.delete(self.central_widget)
        self.action_registry.deleteLater()
        self._build_widgets()
        self.central_widget.lesson_bar.answer_field.setText(answer_text)
