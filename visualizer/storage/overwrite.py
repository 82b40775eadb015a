"""Checks that stop the command line and the API from overwriting a user's work.

They may replace output that running a command again can reproduce. The window asks instead.
"""

from hashlib import sha256
from pathlib import Path

import numpy as np

from visualizer.common.errors import InputError
from visualizer.common.file_io import read_file
from visualizer.common.i18n import tr
from visualizer.scene.dataset import Dataset
from visualizer.scene.scene import Scene
from visualizer.storage import embedded_scenes, scene_file
from visualizer.storage.builtin_datasets import DATASETS, make_dataset

CHECKSUM_PREFIX = b"# Written by softmax-visualizer. Checksum of the lines above: "
CHECKSUM_LENGTH = 16


def append_checksum(script: bytes) -> bytes:
    """Return `script` with the last line by which `check_script_overwrite` recognizes it."""
    checksum = sha256(script).hexdigest()[:CHECKSUM_LENGTH]
    return script + CHECKSUM_PREFIX + checksum.encode() + b"\n"


def check_script_overwrite(path: Path) -> None:
    """Raise `InputError` if `path` holds anything but an unedited script with a checksum."""
    content = _read_existing_file(path).replace(b"\r\n", b"\n")  # Git may convert line endings
    script = content.rpartition(CHECKSUM_PREFIX)[0]
    if content and content != append_checksum(script):
        raise InputError(
            tr(
                "{name} was not written by --script, or was edited since, so it is not replaced. "
                "Choose another name, or delete it first.",
                name=path.name,
            )
        )


def check_image_overwrite(path: Path, is_editable: bool) -> None:
    """Raise `InputError` if a plain picture would replace an editable picture at `path`."""
    if (
        is_editable
        or path.suffix.lower().removeprefix(".") not in embedded_scenes.EMBEDDING_FORMATS
    ):
        return
    if embedded_scenes.has_embedded_scene(_read_existing_file(path)):
        raise InputError(
            tr(
                "{name} has a scene inside, which this export would lose. "
                "Choose another name, or delete it first.",
                name=path.name,
            )
        )


def check_scene_overwrite(path: Path, scene: Scene) -> None:
    """Raise `InputError` if saving `scene` to `path` would lose points or curves made by hand."""
    scene_file.check_scene_path(path)
    if not (content := _read_existing_file(path)).strip():
        return
    existing = scene_file.parse_document(content, path).scene
    loses_points = _has_manual_points(existing) and not _are_same_points(
        existing.dataset, scene.dataset
    )
    if loses_points or len(existing.reference_curves) > len(scene.reference_curves):
        raise InputError(
            tr(
                "{name} holds points or curves that were made in the window, so it is not "
                "replaced. Choose another name, or delete it first.",
                name=path.name,
            )
        )


def _has_manual_points(scene: Scene) -> bool:
    if len(scene.run.history.point_log.changes):
        return True
    # Points from a table or from arrays have unequal axes. Others are built in, or were drawn.
    if not (len(scene.dataset) and scene.dataset.equal_axes):
        return False
    return not any(_are_same_points(scene.dataset, make_dataset(name)) for name in DATASETS)


def _are_same_points(first: Dataset, second: Dataset) -> bool:
    return np.array_equal(first.xy, second.xy) and np.array_equal(first.labels, second.labels)


def _read_existing_file(path: Path) -> bytes:
    return read_file(path) if path.is_file() else b""
