"""Text editor for one localized text of a lesson."""

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QPlainTextEdit

from visualizer.common.i18n import get_language, tr
from visualizer.lessons.localized_text import MAX_TEXT_LENGTH
from visualizer.lessons.placeholders import escape_braces, unescape_braces
from visualizer.lessons.snapshot import TomlTable
from visualizer.ui.widgets.ui_style import UiStyle

LINE_HEIGHT = 18
PADDING = 13


class LocalizedTextEdit(QPlainTextEdit):
    """Edits `key` of a TOML table. For a multilingual text, it edits the current language."""

    edited = Signal()
    error_occurred = Signal(str)

    def __init__(
        self,
        ui_style: UiStyle,
        accessible_name: str,
        get_table: Callable[[], TomlTable],
        key: str,
        line_count: int = 1,
        max_length: int = MAX_TEXT_LENGTH,
    ) -> None:
        super().__init__()
        self._get_table = get_table
        self._key = key
        self._max_length = max_length
        self.setAccessibleName(accessible_name)
        self.setTabChangesFocus(True)
        self.setFixedHeight(ui_style.scale_length(line_count * LINE_HEIGHT + PADDING))
        self.setStyleSheet(
            f"LocalizedTextEdit {{ background: {ui_style.theme.control};"
            f" border: 1px solid {ui_style.theme.border};"
            f" border-radius: {ui_style.scale_length(5)}px;"
            f" padding-left: {ui_style.scale_length(3)}px }}"
            f"LocalizedTextEdit:focus {{ border-color: {ui_style.theme.accent} }}"
        )
        self.textChanged.connect(self._store_text)

    def load(self) -> None:
        """Display the table's text without emitting `edited`."""
        if (text := get_localized_text(self._get_table(), self._key)) != self.toPlainText():
            with QSignalBlocker(self):
                self.setPlainText(text)

    def _store_text(self) -> None:
        table = self._get_table()
        key = self._key
        text = replace_surrogates(self.toPlainText())
        if len(text) > self._max_length:
            self.load()
            self.moveCursor(self.textCursor().MoveOperation.End)
            self.error_occurred.emit(
                tr("A text holds at most {limit} characters.", limit=self._max_length)
            )
            return
        if isinstance(table.get(key), dict):
            table[key][get_language()] = escape_braces(text)
        elif text or key in ("title", "text"):
            table[key] = escape_braces(text)
        else:
            table.pop(key, None)
        self.edited.emit()


def replace_surrogates(text: str) -> str:
    """Replace lone surrogates in `text` with "?", since UTF-8 cannot encode them."""
    return text.encode(errors="replace").decode()


def get_localized_text(table: TomlTable, key: str) -> str:
    """Return `table[key]` in the current language, or else its first, with braces unescaped."""
    value = table.get(key, "")
    if isinstance(value, dict):
        value = value.get(get_language(), next(iter(value.values()), ""))
    return unescape_braces(str(value))
