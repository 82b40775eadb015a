"""Test that every form of the same images gives the same fit, and the errors for invalid ones."""

import numpy as np
import pandas as pd
import pytest
from cli_runner import run_cli, run_fit
from scipy.io import savemat
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import visualizer
from visualizer.storage.builtin_datasets import make_dataset
from visualizer.tables import write_points

DIGITS = load_digits()
IMAGES = (DIGITS.images[:120] * 15).astype(np.uint8)
ROWS = IMAGES.reshape(120, 64)
LABELS = DIGITS.target[:120]
SHAPE = ("--image-shape", "8x8")


@pytest.fixture(scope="module")
def expected_model():
    return LogisticRegression(alpha=10 * 120, solver="newton-cg", tol=1e-10).fit(ROWS, LABELS)


def write_csv(path, *columns):
    np.savetxt(path, np.column_stack(columns), "%d", ",")


def write_frame(path):
    pd.DataFrame(ROWS).add_prefix("pixel").assign(digit=LABELS).to_csv(path)


FILES = {
    "first.csv": (lambda path: write_csv(path, LABELS, ROWS), SHAPE),
    "last.csv": (lambda path: write_csv(path, ROWS, LABELS), SHAPE),
    "one-hot.csv": (lambda path: write_csv(path, ROWS, np.eye(10)[LABELS]), SHAPE),
    "indexed.csv": (write_frame, SHAPE),
    "rows.mat": (lambda path: savemat(path, {"X": ROWS, "y": LABELS[:, None]}), SHAPE),
    "stack.mat": (lambda path: savemat(path, {"X": IMAGES.transpose(1, 2, 0), "y": LABELS}), ()),
    "stack.npz": (lambda path: np.savez(path, images=IMAGES[..., None], labels=LABELS), ()),
    "one-hot.npz": (lambda path: np.savez(path, X=IMAGES, y=np.eye(10)[LABELS]), ()),
    "split.npz": (
        lambda path: np.savez(
            path, x_test=IMAGES[:9], y_test=LABELS[:9], x_train=IMAGES, y_train=LABELS
        ),
        (),
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_file_matches_scikit_learn(name, expected_model, tmp_path):
    write_file, options = FILES[name]
    write_file(tmp_path / name)
    report = run_fit(tmp_path / name, "--l2", 10, *options)
    assert (report["image_shape"], report["classes"]) == ([8, 8], list("0123456789"))
    assert np.array(report["weights"]) == pytest.approx(expected_model.coef_, abs=1e-6)


def test_rgb_array_opens_with_label_file(tmp_path):
    images = np.random.default_rng(0).random((12, 5, 4, 3))
    np.save(tmp_path / "X.npy", images)
    np.save(tmp_path / "y.npy", np.arange(12) % 2)
    report = run_fit(tmp_path / "X.npy", "--label-file", tmp_path / "y.npy", "--l2", 0.1)
    expected = LogisticRegression(alpha=0.1 * 12 / 2, tol=1e-10).fit(
        images.reshape(12, -1), np.arange(12) % 2
    )
    assert np.diff(report["weights"], axis=0) == pytest.approx(expected.coef_, abs=1e-5)
    assert "--label-file" in run_cli("fit", tmp_path / "X.npy")[2][0]


def test_exported_digits_import_unchanged(tmp_path):
    write_points(tmp_path / "digits.csv", make_dataset("digits"))
    assert run_fit(tmp_path / "digits.csv", "--l2", 0.001, *SHAPE) == run_fit(
        "digits", "--l2", 0.001
    )


def test_wide_table_suggests_image_shape(tmp_path):
    write_csv(tmp_path / "table.csv", ROWS, LABELS)
    status, _, errors = run_cli("fit", tmp_path / "table.csv")
    assert (status, "--image-shape 8x8" in errors[0]) == (0, True)
    assert "has 81 values" in run_cli("fit", tmp_path / "table.csv", "--image-shape", "9x9")[2][0]


def test_grade_accepts_scikit_learn_weights(expected_model, tmp_path):
    np.savez(tmp_path / "key.npz", X=IMAGES, y=LABELS)
    weights = np.column_stack([expected_model.coef_, expected_model.intercept_])
    np.savetxt(tmp_path / "a.csv", weights, delimiter=",")
    np.savetxt(tmp_path / "b.csv", 2 * weights, delimiter=",")
    paths = [tmp_path / name for name in ("key.npz", "a.csv", "b.csv")]
    _, output, errors = run_cli("grade", *paths, "--l2", 10)
    assert [line.split()[0] for line in output.splitlines()[:2]] == ["correct", "incorrect"], errors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("fit", "digits", "--degree", 2), "degree must be 1"),
        (("fit", "digits", "--at", "1,2"), "--at needs 2D points"),
        (("export", "digits", "-o", "x.png", "--view", "0,1,0,1"), "--view needs 2D points"),
        (("fit", "digits", "--optimizer", "gd", "--script", "x.py"), "script needs 2D points"),
        (("fit", "digits", *SHAPE), "not a table"),
        (("fit", "x.csv", "--image-shape", "65x65"), "from 2 to 64"),
        (("fit", "x.csv", "--image-shape", "8x8x4"), "RGB"),
        (("fit", "x.csv", "--image-shape", "eight"), "such as 28x28"),
    ],
)
def test_invalid_option_is_reported(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, _, errors = run_cli(*arguments)
    assert status == 2
    assert message in errors[0]


@pytest.mark.parametrize(("X", "shape"), [(IMAGES, None), (ROWS, (8, 8)), (ROWS, "8x8")])
def test_api_matches_scikit_learn(X, shape, expected_model):
    result = visualizer.fit(X, LABELS, l2=10, image_shape=shape)
    new_images = DIGITS.images[200:230] * 15
    new_rows = new_images.reshape(30, 64)
    expected = expected_model.predict_proba(new_rows)
    assert result.predict_proba(new_images) == pytest.approx(expected, abs=1e-5)
    assert np.array_equal(result.predict(new_rows), expected_model.predict(new_rows))
    with pytest.raises(ValueError, match=r"X\[None\]"):
        result.predict(new_images[0])


def test_api_rejects_too_many_images():
    images = np.broadcast_to(0, (60_000, 28, 28))
    with pytest.raises(ValueError, match="at most 20,408 images of 28 × 28"):
        visualizer.fit(images, np.arange(60_000) % 10)
    with pytest.raises(ValueError, match=r"image_shape=\(8, 8\)"):
        visualizer.fit(ROWS, LABELS)


def test_image_stack_accepts_one_hot_labels_of_plus_and_minus_one(tmp_path):
    np.savez(tmp_path / "signs.npz", X=IMAGES, y=2 * np.eye(10)[LABELS] - 1)
    report = run_fit(tmp_path / "signs.npz", "--steps", 0)
    assert sorted(report["counts"]) == sorted(np.bincount(LABELS).tolist())


def test_class_names_are_not_the_labels_of_rgb_images(tmp_path):
    images = np.stack([IMAGES] * 3, axis=-1)
    np.savez(tmp_path / "rgb.npz", data=images, classes=["a", "b", "c"], labels=LABELS % 3)
    report = run_fit(tmp_path / "rgb.npz", "--steps", 0)
    assert report["image_shape"] == [8, 8, 3]
    assert report["counts"] == np.bincount(LABELS % 3).tolist()
