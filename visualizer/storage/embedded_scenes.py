"""Embeds scenes and export options in a PNG or SVG file, so that it can be reopened.

The payload is one zlib stream: the options as JSON, then each scene file, separated by zero bytes.
A PNG stores it in a private chunk, and an SVG as base64 in <metadata> elements.
"""

import base64
import json
import re
import struct
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_FILE_BYTES, MAX_IMAGE_SIDE
from visualizer.scene.editing.document import Document, ExportOptions, SceneFile
from visualizer.scene.panels import PLOT_PARTS, get_exportable_ids
from visualizer.scene.scene import Scene
from visualizer.storage import scene_file
from visualizer.storage.validation import ValidatedValue

EMBEDDING_FORMATS = ("png", "svg")
MAX_SCENES = 26  # each is labeled with one letter
MAX_HEADER_BYTES = 1_000_000
PNG_CHUNK_TYPE = b"smVz"
PNG_END_BYTES = 12  # the size of the final IEND chunk
SVG_METADATA_TAG = b'<metadata class="softmax-visualizer">'
MAX_ELEMENT_BYTES = 3_000_000  # XML parsers reject much longer text nodes
SIGNATURES = {
    "PNG": rb"\x89PNG",
    "SVG": rb"(\xef\xbb\xbf)?\s*(<[?!][^>]*>\s*)*<svg",
    "JPEG": rb"\xff\xd8\xff",
    "GIF": rb"GIF8[79]a",
    "PDF": rb"%PDF",
}
BOOLEAN_KEYS = ("legend", "bare", "exact_view", "monochrome", "origin_axes")
PAGE_READERS: dict[str, Callable[[ValidatedValue], object]] = {
    "size": lambda entry: tuple(entry.read_integer_array(2, MAX_IMAGE_SIDE, 1).tolist()),
    "panels": lambda entry: _read_unique_choices(entry, get_exportable_ids(), min_length=1),
    "hide": lambda entry: _read_unique_choices(entry, list(PLOT_PARTS), min_length=0),
    "title": ValidatedValue.read_text,
    "background": lambda entry: entry.read_choice(("light", "dark", "transparent")),
    "scale": lambda entry: entry.read_number(0.01, 1_000) if entry else None,
    "margin": lambda entry: entry.read_number(0, 100) if entry else 0.0,
    "dpi": lambda entry: entry.read_integer(1, 10_000),
    **dict.fromkeys(BOOLEAN_KEYS, ValidatedValue.read_bool),
}


def embed_scenes(
    image: bytes, scenes: Sequence[Scene], page: Mapping[str, Any], progress: ProgressCallback
) -> bytes:
    """Return the PNG or SVG file `image` with `scenes` and the options in `page` embedded."""
    options = {
        "page": {name: page[name] for name in PAGE_READERS},
        "titles": [scene.title if len(scenes) > 1 else "" for scene in scenes],
    }
    content = bytearray(json.dumps(options).encode())
    for scene in scenes:
        content += b"\0"
        for scene_chunk in scene_file.iter_scene_chunks(scene):
            content += scene_chunk
            progress(0.5)
            if len(content) > MAX_FILE_BYTES:
                raise InputError(
                    tr(
                        "Scenes embedded in an image cannot exceed {limit:,} bytes.",
                        limit=MAX_FILE_BYTES,
                    )
                )
    payload = zlib.compress(content, 1)
    if detect_image_format(image) == "PNG":
        checksum = zlib.crc32(PNG_CHUNK_TYPE + payload)
        chunk = (
            struct.pack(">I", len(payload)) + PNG_CHUNK_TYPE + payload + struct.pack(">I", checksum)
        )
        return image[:-PNG_END_BYTES] + chunk + image[-PNG_END_BYTES:]
    elements = [
        SVG_METADATA_TAG
        + base64.b64encode(payload[start : start + MAX_ELEMENT_BYTES])
        + b"</metadata>\n"
        for start in range(0, len(payload), MAX_ELEMENT_BYTES)
    ]
    body, closing_tag, trailer = image.rpartition(b"</svg>")
    return b"".join([body, *elements, closing_tag, trailer])


def detect_image_format(content: bytes) -> str | None:
    head = content[:4096]
    return next((name for name, signature in SIGNATURES.items() if re.match(signature, head)), None)


def has_embedded_scene(content: bytes) -> bool:
    """Return whether the PNG or SVG file `content` holds a scene payload, valid or not."""
    return (
        bool(_extract_png_payload(content))
        if detect_image_format(content) == "PNG"
        else SVG_METADATA_TAG in content
    )


def load_embedded_document(content: bytes, path: Path, progress: ProgressCallback) -> Document:
    """Return a document of the first scene in `content`. Its `export_options` hold any grid."""
    try:
        header, *scene_contents = _decompress_payload(content, path).split(b"\0", MAX_SCENES)
        options = ValidatedValue(json.loads(header[:MAX_HEADER_BYTES]))
    except (ValueError, zlib.error, RecursionError) as error:
        if isinstance(error, InputError):
            raise
        raise scene_file.create_corrupt_file_error(
            path, tr("the scene inside it cannot be read.")
        ) from error
    try:
        page = {name: read(options["page"][name]) for name, read in PAGE_READERS.items()}
        titles = [
            entry.read_text()
            for entry in options["titles"].read_list(
                max(len(scene_contents), 1), len(scene_contents)
            )
        ]
    except InputError as error:
        raise scene_file.create_corrupt_file_error(path, str(error)) from error
    scenes = [
        scene_file.parse_document(scene_content, path, progress).scene
        for scene_content in scene_contents
    ]
    # Pause an unfinished run, which would otherwise continue and differ from the image.
    scenes = [replace(scene, is_playing=False) if scene.is_training else scene for scene in scenes]
    document = Document(
        scenes[0], SceneFile(path.absolute(), sha256(content).hexdigest(), scenes[0])
    )
    grid = [replace(scene, title=title) for scene, title in zip(scenes, titles, strict=True)]
    document.export_options = ExportOptions(page, tuple(grid) if len(grid) > 1 else ())
    return document


def _decompress_payload(content: bytes, path: Path) -> bytes:
    image_format = detect_image_format(content)
    if not (
        payload := _extract_png_payload(content)
        if image_format == "PNG"
        else _extract_svg_payload(content)
    ):
        raise InputError(
            tr(
                "{name} is an image ({format}) with no scene inside. Only a PNG or SVG "
                "exported with “Embed scene data” (--editable) opens again. Save a table as "
                "CSV.",
                name=path.name,
                format=image_format,
            )
        )
    decompressor = zlib.decompressobj()
    decompressed = decompressor.decompress(payload, MAX_FILE_BYTES + 1)
    if not decompressor.eof:
        raise zlib.error(f"The payload is truncated, or exceeds {MAX_FILE_BYTES} bytes.")
    return decompressed


def _extract_png_payload(content: bytes) -> bytes:
    """Return the data of the private chunk in `content`, or b"" if there is none.

    The search includes the zlib header, because the chunk type alone can occur in pixel data.
    """
    type_offset = content.find(PNG_CHUNK_TYPE + b"\x78\x01")
    start = type_offset + len(PNG_CHUNK_TYPE)
    return (
        content[start : start + int.from_bytes(content[type_offset - 4 : type_offset])]
        if type_offset > 0
        else b""
    )


def _extract_svg_payload(content: bytes) -> bytes:
    return base64.b64decode(b"".join(re.findall(SVG_METADATA_TAG + rb"([^<]*)", content)))


def _read_unique_choices(
    field: ValidatedValue, allowed: Sequence[str], min_length: int
) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys(
            entry.read_choice(allowed) for entry in field.read_list(min_length, len(allowed))
        )
    )
