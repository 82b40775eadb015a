"""MATLAB files: cell arrays, structs, old versions and limits."""

import struct
from io import BytesIO

import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

from visualizer.common.errors import InputError
from visualizer.tables import decode_table, extract_points, select_columns

X = np.random.default_rng(0).normal(size=(6, 2)).round(3)
Y = np.array([0, 1, 2, 2, 1, 0])
NAMES = np.array(["épi", "猫", "fir"])[Y]


def save_mat(variables, **options):
    file = BytesIO()
    savemat(file, variables, **options)
    return file.getvalue()


def import_bytes(content):
    table = decode_table(content)
    return extract_points(table, select_columns(table))


def pack_element(data_type, payload):
    return struct.pack("<2I", data_type, len(payload)) + payload + bytes(-len(payload) % 8)


def pack_matrix(array_class, *elements):
    flags = pack_element(6, struct.pack("<2I", array_class, 0))
    return pack_element(14, flags + b"".join(elements))


def pack_matlab_6_labels():
    """Return `NAMES` as a character matrix `y` of 16-bit code units, in column-major order."""
    text = "".join(name.ljust(3)[column] for column in range(3) for name in NAMES)
    shape = pack_element(5, struct.pack("<2i", len(NAMES), 3))
    return pack_matrix(4, shape, pack_element(1, b"y"), pack_element(4, text.encode("utf-16-le")))


def pack_categorical(name):
    """Return an opaque object, which has three names but no shape."""
    names = [pack_element(1, text) for text in (name, b"MCOS", b"categorical")]
    shape = pack_element(5, struct.pack("<2i", 1, 1))
    reference = pack_matrix(13, shape, pack_element(1, b""), pack_element(6, bytes(4)))
    return pack_matrix(17, *names, reference)


MIXED_CELLS = np.c_[X.astype(object), NAMES.astype(object)]
ROW_CELLS = np.fromiter(X, object)
RECORDS = np.array([*map(tuple, MIXED_CELLS)], [(field, object) for field in ("u", "v", "kind")])
FILES = {
    "cell matrix of numbers": (save_mat({"X": X.astype(object), "y": Y}), Y),
    "cell matrix of numbers and text": (save_mat({"C": MIXED_CELLS}), NAMES),
    "transposed cell matrix": (save_mat({"C": MIXED_CELLS.T}), NAMES),
    "cell vector of rows": (save_mat({"X": ROW_CELLS, "y": Y}), Y),
    "struct array": (save_mat({"s": RECORDS}), NAMES),
    "long field names": (save_mat({"s": {"X": X, "y": Y, "n" * 63: 1}}, long_field_names=True), Y),
    "version 4": (save_mat({"X": X, "y": Y.astype(float)}, format="4"), Y),
    "version 4 text": (save_mat({"X": X, "y": Y.astype(str)}, format="4"), Y),
    "MATLAB 6 text": (save_mat({"X": X}) + pack_matlab_6_labels(), NAMES),
    "unused object": (save_mat({"X": X, "y": Y}) + pack_categorical(b"site"), Y),
    "single-precision labels": (save_mat({"X": X, "y": np.float32(Y + 0.1)}), Y + 0.1),
}


@pytest.mark.parametrize("case", FILES)
def test_every_layout_gives_the_same_points(case):
    content, expected_labels = FILES[case]
    data = import_bytes(content).dataset
    assert data.xy.T.tolist() == X.tolist()
    assert [data.class_names[label] for label in data.labels] == [*map(str, expected_labels)]


def test_an_empty_cell_is_a_missing_value():
    cells = MIXED_CELLS.copy()
    cells[2, 0] = np.empty((0, 0))
    imported = import_bytes(save_mat({"C": cells}))
    assert imported.dataset.xy.T.tolist() == np.delete(X, 2, axis=0).tolist()
    assert imported.skipped_row_count == 1


@pytest.mark.parametrize(
    "content",
    [save_mat({"X": X, "y": csc_array(Y[None])}), save_mat({"X": X}) + pack_categorical(b"y")],
    ids=["sparse", "categorical"],
)
def test_unsupported_labels_are_rejected_by_name(content):
    with pytest.raises(InputError, match="“y” is not a plain array"):
        import_bytes(content)


@pytest.mark.parametrize("type_code", [0, 8, 14, 255])
def test_an_invalid_type_code_is_reported_as_damage(type_code):
    content = save_mat({"s": {"X": X, "y": Y}})
    damaged = content.replace(*(struct.pack("<2I", code, X.nbytes) for code in (9, type_code)))
    with pytest.raises(InputError, match="damaged"):
        import_bytes(damaged)


def test_text_with_an_empty_shape_is_reported_as_damage():
    text = pack_matrix(4, pack_element(5, b""), pack_element(1, b"y"), pack_element(16, b"a"))
    with pytest.raises(InputError, match="damaged"):
        import_bytes(save_mat({"X": X}) + text)


def test_the_unpacked_size_limit_covers_struct_fields():
    content = save_mat({"s": {"X": np.zeros(26_000_000)}}, do_compression=True)
    with pytest.raises(InputError, match="200 MB unpacked"):
        import_bytes(content)
