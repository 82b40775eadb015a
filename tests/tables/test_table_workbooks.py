"""Import of .xlsx, .xls and .ods workbooks."""

from zipfile import ZipFile

import numpy as np
import pytest
import xlwt
from openpyxl import Workbook
from openpyxl.styles import Font

from visualizer.common.errors import InputError
from visualizer.tables import extract_points, read_table, select_columns

ROWS = [["宽度", "height", "kind"], [1.234, 2, "猫"], [3.5, "4,5", 'a "b"\nc'], [0.1, 1e-7, 1]]


def create_workbook(rows, top=1, left=1):
    workbook = Workbook()
    for row_index, row in enumerate(rows, top):
        for column_index, value in enumerate(row, left):
            workbook.active.cell(row_index, column_index, value)
    return workbook


@pytest.fixture
def import_points(tmp_path):
    def import_points(workbook):
        workbook.save(tmp_path / "book.xlsx")
        table = read_table(tmp_path / "book.xlsx")
        return extract_points(table, select_columns(table))

    return import_points


def test_numbers_and_text_are_preserved(import_points):
    imported = import_points(create_workbook(ROWS))
    assert imported.columns == ("宽度", "height", "kind")
    assert imported.dataset.xy.tolist() == [[1.234, 3.5, 0.1], [2, 4.5, 1e-7]]
    assert [imported.dataset.class_names[label] for label in imported.dataset.labels] == [
        "猫",
        'a "b" c',
        "1",
    ]
    assert imported.warning == ""


def test_skipped_rows_have_the_numbers_of_the_sheet(import_points):
    rows = [["Pets"], [], *ROWS, ["#N/A", 1, "猫"], [1, None, "猫"]]
    imported = import_points(create_workbook(rows, top=3, left=2))
    assert imported.columns == ("宽度", "height", "kind")
    assert "2 (lines 9, 10)" in imported.warning


def test_the_first_sheet_with_a_table_is_read_and_named(import_points):
    workbook = create_workbook(ROWS)
    workbook.active.title = "Pets"
    workbook.create_sheet("Notes", 0).append(["Measured on Monday"])
    workbook.create_sheet("Nothing", 0)
    imported = import_points(workbook)
    assert len(imported.dataset) == 3
    assert "“Pets”" in imported.warning


def test_a_csv_file_in_column_a(import_points):
    imported = import_points(create_workbook([["x,y,label"], ["1.5,2.5,a"], ["3.5,4.5,b"]]))
    assert imported.dataset.xy.tolist() == [[1.5, 3.5], [2.5, 4.5]]


def test_a_distant_cell_counts_toward_the_limit_only_if_it_has_a_value(import_points):
    workbook = create_workbook(ROWS)
    workbook.active["Z1000000"].font = Font(bold=True)
    assert len(import_points(workbook).dataset) == 3
    workbook.active["Z1000000"] = 1
    with pytest.raises(InputError, match="20,000,000 cells"):
        import_points(workbook)


def test_an_empty_workbook(import_points):
    with pytest.raises(InputError, match="empty"):
        import_points(Workbook())


def test_a_non_workbook_zip_file_is_rejected(tmp_path):
    with ZipFile(tmp_path / "letter.docx", "w") as archive:
        archive.writestr("word/document.xml", "<document/>")
    with pytest.raises(InputError, match="zip archive"):
        read_table(tmp_path / "letter.docx")


def test_a_duration_out_of_range_names_its_row(import_points):
    workbook = create_workbook(ROWS)
    workbook.active.cell(3, 6, 2e10).number_format = "[h]:mm:ss"
    with pytest.raises(InputError, match="Row 3 has a date or a duration"):
        import_points(workbook)


def write_ods(path, extra_rows):
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = [[1.5, 2, 0], [3.5, 4, 1]]
    body = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in rows
    )
    with ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:spreadsheet><table:table table:name="S">{body}{extra_rows}</table:table>'
            "</office:spreadsheet>",
        )
    return path


@pytest.mark.parametrize(
    ("attributes", "text", "skipped_row_count"),
    [
        ('office:value-type="float" office:value="0"', "#DIV/0!", 1),
        ('office:value-type="float" office:value="0"', "Err:502", 1),
        ('office:value-type="float" office:value="0"', "0", 0),
        ('office:value-type="string" office:string-value="" calcext:value-type="error"', "#N/A", 1),
    ],
)
def test_an_ods_error_cell_is_not_read_as_zero(tmp_path, attributes, text, skipped_row_count):
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    row = (
        f'<table:table-row>{cell.format(5.5)}<table:table-cell table:formula="of:=A1/C1" '
        f"{attributes}><text:p>{text}</text:p></table:table-cell>{cell.format(1)}</table:table-row>"
    )
    table = read_table(write_ods(tmp_path / "errors.ods", row))
    imported = extract_points(table, select_columns(table))
    assert imported.skipped_row_count == skipped_row_count
    assert (f"“{text}”" in imported.warning) == bool(skipped_row_count)


def test_an_ods_is_measured_by_its_values(tmp_path):
    block = (
        '<table:table-row table:number-rows-repeated="900000">'
        '<table:table-cell table:number-columns-repeated="1000" {}/></table:table-row>'
    )
    table = read_table(write_ods(tmp_path / "padded.ods", block.format("")))
    assert extract_points(table, select_columns(table)).dataset.xy.tolist() == [[1.5, 3.5], [2, 4]]
    filled = block.format('office:value-type="float" office:value="1"')
    with pytest.raises(InputError, match="20,000,000 cells"):
        read_table(write_ods(tmp_path / "full.ods", filled))


def test_an_xls_is_measured_over_all_its_sheets(tmp_path):
    workbook = xlwt.Workbook()
    path = tmp_path / "old.xls"
    sheet = workbook.add_sheet("Pets")
    for (row_index, column_index), value in np.ndenumerate(np.array(ROWS, object)):
        sheet.write(row_index, column_index, value)
    workbook.save(path)
    table = read_table(path)
    assert extract_points(table, select_columns(table)).dataset.xy[0].tolist() == [1.234, 3.5, 0.1]
    for name in "AB":
        workbook.add_sheet(name).write(65_000, 250, 1)
    workbook.save(path)
    with pytest.raises(InputError, match="20,000,000 cells"):
        read_table(path)


MERGED_ROWS = [["x", "y", "kind"], [1.5, 2, "a"], [2.5, 3, None], [3.5, 4, "b"], [4.5, 5, None]]


def test_merged_label_cells_apply_to_each_of_their_rows(import_points):
    workbook = create_workbook([["Pets"], *MERGED_ROWS, [5.5, 6, None]], top=2, left=2)
    for cell_range in ("B2:D2", "D4:D5", "D6:D7"):
        workbook.active.merge_cells(cell_range)
    imported = import_points(workbook)
    assert imported.columns == ("x", "y", "kind")
    assert imported.dataset.labels.tolist() == [0, 0, 1, 1]
    assert "1 (line 8)" in imported.warning


def test_a_record_merged_over_two_rows_is_one_point(import_points):
    workbook = create_workbook([[1.5, 2, "a"], [], [2.5, 3, "b"], [3.5, 4, "b"]])
    for column in "ABC":
        workbook.active.merge_cells(f"{column}1:{column}2")
    assert import_points(workbook).dataset.xy[0].tolist() == [1.5, 2.5, 3.5]


def test_merged_label_cells_in_xls(tmp_path):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Pets")
    for (row, column), value in np.ndenumerate(np.array(MERGED_ROWS, object)):
        if value in ("a", "b"):
            sheet.write_merge(row, row + 1, column, column, value)
        elif value is not None:
            sheet.write(row, column, value)
    workbook.save(tmp_path / "merged.xls")
    table = read_table(tmp_path / "merged.xls")
    assert extract_points(table, select_columns(table)).dataset.labels.tolist() == [0, 0, 1, 1]


def test_merged_label_cells_in_ods(tmp_path):
    cell = '<table:table-cell office:value-type="float" office:value="{}" {}/>'
    row_start = "<table:table-row>" + cell.format(5.5, "") + cell.format(6, "")
    rows = (
        row_start + cell.format(2, 'table:number-rows-spanned="2"') + "</table:table-row>"
        f"{row_start}<table:covered-table-cell/></table:table-row>"
    )
    table = read_table(write_ods(tmp_path / "merged.ods", rows))
    assert extract_points(table, select_columns(table)).dataset.labels.tolist() == [0, 1, 2, 2]


@pytest.mark.parametrize("column", range(3))
@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A", "#REF!", "#SPILL!"])
def test_an_error_cell_is_named_in_the_notice(import_points, error, column):
    row = [1, 2, "猫"]
    row[column] = error
    imported = import_points(create_workbook([*ROWS, row]))
    assert (len(imported.dataset), imported.skipped_row_count) == (3, 1)
    assert f"“{error}” in “{ROWS[0][column]}”" in imported.warning
