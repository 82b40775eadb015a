"""Presentation mode: moves the window to full screen on the selected display, and restores it."""

from typing import override

from PySide6.QtCore import QByteArray, QEvent, QObject, Qt
from PySide6.QtGui import QGuiApplication, QScreen, QWindowStateChangeEvent
from PySide6.QtWidgets import QWidget

from visualizer.ui.appearance import Appearance
from visualizer.ui.presentation.blank_screen import BlankScreen

FULL_SCREEN = Qt.WindowState.WindowFullScreen


class PresentationController(QObject):
    """Starts and ends presentation mode."""

    def __init__(self, window: QWidget, appearance: Appearance) -> None:
        super().__init__(window)
        self._window = window
        self._appearance = appearance
        self._preferences = appearance.preferences
        self._saved_window_state = Qt.WindowState.WindowNoState
        self._saved_geometry = QByteArray()
        self._has_changed_screen = False
        self.blank_screen = BlankScreen(window)

    @property
    def is_active(self) -> bool:
        return self._appearance.is_presenting

    @property
    def screen(self) -> QScreen | None:
        """The selected screen, or None if it is not connected and the window's own is used."""
        name = self._preferences.get("presentation_screen", "")
        screens = QGuiApplication.screens()
        return next((screen for screen in screens if name and screen.name() == name), None)

    @property
    def window_geometry(self) -> QByteArray:
        """The geometry of the normal window, even during a presentation."""
        return self._saved_geometry if self.is_active else self._window.saveGeometry()

    def select_screen(self, name: str) -> None:
        """Store the screen `name` in the preferences, and move an active presentation to it."""
        self._preferences.set("presentation_screen", name)
        if self.is_active:
            self._show_full_screen()
            self._appearance.changed.emit()

    def toggle(self) -> None:
        if self.is_active:
            self._end_presentation()
        else:
            self._start_presentation()

    def handle_window_state_change(self, event: QWindowStateChangeEvent) -> None:
        """End the presentation if the window manager has taken the window out of full screen."""
        window = self._window
        has_left_full_screen = event.oldState() & FULL_SCREEN and not window.isFullScreen()
        if (
            self.is_active
            and has_left_full_screen
            and window.isVisible()
            and not window.isMinimized()
        ):
            self._end_presentation()

    def hide_tooltips(self, container: QWidget, toolbar: QWidget) -> None:
        """Suppress tooltips in `container`, except in `toolbar`, whose buttons have no text."""
        for widget in container.findChildren(QWidget):
            if widget.toolTip() and not toolbar.isAncestorOf(widget):
                widget.installEventFilter(self)

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        return event.type() == QEvent.Type.ToolTip

    def _start_presentation(self) -> None:
        self._saved_geometry = self.window_geometry
        self._saved_window_state = self._window.windowState()
        self._appearance.is_presenting = True
        self._has_changed_screen = False
        self._show_full_screen()
        self._appearance.changed.emit()

    def _show_full_screen(self) -> None:
        window = self._window
        screen = self.screen
        if screen and screen is not window.screen():
            self._has_changed_screen = True
            window.hide()  # window managers do not move a full-screen window
            window.setWindowState(Qt.WindowState.WindowNoState)
            window.setScreen(screen)
            window.setGeometry(screen.availableGeometry())
        window.showFullScreen()
        window.activateWindow()

    def _end_presentation(self) -> None:
        window = self._window
        self._appearance.is_presenting = False
        self.blank_screen.deactivate()
        if self._has_changed_screen:
            window.hide()
            window.setWindowState(Qt.WindowState.WindowNoState)
            window.restoreGeometry(self._saved_geometry)  # falls back to a connected screen
            window.show()
            window.activateWindow()
        else:
            window.setWindowState(self._saved_window_state & ~FULL_SCREEN)
        self._appearance.changed.emit()
