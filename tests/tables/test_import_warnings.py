"""Skipped rows and guesses are reported, and an invalid file raises an error with its cause."""

import gzip
import lzma
import pickle
import random

import numpy as np
import pandas as pd
import pytest

from visualizer.common.errors import CanceledError, InputError
from visualizer.tables import (
    ColumnIndices,
    extract_points,
    lines,
    parse_table,
    read_table,
    select_columns,
)

VALID_ROWS = "1.5,2.5,a\n3.5,4.5,b\n5.5,6.5,a\n"


def import_points(text, **columns):
    table = parse_table(text)
    return extract_points(table, select_columns(table, **columns))


@pytest.mark.parametrize(
    "missing_value", ["", "NA", "?", "nan", "-inf", "1e999", "#DIV/0!", "ca. 5", "1_0"]
)
@pytest.mark.parametrize("header", ["", "x,y,label\n"])
def test_a_missing_value_in_the_first_row_is_counted(header, missing_value):
    imported = import_points(f"{header}{missing_value},7.5,c\n{VALID_ROWS}")
    assert imported.dataset.class_names == ["a", "b"]
    assert imported.skipped_row_count == 1
    assert f"1 (line {2 if header else 1})" in imported.warning


def test_line_numbers_are_those_of_an_editor():
    imported = import_points(
        f'Title\n\nx,y,label\n{VALID_ROWS}\n1,2,"two\nlines"\n1,2,\n# note\n,2,b\n'
    )
    assert imported.dataset.class_names == ["a", "b", "two lines"]
    assert imported.skipped_row_count == 2
    assert "2 (lines 10, 12)" in imported.warning


def test_missing_values_in_unused_columns_skip_no_rows():
    imported = import_points("x,y,age,label\n1,2,,a\n3,4,NA,b\n5,7,?,a\n", x1="x", x2="y")
    assert (len(imported.dataset), imported.skipped_row_count, imported.warning) == (3, 0, "")


def test_an_unclosed_quote_skips_only_one_row():
    imported = import_points(f'{VALID_ROWS}1,"2,a\n{VALID_ROWS}')
    assert (len(imported.dataset), imported.skipped_row_count) == (6, 1)


@pytest.mark.parametrize(
    ("text", "point_count", "notice"),
    [
        (VALID_ROWS + "1,5,2.5,a\n", 3, "wrong number of cells: 1 (line 4)"),
        ("1.5,a\n" + VALID_ROWS, 3, "1 (line 1)"),
        ("1.5 2.5 0\n3.5 4.5 1\n5.5 1\n", 2, "wrong number of cells: 1 (line 3)"),
        ("class,x,y,note\na,1,2,\nb,3,4\na,5,7,\n", 3, "end early: 1 (line 3)"),
        ("5 kg;1;a\n6 kg;2;b\n700 g;3;a\n", 2, "unreadable value: 1 (line 3)"),
        (VALID_ROWS + "1,2,A\n", 4, "“A” and “a” look alike"),
        (VALID_ROWS + "1,?,a\n2,2,\n", 3, "“?” in “Column 2”, nothing in “Column 3”"),
        ("# width height kind\n1 2 a\n3 5 b\n", 2, "Line 1 was taken as the header"),
        ("1,2,a\n3,4,a\n", 2, "the same label, “a”"),
        ("id,x,label\n" + "".join(f"{n},{n}.5,{n % 2}\n" for n in range(9)), 9, "row numbers"),
        ("".join(f"0.5,1.5,{n % 19}.5\n" for n in range(20)), 20, "19 different values"),
        ("150,4,oak\n" + VALID_ROWS * 10, 31, "“oak”, so it may be a header"),
        (VALID_ROWS * 10 + "105,135,Total\n", 31, "“Total”, so it may be a total"),
        ("x,y,label\n1.5,2.5,a,7\n3.5,4.5,b,7\n", 2, "names only 3 of the 4 columns"),
    ],
)
def test_warnings_are_reported(text, point_count, notice):
    imported = import_points(text)
    assert len(imported.dataset) == point_count
    assert notice in imported.warning


@pytest.mark.parametrize(
    ("text", "value", "is_ambiguous"),
    [
        ("1,234\t5\ta\n2,500\t6\tb\n", 1234, True),
        ("1,234;5;a\n2,500;6;b\n", 1.234, True),
        ("1.234;5;a\n2.500;6;b\n", 1.234, True),
        ("1.234;5,5;a\n2.500;6;b\n", 1234, True),
        ("1,234\t5,5\ta\n2,500\t6\tb\n", 1.234, False),
        ("1,234\t5.5\ta\n2,500\t6\tb\n", 1234, False),
        ("1,234\t5\ta\n0,500\t6\tb\n", 1.234, False),
        ("$1,234\t5\ta\n$2,500\t6\tb\n", 1234, False),
        ("1.234,5,a\n2.500,6,b\n", 1.234, False),
    ],
)
def test_ambiguous_decimal_marks(text, value, is_ambiguous):
    imported = import_points(text)
    assert imported.dataset.xy[0, 0] == value
    warning = f"In “Column 1”, {text[:5]} is ambiguous and was read as {value}."
    assert imported.warning == (warning if is_ambiguous else "")


INVALID_FILES = {
    "empty": (b"", "empty"),
    "blank": (b"\n \n,,\n", "empty"),
    "header only": (b"x,y,label\n", "a row for each point"),
    "noise": (random.Random(0).randbytes(3000), "binary"),
    "zeros": (bytes(3000), "binary"),
    "PDF": (b"%PDF-1.7\n1 0 obj\n", "PDF"),
    "gzip": (gzip.compress(VALID_ROWS.encode()), "gzip"),
    "R data": (gzip.compress(b"RDX3\nX\n" + bytes(40)), "R data"),
    "R object": (lzma.compress(b"X\n\0\0\0\3" + bytes(40)), "R data"),
    "Parquet": (b"PAR1\x15\x04" + bytes(40), "Parquet"),
    "pickle": (pickle.dumps([[1, 2, 0]]), "Pickle"),
    "LIBSVM": (b"+1 1:0.5 3:2\n-1 2:1e-3\n", "LIBSVM"),
    "sparse ARFF": (b"@attribute a real\n@data\n{0 1.5, 1 2}\n", "sparse ARFF"),
    "HDF5 from MATLAB": (b"MATLAB 7.3 MAT-file" + bytes(600), "-v7"),
    "Octave": (b"# name: X\n# type: matrix\n1 2 3\n# name: y\n# type: matrix\n1\n", "-v7"),
    "shortened by numpy": (str(np.ones((2000, 3))).encode(), "shortened"),
    "shortened by pandas": (str(pd.DataFrame(np.ones((99, 3)))).encode(), "shortened"),
    "shortened by R": (b"1 1.5 2 a\n2 2.5 3 b\n# i 140 more rows\n", "shortened"),
    "scaled by MATLAB": (b"X =\n\n   1.0e+03 *\n\n 1.5 2.5 0\n 3.5 4.5 0.001\n", "scaled"),
    "transposed": (b"1 4 2 8 5 7\n3 1 4 1 5 9\n0 0 0 1 1 1\n", "transposed"),
    "transposed, with names": (b"u,1,4,2,8,5,7\nv,3,1,4,1,5,9\nkind,a,a,a,b,b,b\n", "transposed"),
    "transposed, labels on top": (b"a,a,a,b,b,b\n1,4,2,8,5,7\n3,1,4,1,5,9\n", "transposed"),
    "three measurements": (b"1,2,0.1\n4,3,0.7\n2,6,0.4\n", "class of its own"),
    "one readable row": (b"x,y,label\n1,2,a\n1,,a\n,2,b\n", "Only 1 of 3 rows"),
    "HTML": (b"<!DOCTYPE html>\n<p>1 2 3</p>", "HTML"),
    "broken workbook": (b"PK\x03\x04 and so on", "damaged"),
    "words": (b"a,b,c\nd,e,f\n", "two columns of numbers"),
    "no label": (b"x,y\n1.5,2.5\n3.5,4.5\n", "Only two columns"),
    "no label, decimal commas": (b"1,5;2,5\n3,5;4,5\n", "Only two columns"),
    "commas for everything": (b"x,y,label\n1,5,2,5,0\n3,5,4,5,1\n", "semicolons"),
    "500 labels": (
        b"x,y,label\n" + b"".join(b"%d,0.5,%d.5\n" % (n % 7, n) for n in range(500)),
        "“label” has too many different values",
    ),
    "33 labels": (b"".join(b"0.5,1.5,c%d\n" % n for n in range(33)), "32 classes"),
    "huge value": (VALID_ROWS.encode() + b"1,-1e31,a\n", "Line 4 has -1e+31"),
    "endless line": (b"1," * 200_000, "350,000 characters"),
    "too wide": (b"1," * 13_000, "12,500 columns"),
    "too long": (b"1,2,a\n" * 1_000_001, "1,000,000 rows"),
}


@pytest.mark.parametrize("case", INVALID_FILES)
def test_errors_name_their_cause(tmp_path, case):
    content, expected_message = INVALID_FILES[case]
    path = tmp_path / "table.csv"
    path.write_bytes(content)
    with pytest.raises(InputError) as error_info:
        table = read_table(path)
        extract_points(table, select_columns(table))
    assert expected_message in str(error_info.value)
    assert "\n" not in str(error_info.value)


def test_columns_with_no_complete_row_are_rejected():
    table = parse_table("x,y,z,label\n1,2,,a\n3,,4,b\n")
    with pytest.raises(InputError, match="No row has a value in all of “y”, “z” and “label”"):
        extract_points(table, ColumnIndices(1, 2, 3))


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_chunk_size_does_not_affect_the_result(monkeypatch, line_ending):
    text = (f'{VALID_ROWS}7,8,"c\nd"\n\nNA,1,a\n' * 40).replace("\n", line_ending)
    monkeypatch.setattr(lines, "CHUNK_CHARACTERS", 23)
    imported = import_points(text)
    assert imported.dataset.class_names == ["a", "b", "c d"]
    assert imported.dataset.xy[0].tolist() == [1.5, 3.5, 5.5, 7] * 40
    assert "40 (lines 7, 14, 21, 28, 35, …)" in imported.warning


def test_progress_is_monotonic_and_can_cancel():
    text = VALID_ROWS * 20_000
    parse_progress = []
    extract_progress = []
    table = parse_table(text, parse_progress.append)
    extract_points(table, ColumnIndices(0, 1, 2), extract_progress.append)
    for fractions in (parse_progress, extract_progress):
        assert fractions == sorted(fractions)
        assert len(set(fractions)) > 4
        assert (fractions[0], fractions[-1]) == (0, 1)

    def cancel_at_half(fraction):
        if fraction > 0.5:
            raise CanceledError

    with pytest.raises(CanceledError):
        parse_table(text, cancel_at_half)
    with pytest.raises(CanceledError):
        extract_points(table, ColumnIndices(0, 1, 2), cancel_at_half)
