"""Grouping of label cells into classes: variants, NA, quotes and one-hot columns."""

import numpy as np
import pandas as pd
import pytest

from visualizer.scene.dataset import Dataset
from visualizer.tables import extract_points, parse_table, read_table, select_columns, write_points


def import_points(text, **columns):
    table = parse_table(text)
    return extract_points(table, select_columns(table, **columns))


def get_labels(data):
    return [data.class_names[label] for label in data.labels]


@pytest.mark.parametrize(
    ("cells", "classes", "notice"),
    [
        ({"2.1": 5, "2.10": 4}, {"2.1": 5, "2.10": 4}, "look alike"),
        ({"01": 5, "1": 5, "2": 5}, {"01": 5, "1": 5, "2": 5}, "look alike"),
        ({"2.9": 5, "2.10": 5}, {"2.9": 5, "2.10": 5}, ""),
        ({"1": 5, "1.0": 5, "2.000e+00": 5}, {"1": 10, "2": 5}, ""),
        ({"1e1": 5, "10": 5}, {"1e1": 5, "10": 5}, "look alike"),
        ({"1E2": 5, "10E1": 5, "2A1": 5}, {"1E2": 5, "10E1": 5, "2A1": 5}, "look alike"),
        ({"1E1": 5, "2E1": 5}, {"1E1": 5, "2E1": 5}, ""),
        ({"1e+1": 5, "10.0": 5, "2": 5}, {"10": 10, "2": 5}, "“1e+1” and “10” are the same"),
        ({'"1,000"': 5, "1000": 5, "2": 5}, {"1000": 10, "2": 5}, "“1,000” and “1000” are the"),
        ({"'1e+1'": 5, "'10'": 5}, {"1e+1": 5, "10": 5}, "look alike"),
        ({"01": 1, "1": 9, "2": 5}, {"1": 10, "2": 5}, "“01” as “1”"),
        ({"FIR": 1, "fir.": 2, "fir": 30, "yew": 9}, {"fir": 33, "yew": 9}, "“FIR” as “fir”"),
        ({"BB": 90, "bb": 1, "Bb": 4}, {"BB": 90, "Bb": 4, "bb": 1}, "look alike"),
        ({"Bb": 9, "bb": 1, "BB": 9, "x": 9}, {"BB": 9, "Bb": 9, "bb": 1, "x": 9}, "look alike"),
        ({"NA": 4, "SA": 9}, {"NA": 4, "SA": 9}, "“NA” in “kind” was kept"),
        ({"Na": 1, "K": 20}, {"Na": 1, "K": 20}, ""),
        ({"NA": 1, "a": 9, "b": 9}, {"a": 9, "b": 9}, "1 (line 2), with “NA” in “kind”"),
        ({"NA": 9, "0": 9, "1": 9}, {"0": 9, "1": 9}, "“NA” in “kind”"),
        ({"'-1'": 3, "'+'": 3, "'tis": 3}, {"-1": 3, "+": 3, "'tis": 3}, ""),
    ],
)
def test_label_variants(cells, classes, notice):
    rows = "".join(f"0.5,{n}.5,{cell}\n" for cell, count in cells.items() for n in range(count))
    imported = import_points("x,y,kind\n" + rows)
    assert (
        dict(zip(imported.dataset.class_names, imported.dataset.class_counts.tolist(), strict=True))
        == classes
    )
    assert imported.skipped_row_count == sum(cells.values()) - sum(classes.values())
    assert notice in imported.warning and bool(notice) == bool(imported.warning)


def test_small_classes_that_resemble_typos_round_trip(tmp_path):
    names = ["fir", "FIR", "NA", "7", "07"]
    labels = np.array([0, 3] * 20 + [1, 2, 4])
    write_points(tmp_path / "out.csv", Dataset.from_arrays(np.ones((2, 43)), labels, names))
    table = read_table(tmp_path / "out.csv")
    data = extract_points(table, select_columns(table)).dataset
    assert get_labels(data) == [names[label] for label in labels]


BIRDS = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["wing", "beak"])
BIRDS["bird"] = ["auk", "gull", "tern"] * 10


@pytest.mark.parametrize("dtype", [bool, int, float])
@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_one_hot_columns_are_one_label(dtype, order):
    text = pd.get_dummies(BIRDS, dtype=dtype).iloc[:, order].to_csv()
    imported = import_points(text)
    assert parse_table(text).is_unambiguous and "one-hot" in imported.warning
    assert get_labels(imported.dataset) == BIRDS["bird"].tolist()


@pytest.mark.parametrize("dtype", [bool, int, float])
@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
@pytest.mark.parametrize("auk_count", [1, 10])
def test_the_class_omitted_by_drop_first_is_restored(dtype, order, auk_count):
    birds = BIRDS.sort_values("bird")[10 - auk_count :]
    imported = import_points(
        pd.get_dummies(birds, drop_first=True, dtype=dtype).iloc[:, order].to_csv()
    )
    assert get_labels(imported.dataset) == birds["bird"].replace("auk", "(other)").tolist()
    assert "no 1 are the class “(other)”" in imported.warning


def test_feature_dummies_and_label_dummies_are_separate_groups():
    birds = BIRDS.assign(coast=[*"eeennnsss"] * 3 + [*"ens"])[["wing", "beak", "coast", "bird"]]
    imported = import_points(pd.get_dummies(birds, drop_first=True).to_csv(index=False))
    assert get_labels(imported.dataset) == ["(other)", "gull", "tern"] * 10


def test_dummies_without_a_common_prefix_get_a_notice():
    table = pd.get_dummies(BIRDS, prefix="", prefix_sep="", drop_first=True, dtype=int)
    imported = import_points(table.to_csv(index=False))
    assert imported.dataset.class_counts.tolist() == [20, 10]
    assert "“tern” was read as one class against the rest. If “gull”" in imported.warning


def test_flags_that_overlap_are_not_one_label():
    table = BIRDS[["wing", "beak"]].assign(is_old=[0, 0, 1] * 10, is_ringed=[0, 1] * 15)
    imported = import_points(table.to_csv(index=False))
    assert (imported.columns[2], imported.warning) == ("is_ringed", "")


def test_a_single_one_hot_column_can_be_selected():
    text = pd.get_dummies(BIRDS, dtype=int).to_csv(index=False)
    assert import_points(text, label="bird_auk").dataset.class_counts.tolist() == [20, 10]


def test_one_hot_inputs_are_not_the_label():
    table = pd.get_dummies(BIRDS, dtype=int).assign(ringed=[0] * 15 + [1] * 15)
    assert import_points(table.to_csv(index=False)).columns == ("wing", "beak", "ringed")


def test_an_invalid_one_hot_row_is_counted_as_skipped():
    text = pd.get_dummies(BIRDS, dtype=int).to_csv(index=False, header=False) + "1,2,0,0,0\n"
    imported = import_points(text)
    assert (imported.dataset.class_names, imported.skipped_row_count) == (["0", "1", "2"], 1)
