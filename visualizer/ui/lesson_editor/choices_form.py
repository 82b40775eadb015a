"""The fields of the step form that edit a question's choices."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QPushButton, QWidget

from visualizer.common.i18n import tr
from visualizer.lessons.multiple_choice import MAX_CHOICE_LENGTH, MAX_CHOICES, MIN_CHOICES
from visualizer.lessons.snapshot import TomlTable
from visualizer.ui.lesson_editor.localized_text_edit import LocalizedTextEdit
from visualizer.ui.widgets.controls import (
    create_button,
    create_check_box,
    create_column_layout,
    create_container,
    create_row_layout,
)
from visualizer.ui.widgets.ui_style import UiStyle


class ChoicesForm(QWidget):
    """Edits the `choice` key of a step: each choice's text and reply, and which one is correct."""

    edited = Signal()
    choice_added = Signal()

    def __init__(self, ui_style: UiStyle) -> None:
        super().__init__()
        self.step: TomlTable = {}
        self.choice_edits: list[LocalizedTextEdit] = []
        self.reply_edits: list[LocalizedTextEdit] = []
        self.correct_check_boxes: list[QCheckBox] = []
        self.remove_buttons: list[QWidget] = []
        self._rows: list[QWidget] = []
        self._correct_group = QButtonGroup(self)
        for index in range(MAX_CHOICES):
            self._add_row(ui_style, index)
        self.add_button = QPushButton(autoDefault=False)
        self.add_button.clicked.connect(self._add_choice)
        self.setLayout(create_column_layout(ui_style, *self._rows, self.add_button, spacing=10))

    @property
    def _choices(self) -> list[TomlTable]:
        choices: list[TomlTable] = self.step.get("choice", [])
        return choices

    def load(self, step: TomlTable) -> None:
        """Fill the fields from `step`, which later edits modify in place."""
        self.step = step
        for index, row in enumerate(self._rows):
            row.setVisible(index < len(self._choices))
        for index, choice in enumerate(self._choices[:MAX_CHOICES]):
            self.choice_edits[index].load()
            self.reply_edits[index].load()
            self.correct_check_boxes[index].setChecked(bool(choice.get("correct")))
        self.add_button.setText(tr("Add a Choice") if self._choices else tr("Add Choices"))
        self.add_button.setVisible(len(self._choices) < MAX_CHOICES)

    def _add_row(self, ui_style: UiStyle, index: int) -> None:
        def get_choice() -> TomlTable:
            return self._choices[index]

        title = tr("Choice {number}", number=index + 1)
        reply_title = tr("Reply to choice {number}", number=index + 1)
        choice_edit = LocalizedTextEdit(ui_style, title, get_choice, "text", 1, MAX_CHOICE_LENGTH)
        choice_edit.setPlaceholderText(title)
        reply_edit = LocalizedTextEdit(ui_style, reply_title, get_choice, "reply", 2)
        reply_edit.setPlaceholderText(reply_title)
        check_box = create_check_box(tr("Correct"), "", lambda _: self._set_correct_choice(index))
        self._correct_group.addButton(check_box)
        remove_button = create_button(
            ui_style,
            tr("Remove choice {number}", number=index + 1),
            "",
            partial(self._remove_choice, index),
            "close",
            show_text=False,
        )
        self.choice_edits.append(choice_edit)
        self.reply_edits.append(reply_edit)
        self.correct_check_boxes.append(check_box)
        self.remove_buttons.append(remove_button)
        first_row = create_row_layout(ui_style, choice_edit, check_box, remove_button)
        self._rows.append(
            create_container(create_column_layout(ui_style, first_row, reply_edit, spacing=3))
        )

    def _add_choice(self) -> None:
        index = len(self._choices)
        new_choices = [{"text": ""} for _ in range(max(MIN_CHOICES - index, 1))]
        self._set_choices([*self._choices, *new_choices])
        self.choice_edits[index].setFocus()
        self.choice_added.emit()

    def _remove_choice(self, index: int) -> None:
        self._set_choices(self._choices[:index] + self._choices[index + 1 :])

    def _set_correct_choice(self, index: int) -> None:
        for choice in self._choices:
            choice.pop("correct", None)
        self._choices[index]["correct"] = True
        self.edited.emit()

    def _set_choices(self, choices: list[TomlTable]) -> None:
        """Store `choices`, marking the first as correct if none is."""
        if choices:
            if not any(choice.get("correct") for choice in choices):
                choices[0]["correct"] = True
            self.step["choice"] = choices
        else:
            del self.step["choice"]
        self.load(self.step)
        self.edited.emit()
