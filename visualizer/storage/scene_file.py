"""Reads and atomically writes scene files, which are human-readable JSON.

One `json` call on a million points holds the GIL long enough to freeze the window, even from a
worker thread. Both reading and writing therefore work in small chunks.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from visualizer.common.errors import InputError, ProgressCallback, ignore_progress
from visualizer.common.file_io import check_writable, is_same_file, open_atomic_writer, read_file
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_FILE_BYTES
from visualizer.model.array_types import FloatArray
from visualizer.scene.editing.document import Document, SceneFile
from visualizer.scene.scene import Scene
from visualizer.storage.packed_arrays import ArrayUnpacker, pack_arrays
from visualizer.storage.scene_format import (
    FORMAT_NAME,
    check_version,
    deserialize_scene,
    serialize_scene,
)

SCENE_SUFFIX = ".json"
NUMBERS_PER_LINE = 2_000
BYTES_PER_NUMBER = 13  # an estimate, used only for progress
MAX_INDENT_DEPTH = 3
CHUNK_BYTES = 100_000
COLUMN_START = re.compile(rb'"(x1|x2|class|serial|split_key)": *\[')
FORMAT_ENTRY = re.compile(rb'"format"\s*:\s*"%s"' % re.escape(FORMAT_NAME).encode())


def is_scene(content: bytes) -> bool:
    """Return whether `content` declares the scene format, valid or not. JSON may be a table."""
    text = content.replace(b"\0", b"") if b"\0" in content[:4] else content  # from UTF-16
    return bool(re.match(rb"[\s\x80-\xff]*\{", text) and FORMAT_ENTRY.search(text))


def check_scene_path(path: Path) -> None:
    """Raise `InputError` unless `path` is a writable .json file that is new, empty or a scene.

    This prevents a save from overwriting a table or its label file.
    """
    if path.suffix.lower() != SCENE_SUFFIX:
        raise InputError(
            tr("A scene's file name must end in .json, unlike {name}.", name=path.name)
        )
    check_writable(path)
    if path.exists() and (content := read_file(path)).strip() and not is_scene(content):
        raise InputError(
            tr("{name} is not a scene, so it is not replaced. Choose another name.", name=path.name)
        )


class FileChangedError(Exception):
    """Another program has modified a document's file since it was opened or saved."""


def save_scene(scene: Scene, path: Path, progress: ProgressCallback = ignore_progress) -> SceneFile:
    check_scene_path(path)
    history = scene.run.history
    digest = sha256()
    number_count = (
        5 * len(scene.dataset) + len(history.checkpoints) * scene.run.checkpoint.value_count
    )
    expected_bytes = BYTES_PER_NUMBER * (
        number_count + history.curve.size + 6 * len(history.point_log.changes)
    )
    with open_atomic_writer(path) as file:
        for chunk in iter_scene_chunks(scene):
            file.write(chunk)
            digest.update(chunk)
            if file.tell() > MAX_FILE_BYTES:  # such a file could not be opened
                raise InputError(
                    tr(
                        "A scene file cannot exceed {limit:,} bytes. Use fewer images.",
                        limit=MAX_FILE_BYTES,
                    )
                )
            progress(min(file.tell() / expected_bytes, 1))
    return SceneFile(path.absolute(), digest.hexdigest(), scene)


def iter_scene_chunks(scene: Scene) -> Iterator[bytes]:
    """Return the bytes of the file for `scene`, in chunks."""
    content = serialize_scene(scene)
    if scene.dataset.image_shape:
        content = pack_arrays(content)
    return (chunk.encode(errors="replace") for chunk in chain(_iter_json_chunks(content, 0), "\n"))


def save_document(
    document: Document,
    scene: Scene,
    path: Path,
    progress: ProgressCallback = ignore_progress,
    force: bool = False,
) -> None:
    """Save `scene` to `path` as the file of `document`, which another thread may be editing.

    Unless `force` is set, raise `FileChangedError` if the document's file was modified externally.
    """
    file = document.file
    should_check_digest = file and is_same_file(path, file.path) and not force
    if file and should_check_digest and sha256(read_file(path)).hexdigest() != file.digest:
        raise FileChangedError
    document.file = save_scene(scene, path, progress)


def parse_document(
    content: bytes, path: Path, progress: ProgressCallback = ignore_progress
) -> Document:
    remaining_json, columns = _extract_long_columns(content, progress)
    try:
        root = json.loads(remaining_json, object_hook=ArrayUnpacker())
    except (ValueError, RecursionError) as error:
        raise create_corrupt_file_error(path, str(error).partition(" (char ")[0] + ".") from error
    check_version(root, path.name)
    if isinstance(root.get("points"), dict):
        root["points"] |= columns
    try:
        scene = replace(deserialize_scene(root, progress), title=path.name)
    except InputError as error:
        raise create_corrupt_file_error(path, str(error)) from error
    return Document(scene, SceneFile(path.absolute(), sha256(content).hexdigest(), scene))


def _extract_long_columns(
    content: bytes, progress: ProgressCallback
) -> tuple[bytes, dict[str, FloatArray]]:
    """Parse the long point columns in chunks. Return `content` without them, and the arrays."""
    remaining_parts = []
    columns = {}
    offset = 0
    while match := COLUMN_START.search(content, offset):
        start = match.end()
        end = content.find(b"]", match.end())
        remaining_parts.append(content[offset:start])
        offset = start
        if end - start > CHUNK_BYTES:
            with suppress(ValueError, TypeError, OverflowError, RecursionError):  # reported later
                numbers = np.concatenate(list(_iter_number_chunks(content, start, end, progress)))
                columns[match[1].decode()] = numbers
                offset = end
                remaining_parts.append(
                    b"\n" * content.count(b"\n", start, end)
                )  # preserves line numbers
    return b"".join([*remaining_parts, content[offset:]]), columns


def _iter_number_chunks(
    content: bytes, start: int, end: int, progress: ProgressCallback
) -> Iterator[FloatArray]:
    while start < end:
        comma = content.find(b",", start + CHUNK_BYTES, end)
        stop = end if comma < 0 else comma
        yield np.array(json.loads(b"[" + content[start:stop] + b"]"), float)
        start = stop + 1
        progress(stop / len(content))


def create_corrupt_file_error(path: Path, reason: str) -> InputError:
    return InputError(
        tr("{name} is damaged: {reason} Open another copy.", name=path.name, reason=reason)
    )


def _iter_json_chunks(value: Any, depth: int) -> Iterator[str]:
    """Yield `value` as JSON text, with one line per class, layer and checkpoint."""
    indent = "\n" + "  " * (depth + 1)
    is_nested_list = isinstance(value, list) and value and not np.isscalar(value[0])
    if isinstance(value, dict) and "zlib" in value:
        yield from json.JSONEncoder().iterencode(value)  # one chunk for each string
    elif isinstance(value, dict) and value and depth < MAX_INDENT_DEPTH:
        for index, (key, item) in enumerate(value.items()):
            yield f'{"," if index else "{"}{indent}"{key}": '
            yield from _iter_json_chunks(item, depth + 1)
        yield indent[:-2] + "}"
    elif is_nested_list:
        for index, row in enumerate(value):
            yield f"{',' if index else '['}{indent}{_dump_compact_json(row)}"
        yield indent[:-2] + "]"
    elif isinstance(value, np.ndarray) and len(value) > NUMBERS_PER_LINE:
        for start in range(0, len(value), NUMBERS_PER_LINE):
            line = _dump_compact_json(value[start : start + NUMBERS_PER_LINE])[1:-1]
            yield f"{',' if start else '['}{indent}{line}"
        yield indent[:-2] + "]"
    else:
        yield _dump_compact_json(value)


def _dump_compact_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, default=_convert_array)


def _convert_array(array: np.ndarray) -> Any:
    nan_mask = np.isnan(array)
    return (np.where(nan_mask, np.array(None), array) if nan_mask.any() else array).tolist()
