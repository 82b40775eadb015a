"""Reads and writes recovery files: a scene's JSON with binary arrays, which are fast to write.

The first line is JSON, in which each array is replaced by its type and shape. The arrays' bytes
follow in the same order.
"""

import json
import math
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from visualizer.common.errors import InputError
from visualizer.common.file_io import open_atomic_writer, read_file
from visualizer.scene.editing.document import Document, SceneFile
from visualizer.scene.scene import Scene
from visualizer.storage.scene_format import check_version, deserialize_scene, serialize_scene


def save_recovery(scene: Scene, file: SceneFile | None, path: Path) -> None:
    arrays = []

    def encode_array(array: np.ndarray) -> dict[str, Any]:
        arrays.append(np.ascontiguousarray(array))
        return {"dtype": array.dtype.str, "shape": array.shape}

    content = serialize_scene(scene, keep_erased_points=True) | {"title": scene.title}
    if file:
        content |= {"title": file.path.name, "path": str(file.path), "digest": file.digest}
    with open_atomic_writer(path) as output:
        output.write(json.dumps(content, default=encode_array).encode() + b"\n")
        output.writelines(array.data for array in arrays if array.size)


def load_recovery(path: Path) -> Document:
    file = BytesIO(read_file(path))
    header = file.readline()

    def decode_array(entry: dict[str, Any]) -> Any:
        if "dtype" not in entry:
            return entry
        dtype = np.dtype(entry["dtype"])
        shape = entry["shape"]
        return np.frombuffer(file.read(dtype.itemsize * math.prod(shape)), dtype).reshape(shape)

    try:
        content = json.loads(header, object_hook=decode_array)
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        raise InputError(str(error)) from error
    check_version(content, path.name)
    scene = replace(deserialize_scene(content), title=str(content.get("title", "")))
    # Version 1 stored no digest, so its file counts as changed, and Save asks before replacing it.
    source_path = content.get("path")
    digest = str(content.get("digest"))
    scene_file = SceneFile(Path(str(source_path)), digest, None) if source_path else None
    return Document(scene, scene_file, is_unsaved=True)
