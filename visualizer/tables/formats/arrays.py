"""Readers for NumPy's .npy and .npz files."""

from io import BytesIO
from typing import IO
from zipfile import ZipFile

import numpy as np

from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_FILE_BYTES
from visualizer.tables.formats.grid import Grid, convert_parser_errors
from visualizer.tables.formats.variables import combine_variables
from visualizer.tables.values import Array


def read_npy(content: bytes) -> Grid:
    """Convert the .npy file in `content` to a grid."""
    with convert_parser_errors(describe_damaged_file("NumPy")):
        array = _load_array(BytesIO(content))
    if array is None:
        raise InputError(
            tr("The array holds pickled objects, which are never loaded. Save it as numbers.")
        )
    return combine_variables({"": array})


def read_npz(archive: ZipFile, progress: ProgressCallback) -> Grid:
    """Combine the arrays in `archive` into one grid."""
    check_unpacked_size(sum(member.file_size for member in archive.infolist()))
    arrays = {}
    with convert_parser_errors(describe_damaged_file("NumPy")):
        for name in archive.namelist():
            progress(0)
            arrays[name.removesuffix(".npy")] = _load_array(archive.open(name))
    return combine_variables(arrays)


def _load_array(file: IO[bytes]) -> Array | None:
    """Load the array in `file`, or return None if it contains pickled objects."""
    try:
        return np.lib.format.read_array(file, allow_pickle=False)
    except ValueError as error:
        if "allow_pickle" in str(error):
            return None
        raise


def check_unpacked_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            tr(
                "The arrays are over the limit of {limit} MB unpacked. Use a part of them.",
                limit=MAX_FILE_BYTES // 1_000_000,
            )
        )


def describe_damaged_file(format_name: str) -> str:
    return tr("This {format} file is damaged. Save it again.", format=format_name)
