"""Polynomial features of inputs that are far from zero, such as years and timestamps."""

from fractions import Fraction

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from visualizer import fit
from visualizer.analysis.status_messages import get_precision_limit_message
from visualizer.model.features import get_feature_exponents
from visualizer.model.projection import FeatureProjection
from visualizer.model.regions.curved import LogitGrid
from visualizer.model.scaling import Scaling
from visualizer.model.softmax import softmax
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import Dataset
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import train_run
from visualizer.storage.scene_file import parse_document

UNITS = {  # the scale and the offset of each input
    "years and kelvins": ([10, 3], [2000, 290]),
    "GPS": ([0.001, 0.002], [47.6, -122.3]),
    "seconds": ([1000, 1], [1.7e9, 0]),
    "milliseconds": ([1e9, 1e6], [1.7e12, 1.7e12]),
}
POINT_COUNT = 240
RNG = np.random.default_rng(0)
POINTS = RNG.uniform(-2, 2, (POINT_COUNT, 2))
LABELS = np.digitize(np.hypot(*POINTS.T) + RNG.normal(0, 0.9, POINT_COUNT), [1.1, 1.9])
parametrize_unit = pytest.mark.parametrize("unit", UNITS)


def convert_points(unit):
    scale, offset = UNITS[unit]
    return POINTS * scale + offset


def expand_points(degree):
    expanded = PolynomialFeatures(degree, include_bias=False).fit_transform(POINTS)
    return StandardScaler().fit_transform(expanded)


def create_estimator():
    return LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-12, max_iter=500)


def create_scene(points, equal_axes=False, **settings):
    dataset = Dataset.from_arrays(
        points.T, LABELS.astype(np.uint8), list("abc"), equal_axes=equal_axes
    )
    return Scene.from_dataset(dataset, Settings().with_changes(**settings))


@parametrize_unit
@pytest.mark.parametrize("degree", range(1, 7))
def test_solve_matches_scikit_learn_on_centered_features(unit, degree):
    expanded = expand_points(degree)
    expected = create_estimator().fit(expanded, LABELS).predict_proba(expanded)
    points = convert_points(unit)
    result = fit(points, LABELS, degree=degree)
    assert result.status == "converged"
    assert result.predict_proba(points) == pytest.approx(expected, abs=1e-5)


@parametrize_unit
@pytest.mark.parametrize(
    "options",
    [
        {"optimizer": "auto"},
        {"optimizer": "newton"},
        {"optimizer": "gd"},
        {"optimizer": "sgd"},
        {"optimizer": "adam", "test_fraction": 0.2},
        {"hidden": (8, 2)},
    ],
    ids=str,
)
def test_training_is_invariant_to_shifting_and_scaling(unit, options):
    points = convert_points(unit)
    options = options | {"degree": 5, "steps": 70, "start": "random"}
    if "hidden" in options:
        del options["start"]
    expected = fit(POINTS, LABELS, **options)
    actual = fit(points, LABELS, **options)
    assert actual.predict_proba(points) == pytest.approx(expected.predict_proba(POINTS), abs=1e-5)
    assert actual.test_loss == pytest.approx(expected.test_loss, abs=1e-5)


@parametrize_unit
def test_baselines_match_scikit_learn(unit):
    points = convert_points(unit)
    expanded = expand_points(4)
    objectives = create_scene(points, degree=4).run.metrics.objectives
    expected_logits = {
        "least-squares": LinearRegression().fit(expanded, np.eye(3)[LABELS]).predict(expanded),
        "one-vs-rest": OneVsRestClassifier(create_estimator())
        .fit(expanded, LABELS)
        .decision_function(expanded),
    }
    for name, expected in expected_logits.items():
        assert (
            pytest.approx(expected, abs=1e-5)
            == objectives.get_baseline(name).model.compute_logits(points.T).T
        )


@pytest.mark.parametrize("options", [{"optimizer": "gd"}, {"equal_axes": True}], ids=str)
def test_solve_is_independent_of_the_optimizer_and_the_axes(options):
    expected = create_scene(POINTS, degree=6).run.solve_to_optimum()
    run = create_scene(
        convert_points("GPS"), degree=6, standardize=False, **options
    ).run.solve_to_optimum()
    assert run.stop_reason == "converged"
    assert run.train_evaluation.loss == pytest.approx(expected.train_evaluation.loss, abs=1e-6)


@pytest.mark.parametrize("unit", ["years and kelvins", "GPS"])
@pytest.mark.parametrize("optimizer", ["newton", "auto"])
def test_weights_and_penalty_are_in_axis_units(unit, optimizer):
    """Exact rational arithmetic on `weights` and `bias` gives the logits and the objective."""
    l2 = 0.01
    points = convert_points(unit)
    run = train_run(create_scene(points, degree=3, l2=l2, optimizer=optimizer).run)
    powers = [*get_feature_exponents(3), (0, 0)]
    inputs = np.array(
        [[Fraction(x1) ** p * Fraction(x2) ** q for x1, x2 in points] for p, q in powers]
    )
    logits = (np.vectorize(Fraction)(run.model.output_layer) @ inputs).astype(float)
    loss = -np.log(softmax(logits)[LABELS, range(POINT_COUNT)]).mean()
    penalty = l2 / 2 * np.sum(run.model.output_layer[:, :-1] ** 2)
    assert run.stop_reason == "converged"
    assert run.train_evaluation.value == pytest.approx(loss + penalty, abs=1e-6)


@parametrize_unit
def test_penalized_optimum_does_not_rise_with_the_degree(unit):
    """Each degree's models include those of the degree before, at the same penalty."""
    points = convert_points(unit)
    runs = [
        create_scene(points, degree=degree, l2=0.01).run.solve_to_optimum()
        for degree in range(1, 7)
    ]
    assert {run.stop_reason for run in runs} == {"converged"}
    assert np.diff([run.train_evaluation.value for run in runs]).max() < 1e-7


def test_unstandardized_gradient_descent_steps_on_the_raw_features():
    points = POINTS + 3
    expanded = PolynomialFeatures(2, include_bias=False).fit_transform(points)
    expected = -0.001 * (1 / 3 - np.eye(3)[LABELS]).T @ expanded / POINT_COUNT
    result = fit(points, LABELS, degree=2, optimizer="gd", lr=0.001, standardize=False, steps=1)
    assert result.weights == pytest.approx(expected, rel=1e-12)


def test_script_repeats_a_run_on_centered_features():
    result = fit(convert_points("GPS"), LABELS, degree=4, optimizer="adam", steps=20)
    variables = {}
    exec(result.script(), variables)
    assert variables["losses"] == pytest.approx(result.losses)
    assert variables["W"] == pytest.approx(result.weights)


def test_regions_and_projection_are_invariant():
    scale, offset = map(np.array, UNITS["GPS"])
    points = convert_points("GPS")
    expected = create_scene(POINTS, degree=6).run.solve_to_optimum().model
    actual = create_scene(points, degree=6).run.solve_to_optimum().model
    expected_grid = LogitGrid(expected, Scaling(np.full(2, -1.0), np.full(2, 0.02)), 100, 100, 10)
    actual_grid = LogitGrid(actual, Scaling(offset - scale, 0.02 * scale), 100, 100, 10)
    assert actual_grid.z == pytest.approx(expected_grid.z, abs=1e-5)
    assert FeatureProjection.from_model(actual, range(3)).project_points(points.T) == pytest.approx(
        FeatureProjection.from_model(expected, range(3)).project_points(POINTS.T), abs=1e-5
    )


def test_editing_one_class_keeps_the_other_logits():
    points = convert_points("GPS")
    model = create_scene(points, degree=6).run.solve_to_optimum().model
    expected = model.compute_logits(points.T)
    output = model.output_layer.copy()
    output[0] = 0
    edited = model.with_output_layer(output).with_classes([2, 0, 1])
    assert edited.compute_logits(points.T) == pytest.approx(expected[[2, 0, 1]] * [[1], [0], [1]])


def test_reopened_scene_has_the_same_predictions(tmp_path):
    points = convert_points("GPS")
    result = fit(points, LABELS, degree=6)
    path = tmp_path / "scene.json"
    result.save(path)
    run = parse_document(path.read_bytes(), path).scene.run
    assert run.stop_reason == "converged"
    assert (
        pytest.approx(result.predict_proba(points)) == softmax(run.model.compute_logits(points.T)).T
    )


@pytest.mark.parametrize(
    ("difference", "degree", "expected_stop_reason"),
    [(0.1, 6, "converged"), (1e-3, 2, "converged"), (1e-3, 6, "stopped")],
)
def test_correlated_inputs_converge_only_at_the_optimum(difference, degree, expected_stop_reason):
    """A linear map of the inputs leaves the set of polynomials, and so the optimum, unchanged."""
    expected = create_scene(POINTS, degree=degree).run.solve_to_optimum()
    run = create_scene(
        POINTS @ [[1, 1], [0, difference]] + 2000, degree=degree
    ).run.solve_to_optimum()
    assert run.stop_reason == expected_stop_reason
    if run.stop_reason == "converged":
        assert run.train_evaluation.loss == pytest.approx(expected.train_evaluation.loss, abs=1e-6)


@pytest.mark.parametrize("point_count", [3, 12])
def test_fewer_points_than_features_are_separable(point_count):
    points = convert_points("GPS")[:point_count]
    labels = np.arange(point_count) % 3
    result = fit(points, labels, degree=6)
    assert result.status == "separable"
    assert result.predict(points).tolist() == labels.tolist()


def test_solve_is_not_converged_while_the_loss_falls_at_the_iteration_limit(monkeypatch):
    iteration_count = create_scene(POINTS, degree=6).run.solve_to_optimum().step
    monkeypatch.setattr("visualizer.model.solver.MAX_ITERATIONS", iteration_count - 2)
    assert create_scene(POINTS, degree=6).run.solve_to_optimum().stop_reason == "stopped"


def test_advice_names_outliers_only_where_there_are_some():
    points = convert_points("years and kelvins")
    assert "Lower the degree" in get_precision_limit_message(create_scene(points, degree=6).run)
    points[0] = 1e7
    assert "outlier" in get_precision_limit_message(create_scene(points, degree=6).run)
