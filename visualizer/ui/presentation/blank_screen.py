"""Black overlay for a presentation remote's blank key, which directs attention to the speaker."""

from typing import override

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

PRESS_EVENTS = (QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick)
RELEASE_EVENTS = (QEvent.Type.KeyRelease, QEvent.Type.MouseButtonRelease)


class BlankScreen(QWidget):
    """Covers the window. Any key or click dismisses it, and has no other effect."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._is_pressed = False
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.hide()

    def activate(self) -> None:
        self._is_pressed = False
        self.setGeometry(self.window().rect())
        self.show()
        self.raise_()
        self.setFocus()

    def deactivate(self) -> None:
        self.hide()
        self.window().setFocus()

    @override
    def event(self, event: QEvent) -> bool:
        """Dismiss on release, so that a held key or a key combination is consumed entirely."""
        event_type = event.type()
        if event_type not in (*PRESS_EVENTS, *RELEASE_EVENTS, QEvent.Type.ShortcutOverride):
            return super().event(event)
        event.accept()
        if not (isinstance(event, QKeyEvent) and event.isAutoRepeat()):
            if event_type in PRESS_EVENTS:
                self._is_pressed = True
            elif event_type in RELEASE_EVENTS and self._is_pressed:
                self.deactivate()
        return True

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), Qt.GlobalColor.black)
