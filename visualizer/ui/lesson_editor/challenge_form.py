"""The rows of the step form that edit a challenge."""

from copy import deepcopy
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QPushButton

from visualizer.common.i18n import tr
from visualizer.lessons.challenge import (
    COMPARISON_SYMBOLS,
    COMPARISONS,
    format_threshold,
    get_metric_title,
    parse_answer,
    strip_braces,
)
from visualizer.lessons.metrics import is_percentage
from visualizer.lessons.snapshot import TomlTable, serialize_step_scene
from visualizer.ui.lesson_editor.localized_text_edit import LocalizedTextEdit, replace_surrogates
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import (
    ValueComboBox,
    create_check_box,
    create_column_layout,
    create_container,
    create_label,
    create_row_layout,
    describe_widget,
    format_tooltip,
)
from visualizer.ui.widgets.ui_style import UiStyle

GOAL_METRICS = ("accuracy", "test_accuracy", "J", "test_J", "J_gap", "m", "top_a")
LOSS_METRICS = ("J", "test_J", "J_gap")  # lower is better
MANUAL_WEIGHT_LOCKS = ("points", "training", "solve", "settings")
FULL_SCENE_LOCKS = (*MANUAL_WEIGHT_LOCKS, "weights")
SHARED_KEYS = ("hint", "answer")  # common to both challenge kinds
DEFAULT_CONDITION = {"number": "accuracy", "at_least": 1}


class ChallengeForm(QObject):
    """Edits a goal's first condition and lists the others. The `slips` key is preserved."""

    edited = Signal()
    metric_requested = Signal(str)  # the name of the metric that the challenge asks for

    def __init__(self, ui_style: UiStyle, session: Session, form: QFormLayout) -> None:
        super().__init__(form)
        self.session = session
        self.form = form
        self.step: TomlTable = {}
        # Switching to another kind and back restores the challenge from here.
        self._challenges_by_kind: dict[str, TomlTable] = {}
        self.kind_combo = ValueComboBox(tr("Challenge"))
        kind_titles = tr("None"), tr("Compute a number"), tr("Reach a goal")
        self.kind_combo.set_options(zip(kind_titles, (None, "ask", "goal"), strict=True))
        self.kind_combo.value_selected.connect(self._set_kind)
        self.answer_field = QLineEdit(placeholderText=tr("A number, or a name such as J, L or a2"))
        describe_widget(self.answer_field, tr("Correct answer"))
        self.answer_field.textEdited.connect(self._set_expected_answer)
        self.metric_combo = ValueComboBox(tr("Goal"))
        self.comparison_combo = ValueComboBox(tr("Goal"))
        self.comparison_combo.set_options(
            (symbol, comparison) for comparison, symbol in COMPARISON_SYMBOLS.items()
        )
        self.comparison_combo.setFixedWidth(ui_style.scale_length(60))
        self.threshold_field = QLineEdit()
        describe_widget(self.threshold_field, tr("Goal"))
        self.metric_combo.value_selected.connect(self._set_metric)
        for signal in (self.comparison_combo.value_selected, self.threshold_field.textEdited):
            signal.connect(self._set_goal)
        self.failure_message_edit = LocalizedTextEdit(
            ui_style, tr("If not met"), lambda: self._conditions[0], "say"
        )
        self.other_conditions_label = create_label(word_wrap=True)
        self.other_conditions_label.setToolTip(
            format_tooltip(tr("These are kept. Change them in the lesson's file."))
        )
        self.manual_check_box = create_check_box(
            tr("By hand"),
            tr("Lock all but the weights"),
            partial(self._set_locks, MANUAL_WEIGHT_LOCKS),
        )
        self.lock_check_box = create_check_box(
            tr("Lock the scene"),
            tr("Lock the points, weights and training, so that the answer stays the same"),
            partial(self._set_locks, FULL_SCENE_LOCKS),
        )
        self.solution_button = QPushButton(autoDefault=False)
        self.solution_button.clicked.connect(self._set_solution)
        self.hint_edit = LocalizedTextEdit(ui_style, tr("Hint"), lambda: self.challenge, "hint", 2)
        self.explanation_edit = LocalizedTextEdit(
            ui_style, tr("Explanation"), lambda: self.challenge, "answer", 2
        )
        self._goal_container = create_container(
            create_column_layout(
                ui_style,
                self.metric_combo,
                create_row_layout(
                    ui_style, self.comparison_combo, self.threshold_field, self.manual_check_box
                ),
            )
        )
        self.text_edits = self.failure_message_edit, self.hint_edit, self.explanation_edit
        for field in (self.kind_combo, self.answer_field):
            form.addRow(field.accessibleName(), field)
        form.addRow("", self.lock_check_box)
        form.addRow(tr("Goal"), self._goal_container)
        form.addRow(tr("If not met"), self.failure_message_edit)
        form.addRow(tr("Also needed"), self.other_conditions_label)
        form.addRow(tr("Solution"), self.solution_button)
        for text_edit in (self.hint_edit, self.explanation_edit):
            form.addRow(text_edit.accessibleName(), text_edit)

    @property
    def challenge(self) -> TomlTable:
        challenge: TomlTable = self.step.get("challenge", {})
        return challenge

    @property
    def _kind(self) -> str | None:
        return next((key for key in ("ask", "goal") if key in self.challenge), None)

    @property
    def _conditions(self) -> list[TomlTable]:
        conditions: list[TomlTable] = self.challenge.get("goal", [DEFAULT_CONDITION])
        return conditions

    def load(self, step: TomlTable) -> None:
        """Fill the fields from `step`, which later edits modify in place."""
        if step is not self.step:
            self.step = step
            self._challenges_by_kind = {}
        challenge = self.challenge
        kind = self._kind
        self.kind_combo.select_value(kind)
        self.answer_field.setText(str(challenge.get("ask", "")))
        self._load_goal()
        for check_box in (self.manual_check_box, self.lock_check_box):
            check_box.setChecked({"training", "solve"} <= set(challenge.get("lock", ())))
        self.solution_button.setText(
            tr("Replace with Current Scene") if "solution" in challenge else tr("Use Current Scene")
        )
        for field in (self.answer_field, self.lock_check_box):
            self.form.setRowVisible(field, kind == "ask")
        for widget in (self._goal_container, self.solution_button):
            self.form.setRowVisible(widget, kind == "goal")
        for text_edit in (self.hint_edit, self.explanation_edit):
            self.form.setRowVisible(text_edit, kind is not None)
            text_edit.load()

    def _load_goal(self) -> None:
        first_condition, *other_conditions = _split_conditions(self._conditions)
        metric_names = dict.fromkeys([*GOAL_METRICS, first_condition["number"]])
        self.metric_combo.set_options(
            ((get_metric_title(name), name) for name in metric_names), first_condition["number"]
        )
        self.comparison_combo.select_value(_get_comparison(first_condition))
        self.threshold_field.setText(_format_condition_threshold(first_condition))
        self.failure_message_edit.load()
        self.other_conditions_label.setText("\n".join(map(_format_condition, other_conditions)))
        self.form.setRowVisible(self.failure_message_edit, "say" in first_condition)
        self.form.setRowVisible(self.other_conditions_label, bool(other_conditions))

    def _set_kind(self, kind: str | None) -> None:
        shared_texts = {key: text for key, text in self.challenge.items() if key in SHARED_KEYS}
        if previous_kind := self._kind:
            self._challenges_by_kind[previous_kind] = self.step.pop("challenge")
        if kind:
            self.step["challenge"] = (
                self._challenges_by_kind.get(kind, _create_challenge(kind)) | shared_texts
            )
        self.load(self.step)
        if kind:
            field = self.answer_field if kind == "ask" else self.threshold_field
            field.setFocus()
        self.edited.emit()

    def _set_expected_answer(self, text: str) -> None:
        self.challenge["ask"] = _parse_number_or_text(text)
        self.metric_requested.emit(strip_braces(text.strip()))
        self.edited.emit()

    def _set_metric(self, name: str) -> None:
        """Select the metric `name` and reset the threshold, which is specific to a metric."""
        if name != self._conditions[0]["number"]:
            self.comparison_combo.select_value("at_most" if name in LOSS_METRICS else "at_least")
            self.threshold_field.setText("100%" if is_percentage(name) else "")
            self._set_goal()

    def _set_goal(self) -> None:
        self.challenge["goal"] = _split_conditions(self._conditions)
        condition = self._conditions[0]
        del condition[_get_comparison(condition)]
        condition["number"] = self.metric_combo.current_value
        threshold = _parse_number_or_text(self.threshold_field.text())
        if (
            is_percentage(self.metric_combo.current_value)
            and isinstance(threshold, float)
            and threshold > 1
        ):
            threshold /= 100
        condition[self.comparison_combo.current_value] = threshold
        self.edited.emit()

    def _set_locks(self, locks: tuple[str, ...], is_locked: bool) -> None:
        other_locks = [lock for lock in self.challenge.get("lock", ()) if lock not in locks]
        self.challenge["lock"] = [*other_locks, *locks] if is_locked else other_locks
        self.edited.emit()

    def _set_solution(self) -> None:
        with self.session.handle_input_errors():
            self.challenge["solution"] = {
                "scene": serialize_step_scene(self.session.workspace.scene)
            }
            self.load(self.step)
            self.edited.emit()


def _create_challenge(kind: str) -> TomlTable:
    return (
        {"ask": "", "lock": list(FULL_SCENE_LOCKS)}
        if kind == "ask"
        else {"goal": [dict(DEFAULT_CONDITION)]}
    )


def _split_conditions(conditions: list[TomlTable]) -> list[TomlTable]:
    """Return copies of `conditions` with one comparison each, so that each is edited separately."""
    return [
        {
            key: deepcopy(value)
            for key, value in condition.items()
            if key == comparison or key not in COMPARISONS
        }
        for condition in conditions
        for comparison in condition
        if comparison in COMPARISONS
    ]


def _format_condition(condition: TomlTable) -> str:
    title = get_metric_title(condition["number"])
    symbol = COMPARISON_SYMBOLS[_get_comparison(condition)]
    return f"{title} {symbol} {_format_condition_threshold(condition)}"


def _format_condition_threshold(condition: TomlTable) -> str:
    threshold = condition[_get_comparison(condition)]
    if is_percentage(condition["number"]) and not isinstance(threshold, str):
        return format_threshold(condition["number"], threshold)
    return str(threshold)


def _get_comparison(condition: TomlTable) -> str:
    return next(key for key in condition if key in COMPARISONS)


def _parse_number_or_text(text: str) -> float | str:
    text = replace_surrogates(text).strip()
    number = parse_answer(text)
    return text if number is None else number
