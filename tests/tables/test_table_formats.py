"""Arrays, JSON and label files, written by NumPy, SciPy and pandas."""

import json
import random
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from visualizer.common.errors import InputError
from visualizer.tables import LabelFile, decode_table, extract_points, select_columns, values

X = np.random.default_rng(0).normal(size=(12, 2)).round(3)
Y = np.array([0, 1, 2, 2, 1, 0, 0, 0, 1, 2, 1, 2])
ROWS = np.c_[X, Y]
FRAME = pd.DataFrame({"u": X[:, 0], "v": X[:, 1], "kind": Y})


def save_to_bytes(save, *arguments, **options):
    save(file := BytesIO(), *arguments, **options)
    return file.getvalue()


def save_mat(**variables):
    return save_to_bytes(savemat, variables, do_compression=True)


def import_points(content, labels=None):
    content, labels = (
        source.encode() if isinstance(source, str) else source for source in (content, labels)
    )
    table = decode_table(content, labels=labels and LabelFile("y", labels))
    return extract_points(table, select_columns(table))


def assert_expected_points(imported):
    assert imported.dataset.xy.T.tolist() == X.tolist()
    assert [imported.dataset.class_names[label] for label in imported.dataset.labels] == [
        *map(str, Y)
    ]
    assert imported.skipped_row_count == 0


FILES = {
    "npy": save_to_bytes(np.save, ROWS),
    "npy, a point in each column": save_to_bytes(np.save, ROWS.T),
    "npy with fields": save_to_bytes(np.save, FRAME.to_records(index=False)),
    "npz": save_to_bytes(np.savez, y=Y, X=X),
    "npz without names": save_to_bytes(np.savez_compressed, X, Y),
    "npz with a test set": save_to_bytes(np.savez, x_train=X, y_train=Y, x_test=-X, y_test=Y[::-1]),
    "npz of scikit-learn's": save_to_bytes(np.savez, data=X, target=Y, target_names=[*"abc"]),
    "npz with a pickle beside": save_to_bytes(np.savez, X=X, y=Y, about={"a": 1}),
    "mat": save_mat(X=X, y=Y[:, None]),
    "mat, not compressed": save_to_bytes(savemat, {"X": X, "y": Y.astype(np.uint8)}),
    "mat with a validation set": save_mat(Xval=np.ones((20, 2)), yval=np.ones(20), X=X, y=Y),
    "mat, a point in each column": save_mat(X=X.T, Y=Y[None]),
    "mat with a cube beside": save_mat(cube=np.ones((2, 2, 2)), X=X, y=Y),
    "mat with complex numbers beside": save_mat(z=X * 1j, X=X, y=Y.astype(np.int16)),
    "mat with a struct": save_mat(s={"X": X, "y": Y}),
    "mat with text labels": save_mat(X=X, y=Y.astype(str).astype(object)),
    **{
        f"JSON {orient}": FRAME.to_json(orient=orient, indent=1)
        for orient in ("records", "columns", "index", "split", "table", "values")
    },
    "JSON Lines": FRAME.to_json(orient="records", lines=True),
    "JSON with y first": json.dumps([{"y": b, "x": a, "z": c} for a, b, c in ROWS.tolist()]),
    "JSON in a code fence": f"```json\n{FRAME.to_json()}\n```\n",
    "JSON lists": json.dumps(FRAME.to_dict("list")),
    "JSON arrays": json.dumps({"X": X.tolist(), "y": Y.tolist()}),
    "JSON with odd cells": FRAME.assign(odd=[{"a": [1]}, "\t\n", *[None] * 10]).to_json(),
    "numpy's print": str(ROWS),
    "numpy's repr": ">>> rows\n" + repr(ROWS.astype(np.float32)),
    "pandas' print": str(FRAME),
    "MATLAB's source": "A = [" + "; ".join(" ".join(map(str, row)) for row in ROWS) + "];",
}


@pytest.mark.parametrize("case", FILES)
def test_every_format_gives_the_same_points(case):
    assert_expected_points(import_points(FILES[case]))


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_narrow_float_labels_keep_their_shortest_decimal_form(dtype):
    labels = ((Y + 1) / 10).astype(dtype)
    for imported in (
        import_points(save_to_bytes(np.savez, X=X, y=labels)),
        import_points(save_to_bytes(np.save, np.c_[X.astype(dtype), labels])),
        import_points(save_to_bytes(np.save, X), save_to_bytes(np.save, labels)),
    ):
        assert imported.dataset.class_names == ["0.1", "0.2", "0.3"]
        assert imported.dataset.labels.tolist() == Y.tolist()


def test_a_one_hot_matrix_of_labels():
    data = import_points(save_mat(X=X.T, Y=np.eye(3)[Y].T)).dataset
    assert (data.class_names, data.labels.tolist()) == (["Y1", "Y2", "Y3"], Y.tolist())


def test_the_variables_that_were_read_are_named():
    assert import_points(FILES["mat with a validation set"]).warning == "Read X, y, of 4 variables."
    assert import_points(FILES["mat"]).warning == ""


POSITIONS = [{"x": x, "y": y} for x, y in X.tolist()]
NESTED = {
    "an object": [{"at": position, "kind": "a"} for position in POSITIONS],
    "a list": [{"id": n, "at": position, "kind": "a"} for n, position in enumerate(X.tolist())],
    "everything": [{"at": position, "about": {"kind": "a"}} for position in POSITIONS],
    "records under a key": {"points": [{"at": position, "kind": "a"} for position in POSITIONS]},
    "a column": {"at": POSITIONS, "kind": Y.tolist()},
    "the table": {"version": 1, "at": {"points": POSITIONS}},
}


@pytest.mark.parametrize("case", NESTED)
def test_nested_json_error_names_the_key(case):
    with pytest.raises(InputError, match="“at” holds nested"):
        import_points(json.dumps(NESTED[case]))


def test_a_nested_column_is_skipped_with_a_notice():
    imported = import_points(FRAME.assign(more=POSITIONS).to_json(orient="records"))
    assert_expected_points(imported)
    assert "“more” holds nested" in imported.warning


@pytest.mark.parametrize("case", ["npy", "npz", "mat", "JSON records", "JSON rows"])
def test_only_a_sample_of_an_array_is_formatted_as_text(case, monkeypatch):
    formatted_values = []
    format_cell = values._format_cell
    monkeypatch.setattr(
        values, "_format_cell", lambda value: formatted_values.append(value) or format_cell(value)
    )
    x = np.random.default_rng(1).normal(size=(60_000, 2))
    y = np.tile(Y, 5000)
    x[[6, 50_000], 1] = np.nan
    rows = np.c_[x, y]
    imported = import_points(
        {
            "npy": lambda: save_to_bytes(np.save, rows),
            "npz": lambda: save_to_bytes(np.savez, X=x, y=y),
            "mat": lambda: save_mat(X=x, y=y),
            "JSON records": lambda: json.dumps(pd.DataFrame(rows).to_dict("records")),
            "JSON rows": lambda: json.dumps(rows.tolist()),
        }[case]()
    )
    assert np.array_equal(
        np.c_[imported.dataset.xy.T, imported.dataset.labels], np.delete(rows, [6, 50_000], 0)
    )
    assert "2 (lines 7, 50001), with “nan”" in imported.warning and len(formatted_values) < 20_000


INVALID_FILES = {
    "pickled": (lambda: save_to_bytes(np.save, np.array([{}, {}])), "pickled"),
    "pickled labels": (
        lambda: save_to_bytes(np.savez, X=ROWS, y=Y.astype(object)),
        "“y” is not a plain",
    ),
    "cube": (lambda: save_to_bytes(np.save, np.ones((2, 2, 2, 2, 2))), "two dimensions"),
    "unequal": (lambda: save_mat(X=X, y=Y[:-1]), "X (12 × 2), y (11) differ"),
    "complex labels": (lambda: save_mat(X=X, y=Y * 1j), "“y” is not a plain"),
    "truncated npy": (lambda: FILES["npy"][:-9], "damaged"),
    "truncated mat": (lambda: FILES["mat"][:-30], "damaged"),
    "long mat": (lambda: save_mat(X=np.zeros((1_000_001, 2), np.uint8)), "1,000,000 rows"),
    "oversized npz": (
        lambda: save_to_bytes(np.savez_compressed, np.zeros(26_000_000)),
        "200 MB unpacked",
    ),
    "truncated JSON": (lambda: FILES["JSON values"][:-30], "damaged"),
    "deep JSON": (lambda: "[" * 100_000, "damaged"),
    "settings": (lambda: '{"name": "a", "size": 3}', "neither a scene nor a table"),
    "oversized JSON": (lambda: "[" + "{}," * 3_000_000 + "{}]", "not a scene, and is over"),
}


@pytest.mark.parametrize("case", INVALID_FILES)
def test_errors_name_their_cause(case):
    create_content, expected_message = INVALID_FILES[case]
    with pytest.raises(InputError) as error_info:
        import_points(create_content())
    assert expected_message in str(error_info.value)


@pytest.mark.parametrize(
    "case", ["npy", "npz", "mat, not compressed", "JSON split", "JSON columns"]
)
def test_a_corrupt_file_gives_a_result_or_an_input_error(case):
    original = FILES[case]
    generator = random.Random(0)
    for _ in range(150):
        content = bytearray(original.encode() if isinstance(original, str) else original)
        content[generator.randrange(len(content))] = generator.choice(b'\0\1\xff9,[]{}" ')
        try:
            import_points(bytes(content))
        except InputError as error:
            assert len(str(error).splitlines()) == 1


INPUTS = {
    "text": save_to_bytes(np.savetxt, X),
    "with comments": save_to_bytes(np.savetxt, X, header="u v", footer="the end"),
    "pandas": FRAME[["u", "v"]].to_csv(),
    "npy": save_to_bytes(np.save, X),
}
LABELS = {
    "lines": save_to_bytes(np.savetxt, Y),
    "one line": ", ".join(map(str, Y)),
    "one line with blanks": " ".join(map(str, Y)),
    "header": FRAME["kind"].to_csv(index=False),
    "index": FRAME["kind"].to_csv(),
    "one-hot": save_to_bytes(np.savetxt, np.eye(3)[Y]),
    "npy": save_to_bytes(np.save, Y),
    "mat": save_mat(y=Y),
    "JSON": json.dumps(Y.tolist()),
    "printed": str(Y),
    "workbook": save_to_bytes(FRAME["kind"].to_excel, index=False),
}


@pytest.mark.parametrize("inputs", INPUTS)
@pytest.mark.parametrize("labels", LABELS)
def test_labels_in_a_second_file(inputs, labels):
    assert_expected_points(import_points(INPUTS[inputs], LABELS[labels]))


def test_default_pandas_headers_are_not_data():
    assert_expected_points(
        import_points(pd.DataFrame(X).to_csv(index=False), pd.Series(Y).to_csv(index=False))
    )


def test_the_label_of_a_skipped_row_is_skipped():
    imported = import_points("1,2\n?,3\n4,5\n6,8\n", "red oak\nelm\nfir\nred oak\n")
    assert [imported.dataset.class_names[n] for n in imported.dataset.labels] == [
        "red oak",
        "fir",
        "red oak",
    ]


@pytest.mark.parametrize(
    ("labels", "expected_message"),
    [
        (save_to_bytes(np.savetxt, Y[1:]), "11 labels for 12 rows"),
        (save_to_bytes(np.savetxt, [*Y, 1]), "13 labels for 12 rows"),
        (FRAME["kind"][1:].to_csv(index=False), "11 labels for 12 rows"),
        (FRAME["kind"][::-1].to_csv(), "“11” where the table has “0”"),
        (FRAME.to_csv(index=False), "3 columns"),
        ("\n", "0 labels"),
    ],
)
def test_mismatched_labels_are_rejected(labels, expected_message):
    with pytest.raises(InputError, match=f"label file y: .*{expected_message}"):
        import_points(INPUTS["pandas"], labels)
