"""Compare the reports of the `fit` command with independent computations."""

import json

import numpy as np
import pytest
from cli_runner import run_cli, run_fit

RNG = np.random.default_rng(0)
Y = np.arange(60) % 3
X = RNG.normal(size=(60, 2)) + np.array([[0, 0], [2, 0], [1, 2]])[Y]
REPORT_KEYS = (
    "columns classes counts points skipped weights bias loss accuracy steps status probabilities"
)


@pytest.fixture
def table_path(tmp_path):
    rows = [f"{x1!r},{x2!r},{'abc'[y]}" for (x1, x2), y in zip(X.tolist(), Y, strict=True)]
    (path := tmp_path / "points.csv").write_text("\n".join(["u,v,kind", *rows, "1,,a"]))
    return path


def softmax(x, w, b):
    t = np.exp(x @ np.transpose(w) + b)
    return t / t.sum(axis=1, keepdims=True)


def test_report_metrics_match_reported_weights(table_path):
    report = run_fit(table_path, "--at", "-1,-2.5", "--at", "-.5,1e-1")
    assert list(report) == REPORT_KEYS.split()
    assert (report["columns"], report["classes"]) == (["u", "v", "kind"], ["a", "b", "c"])
    assert (report["counts"], report["points"], report["skipped"]) == ([20, 20, 20], 60, 1)
    a = softmax(X, report["weights"], report["bias"])
    assert report["loss"] == pytest.approx(-np.log(a[np.arange(60), Y]).mean())
    assert report["accuracy"] == pytest.approx(np.mean(a.argmax(axis=1) == Y))
    expected = softmax(np.array([[-1, -2.5], [-0.5, 0.1]]), report["weights"], report["bias"])
    np.testing.assert_allclose(report["probabilities"], expected)
    assert report["status"] == "converged"
    assert np.abs((a - np.eye(3)[Y]).T @ X / 60).max() < 1e-6  # the gradient is zero


@pytest.mark.parametrize("steps, l2", [(0, 0), (1, 0), (25, 0.1), (700, 0)])
def test_gd_matches_reference_implementation(steps, l2, table_path):
    w = np.zeros((3, 2))
    b = np.zeros(3)
    for _ in range(steps):
        dz = softmax(X, w, b) - np.eye(3)[Y]
        w = w - 0.1 * (dz.T @ X / 60 + l2 * w)
        b = b - 0.1 * dz.mean(axis=0)
    report = run_fit(table_path, "--optimizer", "gd", "--lr", 0.1, "--steps", steps, "--l2", l2)
    np.testing.assert_allclose(report["weights"], w, rtol=0, atol=1e-9)
    np.testing.assert_allclose(report["bias"], b, rtol=0, atol=1e-9)
    loss = -np.log(softmax(X, w, b)[np.arange(60), Y]).mean()  # without the penalty
    assert report["loss"] == pytest.approx(loss, abs=1e-9)


def test_iris_probabilities_match_published_values():
    report = run_fit("iris", "--l2", 1 / 1500, "--at", "5,2")
    assert report["probabilities"] == [pytest.approx([6.38e-07, 0.0574930, 0.9425064], rel=2e-3)]


@pytest.mark.parametrize("optimizer", ["auto", "gd", "sgd", "adam", "newton"])
def test_step_count_is_exact_and_seed_determines_result(optimizer, table_path):
    options = [table_path, "--optimizer", optimizer, "--start", "random", "--steps", 300]
    report = run_fit(*options)
    assert report["steps"] == 300
    assert report == run_fit(*options) != run_fit(*options, "--seed", 1)


def test_status_reports_stop_reason(table_path, tmp_path):
    (separable_path := tmp_path / "apart.csv").write_text("0,0,a\n1,0,a\n3,1,b\n4,2,b\n")
    assert (
        run_fit(separable_path)["status"]
        == run_fit(separable_path, "--optimizer", "auto")["status"]
        == "separable"
    )
    assert run_fit(separable_path, "--l2", 0.1)["status"] == "converged"
    assert run_fit(table_path, "--optimizer", "adam")["status"] == "converged"
    assert run_fit(table_path, "--optimizer", "gd", "--steps", 3)["status"] == "stopped"
    assert (
        run_fit(table_path, "--optimizer", "gd", "--lr", 500, "--steps", 30)["status"] == "diverged"
    )


def test_overflow_stops_training_with_finite_values(table_path):
    _, output, _ = run_cli(
        "fit", table_path, "--json", "--optimizer", "gd", "--lr", 1e6, "--l2", 10
    )
    assert json.loads(output, parse_constant=pytest.fail)["status"] == "diverged"


def test_nonconverging_run_stops_at_ten_thousand_steps(table_path):
    assert run_fit(table_path, "--optimizer", "gd", "--lr", 30)["steps"] == 10_000


def test_hidden_layers_fit_rings_and_report_no_weights():
    report = run_fit("rings", "--hidden", "25,25", "--steps", 200, "--at", "0,0")
    assert report["weights"] is report["bias"] is None
    assert report["accuracy"] >= 0.98 > run_fit("rings")["accuracy"]
    assert sum(report["probabilities"][0]) == pytest.approx(1)


def test_columns_are_selected_by_name_or_number(table_path):
    swapped = run_fit(table_path, "--x1", "v", "--x2", 1, "--label", 3)
    assert swapped["columns"] == ["v", "u", "kind"]
    np.testing.assert_allclose(
        np.fliplr(swapped["weights"]), run_fit(table_path)["weights"], atol=1e-6
    )


def test_test_split_metrics_are_reported(table_path):
    report = run_fit(table_path, "--test-fraction", 0.3)
    assert list(report)[-2:] == ["test_loss", "test_accuracy"]
    assert report["loss"] != run_fit(table_path)["loss"]


@pytest.mark.parametrize(
    "options",
    ["", "--optimizer adam --steps 7", "--hidden 4 --steps 7", "--optimizer gd --lr 500 --steps 9"],
)
def test_saved_scene_gives_same_report(options, tmp_path):
    path = tmp_path / "scene.json"
    assert run_fit("overlap", *options.split(), "--save", path) == run_fit(path)


def test_scene_resumes_with_saved_settings_unless_overridden(table_path, tmp_path):
    path = tmp_path / "scene.json"
    adam_options = ["--optimizer", "adam", "--lr", 0.05]
    run_fit(table_path, *adam_options, "--steps", 7, "--save", path)
    assert (
        run_fit(path, "--steps", 5)["weights"]
        == run_fit(table_path, *adam_options, "--steps", 12)["weights"]
    )
    assert (
        run_fit(path, "--steps", 5, "--lr", 1)["weights"] != run_fit(path, "--steps", 5)["weights"]
    )
    assert run_fit(path, "--start", "zero", "--steps", 0)["loss"] == pytest.approx(np.log(3))
    solved = run_fit(path, "--optimizer", "newton", "--l2", 0.1)
    assert solved["loss"] == pytest.approx(run_fit(table_path, "--l2", 0.1)["loss"])


def test_text_report_matches_json_report(table_path):
    status, output, (warning,) = run_cli("fit", table_path, "--at", "1,1")
    report = run_fit(table_path, "--at", "1,1")
    lines = output.splitlines()
    assert status == 0
    assert "62" in warning  # the line that was skipped
    assert lines[0] == "x₁ is u, x₂ is v and the label is kind."
    name, *numbers = lines[3].split()
    expected = [20, *report["weights"][0], report["bias"][0], report["probabilities"][0][0]]
    assert (name, list(map(float, numbers))) == ("a", pytest.approx(expected, rel=1e-5))
    assert lines[-1].startswith("converged")


def test_degree_adds_one_weight_column_per_feature(table_path):
    report = run_fit(table_path, "--degree", 2, "--l2", 0.1, "--at", "1,2")
    x1, x2 = X.T
    expanded = np.column_stack([x1, x2, x1**2, x1 * x2, x2**2])
    a = softmax(expanded, report["weights"], report["bias"])
    assert report["accuracy"] == pytest.approx(np.mean(a.argmax(axis=1) == Y))
    expected = softmax(np.array([[1, 2, 1, 2, 4]]), report["weights"], report["bias"])
    np.testing.assert_allclose(report["probabilities"], expected)


def test_compare_reports_least_squares_fit(table_path):
    baseline = run_fit(table_path, "--compare", "least-squares")["rival"]
    solution = np.linalg.lstsq(np.column_stack([X, np.ones(60)]), np.eye(3)[Y], rcond=None)[0].T
    np.testing.assert_allclose(baseline["weights"], solution[:, :2], atol=1e-9)
    np.testing.assert_allclose(baseline["bias"], solution[:, 2], atol=1e-9)


def test_weights_file_sets_initial_weights_and_is_rejected_as_source(table_path, tmp_path):
    (path := tmp_path / "weights.csv").write_text("class,w1,w2,b\nc,0,1,-1\na,-1,0,1\nb,1,0,0")
    report = run_fit(table_path, "--weights", path, "--steps", 0)
    a = softmax(X, [[-1, 0], [1, 0], [0, 1]], [1, 0, -1])
    assert report["loss"] == pytest.approx(-np.log(a[np.arange(60), Y]).mean())
    status, _, errors = run_cli("fit", path)
    assert status != 0 and "--weights" in errors[0]


def test_unnamed_weight_rows_in_different_class_order_warn(tmp_path):
    (table_path := tmp_path / "points.csv").write_text("x,y,c\n4,0,b\n5,1,b\n-4,0,a\n-5,1,a\n")
    (weights := tmp_path / "weights.txt").write_text("1 0 0\n-1 0 0\n")
    _, _, errors = run_cli("fit", table_path, "--weights", weights, "--steps", 0, "--lr", 1)
    assert errors[0] == "Learning rate has no effect. Newton's method has no learning rate."
    assert "0.0%, but 100% in another layout: class order b, a" in errors[1]
