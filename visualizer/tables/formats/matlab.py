"""Reader for MATLAB's .mat files, versions 4 to 7, through `scipy.io`."""

import re
import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from math import prod

import numpy as np
lazy from scipy.io import matlab

from visualizer.common.errors import ProgressCallback
from visualizer.common.limits import MAX_FILE_BYTES
from visualizer.tables.formats.arrays import check_unpacked_size, describe_damaged_file
from visualizer.tables.formats.grid import Grid, check_shape, convert_parser_errors
from visualizer.tables.formats.unsupported_formats import create_mat_format_error
from visualizer.tables.formats.variables import combine_variables
from visualizer.tables.values import Array, convert_to_list

_HEADER_BYTES = 128
_TAG_BYTES = 8
_MATRIX_TYPE = 14
_DATA_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_OPAQUE_CLASS = 17
_COMPLEX_FLAG = 0x800
# By array class: the elements that scipy reads as data, including the shape and the name.
_DATA_ELEMENT_COUNTS = {4: 3, 5: 5} | dict.fromkeys(range(6, 16), 3)
_COMPRESSED_TAGS = (b"\x0f\0\0\0", b"\0\0\0\x0f")
_VERSION_5_SIGNATURE = re.compile(rb"(?s)MATLAB (5\.0|7\.3)|.{124}(\0[\1\2]IM|[\1\2]\0MI)")
_VERSION_7_3_SIGNATURE = re.compile(rb"(?s)MATLAB 7\.3|.{124}(\0\x02IM|\x02\0MI)")
# Version 4 has no signature. It starts with five 32-bit integers in either byte order (type code,
# rows, columns, complex flag, name length), and then the variable's null-terminated name.
_VERSION_4_HEADER = re.compile(
    rb"(?s)(.\0\0\0.{8}[\0\1]\0\0\0.\0\0\0|\0\0[\3\4].{9}\0\0\0[\0\1]\0\0\0.)[A-Za-z]\w*\0"
)


def is_mat(content: bytes) -> bool:
    return bool(_VERSION_5_SIGNATURE.match(content) or _VERSION_4_HEADER.match(content))


def read_mat(content: bytes, progress: ProgressCallback) -> Grid:
    """Combine the variables of the .mat file in `content` into one grid."""
    if _VERSION_7_3_SIGNATURE.match(content):
        raise create_mat_format_error("MATLAB 7.3")
    arrays: dict[str, Array | None] = {}
    with convert_parser_errors(describe_damaged_file("MATLAB")):
        for stream in _iter_streams(content):
            progress(0)
            arrays |= _load_variables(stream)
    return combine_variables(arrays)


def _iter_streams(content: bytes) -> Iterator[BytesIO]:
    """Yield each variable as a .mat file of its own, after checking the unpacked size so far.

    `whosmat` reports a struct's shape, but not the size of its fields.
    """
    if _VERSION_4_HEADER.match(content):  # never compressed or nested
        yield BytesIO(content)
        return
    unpacked_size = 0
    for name, stream in matlab.varmats_from_mat(BytesIO(content)):
        element = stream.getvalue()[_HEADER_BYTES:]
        if element.startswith(_COMPRESSED_TAGS):
            max_size = MAX_FILE_BYTES + 1 - unpacked_size
            element = zlib.decompressobj().decompress(element[_TAG_BYTES:], max_size)
        unpacked_size += len(element)
        check_unpacked_size(unpacked_size)
        if name:  # the unnamed variable is MATLAB's internal storage for objects
            _check_tags(element, _is_big_endian(content))
            yield stream


def _is_big_endian(content: bytes) -> bool:
    return content[_HEADER_BYTES - 2 : _HEADER_BYTES] == b"MI"


def _check_tags(element: bytes, is_big_endian: bool) -> None:
    """Raise `ValueError` if a tag in `element` has an invalid type code or an empty shape.

    scipy uses both without a bounds check, so one damaged byte would crash the process.
    """
    tag_format = struct.Struct(">2I" if is_big_endian else "<2I")
    position = pending_count = 0
    while position + _TAG_BYTES <= len(element):
        type_code, length = tag_format.unpack_from(element, position)
        position += _TAG_BYTES
        if type_code == _MATRIX_TYPE and pending_count <= 0:
            if length:
                flags, _ = tag_format.unpack_from(element, position + _TAG_BYTES)
                pending_count = _DATA_ELEMENT_COUNTS.get(flags & 0xFF, 0)
                pending_count += bool(flags & _COMPLEX_FLAG)
                position += 2 * _TAG_BYTES
                shape_type, shape_length = tag_format.unpack_from(element, position)
                if flags & 0xFF != _OPAQUE_CLASS and (shape_type >> 16 or shape_length < 8):
                    raise ValueError(f"The shape at byte {position} has under two dimensions.")
        elif type_code & 0xFFFF in _DATA_TYPES:
            pending_count -= 1
            if not type_code >> 16:  # otherwise the data is packed into the tag
                position += length + -length % _TAG_BYTES
        else:
            raise ValueError(f"Invalid type code {type_code} before byte {position}.")


def _load_variables(stream: BytesIO) -> dict[str, Array | None]:
    """Check the shapes in `stream` against the limits, then load its variables."""
    with suppress(TypeError):  # a table, string or categorical object has no shape
        for _, shape, _ in matlab.whosmat(stream):
            length = max(shape, default=1)
            check_shape(length, prod(shape) // max(1, length) if len(shape) == 2 else 1)
    # MATLAB 6 stores text as 16-bit code units, of which scipy keeps only the low byte by default.
    codec = "utf-16-be" if _is_big_endian(stream.getvalue()) else "utf-16-le"
    options = {"uint16_codec": codec} if matlab.matfile_version(stream)[0] else {}
    with warnings.catch_warnings(action="ignore"):
        variables = matlab.loadmat(stream, spmatrix=False, **options)
    arrays: dict[str, Array | None] = {}
    for name, value in variables.items():
        if not name.startswith("__"):
            arrays |= _flatten_variable(name, value)
    return arrays


def _flatten_variable(name: str, value: object) -> dict[str, Array | None]:
    """Map `name`, or `name.field` for a struct, to a plain array, or to None if unsupported."""
    if not isinstance(value, np.ndarray) or isinstance(value, matlab.MatlabOpaque):
        return {name: None}
    if value.dtype.names:
        arrays: dict[str, Array | None] = {}
        for field in value.dtype.names:
            # A field of a struct array has one value for each element, like a cell array.
            field_value = value[field].item() if value.size == 1 else value[field]
            arrays |= _flatten_variable(f"{name}.{field}", field_value)
        return arrays
    if value.dtype == object:
        return {name: _convert_cell_array(value)}
    return {name: value if _is_plain_array(value) else None}


def _convert_cell_array(cells: Array) -> Array | None:
    """Unwrap a cell array of scalars and strings, or stack a cell vector of equally long vectors.

    Return None for any other content. An empty cell becomes a missing value.
    """
    if not all(map(_is_plain_array, cells.flat)):
        return None
    sizes = {cell.size for cell in cells.flat}
    if sizes <= {0, 1}:
        values = [convert_to_list(cell.ravel())[0] if cell.size else None for cell in cells.flat]
        return np.array(values, object).reshape(cells.shape)
    are_vectors = all(array.squeeze().ndim == 1 for array in (cells, *cells.flat))
    if are_vectors and len(sizes) == 1:
        return np.array([convert_to_list(cell.ravel()) for cell in cells.flat], object)
    return None


def _is_plain_array(value: object) -> bool:
    """Return True for a dense array of real numbers or of text."""
    return isinstance(value, np.ndarray) and value.dtype.kind in "biufU"
