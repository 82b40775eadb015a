"""The buttons of a multiple-choice question."""

from collections.abc import Sequence
from functools import partial
from typing import override

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from visualizer.common.i18n import tr
from visualizer.lessons.multiple_choice import MAX_CHOICES
from visualizer.lessons.player import LessonPlayer
from visualizer.ui.widgets.controls import create_label, create_row_layout, set_text_if_changed
from visualizer.ui.widgets.ui_style import UiStyle

BADGE_SIZE_RATIO = 1.35  # to the font size


class ChoiceButton(QPushButton):
    """A numbered choice whose text wraps. Marking it does not change its size."""

    def __init__(self, ui_style: UiStyle, number: int, font_size: int) -> None:
        super().__init__()
        self._theme = ui_style.theme
        self._number = number
        self._font_size = font_size
        self._content_key: object = None
        self.badge_label = create_label(role="badge")
        self.badge_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        badge_size = round(BADGE_SIZE_RATIO * font_size)
        self.badge_label.setFixedSize(badge_size, badge_size)
        self.text_label = create_label(word_wrap=True)
        row = create_row_layout(
            ui_style, self.badge_label, self.text_label, spacing=8, margins=(8, 4)
        )
        row.setStretch(1, 1)
        self.setLayout(row)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def set_content(self, text: str, is_correct: bool | None) -> None:
        """Display `text`, marked as correct or incorrect unless `is_correct` is None."""
        if self._content_key == (text, is_correct):
            return
        self._content_key = (text, is_correct)
        theme = self._theme
        if is_correct is None:
            badge, color, description = str(self._number), theme.accent, ""
        elif is_correct:
            badge, color, description = "✓", theme.success, tr("Correct")
        else:
            badge, color, description = "✕", theme.warning, tr("Incorrect")
        set_text_if_changed(self.text_label, text)
        self.badge_label.setText(badge)
        self.setAccessibleName(f"{self._number}. {text}")
        self.setAccessibleDescription(description)
        self.setStyleSheet(
            f"QLabel {{ font-size: {self._font_size}px; background: transparent }}"
            f"#badge {{ background: {color}; color: {theme.on_accent}; font-weight: 600;"
            f" border-radius: {self.badge_label.width() // 2}px }}"
            f"ChoiceButton {{ border: 2px solid {theme.border if is_correct is None else color} }}"
            f"ChoiceButton:focus {{ border-color: {theme.foreground} }}"
        )


class ChoiceRow(QWidget):
    """One button per choice. While the question is open, the digit keys select a choice."""

    def __init__(self, ui_style: UiStyle, player: LessonPlayer, font_size: int) -> None:
        super().__init__()
        self._player = player
        self.buttons = [
            ChoiceButton(ui_style, index + 1, font_size) for index in range(MAX_CHOICES)
        ]
        row = create_row_layout(ui_style, *self.buttons, spacing=8, margins=(0, 2))
        for index, button in enumerate(self.buttons):
            button.clicked.connect(partial(self._select_choice, index))
            row.setStretch(index, 1)
        self.setLayout(row)

    def set_choices(self, texts: Sequence[str]) -> None:
        """Display the current step's choices with `texts`, or hide the row if there are none."""
        step = self._player.step
        displayed_index = self._player.displayed_choice_index
        self.setVisible(bool(texts))
        for index, button in enumerate(self.buttons):
            button.setVisible(index < len(texts))
            if step and index < len(texts):
                is_correct = step.choices[index].is_correct
                is_marked = displayed_index is not None and (is_correct or index == displayed_index)
                button.set_content(texts[index], is_correct if is_marked else None)

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self.window().installEventFilter(self)

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Take the digit keys from the class shortcuts while the question is open."""
        if not (isinstance(event, QKeyEvent) and self.isVisible()):
            return False
        step = self._player.step
        index = event.key() - Qt.Key.Key_1
        is_plain = not event.modifiers() & (
            Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
        )
        if not (
            step and 0 <= index < len(step.choices) and is_plain and self._player.is_question_open
        ):
            return False
        if event.type() == QEvent.Type.KeyPress:
            self._select_choice(index)
        event.accept()
        return True

    def _select_choice(self, index: int) -> None:
        self._player.select_choice(index)
