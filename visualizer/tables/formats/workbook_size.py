"""Size checks that run before a workbook is loaded.

calamine allocates 32 bytes for every cell in a sheet's bounding rectangle, including empty cells. A
single distant cell can therefore make a small file exhaust the memory.
"""

import re
import struct
from collections import defaultdict
from dataclasses import dataclass, field
from io import BytesIO
from typing import IO
from xml.parsers import expat
from zipfile import ZipFile

from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.i18n import tr
from visualizer.tables.formats.grid import MAX_CELLS
from visualizer.tables.lines import MAX_COLUMNS

MAX_UNPACKED_BYTES = 600_000_000
CHUNK_BYTES = 200_000

_FILLED_CELL = re.compile(rb'r="([A-Z]+)(\d+)"[^>/]*>(?!</)')
_ERROR_TEXT = re.compile(r"#[A-Z]|Err:")
_XLS_SHEET_START = 0x809
_XLS_VALUE_RECORDS = {0x006, 0x0BD, 0x0D6, 0x0FD, 0x203, 0x204, 0x205, 0x27E}
_XLS_NUMBER_RUN = 0x0BD


type MergedRange = tuple[tuple[int, int], tuple[int, int]]  # first and last (row, column), from 0


@dataclass
class SheetDetails:
    """The parts of a sheet that its rows of values omit."""

    merged_ranges: list[MergedRange] = field(default_factory=list)
    # The rows, the columns and the text of error cells that an .ods file stores with the value 0.
    errors: list[tuple[range, range, str]] = field(default_factory=list)


def scan_workbook(content: bytes, progress: ProgressCallback) -> dict[str, SheetDetails] | None:
    """Raise `InputError` if the workbook in `content` exceeds a size limit.

    For an .ods file, return the details by sheet name, because calamine does not read them.
    For the other formats, return None.
    """
    if not content.startswith(b"PK"):
        _check_limits(_count_xls_cells(content, progress))
        return None
    archive = ZipFile(BytesIO(content))
    _check_limits(unpacked_size=sum(member.file_size for member in archive.infolist()))
    sheets = None
    for name in archive.namelist():
        if "worksheets/" in name:
            _check_limits(_count_xlsx_cells(archive.open(name), progress))
        elif name == "content.xml":
            scanner = _OdsScanner()
            scanner.check(archive.open(name), progress)
            sheets = scanner.sheets
    return sheets


def _check_limits(cell_count: int = 0, unpacked_size: int = 0) -> None:
    if cell_count > MAX_CELLS or unpacked_size > MAX_UNPACKED_BYTES:
        raise InputError(
            tr(
                "The workbook is over the limit of {cells:,} cells or {size} MB unpacked. "
                "Save the table as CSV.",
                cells=MAX_CELLS,
                size=MAX_UNPACKED_BYTES // 1_000_000,
            )
        )


def _count_xlsx_cells(sheet: IO[bytes], progress: ProgressCallback) -> int:
    """Count the cells in the rectangle from A1 that covers every value in the `sheet` XML."""
    width = 0
    height = 0
    block = b""
    while chunk := sheet.read(CHUNK_BYTES):
        progress(0)
        block = block[-100:] + chunk  # overlap, since a cell may span two blocks
        if cells := _FILLED_CELL.findall(block):
            height = max(height, int(cells[-1][1]))
            for letters in {letters for letters, _ in cells}:
                width = max(width, _parse_column_letters(letters))
    return width * height


def _parse_column_letters(letters: bytes) -> int:
    """Return the column number for `letters`: A is 1, Z is 26 and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _count_xls_cells(content: bytes, progress: ProgressCallback) -> int:
    """Sum the bounding rectangles of all sheets, since an .xls file's are loaded together."""
    from olefile import OleFileIO

    with OleFileIO(BytesIO(content)) as file:
        records = file.openstream("Workbook" if file.exists("Workbook") else "Book").read()
    previous_cell_count = width = height = position = 0
    while position + 8 <= len(records):
        record_type, length, row, column = struct.unpack_from("<4H", records, position)
        if record_type == _XLS_SHEET_START:
            progress(0)
            previous_cell_count += width * height
            width = height = 0
        elif record_type in _XLS_VALUE_RECORDS:
            count = length // 6 - 1 if record_type == _XLS_NUMBER_RUN else 1
            width = max(width, column + count)
            height = max(height, row + 1)
        position += 4 + length
    return previous_cell_count + width * height


class _OdsScanner:
    """Measures the sheets of an .ods file, where rows, cells and spaces have repeat counts."""

    def __init__(self) -> None:
        self.previous_cell_count = self.width = self.height = 0
        self.row = self.first_column = self.column = self.character_count = 0
        self.row_repeats = self.cell_repeats = 1
        self.sheet_name = ""
        self.sheets = defaultdict[str, SheetDetails](SheetDetails)
        self.is_zero_formula = False

    def check(self, xml: IO[bytes], progress: ProgressCallback) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._handle_element
        parser.CharacterDataHandler = self._handle_text
        while block := xml.read(CHUNK_BYTES):
            progress(0)
            parser.Parse(block)
            _check_limits(self.previous_cell_count + self.width * self.height, self.character_count)

    def _handle_element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in ("table:table-cell", "table:covered-table-cell"):
            repeats = abs(int(attributes.get("table:number-columns-repeated", 1)))
            row_span = int(attributes.get("table:number-rows-spanned", 1))
            if row_span > 1:
                first_row = self.row - self.row_repeats
                self.sheets[self.sheet_name].merged_ranges.extend(
                    ((first_row, column), (first_row + row_span - 1, column))
                    for column in range(self.column, self.column + min(repeats, MAX_COLUMNS))
                )
            self.is_zero_formula = (
                "table:formula" in attributes and attributes.get("office:value") == "0"
            )
            self.first_column = self.column
            self.column += repeats
            self.cell_repeats = repeats * self.row_repeats
            if any("value" in name or "formula" in name for name in attributes):
                self.width = max(self.width, self.column)
                self.height = self.row
                self._handle_text(attributes.get("office:string-value", ""))
        elif tag == "table:table-row":
            self.row_repeats = abs(int(attributes.get("table:number-rows-repeated", 1)))
            self.row += self.row_repeats
            self.column = 0
        elif tag == "text:s":
            self.character_count += self.cell_repeats * abs(int(attributes.get("text:c", 1)))
        elif tag == "table:table":
            self.sheet_name = attributes.get("table:name", "")
            self.previous_cell_count += self.width * self.height
            self.width = self.height = self.row = 0

    def _handle_text(self, text: str) -> None:
        if self.is_zero_formula and _ERROR_TEXT.match(text):
            rows = range(self.row - self.row_repeats, self.row)
            columns = range(self.first_column, self.column)
            self.sheets[self.sheet_name].errors.append((rows, columns, text))
            self.is_zero_formula = False
        if not text.isspace():  # ignore XML indentation
            self.character_count += self.cell_repeats * len(text)
