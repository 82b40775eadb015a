"""Reader for .xlsx, .xls and .ods workbooks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from io import BytesIO

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.i18n import tr
from visualizer.tables.formats.grid import Grid, convert_parser_errors, format_tab_separated
from visualizer.tables.formats.workbook_size import MergedRange, SheetDetails, scan_workbook


def read_workbook(content: bytes, progress: ProgressCallback) -> Iterator[Grid]:
    """Yield a grid for each visible sheet. Sheets are loaded lazily."""
    error_message = tr(
        "This is not a workbook, or it is damaged or locked. Save it as CSV or .xlsx."
    )
    with convert_parser_errors(error_message):
        ods_sheets = scan_workbook(content, progress)
        workbook = CalamineWorkbook.from_filelike(BytesIO(content))
    sheet_names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible
    ]
    if not sheet_names:
        raise InputError(tr("The workbook has no visible sheet. Unhide one."))
    for name in sheet_names:
        progress(0)
        with convert_parser_errors(error_message):
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=ods_sheets is None)
            if ods_sheets is None:
                details = SheetDetails(sheet.merged_cell_ranges)
            else:
                details = ods_sheets.get(name, SheetDetails())
            rows = _fill_merged_cells(_iter_rows(sheet, details), details.merged_ranges, sheet)
            lines = format_tab_separated(rows, sheet.total_height + 1, sheet.width, progress)
        notice = tr("Read the sheet “{name}”, one of {count}.", name=name, count=len(sheet_names))
        separator = "\t" if sheet.width > 1 else ""  # column A may contain entire CSV lines
        yield Grid(lines, separator, notice=notice if len(sheet_names) > 1 else "")


def _iter_rows(sheet: CalamineSheet, details: SheetDetails) -> Iterator[list[object]]:
    """Yield the rows from row 1, with each error cell as its text, such as `#DIV/0!`."""
    errors_by_row = defaultdict[int, list[tuple[range, str]]](list)
    for row_indices, columns, text in details.errors:
        for row_index in row_indices:
            errors_by_row[row_index].append((columns, text))
    column_offset = sheet.start[1] if sheet.start else 0
    row_count = 0
    try:
        for row in sheet.iter_rows(preserve_errors=True) if sheet.start else ():
            cells: list[object] = [
                cell.value if isinstance(cell, CellError) else cell for cell in row
            ]
            for columns, text in errors_by_row.get(row_count, ()):
                for column in columns:
                    cells[column - column_offset] = text
            yield cells
            row_count += 1
    except (OverflowError, ValueError) as error:
        raise InputError(
            tr(
                "Row {row} has a date or a duration that is out of range. "
                "Give that cell the General format, or save the table as CSV.",
                row=row_count + 1,
            )
        ) from error


def _fill_merged_cells(
    rows: Iterable[list[object]], merged_ranges: list[MergedRange], sheet: CalamineSheet
) -> Iterator[list[object]]:
    """Copy the value of each merged range down its first column.

    It is not copied to the right, where a merged title would look like a header, nor into an empty
    row, where a record that spans several rows would become several points.
    """
    column_offset = sheet.start[1] if sheet.start else 0
    ranges_by_first_row = defaultdict[int, list[tuple[int, int]]](list)
    for (first_row, column), (last_row, _) in merged_ranges:
        if last_row > first_row and 0 <= column - column_offset < sheet.width:
            ranges_by_first_row[first_row].append((column - column_offset, last_row))
    active_ranges: dict[int, tuple[int, object]] = {}  # column -> (last row, value)
    for row_index, row in enumerate(rows):
        if active_ranges and any(cell != "" for cell in row):
            for column, (last_row, value) in active_ranges.items():
                if row_index <= last_row:
                    row[column] = value
        for column, last_row in ranges_by_first_row.get(row_index, ()):
            active_ranges[column] = (last_row, row[column])
        yield row
