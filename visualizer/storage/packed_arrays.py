"""The compact, exact encodings of an image scene: its pixels, and its large arrays in JSON."""

import base64
import math
import zlib
from typing import Any

import numpy as np

from visualizer.common.errors import InputError
from visualizer.common.limits import MAX_COORDINATE, MAX_PIXEL_VALUES
from visualizer.model.array_types import FloatArray
from visualizer.scene.image_shape import ImageShape, check_image_limits
from visualizer.storage.validation import ValidatedValue

MIN_PACKED_SIZE = 200  # a smaller array stays a JSON list
LINE_BYTES = 75_000  # of compressed data in one string
PACKED_TYPES = frozendict(uint8="u1", int32="<i4", int64="<i8", float32="<f4", float64="<f8")
MAX_UNPACKED_VALUES = 3 * MAX_PIXEL_VALUES  # in one file
MAX_PALETTE_SIZE = 256


def serialize_images(pixels: FloatArray, shape: ImageShape) -> dict[str, Any]:
    """Return the `images` table for `pixels` (n × m), in the smallest type that is exact."""
    palette = np.unique(pixels[:, :100])
    if len(palette) <= MAX_PALETTE_SIZE:
        palette = np.unique(pixels)
    if len(palette) <= MAX_PALETTE_SIZE:
        indices = np.array([np.searchsorted(palette, row).astype(np.uint8) for row in pixels])
        return {"shape": list(shape), "palette": palette, "pixels": indices.T}
    narrowed = pixels.astype(np.float32)
    values = narrowed if np.array_equal(narrowed, pixels) else pixels
    return {"shape": list(shape), "palette": None, "pixels": values.T}


def read_images(field: ValidatedValue, count: int) -> tuple[FloatArray, ImageShape]:
    """Return the pixels (n × `count`) and the image shape in the `images` table `field`."""
    shape = tuple(size.read_integer() for size in field["shape"].read_list(2, 3))
    try:
        check_image_limits(shape, count)
    except InputError as error:
        raise field["shape"].create_error(str(error)) from error
    pixels = field["pixels"].read_float_array(count, math.prod(shape), limit=MAX_COORDINATE)
    if field["palette"]:
        palette = field["palette"].read_float_array(None, limit=MAX_COORDINATE)
        indices = ValidatedValue(pixels.ravel(), field["pixels"].key_path)
        pixels = palette[indices.read_integer_array(None, len(palette) - 1)].reshape(pixels.shape)
    return np.ascontiguousarray(pixels.T), shape


def pack_arrays(value: Any) -> Any:
    """Return `value` with each large array in it replaced by a table of compressed bytes."""
    if isinstance(value, dict):
        return {key: pack_arrays(item) for key, item in value.items()}
    if isinstance(value, list):
        return [pack_arrays(item) for item in value]
    if not isinstance(value, np.ndarray) or value.size < MIN_PACKED_SIZE:
        return value
    array = np.ascontiguousarray(value, PACKED_TYPES[value.dtype.name])
    data = zlib.compress(array, 6 if array.itemsize == 1 else 1)
    lines = [
        base64.b64encode(data[start : start + LINE_BYTES]).decode()
        for start in range(0, len(data), LINE_BYTES)
    ]
    return {"type": value.dtype.name, "shape": value.shape, "zlib": lines}


class ArrayUnpacker:
    """An `object_hook` for `json.loads` that reverses `pack_arrays`, within a total size."""

    def __init__(self) -> None:
        self._remaining_count = MAX_UNPACKED_VALUES

    def __call__(self, table: dict[str, Any]) -> Any:
        """Return the array in `table`. Any other table is returned for its reader to validate."""
        if "zlib" not in table:
            return table
        try:
            dtype = np.dtype(PACKED_TYPES[table["type"]])
            count = math.prod(map(int, table["shape"]))
            if not 0 < count <= self._remaining_count:
                return table
            self._remaining_count -= count
            decompressor = zlib.decompressobj()
            compressed = b"".join(map(base64.b64decode, table["zlib"]))
            data = decompressor.decompress(compressed, count * dtype.itemsize + 1)
            return np.frombuffer(data, dtype).reshape(table["shape"]) if decompressor.eof else table
        except KeyError, TypeError, ValueError, OverflowError, zlib.error:
            return table
