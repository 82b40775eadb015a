"""Seeded property tests: points round-trip, and a corrupt file gives a result or an InputError."""

import random
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from visualizer.common.errors import InputError
from visualizer.common.limits import MAX_COORDINATE
from visualizer.scene.dataset import Dataset
from visualizer.tables import extract_points, read_table, select_columns, write_points
from visualizer.tables.numerals import NumberFormat

SEEDED_SETTINGS = settings(derandomize=True, database=None, deadline=None, max_examples=150)

EDGE_CASE_NAMES = [
    *["=1+1", "'=1+1", "-1", "−1", "+1", "1", "1.0", "007", "1,5", "1.234", "1e20", "5 kg", "2nd"],
    *["'", "'tis", "''NA", "NA", "nan", "-", "#N/A", "# legs", "% fat", "@", "id", "label", "y"],
    *['"', 'a "b"', "a,b", "a;b", "1 2 3", "1;2;3", "猫", "é", "{", "[[", "<html>", "1_0"],
    *["'a'", "''", "=a'", "a", "A", "a.", "3.1", "3.10", "7", "Na", "＝1", "%a=b", "...", "--"],
]
names = st.sampled_from(EDGE_CASE_NAMES) | st.text("aB1.,;'\"=-#% 猫", min_size=1, max_size=5).map(
    lambda text: " ".join(text.split()) or "a"
)
coordinates = st.floats(-MAX_COORDINATE, MAX_COORDINATE) | st.sampled_from([1.234, 2.0, -12.345])


@SEEDED_SETTINGS
@given(
    points=st.lists(st.tuples(coordinates, coordinates, names), min_size=1, max_size=12),
    titles=st.tuples(names, names),
)
def test_points_round_trip(tmp_path_factory, points, titles):
    x1, x2, labels = zip(*points, strict=True)
    classes = sorted(set(labels))
    codes = np.array([classes.index(label) for label in labels])
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    write_points(path, Dataset.from_arrays(np.array([x1, x2]), codes, classes, titles))

    table = read_table(path)
    data = extract_points(table, select_columns(table)).dataset
    assert table.is_unambiguous
    assert data.axis_titles == titles
    assert (
        list(zip(*data.xy, [data.class_names[code] for code in data.labels], strict=True)) == points
    )


@SEEDED_SETTINGS
@given(
    values=st.lists(st.integers(-(10**9), 10**9).map(lambda cents: cents / 100)),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_grouped_numbers_read_back(values, marks):
    cells = [f"{value:,.2f}".translate(str.maketrans(",.", marks)) for value in values]
    parsed_values = NumberFormat(marks[1]).parse_cells(["?", *cells, "1,2.3,4"])
    np.testing.assert_array_equal(parsed_values, [np.nan, *values, np.nan])


TABLES = [
    "x,y,label\n1.5,2.5,a\n3.5,-4.5,b\n5,6e3,a\n",
    'Title\n\n"";"宽";"高";"z";"类别"\r\n1;1.234,5;2,5;1;"猫"\r\n2;3,5;NA;2;"狗"\r\n3;7;8;9;"猫"\r\n',
    "# comment\n 1.5   2.5  3  0\n-3.5   4.5  4  1\n 5.5   6.5  9  1\n",
    "a\t1,000\t$5\nb\t2,000\t$6\n",
]
FRAGMENTS = [
    *"\",;\t |\n\r\0#'.-e9",
    "1e308",
    "1e-320",
    "nan",
    "inf",
    "²",
    "\x85",
    "\ufeff",
    "9" * 400,
]


def mutate_bytes(content, generator):
    for _ in range(generator.randint(1, 6)):
        start = generator.randrange(len(content) + 1)
        end = start + generator.choice([0, 0, 1, 3, 20])
        fragment = generator.choice(FRAGMENTS).encode()
        duplicate = content[start // 2 : start]
        insert = generator.choice([b"", fragment, fragment, duplicate, generator.randbytes(1)])
        content = content[:start] + insert + content[end:]
    return content


def try_import(path):
    """Import `path` and check the invariants. Return False if it raises `InputError`."""
    try:
        table = read_table(path)
        imported = extract_points(table, select_columns(table))
    except InputError as error:
        assert len(str(error).splitlines()) == 1
        return False
    assert (abs(imported.dataset.xy) <= MAX_COORDINATE).all()
    assert 0 < len(imported.dataset) <= len(table) - imported.skipped_row_count
    assert "\n" not in imported.warning
    return True


@pytest.mark.parametrize("seed", range(len(TABLES)))
def test_mutated_text_gives_a_result_or_an_input_error(tmp_path, seed):
    generator = random.Random(seed)
    path = tmp_path / "table.csv"
    outcomes = set()
    for _ in range(150):
        path.write_bytes(mutate_bytes(TABLES[seed].encode(), generator))
        outcomes.add(try_import(path))
    assert outcomes == {True, False}


def test_mutated_workbooks_give_a_result_or_an_input_error(tmp_path):
    workbook = Workbook()
    buffer = BytesIO()
    for row in [["x", "y", "label"], [1.5, 2.5, "a"], [3.5, 4.5, "b"]]:
        workbook.active.append(row)
    workbook.save(buffer)
    original = ZipFile(buffer)
    generator = random.Random(0)
    path = tmp_path / "book.xlsx"
    outcomes = set()
    for _ in range(100):
        with ZipFile(path, "w") as archive:
            for name in original.namelist():
                member_content = original.read(name)
                archive.writestr(
                    name,
                    mutate_bytes(member_content, generator) if "sheet1" in name else member_content,
                )
        outcomes.add(try_import(path))
    assert outcomes == {True, False}
