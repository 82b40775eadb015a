"""Keeps the bytes of a table and its label file, so that they can be decoded again."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.file_io import read_file
from visualizer.common.i18n import tr
from visualizer.storage.scene_file import is_scene
from visualizer.tables import LabelFile, Table, decode_table


@dataclass(frozen=True)
class TableFiles:
    """The bytes of a table, and of its separate label file if it has one."""

    path: Path
    content: bytes
    label_path: Path | None = None
    labels: LabelFile | None = None

    @classmethod
    def from_content(cls, path: Path, content: bytes, label_path: Path | None = None) -> Self:
        labels = LabelFile(label_path.name, read_file(label_path)) if label_path else None
        return cls(path, content, label_path, labels)

    def read(self, progress: ProgressCallback, encoding: str = "") -> Table:
        return decode_table(self.content, progress, encoding, self.labels)


def read_table_with_labels(
    first: Path, second: Path, progress: ProgressCallback
) -> tuple[Table, TableFiles]:
    """Read `first` and `second` as a table and its label file, in whichever order succeeds."""
    failures = []
    contents = {path: read_file(path) for path in (first, second)}
    for path, label_path in ((first, second), (second, first)):
        labels = LabelFile(label_path.name, contents[label_path])
        files = TableFiles(path, contents[path], label_path, labels)
        if is_scene(files.content):
            raise InputError(tr("Open one file at a time, or a table and its label file."))
        try:
            return files.read(progress), files
        except InputError as error:
            failures.append((len(files.content), error))
    # The larger file is more likely to be the table, so report its error.
    _, table_error = max(failures, key=lambda failure: failure[0])
    raise table_error
