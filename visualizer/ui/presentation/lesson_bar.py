"""The bar below the panels that displays the current lesson step."""

import re
from typing import override

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLayout, QLineEdit, QPushButton, QWidget

from visualizer.common.i18n import tr
from visualizer.common.number_formatting import MISSING_VALUE_TEXT
from visualizer.lessons.challenge import ChallengeFeedback
from visualizer.lessons.lesson import LessonStep
from visualizer.rendering.theme import TEXT_SIZE
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.presentation.choice_row import ChoiceRow
from visualizer.ui.presentation.step_controls import StepControls
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import (
    STRETCH,
    create_action_button,
    create_column_layout,
    create_container,
    create_label,
    create_row_layout,
    create_separator,
    describe_widget,
    set_text_if_changed,
)
from visualizer.ui.widgets.ui_style import UiStyle

LESSON_FONT_SIZE = 16  # of the text in the normal window, and of a presentation's controls
ANSWER_FIELD_WIDTH = 125
CHOICE_FONT_RATIO = 0.9  # to the font size of the text
TYPICAL_VALUE_TEXT = "0.0000"  # reserves space for a value that does not exist before training
FEEDBACK_ROLES = frozendict({None: "suggestion", True: "right", False: "warning"})
# Spaces around an operator or within a list of numbers, where a line must not break.
FORMULA_SPACE_PATTERN = re.compile(r" (?=[=+−×←/] )|(?<= [=+−×←/]) |(?<=\d,) (?=[−\d])|(?<=ln) ")

# The main text, and the feedback texts by correctness.
type BarTexts = tuple[str, dict[bool | None, str]]


def _prevent_formula_breaks(text: str) -> str:
    """Return `text` with the line break opportunities inside formulas removed."""
    return (
        FORMULA_SPACE_PATTERN.sub("\N{NO-BREAK SPACE}", text)
        .replace("/", "/\N{WORD JOINER}")
        .replace("。 ", "。")
    )


class LessonBar(QWidget):
    """A step's headline and text, its choices or challenge controls, and the navigation buttons."""

    def __init__(self, ui_style: UiStyle, session: Session, actions: ActionRegistry) -> None:
        super().__init__()
        self.player = player = session.lesson_player
        self._is_presenting = ui_style.is_presenting
        self.headline_label = create_label(role="title", word_wrap=True)
        self.title_label = create_label(role="caption", word_wrap=True)
        self.step_count_label = create_label(role="caption")
        self.title_label.setMinimumWidth(1)
        self.text_label = create_label(word_wrap=True)
        self.prompt_label = create_label(role="caption")
        # Keyed by correctness: None for a suggestion or hint, True or False for a checked answer.
        self._feedback_labels = {
            is_correct: create_label(role=role, word_wrap=True)
            for is_correct, role in FEEDBACK_ROLES.items()
        }
        font_size = (
            ui_style.magnified_style.scale_length(TEXT_SIZE)
            if ui_style.is_presenting
            else ui_style.scale_length(LESSON_FONT_SIZE)
        )
        for label in (self.headline_label, self.text_label, *self._feedback_labels.values()):
            label.setStyleSheet(f"font-size: {font_size}px")
        self.choice_row = ChoiceRow(ui_style, player, round(CHOICE_FONT_RATIO * font_size))
        self.answer_field = QLineEdit(placeholderText=tr("Your answer"), maxLength=40)
        describe_widget(self.answer_field, tr("Your answer"))
        self.answer_field.setFixedWidth(ui_style.scale_length(ANSWER_FIELD_WIDTH))
        self.answer_field.returnPressed.connect(self._check_answer)
        self.check_button, self.hint_button, self.show_answer_button = buttons = [
            QPushButton(text) for text in (tr("Check"), tr("Hint"), tr("Show Answer"))
        ]
        for button, on_click in zip(
            buttons, (self._check_answer, player.show_hint, player.show_answer), strict=True
        ):
            describe_widget(button, button.text())
            button.clicked.connect(on_click)
        self._challenge_controls = create_container(
            create_row_layout(ui_style, self.answer_field, *buttons)
        )
        self.step_controls = StepControls(ui_style, session)
        if ui_style.is_presenting:
            for widget in (self._challenge_controls, self.step_controls):
                widget.setStyleSheet(
                    f"* {{ font-size: {ui_style.scale_length(LESSON_FONT_SIZE)}px }}"
                )
        previous_button, next_button, exit_button = (
            create_action_button(ui_style, actions[name], show_text=False)
            for name in ("previous", "next", "leave_lesson")
        )
        navigation_row = create_row_layout(
            ui_style,
            self.prompt_label,
            previous_button,
            self.step_count_label,
            next_button,
            exit_button,
            spacing=2,
        )
        bottom_row = create_row_layout(
            ui_style,
            self._challenge_controls,
            self.step_controls,
            self.title_label,
            navigation_row,
            spacing=14,
        )
        bottom_row.setStretchFactor(self.title_label, 1)
        self._bottom_row = bottom_row
        self._overflow_row = create_row_layout(ui_style, STRETCH)
        layout_items = (
            self.headline_label,
            self.text_label,
            *self._feedback_labels.values(),
            STRETCH,
            self.choice_row,
            self._overflow_row,
            bottom_row,
        )
        self.setLayout(
            create_column_layout(
                ui_style,
                create_separator(ui_style),
                create_column_layout(ui_style, *layout_items, spacing=3, margins=(14, 6)),
                spacing=0,
            )
        )
        self._height_key: object = None
        self._content_key: object = None
        self._step: object = None
        self._displayed_texts: BarTexts = ("", {})
        self._possible_texts: list[BarTexts] = []

    @property
    def feedback_text(self) -> str:
        return "".join(label.text() for label in self._feedback_labels.values())

    def update_view(self, state: RenderState) -> None:
        player = self.player
        if player.lesson is None:
            return
        step = player.step  # None while the lesson is paused
        challenge = step.challenge if step else None
        headline = step.format_text(step.headline, state) if step else ""
        choice_texts = (
            [step.format_text(choice.text, state) for choice in step.choices] if step else []
        )
        texts = (
            self._format_texts(step, state, player.is_question_open, player.feedback)
            if step
            else ("", {})
        )
        self.step_controls.update_view(state)
        prompt = self._get_next_prompt()
        content_key = (
            step,
            headline,
            texts,
            choice_texts,
            player.displayed_choice_index,
            prompt,
            self.width(),
        )
        if self._content_key == content_key:
            return
        if step and step is not self._step:
            self._step = step
            self._height_key = None
            self._possible_texts = self._list_possible_texts(step, state)
            self.answer_field.clear()
            if len(step.scene_config.controls) > (1 if challenge else 3):  # too many for one row
                self._overflow_row.insertWidget(0, self.step_controls)
            else:
                self._bottom_row.insertWidget(1, self.step_controls)
        self._content_key = content_key
        self._displayed_texts = texts
        set_text_if_changed(self.headline_label, headline)
        self.headline_label.setVisible(bool(headline))
        self.text_label.setVisible(step is not None)
        self.choice_row.set_choices(choice_texts)
        # The controls take priority over the title for the available width.
        set_text_if_changed(
            self.title_label,
            "" if challenge and self.step_controls.isVisible() else str(player.lesson.title),
        )
        set_text_if_changed(
            self.step_count_label, f"{player.step_index + 1} / {len(player.lesson.steps)}"
        )
        set_text_if_changed(self.prompt_label, prompt)
        self.prompt_label.setVisible(bool(prompt))
        self._challenge_controls.setVisible(challenge is not None)
        if challenge:
            self.answer_field.setVisible(challenge.expected_answer is not None)
            self.hint_button.setVisible(bool(str(challenge.hint)))
            self.show_answer_button.setVisible(player.has_answer)
        self._update_height()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._update_height()

    def _format_texts(
        self,
        step: LessonStep,
        state: RenderState,
        is_question_open: bool,
        feedback: ChallengeFeedback | None,
    ) -> BarTexts:
        """Return the texts of `step`. Where space is scarce, `feedback` replaces the suggestion."""
        text, suggestion = step.format_text_and_suggestion(state, is_question_open)
        feedback_texts: dict[bool | None, str] = {}
        if suggestion and (not feedback or (step.choices and not self._is_presenting)):
            feedback_texts[None] = tr("Try: {suggestion}", suggestion=suggestion)
        if feedback:
            feedback_texts[feedback.is_correct] = feedback.text
        return text, feedback_texts

    def _list_possible_texts(self, step: LessonStep, state: RenderState) -> list[BarTexts]:
        """Return the texts that the question of `step` can lead to, for reserving their height."""
        if not str(step.pre_training_text):
            return []
        replies = (
            ChallengeFeedback(False, step.format_text(choice.reply, state))
            for choice in step.choices
        )
        results = (self._format_texts(step, state, False, reply) for reply in (None, *replies))
        return [
            (text.replace(MISSING_VALUE_TEXT, TYPICAL_VALUE_TEXT), feedback_texts)
            for text, feedback_texts in results
        ]

    def _set_texts(self, texts: BarTexts) -> None:
        text, feedback_texts = texts
        set_text_if_changed(self.text_label, _prevent_formula_breaks(text))
        for is_correct, label in self._feedback_labels.items():
            set_text_if_changed(label, _prevent_formula_breaks(feedback_texts.get(is_correct, "")))
            label.setVisible(bool(label.text()))

    def _get_next_prompt(self) -> str:
        """Describe what Next does, or return an empty string if it advances to the next step."""
        if self.player.is_paused:
            return tr("Next returns to the lesson")
        if self._is_presenting and (index := self.player.next_explained_choice_index) is not None:
            return tr("Next explains choice {number}", number=index + 1)
        if not self.player.should_train_on_next:
            return tr("Next shows the answer") if self.player.should_reveal_on_next else ""
        is_single_step = self.player.should_step_on_next
        return tr("Next takes one step") if is_single_step else tr("Next starts training")

    def _update_height(self) -> None:
        """Display the texts, and fit the height to them.

        The bar never shrinks within a step, and a question reserves the height of its result, so
        that the panels do not move.
        """
        previous_key = self._height_key
        self._height_key = (self.player.step, self.width())
        if previous_key == self._height_key:
            min_height = self.minimumHeight()
        else:
            possible_texts = self._possible_texts if self.player.step else []
            min_height = max(map(self._measure_height, possible_texts), default=0)
        self.setFixedHeight(max(self._measure_height(self._displayed_texts), min_height))

    def _measure_height(self, texts: BarTexts) -> int:
        """Display `texts`, and return the height that the bar then needs."""
        self._set_texts(texts)
        for layout in self.findChildren(QLayout):
            layout.invalidate()  # otherwise it returns the previous text's cached height
        return self.heightForWidth(self.width())

    def _check_answer(self) -> None:
        self.player.check_answer(self.answer_field.text())
        self.window().setFocus()
