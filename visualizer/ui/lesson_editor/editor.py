"""The lesson editor widget: the list of steps and the form for the selected step."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QCoreApplication, QEvent, QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QPushButton, QScrollArea, QWidget

from visualizer.common.errors import InputError
from visualizer.common.i18n import mark_for_translation, tr
from visualizer.lessons.challenge_validation import iter_challenge_warnings
from visualizer.lessons.draft import parse_draft_step, split_unfinished_keys
from visualizer.lessons.formula import get_formula_warning, get_plain_text_warning
from visualizer.lessons.snapshot import TomlTable, capture_snapshot
from visualizer.ui.lesson_editor.localized_text_edit import LocalizedTextEdit, get_localized_text
from visualizer.ui.lesson_editor.step_form import StepForm
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import (
    STRETCH,
    create_column_layout,
    create_container,
    create_label,
    create_row_layout,
    create_separator,
    describe_widget,
    format_tooltip,
)
from visualizer.ui.widgets.ui_style import UiStyle

LIST_HEIGHT = 84
# The form's titles for the step keys that can be unfinished.
FIELD_TITLES = frozendict(
    {
        "train": mark_for_translation("Training"),
        "before": mark_for_translation("Question"),
        "choice": mark_for_translation("Choices"),
        "formula": mark_for_translation("Formula"),
        "challenge": mark_for_translation("Challenge"),
    }
)


class LessonEditor(QWidget):
    """Edits the session's draft. `commands` maps button names to their callbacks."""

    def __init__(
        self, ui_style: UiStyle, session: Session, commands: Mapping[str, Callable[[], object]]
    ) -> None:
        super().__init__()
        self.session = session
        self.buttons: dict[str, QPushButton] = {}
        self.title_edit = LocalizedTextEdit(
            ui_style, tr("Title"), lambda: session.draft.table, "title"
        )
        self.step_list = QListWidget()
        self.step_list.setAccessibleName(tr("Steps"))
        self.step_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.step_list.setSpacing(ui_style.scale_length(2))
        self.step_list.setFixedHeight(ui_style.scale_length(LIST_HEIGHT))
        self.step_list.currentRowChanged.connect(self.select_step)
        self.form = StepForm(ui_style, session)
        self.error_label = create_label(role="warning", word_wrap=True)
        self.placeholder_label = create_label(
            tr("Set up a scene, then add it as a step."), "caption", word_wrap=True
        )
        self.placeholder_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for widget in (self.title_edit, self.form):
            widget.edited.connect(self._on_edited)
            widget.error_occurred.connect(self._show_warning)

        def create_edit_button(
            name: str, text: str, edit_step: Callable[[int], int], tooltip: str = ""
        ) -> QPushButton:
            button = self._create_button(name, text, lambda: self._apply_edit(edit_step))
            button.setToolTip(format_tooltip(tooltip) if tooltip else "")
            return button

        add_button = create_edit_button("add", tr("Add Current Scene"), self._add_step)
        add_button.setObjectName("primary")
        edit_buttons = (
            create_edit_button("up", "↑", lambda index: session.draft.move_step(index, index - 1)),
            create_edit_button(
                "down", "↓", lambda index: session.draft.move_step(index, index + 1)
            ),
            create_edit_button(
                "replace",
                tr("Replace"),
                lambda index: session.draft.replace_snapshot(index, self._capture_snapshot()),
                tr("Replace this step's scene with the current one, and keep its text"),
            ),
            create_edit_button(
                "delete", tr("Delete"), lambda index: session.draft.delete_step(index)
            ),
            create_edit_button(
                "undo", tr("Undo"), lambda _: session.draft.undo(), tr("Undo Delete or Replace")
            ),
        )
        for name, text in (("up", tr("Move Up")), ("down", tr("Move Down"))):
            describe_widget(self.buttons[name], text)
        add_row = create_row_layout(
            ui_style, add_button, self._create_button("try", tr("Try It"), commands["try"])
        )
        add_row.setStretch(0, 1)
        steps_layout = create_column_layout(
            ui_style, add_row, self.step_list, create_row_layout(ui_style, *edit_buttons)
        )
        self._scroll_area = QScrollArea(widgetResizable=True)
        self._scroll_area.setFrameShape(QScrollArea.Shape.NoFrame)
        self._scroll_area.setWidget(
            create_container(create_column_layout(ui_style, self.form, STRETCH))
        )
        self.form.challenge_form.kind_combo.value_selected.connect(self._scroll_to_bottom)
        self.form.choices_form.choice_added.connect(self._scroll_to_bottom)
        details_layout = create_column_layout(
            ui_style, self._scroll_area, self.placeholder_label, self.error_label
        )
        button_texts = {"new": tr("New"), "open": tr("Open…"), "save_as": tr("Save As…")}
        button_texts |= {"save": tr("Save"), "close": tr("Close")}
        file_buttons = [
            self._create_button(name, text, commands[name]) for name, text in button_texts.items()
        ]
        title_row = create_row_layout(
            ui_style, create_label(tr("Title")), self.title_edit, spacing=10
        )
        bottom_row = create_row_layout(ui_style, *file_buttons)
        layout_items = (
            title_row,
            steps_layout,
            create_separator(ui_style),
            details_layout,
            create_separator(ui_style),
            bottom_row,
        )
        main_layout = create_column_layout(ui_style, *layout_items, spacing=8, margins=(10, 8))
        main_layout.setStretchFactor(details_layout, 1)
        self.setLayout(
            create_row_layout(
                ui_style, create_separator(ui_style, vertical=True), main_layout, spacing=0
            )
        )
        side_padding = ui_style.scale_length(8)
        padding = f"padding-left: {side_padding}px; padding-right: {side_padding}px"
        self.setStyleSheet(f"QPushButton {{ min-width: 0; {padding} }}")

    @property
    def step_index(self) -> int:
        return self.step_list.currentRow()

    def select_step(self, index: int) -> None:
        """Select the step at `index`, clamped to the valid range, and load it into the form."""
        draft = self.session.draft
        step_count = len(draft.steps)
        with QSignalBlocker(self.step_list):
            while self.step_list.count() > step_count:
                self.step_list.takeItem(step_count)
            self.step_list.addItems([""] * (step_count - self.step_list.count()))
            index = min(max(index, 0), step_count - 1)
            self.step_list.setCurrentRow(index)
        self.title_edit.load()
        self._scroll_area.setVisible(step_count > 0)
        self.placeholder_label.setVisible(step_count == 0)
        if step_count:
            self.form.load(draft.steps[index])
        enabled_by_name = dict.fromkeys(
            ("replace", "delete", "try", "save", "save_as"), step_count > 0
        )
        enabled_by_name |= {"up": index > 0, "down": index < step_count - 1, "undo": draft.can_undo}
        for name, is_enabled in enabled_by_name.items():
            self.buttons[name].setEnabled(is_enabled)
        self._update_step_list()

    def _create_button(self, name: str, text: str, on_click: Callable[[], object]) -> QPushButton:
        button = QPushButton(text, autoDefault=False)
        self.buttons[name] = button
        button.clicked.connect(lambda: on_click())
        return button

    def _scroll_to_bottom(self) -> None:
        """Scroll to the choices and the challenge, after applying pending layout changes."""
        for _ in range(4):  # the choices, the form, its container and the scroll area
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        scroll_bar = self._scroll_area.verticalScrollBar()
        scroll_bar.setValue(scroll_bar.maximum())

    def _capture_snapshot(self) -> TomlTable:
        return capture_snapshot(self.session.render_state, self.session.presented_panels)

    def _add_step(self, previous_index: int) -> int:
        index = self.session.draft.insert_step(
            previous_index + 1, {"text": ""} | self._capture_snapshot()
        )
        self._scroll_area.show()
        self.form.text_edit.setFocus()
        return index

    def _apply_edit(self, edit_step: Callable[[int], int]) -> None:
        """Call `edit_step` with the current step index, and select the index that it returns."""
        try:
            self.select_step(edit_step(self.step_index))
        except InputError as error:
            self._show_warning(str(error))
        self.session.mark_draft_changed()

    def _on_edited(self) -> None:
        self._update_step_list()
        self.session.mark_draft_changed()

    def _update_step_list(self) -> None:
        steps = self.session.draft.steps
        for index, step in enumerate(steps):
            text = get_localized_text(step, "headline") or get_localized_text(step, "text")
            summary = " ".join(text.split()) or tr("(no text yet)")
            self.step_list.item(index).setText(f"{index + 1}.  {summary}")
        self._show_warning("\n".join(list_step_problems(steps[self.step_index])) if steps else "")

    def _show_warning(self, text: str) -> None:
        self.error_label.setText(text)
        self.error_label.setVisible(bool(text))


def list_step_problems(step: TomlTable) -> list[str]:
    """Return a message for each unfinished key and each warning of `step`."""
    unfinished_messages = [
        tr("“{name}” is left out for now: {reason}", name=tr(FIELD_TITLES[key]), reason=reason)
        for key, reason in split_unfinished_keys(step)[1].items()
    ]
    lesson_step = parse_draft_step(step)
    warnings = (
        get_formula_warning(lesson_step.formula) if lesson_step.formula else "",
        get_plain_text_warning(" ".join(map(str, lesson_step.texts))),
    )
    return [*unfinished_messages, *filter(None, warnings), *iter_challenge_warnings(lesson_step)]
