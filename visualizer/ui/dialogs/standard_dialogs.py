"""Qt's standard dialogs, opened without blocking the event loop, so that training continues."""

import os
import re
from collections.abc import Callable, Mapping
from functools import partial, reduce
from itertools import count
from operator import or_
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QListView, QMessageBox, QWidget

from visualizer.common.i18n import tr
from visualizer.rendering.application import APPLICATION_NAME
from visualizer.scene.editing.document import Document

StandardButton = QMessageBox.StandardButton

MAX_STEM_LENGTH = 60  # even in Chinese, well within the file name limit of 255 bytes


def show_message_box(
    parent: QWidget,
    message: str,
    callbacks: Mapping[StandardButton, Callable[[], object] | None],
    labels: Mapping[StandardButton, str] | None = None,
) -> None:
    """Show `message` with one button per key of `callbacks`, and call the clicked button's value.

    The first button is the default, so it must not discard work. `labels` overrides button texts.
    """
    message_box = QMessageBox(
        QMessageBox.Icon.NoIcon, APPLICATION_NAME, message, reduce(or_, callbacks), parent
    )
    message_box.setTextFormat(Qt.TextFormat.PlainText)
    message_box.setDefaultButton(next(iter(callbacks)))
    for button, text in (labels or {}).items():
        message_box.button(button).setText(text)

    def run_callback() -> None:
        if callback := callbacks.get(message_box.standardButton(message_box.clickedButton())):
            callback()

    message_box.finished.connect(run_callback)
    _open_dialog(message_box)


def confirm_overwrite(parent: QWidget, path: Path, write: Callable[[Path], object]) -> None:
    """Call `write(path)`, after asking for confirmation if `path` exists."""
    if os.path.lexists(path):  # unlike Path.exists, accepts any name
        message = tr("{name} already exists. Replace it?", name=path.name)
        show_message_box(
            parent, message, {StandardButton.No: None, StandardButton.Yes: lambda: write(path)}
        )
    else:
        write(path)


def prompt_file_conflict(
    parent: QWidget, path: Path, save_to: Callable[[Path], object], overwrite: Callable[[], object]
) -> None:
    """Ask how to save to `path`, which another program has modified.

    Keep Both calls `save_to` with an unused path in the same directory. Replace calls `overwrite`.
    """
    find_copy_path = partial(find_unused_path, path.parent, path.stem, path.suffix)
    message = tr(
        "{name} may have been changed elsewhere since you opened it. "
        "Keep both, and save yours as {other}?",
        name=path.name,
        other=find_copy_path().name,
    )
    callbacks = {
        StandardButton.Save: lambda: save_to(
            find_copy_path()
        ),  # search again: the path may exist by now
        StandardButton.Discard: overwrite,
        StandardButton.Cancel: None,
    }
    show_message_box(
        parent,
        message,
        callbacks,
        {StandardButton.Save: tr("Keep Both"), StandardButton.Discard: tr("Replace")},
    )


def show_open_dialog(
    parent: QWidget,
    title: str,
    directory: Path,
    name_filter: str,
    on_selected: Callable[[list[Path]], object],
) -> None:
    """Ask for existing files that match `name_filter`, and pass their paths to `on_selected`."""
    dialog = QFileDialog(parent, title, str(directory))
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)  # a long list would be clipped
    dialog.setNameFilter(name_filter)
    dialog.filesSelected.connect(lambda names: on_selected([*map(Path, names)]))
    if file_list := dialog.findChild(QListView, "listView"):  # absent from native dialogs
        # An absolute path can leave its directory selected, and Enter would then open nothing.
        name_field = dialog.findChildren(QLineEdit, "fileNameEdit")[0]
        name_field.textChanged.connect(
            lambda text: file_list.clearSelection() if Path(text).is_absolute() else None
        )
    _open_dialog(dialog)


def show_directory_dialog(
    parent: QWidget, directory: Path, on_selected: Callable[[Path], object]
) -> None:
    """Ask for a directory, starting at `directory`, and pass its path to `on_selected`."""
    dialog = QFileDialog(parent, tr("Choose another folder"), str(directory))
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.fileSelected.connect(lambda name: on_selected(Path(name)))
    _open_dialog(dialog)


def show_save_dialog(
    parent: QWidget, suggested_path: Path, name_filter: str, on_selected: Callable[[Path], object]
) -> None:
    """Ask for an output path, and pass it to `on_selected` with the suffix of `suggested_path`."""

    def confirm_selection(name: str) -> None:
        suffix = "" if name.lower().endswith(suggested_path.suffix) else suggested_path.suffix
        confirm_overwrite(parent, Path(name + suffix), on_selected)

    dialog = QFileDialog(parent, tr("Save"), str(suggested_path.parent), name_filter)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # some systems would default to Yes
    dialog.setDefaultSuffix(suggested_path.suffix)
    dialog.selectFile(suggested_path.name)
    dialog.fileSelected.connect(confirm_selection)
    _open_dialog(dialog)


def suggest_file_stem(document: Document) -> str:
    """Return a valid file name stem from the dataset name or title of `document`."""
    parameters = document.scene.dataset_parameters
    title = document.title
    title_stem = title.rpartition(".")[0] or title
    name = parameters.name if parameters and not document.path else title_stem
    return re.sub(r'[\\/:*?"<>|]', "-", name)[:MAX_STEM_LENGTH] or "softmax"


def find_unused_path(directory: Path, stem: str, suffix: str) -> Path:
    """Return the first path in `directory` that does not exist: `stem`, `stem`-2, and so on."""
    names = (f"{stem}-{number}{suffix}" if number > 1 else f"{stem}{suffix}" for number in count(1))
    return next(directory / name for name in names if not os.path.lexists(directory / name))


def _open_dialog(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
