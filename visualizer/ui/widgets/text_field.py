"""Single-line input fields for text and for integers."""

from collections.abc import Callable
from typing import override
from unicodedata import normalize

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QValidator
from PySide6.QtWidgets import QLineEdit, QSpinBox

from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import describe_widget


class TextField(QLineEdit):
    """A field that commits on Enter or Tab, and reverts on Esc or on an `InputError`."""

    def __init__(self, name: str, session: Session, on_commit: Callable[[str], None]) -> None:
        super().__init__(maxLength=200)
        self.session = session
        self._on_commit = on_commit
        self._committed_text = ""
        describe_widget(self, name)
        self.editingFinished.connect(self._commit_text)

    def set_text(self, text: str) -> None:
        if text != self._committed_text:
            self._committed_text = text
            self._restore_text()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._restore_text()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
            return
        self._commit_text()
        self.window().setFocus()

    def _restore_text(self) -> None:
        self.setText(self._committed_text)
        self.setCursorPosition(0)

    def _commit_text(self) -> None:
        if (input_text := self.text()) != self._committed_text and self.isModified():
            self._restore_text()
            with self.session.handle_input_errors():
                self._on_commit(input_text)


class IntegerSpinBox(QSpinBox):
    """A spin box that also accepts full-width digits, which Qt would silently drop."""

    def __init__(self, name: str, minimum: int, maximum: int) -> None:
        super().__init__(minimum=minimum, maximum=maximum)
        self.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        describe_widget(self, name)

    @override
    def validate(self, text: str, cursor: int) -> tuple[QValidator.State, str, int]:
        return super().validate(normalize("NFKC", text), cursor)
