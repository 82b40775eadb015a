"""The user preferences that persist between launches, and the application's directories."""

import os
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, QStandardPaths

from visualizer.rendering.application import APPLICATION_NAME

HOME_VARIABLE = "SOFTMAX_VISUALIZER_HOME"
MAX_RECENT_FILES = 8


def get_app_directory(location: QStandardPaths.StandardLocation) -> Path:
    """Return `SOFTMAX_VISUALIZER_HOME` if it is set, or else the directory under `location`."""
    # Qt's per-application location is unsuitable: under `show`, it may be the host program's.
    return Path(
        os.environ.get(HOME_VARIABLE)
        or Path(QStandardPaths.writableLocation(location), APPLICATION_NAME)
    )


def get_data_directory() -> Path:
    return get_app_directory(QStandardPaths.StandardLocation.GenericDataLocation)


class Preferences:
    """Typed access to `preferences.ini`."""

    def __init__(self) -> None:
        directory = get_app_directory(QStandardPaths.StandardLocation.GenericConfigLocation)
        self._store = QSettings(str(directory / "preferences.ini"), QSettings.Format.IniFormat)

    def get[T](self, name: str, default: T) -> T:
        """Return the value of `name`, or `default` if it is missing or has a different type."""
        value: Any = self._store.value(name, default, type(default))
        return value if isinstance(value, type(default)) else default

    def set(self, name: str, value: object) -> None:
        self._store.setValue(name, value)

    def flush(self) -> None:
        self._store.sync()

    @property
    def recent_files(self) -> list[Path]:
        return [Path(name) for name in self.get("recent_files", list[str]()) if name]

    @property
    def label_files(self) -> dict[Path, Path]:
        """The label file of each recent table that was opened with one."""
        paths = [Path(name) for name in self.get("label_files", list[str]())]
        return dict(zip(paths[::2], paths[1::2], strict=False))

    def add_recent_file(self, path: Path, label_file: Path | None = None) -> None:
        """Put `path` first in the recent files, and record its `label_file` and its directory."""
        path = path.resolve()
        recent_paths = list(dict.fromkeys([path, *self.recent_files]))[:MAX_RECENT_FILES]
        label_paths = {**self.label_files, path: label_file.resolve() if label_file else None}
        label_pairs: list[str] = []  # flattened: table, label file, table, label file, ...
        for recent_path in recent_paths:
            if label_path := label_paths.get(recent_path):
                label_pairs += [str(recent_path), str(label_path)]
        self.set("recent_files", [str(recent_path) for recent_path in recent_paths])
        self.set("label_files", label_pairs)
        self.last_directory = path.parent

    @property
    def last_directory(self) -> Path:
        """The directory of the last opened or saved file, or else Documents or home."""
        documents_directory = QStandardPaths.writableLocation(
            QStandardPaths.StandardLocation.DocumentsLocation
        )
        candidates = (Path(name) for name in (self.get("folder", ""), documents_directory) if name)
        return next((path for path in candidates if path.is_dir()), Path.home())

    @last_directory.setter
    def last_directory(self, path: Path) -> None:
        self.set("folder", str(path))
