"""Edge cases in pandas and scikit-learn output are imported correctly or reported."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import label_binarize

from visualizer.common.errors import InputError
from visualizer.tables import LabelFile, decode_table, extract_points, select_columns

POINTS = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)).round(4), columns=["a", "b"])
TEXT_LABELS = ["ash", "elm", "oak"] * 10


def import_points(text, labels=None):
    table = decode_table(text.encode(), labels=labels and LabelFile("y.csv", labels.encode()))
    return extract_points(table, select_columns(table))


def get_labels(points):
    return [points.dataset.class_names[label] for label in points.dataset.labels]


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("labels", [TEXT_LABELS, [0, 1, 2] * 10])
def test_a_missing_label_does_not_shift_the_others(labels, header):
    label_text = pd.Series(labels).where(POINTS.index != 7).to_csv(index=False, header=header)
    points = import_points(POINTS.to_csv(index=False), label_text)
    assert points.dataset.xy.T.tolist() == POINTS.drop(7).to_numpy().tolist()
    assert get_labels(points) == [*map(str, labels[:7] + labels[8:])]
    assert "line 9" in points.warning


def test_a_stray_empty_line_among_labels_is_ignored():
    points = import_points(
        POINTS.to_csv(index=False), "\n".join([*TEXT_LABELS[:7], "", *TEXT_LABELS[7:]])
    )
    assert get_labels(points) == TEXT_LABELS


def test_a_header_read_as_a_label_is_reported():
    points = import_points(POINTS.to_csv(index=False), "\n".join(["tree", *TEXT_LABELS[:-1]]))
    assert "“tree”, so it may be a header" in points.warning


def test_a_label_file_does_not_give_each_row_a_class():
    with pytest.raises(InputError, match="a class of its own"):
        import_points(POINTS.to_csv(index=False), str(pd.Series(TEXT_LABELS)))


def test_summary_statistics_get_a_notice():
    assert "may not be the label" in import_points(str(POINTS.describe())).warning


def test_one_hot_columns_may_use_minus_one():
    flags = label_binarize(TEXT_LABELS, classes=TEXT_LABELS[:3], neg_label=-1)
    table = POINTS.join(pd.DataFrame(flags, columns=TEXT_LABELS[:3]))
    assert get_labels(import_points(table.to_csv(index=False))) == TEXT_LABELS


def test_json_with_several_lists_of_records_says_which_was_read():
    records = POINTS.assign(kind=TEXT_LABELS).to_dict("records")
    points = import_points(json.dumps({"test": records[20:], "train": records[:20]}))
    assert get_labels(points) == TEXT_LABELS[:20]
    assert "Read train, of 2" in points.warning


@pytest.mark.parametrize("template", ["({})", "{}-"])
@pytest.mark.parametrize("extra_rows", [[], ["3,4,oak"]])
def test_accounting_negatives_are_named_in_the_error(template, extra_rows):
    rows = [f"{template.format(n)},{n + 0.5},{word}" for n, word in enumerate(TEXT_LABELS, 5)]
    with pytest.raises(InputError, match=r"“(\(\d+\)|\d+-)” cannot be read.*minus sign in front"):
        import_points("\n".join(["a,b,c", *rows, *extra_rows]))


def test_a_skipped_accounting_negative_is_reported():
    assert (
        "“(5)”"
        in import_points(POINTS.assign(kind=TEXT_LABELS).to_csv(index=False) + "(5),1,ash").warning
    )
