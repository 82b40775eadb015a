"""Selection of x₁, x₂ and the label from a wider table."""

import numpy as np
import pytest

from visualizer.common.errors import InputError
from visualizer.tables import ColumnIndices, extract_points, parse_table, select_columns

ROW_COUNT = 90
RANDOM = np.random.default_rng(0)
CLASS_INDICES = np.arange(ROW_COUNT) // 30
COLUMNS = {
    "row": np.arange(ROW_COUNT),
    "CustomerId": 5000 + np.arange(ROW_COUNT) * 7,
    "person": [f"person {n}" for n in range(ROW_COUNT)],
    "noise": RANDOM.normal(size=ROW_COUNT).round(4),
    "static": RANDOM.normal(size=ROW_COUNT).round(4),
    "wing": (RANDOM.normal(size=ROW_COUNT) + 9 * (CLASS_INDICES == 0)).round(4),
    "beak": (RANDOM.normal(size=ROW_COUNT) + 6 * (CLASS_INDICES == 1)).round(4),
    "mass": RANDOM.integers(300, 900, ROW_COUNT),
    "year": RANDOM.integers(2007, 2010, ROW_COUNT),
    "sex": RANDOM.choice(["f", "m", "NA"], ROW_COUNT),
    "bird": np.array(["auk", "gull", "tern"])[CLASS_INDICES],
    "species": np.array(["auk", "gull", "tern"])[CLASS_INDICES],
    "code": CLASS_INDICES + 1,
}


def create_table(names, header=True):
    rows = zip(*(COLUMNS[name] for name in names), strict=True)
    header_rows = [names] if header else []
    return parse_table("\n".join(",".join(map(str, row)) for row in [*header_rows, *rows]))


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize(
    ("names", "label"),
    [
        ("row noise wing static beak bird", "bird"),
        ("code noise wing beak mass", "code"),
        ("bird wing beak sex year", "bird"),
        ("bird wing beak noise sex", "bird"),
        ("person sex wing beak code", "code"),
    ],
)
def test_guessed_columns(names, label, header):
    names = names.split()
    assert [names[i] for i in select_columns(create_table(names, header))] == [
        "wing",
        "beak",
        label,
    ]


def test_a_footer_does_not_affect_the_guess():
    table = parse_table("red,1.5,2.5,yes\nblue,3.5,1.5,no\n" * 5 + "Total,25,20,\n")
    assert select_columns(table) == (1, 2, 3)


def test_a_heading_identifies_the_label():
    assert select_columns(create_table(["wing", "species", "beak", "sex"])) == (0, 2, 1)


@pytest.mark.parametrize("index", ["row", "CustomerId"])
def test_an_index_column_is_skipped_even_if_it_separates_the_classes(index):
    table = create_table([index, "noise", "static", "bird"])
    assert table.is_unambiguous
    assert select_columns(table) == (1, 2, 3)
    assert select_columns(table, x1=index).x1 == 0


@pytest.mark.parametrize("measurements", [["noise", "static"], ["noise"]])
def test_measurements_are_preferred_to_years_and_counts(measurements, monkeypatch):
    monkeypatch.setitem(COLUMNS, "year", 1950 + 20 * CLASS_INDICES + np.arange(ROW_COUNT) * 7 % 20)
    monkeypatch.setitem(COLUMNS, "eggs", 3 * CLASS_INDICES + np.arange(ROW_COUNT) % 3)
    names = ["year", "eggs", *measurements, "bird"]
    assert set(measurements) <= {names[index] for index in select_columns(create_table(names))}


@pytest.mark.parametrize("has_header", [True, False])
@pytest.mark.parametrize("id_step", [1, 7919])
def test_an_id_column_with_repeats_is_not_a_feature(has_header, id_step, monkeypatch):
    row_indices = np.arange(ROW_COUNT)
    monkeypatch.setitem(COLUMNS, "sample code", 1 + (row_indices - row_indices // 6) * id_step)
    monkeypatch.setitem(COLUMNS, "eggs", CLASS_INDICES + row_indices % 7)
    monkeypatch.setitem(COLUMNS, "nests", row_indices * 5 % 9)
    table = create_table(["sample code", "eggs", "nests", "bird"], has_header)
    assert select_columns(table) == (1, 2, 3)


def test_a_named_measurement_of_long_integers_is_a_feature(monkeypatch):
    monkeypatch.setitem(COLUMNS, "price", 50_000 + np.arange(ROW_COUNT) * 7919)
    assert select_columns(create_table(["price", "noise", "static", "bird"])).x1 == 0


def test_table_exposes_column_names_and_types():
    table = create_table(["wing", "sex", "mass", "bird"], header=False)
    assert table.column_names == ("Column 1", "Column 2", "Column 3", "Column 4")
    assert table.numeric_mask == (True, False, True, False)
    assert (len(table), table.is_unambiguous) == (ROW_COUNT, False)


def test_columns_by_name_or_number_and_the_rest_guessed():
    table = create_table(["noise", "wing", "beak", "sex", "bird"])
    assert select_columns(table, "Beak", "1", "sex") == (2, 0, 3)
    assert select_columns(table, x2="wing") == (2, 1, 4)


@pytest.mark.parametrize(
    ("choice", "expected_message"),
    [
        ({"x1": "tail"}, "no column “tail”.*1 to 5.*wing, noise"),
        ({"label": "0"}, "no column “0”"),
        ({"x1": "noise"}, "Several columns.*2, 3"),
        ({"x1": "sex"}, "“sex” does not hold numbers"),
        ({"x1": "wing", "x2": "1"}, "“wing” is chosen twice"),
        ({"label": "wing"}, "“wing” has too many different values"),
    ],
)
def test_invalid_column_choices_raise_errors(choice, expected_message):
    table = create_table(["wing", "noise", "noise", "sex", "bird"])
    with pytest.raises(InputError, match=expected_message):
        extract_points(table, select_columns(table, **choice))


@pytest.mark.parametrize("get_label", [lambda n: n // 2500, lambda n: n % 4])
def test_a_preview_is_an_even_sample(get_label):
    table = parse_table("".join(f"{n}.5,0.5,{get_label(n)}\n" for n in range(10_000)))
    data = extract_points(table, ColumnIndices(0, 1, 2), limit=500).dataset
    assert data.class_counts == pytest.approx([125] * 4, rel=0.15)
    assert data.labels.tolist() == [get_label(int(x)) for x in data.xy[0]]
