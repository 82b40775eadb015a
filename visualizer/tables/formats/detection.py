"""Format detection by file content. The extension is ignored."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.i18n import tr
from visualizer.tables.formats import arrays, matlab, unsupported_formats
from visualizer.tables.formats.arff import read_arff
from visualizer.tables.formats.encoding import decode_text
from visualizer.tables.formats.grid import Grid, convert_parser_errors
from visualizer.tables.formats.printout import check_not_truncated, read_printout
from visualizer.tables.formats.records import is_json, read_json
from visualizer.tables.lines import Lines, split_lines


def iter_grids(
    content: bytes, encodings: tuple[str, ...], progress: ProgressCallback
) -> Iterator[Grid]:
    """Yield the grid in `content`, or one grid per sheet of a workbook."""
    if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        yield from _read_zip(content, progress)
    elif content.startswith(b"\xd0\xcf\x11\xe0"):
        yield from _read_sheets(content, progress)
    elif content.startswith(b"\x93NUMPY"):
        yield arrays.read_npy(content)
    elif matlab.is_mat(content):
        yield matlab.read_mat(content, progress)
    else:
        unsupported_formats.check_binary_format(content)
        text, guessed_encoding = decode_text(content, encodings)
        yield replace(parse_text_grid(text, progress), guessed_encoding=guessed_encoding)


def parse_text_grid(text: str, progress: ProgressCallback) -> Grid:
    """Parse `text` as JSON, a printed array, ARFF or delimited text."""
    text = text.removeprefix("\ufeff")
    unsupported_formats.check_text_format(text)
    check_not_truncated(text)
    if is_json(text):
        try:
            return read_json(text, progress)
        except InputError:
            if "{" in text or not (printout := read_printout(text, progress)):
                raise
            return printout  # the repr of a Python list resembles JSON
    if printout := read_printout(text, progress):
        return printout
    lines = Lines.from_chunks(split_lines(text, progress))
    return read_arff(lines) or Grid(lines)


def _read_zip(content: bytes, progress: ProgressCallback) -> Iterator[Grid]:
    with convert_parser_errors(tr("This workbook or zip archive is damaged. Get another copy.")):
        archive = ZipFile(BytesIO(content))
    names = archive.namelist()
    if names and all(name.endswith(".npy") for name in names):
        yield arrays.read_npz(archive, progress)
    elif "xl/workbook.bin" in names:  # its size cannot be checked before loading
        raise unsupported_formats.create_format_error(".xlsb")
    elif {"[Content_Types].xml", "xl/workbook.xml", "content.xml"} & set(names):
        yield from _read_sheets(content, progress)
    else:
        raise unsupported_formats.create_archive_error("zip")


def _read_sheets(content: bytes, progress: ProgressCallback) -> Iterator[Grid]:
    from visualizer.tables.formats.workbook import read_workbook

    return read_workbook(content, progress)
