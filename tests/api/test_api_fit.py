"""Compare `visualizer.fit` with scikit-learn and the command line."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from cli_runner import DISPLAY_VARIABLES
from PIL import Image
from sklearn.datasets import load_iris, make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_info, threadpool_limits

import visualizer
from visualizer.cli import main

X = load_iris().data[:, 2:]
Y = load_iris().target
SIX_POINTS = [[0, 0], [0, 1], [4, 0], [4, 1], [2, 5], [2, 6]]


def assert_same_pixels(first_path, second_path):
    with Image.open(first_path) as first, Image.open(second_path) as second:
        assert np.array_equal(first, second)


@pytest.mark.parametrize(
    "point_count, class_count, l2",
    [(150, 3, 1e-3), (600, 2, 1e-2), (10_000, 6, 1e-4), (20_000, 4, 0)],
)
def test_fit_matches_scikit_learn(point_count, class_count, l2):
    x, y = make_blobs(point_count, centers=class_count, cluster_std=4, random_state=1)
    # With two classes, scikit-learn keeps only the difference of the two weight rows.
    alpha = l2 * point_count / (2 if class_count == 2 else 1)
    reference = LogisticRegression(alpha=alpha, solver="newton-cg", tol=1e-12, max_iter=1000).fit(
        x, y
    )
    result = visualizer.fit(x, y, l2=l2)
    actual = np.column_stack([result.weights, result.bias])
    expected = np.column_stack([reference.coef_, reference.intercept_])
    assert np.abs((np.diff(actual, axis=0) if class_count == 2 else actual) - expected).max() < 1e-6
    assert np.abs(result.predict_proba(x) - reference.predict_proba(x)).max() < 1e-6
    assert result.loss == pytest.approx(log_loss(y, reference.predict_proba(x)), abs=1e-6)
    assert result.accuracy == pytest.approx(reference.score(x, y))
    assert (result.predict(x) == reference.predict(x)).all() and result.status == "converged"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"optimizer": "sgd", "lr": 0.05, "batch_size": 7, "seed": 3, "steps": 40},
        {"degree": 2, "l2": 0.01, "test_fraction": 0.3, "compare": "least-squares"},
        {"hidden": 4, "steps": 20, "standardize": False},
    ],
)
def test_fit_matches_command_line(options, capsys):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    assert main(["fit", "iris", "--json", *flags]) == 0
    report = json.loads(capsys.readouterr().out)
    result = visualizer.fit(X, Y, **options)
    for name in ("weights", "bias", "loss", "accuracy", "steps", "status", "test_loss", "rival"):
        np.testing.assert_equal(getattr(result, name), report.get(name))
    assert (
        result.losses[-1] == pytest.approx(result.loss) and len(result.losses) == result.steps + 1
    )


@pytest.mark.parametrize(
    "class_labels",
    [
        [10, 2, -1],
        ["猫", "NA", ""],
        [1, "1", 2.5],
        [(0, 1), (1, 0), (1, 1)],
        [0.5, 1.5, 2.5],
        [True, False, False],
    ],
)
@pytest.mark.parametrize("container", [list, pd.Series])
def test_predict_preserves_label_values_and_types(class_labels, container):
    labels = [label for label in class_labels for _ in range(2)]
    predicted = visualizer.fit(SIX_POINTS, container(labels)).predict(SIX_POINTS).tolist()
    assert predicted == labels and list(map(type, predicted)) == list(map(type, labels))


def test_data_frame_columns_are_matched_by_name():
    data_frame = pd.DataFrame(X, columns=["length", "width"])
    result = visualizer.fit(data_frame, pd.Series(load_iris().target_names[Y], dtype="category"))
    assert result.classes.tolist() == ["setosa", "versicolor", "virginica"]
    assert (result.predict_proba(data_frame[["width", "length"]]) == result.predict_proba(X)).all()


def test_result_shares_no_memory_with_caller():
    x = np.asfortranarray(X.copy())
    y = Y.astype(np.uint8)
    weights = np.ones((3, 2))
    result = visualizer.fit(x, y, weights=weights, optimizer="gd", steps=3)
    assert (x == X).all() and (y == Y).all() and (weights == 1).all()
    before = result.script(), result.predict(X).tolist()
    for array in (x, y, weights, result.weights, result.bias, result.classes, result.losses):
        array[:] = 0
    assert (result.script(), result.predict(X).tolist()) == before


@pytest.mark.parametrize(
    "x, y, options, expected_message",
    [
        (X.T, Y, {}, "Try X.T"),
        (X, Y[1:], {}, "150 points, but y has 149"),
        ([[0, 0], [1, np.nan]], [0, 1], {}, r"X\[1, 1\] is nan"),
        ([[0, 0], [1]], [0, 1], {}, "real numbers"),
        (X * 1j, Y, {}, "complex"),
        (np.ma.masked_less(X, 1), Y, {}, "masked"),
        ([], [], {}, "two different labels"),
        (SIX_POINTS, [0, 0, 1, None, 1, 1], {}, r"y\[3\] is None"),
        (SIX_POINTS, np.array([0, 0, np.nan, 1, 1, 1]), {}, r"y\[2\] is nan"),
        (SIX_POINTS, pd.array(["a", "b", pd.NA] * 2), {}, r"y\[2\] is <NA>"),
        (X, np.eye(3)[Y], {}, "one-hot"),
        (X, range(150), {}, "150 different labels"),
        (X, Y, {"lr": -1}, "Learning rate"),
        (X, Y, {"learning_rate": 1}, "learning_rate"),
        (X, Y, {"steps": 1.5}, "whole number"),
        (X, Y, {"weights": np.ones((2, 3))}, r"shape \(3, 2\)"),
        (X, Y, {"hidden": [4, 4], "optimizer": "newton"}, "linear model"),
    ],
)
def test_invalid_input_raises_value_error_with_cause(x, y, options, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        visualizer.fit(x, y, **options)


def test_fit_restores_blas_thread_count():
    with threadpool_limits(2):
        before = threadpool_info()
        visualizer.fit(X, Y)
        assert threadpool_info() == before


@pytest.mark.parametrize("container", [lambda y: y, pd.Series, lambda y: pd.DataFrame({"y": y})])
def test_ordered_categorical_sets_class_order(container):
    labels = ["high", "high", "low", "low", "medium", "medium"]
    y = pd.Categorical(labels, ["low", "unused", "medium", "high"], ordered=True)
    result = visualizer.fit(SIX_POINTS, container(y))
    assert result.classes.tolist() == ["low", "medium", "high"]
    assert result.predict(SIX_POINTS).tolist() == labels
    assert result.predict_proba(SIX_POINTS).argmax(axis=1).tolist() == [2, 2, 0, 0, 1, 1]


def test_divergence_warns_at_call_site():
    with pytest.warns(UserWarning, match="diverged") as caught:
        visualizer.fit(X, Y, optimizer="gd", lr=100, l2=1, steps=20)
    assert caught[0].filename == __file__


def test_export_and_save_match_command_line(qapp, tmp_path, capsys):
    result = visualizer.fit(X, Y, l2=0.001)
    result.export(tmp_path / "api.png", title="Iris", size=(640, 400), at=(4, 1), shading="flat")
    result.save(tmp_path / "scene.json")
    flags = ["--title=Iris", "--size=640x400", "--at=4,1", "--shading=flat"]
    assert main(["export", f"{tmp_path}/scene.json", f"-o={tmp_path}/cli.png", *flags]) == 0
    assert_same_pixels(tmp_path / "api.png", tmp_path / "cli.png")
    for name, options in (("a.bmp", {}), ("a.png", {"panels": ["pie"]}), ("a.png", {"size": 3})):
        with pytest.raises(ValueError):
            result.export(tmp_path / name, **options)


def test_question_matches_command_line_and_is_never_editable(qapp, tmp_path):
    result = visualizer.fit(X, Y, l2=0.001)
    hide = "regions,boundaries,rings"
    result.save(tmp_path / "scene.json")
    with pytest.raises(ValueError, match="would reveal the hidden parts"):
        result.export(tmp_path / "api.png", hide=hide, editable=True)
    result.export(tmp_path / "answer.png", monochrome=np.True_, editable=1)
    result.export(tmp_path / "api.png", hide=hide, monochrome=True)
    flags = [f"--hide={hide}", "--monochrome"]
    assert main(["export", f"{tmp_path}/scene.json", f"-o={tmp_path}/cli.png", *flags]) == 0
    assert main(["export", f"{tmp_path}/answer.png", f"-o={tmp_path}/again.png", flags[0]]) == 0
    for name in ("cli.png", "again.png"):
        assert_same_pixels(tmp_path / "api.png", tmp_path / name)


@pytest.mark.parametrize(
    "name, value",
    [("hide", ["region"]), ("dpi", 0), ("scale", -1), ("monochrome", "no"), ("animated", True)],
)
def test_invalid_export_option_is_named_in_error(name, value, qapp, tmp_path):
    with pytest.raises(ValueError, match=name):
        visualizer.fit(X, Y, l2=0.001).export(tmp_path / "a.png", **{name: value})


def test_fit_loads_no_qt_and_export_needs_no_display(tmp_path):
    code = f"""
import sys, visualizer
assert "numpy" not in sys.modules
result = visualizer.fit({SIX_POINTS}, list("aabbcc"))
assert "PySide6" not in sys.modules
result.export(sys.argv[1])
if sys.platform == "linux":  # other platforms always have a display
    visualizer.show()
"""
    environment = dict(os.environ)
    if sys.platform == "linux":
        for name in DISPLAY_VARIABLES:
            environment.pop(name, None)
    command = [sys.executable, "-c", code, tmp_path / "a.png"]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    with Image.open(tmp_path / "a.png") as image:
        assert image.size == (1920, 1080)
    assert ("RuntimeError: There is no display" in process.stderr) == (sys.platform == "linux")


def test_learning_rate_with_newton_warns():
    with pytest.warns(
        UserWarning, match="Learning rate has no effect. Newton's method has no learning rate"
    ):
        visualizer.fit(SIX_POINTS, list("aabbcc"), lr=0.02, steps=3)


def test_predict_selects_data_frame_columns_and_names_invalid_column():
    data_frame = pd.DataFrame(
        {"kind": list("aabb"), "height": [0, 1, 0, 1], "width": [0, 0, 1, 1.0]}
    )
    result = visualizer.fit(data_frame[["width", "height"]], data_frame.kind)
    assert result.predict(data_frame).tolist() == list("aabb")
    data_frame.loc[2, "width"] = np.nan
    with pytest.raises(ValueError, match="in 'width', is nan"):
        result.predict(data_frame)


def test_export_supports_chinese_and_point_numbers(tmp_path):
    result = visualizer.fit(SIX_POINTS, list("aabbcc"))
    path = tmp_path / "figure.svg"
    result.export(path, lang="zh", point_numbers=True, view=(-20, 20, -20, 20))
    text = path.read_text("utf-8")
    assert "步数" in text and ">3<" in text


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
def test_fit_works_in_process_forked_during_concurrent_fit():
    code = f"""
import multiprocessing, threading, visualizer
from visualizer.api.blas import limit_blas_threads
def compute_accuracy():
    return visualizer.fit({SIX_POINTS}, list("aabbcc")).accuracy
context = limit_blas_threads()
thread = threading.Thread(target=context.__enter__)
thread.start()
thread.join()
print(multiprocessing.get_context("fork").Pool(1).apply_async(compute_accuracy).get(30))
"""
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert process.stdout == "1.0\n"


def test_sgd_losses_are_the_losses_on_all_samples_at_every_step():
    result = visualizer.fit(X, Y, optimizer="sgd", steps=30)
    assert result.loss_steps.tolist() == list(range(31))
    assert result.losses[-1] == result.loss
    for steps in (7, 30):
        probabilities = visualizer.fit(X, Y, optimizer="sgd", steps=steps).predict_proba(X)
        assert result.losses[steps] == pytest.approx(log_loss(Y, probabilities))
