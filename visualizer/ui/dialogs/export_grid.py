"""Editors for the cells of an exported grid: several scenes, or several steps of one run."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import override

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QStyledItemDelegate, QWidget

from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.i18n import tr
from visualizer.common.number_parsing import TO_ASCII_PUNCTUATION, create_parse_error
from visualizer.model.training.settings import Settings
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import train_run
from visualizer.storage.builtin_datasets import DATASETS
from visualizer.storage.embedded_scenes import MAX_SCENES
from visualizer.storage.opening import ColumnSelection, open_source
from visualizer.ui.dialogs.standard_dialogs import show_open_dialog
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import (
    ValueComboBox,
    create_button,
    create_column_layout,
    create_label,
    create_row_layout,
    describe_widget,
)
from visualizer.ui.widgets.ui_style import UiStyle
from visualizer.ui.workers import JobQueue

FROM_FILES = "files"
ROW_HEIGHT = 28


class LiveEditDelegate(QStyledItemDelegate):
    """Commits every keystroke, so that the preview updates and a click cannot discard an edit."""

    @override
    def createEditor(self, parent: QWidget, *_: object) -> QWidget:
        editor = QLineEdit(parent)
        editor.textEdited.connect(lambda: self.commitData.emit(editor))
        return editor


class GridEditor(QWidget):
    """A list of scenes with editable titles."""

    changed = Signal()

    def __init__(self, ui_style: UiStyle) -> None:
        super().__init__()
        self.error_message = ""
        self._scenes: list[Scene] = []
        self._row_size = QSize(0, ui_style.scale_length(ROW_HEIGHT))
        self.title_list = QListWidget()
        self.title_list.setAccessibleName(tr("Titles"))
        self.title_list.setFixedHeight(ui_style.scale_length(4 * ROW_HEIGHT + 4))
        self.title_list.setItemDelegate(LiveEditDelegate(self))
        self.title_list.itemClicked.connect(self.title_list.editItem)
        self.title_list.itemChanged.connect(self._on_title_edited)
        self.controls_layout = create_row_layout(ui_style)
        hint = create_label(tr("Click a title to type another."), "caption")
        self.setLayout(create_column_layout(ui_style, self.controls_layout, self.title_list, hint))

    @property
    def scenes(self) -> list[Scene]:
        return list(self._scenes)

    def set_scenes(self, scenes: Sequence[Scene]) -> None:
        """Replace the list with `scenes`, and emit `changed`."""
        self.title_list.clear()
        self._scenes = list(scenes)
        for scene in scenes:
            item = QListWidgetItem(scene.title)
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            item.setSizeHint(self._row_size)
            self.title_list.addItem(item)
        self.changed.emit()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Consume Return, which finishes an edit and must not also trigger the Save button."""
        event.setAccepted(event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter))

    def _on_title_edited(self, item: QListWidgetItem) -> None:
        row = self.title_list.row(item)
        self._scenes[row] = replace(self._scenes[row], title=item.text().strip())
        self.changed.emit()


class SceneGridEditor(GridEditor):
    """Builds a grid from the user's files and the built-in datasets."""

    error_occurred = Signal(str)

    def __init__(self, ui_style: UiStyle, session: Session, scenes: Sequence[Scene]) -> None:
        super().__init__(ui_style)
        self.session = session
        self.add_combo = ValueComboBox(tr("Add a scene"))
        datasets = [
            (tr(dataset.title), name)
            for name, dataset in DATASETS.items()
            if dataset.kind is scenes[0].dataset.kind
        ]
        self.add_combo.set_options(
            [(tr("Add a scene"), ""), (tr("From files…"), FROM_FILES), *datasets]
        )
        self.add_combo.value_selected.connect(self._on_source_selected)
        self.move_up_button = create_button(ui_style, tr("Move Up"), "", self._move_selected_up)
        self.remove_button = create_button(ui_style, tr("Remove"), "", self._remove_selected)
        for control in (self.add_combo, self.move_up_button, self.remove_button):
            self.controls_layout.addWidget(control)
        self.set_scenes(scenes)

    def _on_source_selected(self, source: str) -> None:
        self.add_combo.select_value("")
        if source == FROM_FILES:
            name_filter = f"{tr('Scenes and tables')} (*)"
            directory = self.session.preferences.last_directory
            show_open_dialog(self, tr("Add a scene"), directory, name_filter, self._add_files)
        elif source:
            self._add_sources([source])

    def _add_files(self, paths: list[Path]) -> None:
        self.session.opened_paths |= {path.resolve() for path in paths}
        self._add_sources([str(path) for path in paths])

    def _add_sources(self, sources: list[str]) -> None:
        self.session.jobs.submit(
            lambda progress: [_load_scene(source, progress) for source in sources],
            lambda scenes: self.set_scenes([*self._scenes, *scenes]),
            owner=self,
            queue=JobQueue.EXPORT,  # not FILE_IO: training a table must not delay Save
            description=tr("Reading…"),
            on_input_error=lambda error: self.error_occurred.emit(str(error)),
        )

    def _move_selected_up(self) -> None:
        if (row := self.title_list.currentRow()) > 0:
            scenes = self.scenes
            scenes.insert(row - 1, scenes.pop(row))
            self.set_scenes(scenes)
            self.title_list.setCurrentRow(row - 1)

    def _remove_selected(self) -> None:
        """Remove the selected scene, or the last one if none is selected."""
        if scenes := self.scenes:
            row = self.title_list.currentRow()
            del scenes[row]
            self.set_scenes(scenes)
            self.title_list.setCurrentRow(min(row, len(scenes) - 1))


class StepGridEditor(GridEditor):
    """Builds a grid from one training run, at the step numbers that the user enters."""

    def __init__(self, ui_style: UiStyle, scene: Scene) -> None:
        super().__init__(ui_style)
        self._scene = scene
        history = scene.run.history
        first_step = history.point_log.first_known_step
        last_step = history.last_step
        default_steps = [
            first_step + (last_step - first_step) // divisor
            for divisor in (last_step + 1, 20, 4, 1)
        ]
        steps = dict.fromkeys(
            max(history.get_checkpoint(step).step, first_step) for step in default_steps
        )
        self.steps_field = QLineEdit(", ".join(map(str, steps)))
        describe_widget(self.steps_field, tr("Steps"))
        self.steps_field.textChanged.connect(self._update_scenes)
        self.controls_layout.addWidget(create_label(tr("Steps")))
        self.controls_layout.addWidget(self.steps_field)
        self._titles_by_step: dict[int, str] = {}
        self._update_scenes()

    def _update_scenes(self) -> None:
        self._titles_by_step |= {scene.run.step: scene.title for scene in self._scenes}
        input_text = self.steps_field.text()
        tokens = re.findall(r"[^\s,、]+", input_text.translate(TO_ASCII_PUNCTUATION))
        try:
            if not all(re.fullmatch(r"\d{1,12}", token) for token in tokens):
                raise create_parse_error(input_text, "0, 10, 100")
            scenes = [self._create_scene_at_step(int(token)) for token in tokens[: MAX_SCENES + 1]]
            self.error_message = ""
        except InputError as error:
            self.error_message = str(error)
            scenes = []
        self.set_scenes(scenes)

    def _create_scene_at_step(self, step: int) -> Scene:
        """Return the scene rewound to `step`.

        A long run does not store every step, so the title names the checkpoint that is displayed.
        """
        history = self._scene.run.history
        first_step = history.point_log.first_known_step
        last_step = history.last_step
        if not first_step <= step <= last_step:
            raise InputError(
                tr(
                    "Step {step} is out of range. Choose steps from {first} to {last}.",
                    step=step,
                    first=first_step,
                    last=last_step,
                )
            )
        run = self._scene.run.rewind_to_step(step)
        title = self._titles_by_step.get(run.step, tr("Step {step:,}", step=run.step))
        return replace(self._scene, run=run, title=title)


def _load_scene(source: str, progress: ProgressCallback) -> Scene:
    """Load `source`. A saved scene is unchanged; a table or built-in dataset is trained."""
    document = open_source(source, Settings(), ColumnSelection(), progress).document
    scene = document.scene
    if document.path:
        return replace(scene, title=document.path.stem)
    return replace(scene, run=train_run(scene.run, progress=progress))
