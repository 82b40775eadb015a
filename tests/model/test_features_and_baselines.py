"""Polynomial features, least squares and one-vs-rest, against scikit-learn and the lecture."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import PolynomialFeatures

from visualizer.common.errors import InputError
from visualizer.model.features import compute_polynomial_features, get_feature_names
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import Dataset
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import train_run
from visualizer.storage.builtin_datasets import make_dataset

L2 = 0.01


def create_run(dataset, **settings):
    return Scene.from_dataset(dataset, Settings().with_changes(**settings)).run


def expand_features(dataset, degree):
    return PolynomialFeatures(degree, include_bias=False).fit_transform(dataset.xy.T)


def create_estimator(alpha):
    return LogisticRegression(alpha=alpha, solver="newton-cholesky", tol=1e-13, max_iter=500)


def test_features_come_in_scikit_learns_order():
    dataset = make_dataset("overlap")
    assert (
        pytest.approx(expand_features(dataset, 6)) == compute_polynomial_features(dataset.xy, 6).T
    )
    assert " ".join(get_feature_names(3)) == "x₁ x₂ x₁² x₁x₂ x₂² x₁³ x₁²x₂ x₁x₂² x₂³"


@pytest.mark.parametrize(
    ("name", "degree"), [("overlap", 2), ("rings", 3), ("spiral", 6), ("iris", 2)]
)
def test_features_give_scikit_learns_weights(name, degree):
    dataset = make_dataset(name)
    run = create_run(dataset, degree=degree, l2=L2)
    estimator = create_estimator(L2 * len(dataset)).fit(
        expand_features(dataset, degree), dataset.labels
    )
    expected = np.column_stack(
        [estimator.coef_, estimator.intercept_ - estimator.intercept_.mean()]
    )
    assert run.solve_to_optimum().model.output_layer == pytest.approx(expected, abs=1e-5)
    assert train_run(run).train_evaluation.loss == pytest.approx(
        run.solve_to_optimum().train_evaluation.loss, abs=1e-3
    )


def test_degree_6_overfits_and_a_penalty_reduces_it():
    dataset = make_dataset("overlap", 90)
    linear, unpenalized, penalized = (
        create_run(dataset, test_fraction=0.4, **settings).solve_to_optimum()
        for settings in ({}, {"degree": 6}, {"degree": 6, "l2": 1})
    )
    assert (
        unpenalized.train_evaluation.loss < linear.train_evaluation.loss / 2
        and unpenalized.test_evaluation.loss > 2 * penalized.test_evaluation.loss
    )


def test_features_enable_standardization_and_reject_overflow():
    assert (
        Settings().with_changes(degree=2).standardize
        and not Settings().with_changes(degree=2).with_changes(degree=1).standardize
    )
    with pytest.raises(InputError, match="degree 6"):
        create_run(make_dataset("xor").with_point_moved(0, (1e20, 0)), degree=6)


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize(
    ("name", "point_count"), [("iris", None), ("blobs2", None), ("blobs6", 12_000)]
)
def test_baselines_match_scikit_learn(name, point_count, degree):
    dataset = make_dataset(name, point_count)
    x = expand_features(dataset, degree)
    y = np.eye(len(dataset.classes))[dataset.labels]
    objectives = create_run(dataset, degree=degree, l2=L2, optimizer="gd").metrics.objectives
    ridge = Ridge(alpha=L2 * len(dataset)).fit(x, y)
    estimators = (
        OneVsRestClassifier(create_estimator(L2 * len(dataset))).fit(x, y.astype(int)).estimators_
    )
    expected = {
        "least-squares": np.column_stack([ridge.coef_, ridge.intercept_]),
        "one-vs-rest": np.array(
            [[*estimator.coef_[0], *estimator.intercept_] for estimator in estimators]
        ),
    }
    for method, weights in expected.items():
        baseline = objectives.get_baseline(method)
        predictions = (x @ weights[:, :-1].T + weights[:, -1]).argmax(axis=1)
        assert baseline.model.output_layer == pytest.approx(weights, abs=1e-5)
        assert baseline.accuracy == pytest.approx((predictions == dataset.labels).mean())


def test_least_squares_masks_a_class():
    x1, labels = np.array([[-4, -3, -2, -1, 1, 2, 3, 4], [0, 0, 0, 1, 1, 2, 2, 2]])
    run = create_run(Dataset.from_arrays(np.array([x1, 0 * x1]), labels, "ABC")).solve_to_optimum()
    baseline = run.metrics.objectives.get_baseline("least-squares")
    assert baseline.model.output_layer == pytest.approx(
        np.array([[-0.15, 0, 0.375], [0, 0, 0.25], [0.15, 0, 0.375]])
    )
    assert (baseline.accuracy, run.train_evaluation.accuracy) == (0.75, 1)
    row_run = create_run(make_dataset("row")).solve_to_optimum()
    predictions = (
        row_run.metrics.objectives.get_baseline("least-squares")
        .model.compute_logits(row_run.points.x)
        .argmax(axis=0)
    )
    assert (predictions == 1).sum() < 10 and row_run.train_evaluation.accuracy > 0.98
