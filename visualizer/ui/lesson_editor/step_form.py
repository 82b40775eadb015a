"""Form for one lesson step: its text, formula, panels, training mode, question and challenge."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QGridLayout, QLineEdit, QWidget

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.lessons.challenge_validation import METRICS_BY_PANEL
from visualizer.lessons.draft import create_scene_config
from visualizer.lessons.formula import MAX_FORMULA_LENGTH, read_formula
from visualizer.lessons.lesson import MAX_HEADLINE_LENGTH
from visualizer.lessons.scene_config import TRAINING_MODES
from visualizer.lessons.snapshot import TomlTable
from visualizer.scene.interaction_state import ALL_COLUMNS, DEFAULT_COLUMNS
from visualizer.scene.panels import (
    MAX_STAGED_PANELS,
    PANELS,
    adapt_panel_ids,
    exclude_primary_panel,
    has_primary_panel,
)
from visualizer.storage.validation import ValidatedValue
from visualizer.ui.lesson_editor.challenge_form import ChallengeForm
from visualizer.ui.lesson_editor.choices_form import ChoicesForm
from visualizer.ui.lesson_editor.localized_text_edit import LocalizedTextEdit, replace_surrogates
from visualizer.ui.presentation.panels import FormulaView
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import (
    ValueComboBox,
    create_check_box,
    create_column_layout,
    create_container,
    create_label,
    create_row_layout,
    describe_widget,
)
from visualizer.ui.widgets.ui_style import UiStyle

HIDEABLE_COLUMNS = ("z", "t", "a", "hardmax", "y", "dz", "L", "samples")


class StepForm(QWidget):
    """Each control writes only its own key of the step, immediately."""

    edited = Signal()
    error_occurred = Signal(str)

    def __init__(self, ui_style: UiStyle, session: Session) -> None:
        super().__init__()
        self.step: TomlTable = {}
        self.form = form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setSpacing(ui_style.scale_length(6))
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.headline_edit = LocalizedTextEdit(
            ui_style, tr("Headline"), lambda: self.step, "headline", 1, MAX_HEADLINE_LENGTH
        )
        self.text_edit = LocalizedTextEdit(ui_style, tr("Text"), lambda: self.step, "text", 3)
        self.suggestion_edit = LocalizedTextEdit(
            ui_style, tr("To try"), lambda: self.step, "try", 2
        )
        self.pre_training_edit = LocalizedTextEdit(
            ui_style, tr("Question"), lambda: self.step, "before", 2
        )
        self.pre_training_edit.setPlaceholderText(
            tr("Shown before the text, to ask for a prediction")
        )
        self.choices_form = ChoicesForm(ui_style)
        self.choices_form.edited.connect(self.edited)
        self.formula_field = QLineEdit(
            placeholderText=r"LaTeX: L = -\ln a_y", maxLength=MAX_FORMULA_LENGTH
        )
        describe_widget(self.formula_field, tr("Formula"))
        self.formula_field.textEdited.connect(self._set_formula)
        self.formula_preview = FormulaView(ui_style)
        self.plot_check_box = create_check_box(tr("Plot"), "", lambda _: self._set_panels())
        self.panel_combos = [ValueComboBox(tr("Panels")) for _ in range(MAX_STAGED_PANELS)]
        for combo in self.panel_combos:
            combo.value_selected.connect(self._set_panels)
        self.column_check_boxes = {
            name: create_check_box(name, "", partial(self._set_column, name))
            for name in HIDEABLE_COLUMNS
        }
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        for index, check_box in enumerate(self.column_check_boxes.values()):
            grid.addWidget(check_box, *divmod(index, 4))
        self._columns_container = create_container(grid)
        self.training_combo = ValueComboBox(tr("Training"))
        mode_titles = (
            tr("Paused"),
            tr("Next starts training"),
            tr("Next takes one step"),
            tr("Starts at once"),
            tr("Opens fitted to convergence"),
        )
        self.training_combo.set_options(zip(mode_titles, TRAINING_MODES, strict=True))
        self.training_combo.value_selected.connect(partial(self._set_value, "train"))
        placeholder_examples = "{J}, {accuracy}"
        form.addRow(tr("Headline"), self.headline_edit)
        form.addRow(tr("Text"), self.text_edit)
        form.addRow(
            "",
            create_label(tr("{names} become live numbers.", names=placeholder_examples), "caption"),
        )
        form.addRow(tr("To try"), self.suggestion_edit)
        form.addRow(tr("Formula"), self.formula_field)
        form.addRow(self.formula_preview)
        first_combo, *other_combos = self.panel_combos
        form.addRow(
            tr("Panels"),
            create_column_layout(
                ui_style,
                create_row_layout(ui_style, self.plot_check_box, first_combo),
                *other_combos,
            ),
        )
        form.addRow(tr("Columns"), self._columns_container)
        form.addRow(tr("Training"), self.training_combo)
        form.addRow(tr("Question"), self.pre_training_edit)
        form.addRow(self.choices_form)
        self.challenge_form = challenge_form = ChallengeForm(ui_style, session, form)
        challenge_form.edited.connect(self.edited)
        challenge_form.metric_requested.connect(self._hide_panel_revealing_metric)
        self._text_edits = (
            self.headline_edit,
            self.text_edit,
            self.suggestion_edit,
            self.pre_training_edit,
        )
        for text_edit in (
            *self._text_edits,
            *self.choices_form.choice_edits,
            *self.choices_form.reply_edits,
            *challenge_form.text_edits,
        ):
            text_edit.edited.connect(self.edited)
            text_edit.error_occurred.connect(self.error_occurred)

    def load(self, step: TomlTable) -> None:
        """Fill the fields from `step`, which later edits modify in place."""
        self.step = step
        scene_config = create_scene_config(step)
        for text_edit in self._text_edits:
            text_edit.load()
        self.formula_field.setText(str(step.get("formula", "")))
        self._update_formula_preview()
        self.plot_check_box.setChecked(has_primary_panel(scene_config.panels))
        side_panel_ids = exclude_primary_panel(scene_config.panels)
        dataset_kind = scene_config.load_base_scene().dataset.kind
        panel_options = [
            (tr(PANELS[panel_id].title), panel_id)
            for panel_id in exclude_primary_panel(adapt_panel_ids(PANELS, dataset_kind))
        ]
        for index, combo in enumerate(self.panel_combos):
            panel_id = side_panel_ids[index] if index < len(side_panel_ids) else None
            combo.set_options([(tr("None"), None), *panel_options], panel_id)
        for name, check_box in self.column_check_boxes.items():
            check_box.setChecked(name in step.get("columns", DEFAULT_COLUMNS))
        self.form.setRowVisible(
            self._columns_container, bool({"probe", "calculator"} & {*side_panel_ids})
        )
        self.training_combo.select_value(scene_config.training_mode)
        self.choices_form.load(step)
        self.challenge_form.load(step)

    def _set_formula(self, latex: str) -> None:
        self.step["formula"] = replace_surrogates(latex)
        if not latex.strip():
            del self.step["formula"]
        self._update_formula_preview(keep_last_valid=True)
        self.edited.emit()

    def _update_formula_preview(self, keep_last_valid: bool = False) -> None:
        """Typeset the step's formula. With `keep_last_valid`, an incomplete one changes nothing."""
        try:
            latex = ValidatedValue(self.step)["formula"].read_optional(read_formula, "")
        except InputError:
            latex = self.formula_preview.latex if keep_last_valid else ""
        self.formula_preview.set_formula(latex)

    def _set_panels(self) -> None:
        if "panel" in self.step:  # this key implies controls, so store them explicitly
            self.step["controls"] = create_scene_config(self.step).controls
            del self.step["panel"]
        side_panel_ids = dict.fromkeys(
            combo.current_value for combo in self.panel_combos if combo.current_value
        )
        has_plot = self.plot_check_box.isChecked() or not side_panel_ids
        self._set_value("show", ["plane", *side_panel_ids] if has_plot else list(side_panel_ids))

    def _hide_panel_revealing_metric(self, metric_name: str) -> None:
        """Remove the loss curve, which every new step has, if it displays `metric_name`.

        Otherwise its readout would reveal the answer to the challenge.
        """
        for combo in self.panel_combos:
            if combo.current_value == "loss" and metric_name in METRICS_BY_PANEL["loss"]:
                combo.select_value(None)
                self._set_panels()

    def _set_column(self, name: str, is_visible: bool) -> None:
        visible_columns = set(self.step.get("columns", DEFAULT_COLUMNS))
        if is_visible:
            visible_columns.add(name)
        else:
            visible_columns.discard(name)
        columns = [column for column in ALL_COLUMNS if column in visible_columns]
        self._set_value("columns", columns or [name])

    def _set_value(self, key: str, value: object) -> None:
        self.step[key] = value
        self.load(self.step)
        self.edited.emit()
