"""Check the text and answers of the advanced lessons against independent computations."""

from itertools import product
from math import e, log
from types import SimpleNamespace

import numpy as np
import pytest
from lesson_pages import expit, play_lesson, softmax
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures

from visualizer.lessons.lesson import load_lesson
from visualizer.model.training.history import TEST_LOSS_COLUMN

in_both_languages = pytest.mark.parametrize("language", ["en", "zh"])


def expand_features(x, degree):
    return PolynomialFeatures(degree, include_bias=False).fit_transform(x.T).T


def is_separable(x, labels):
    """Return whether `x`, with shape (features, points), is linearly separable by `labels`."""
    signed = (2 * labels - 1)[:, None] * np.vstack([x, np.ones(len(labels))]).T
    return linprog(
        np.zeros(len(x) + 1), -signed, -np.ones(len(labels)), bounds=(None, None)
    ).success


def open_step(driver, name, index):
    driver.session.lesson_player.open(load_lesson(name), index)
    driver.wait_until_idle()


def check_challenge(driver):
    driver.click_widget(driver.central_widget.lesson_bar.check_button)
    return driver.session.lesson_player.feedback.is_correct


def set_control(driver, name, text):
    driver.fill_field(driver.central_widget.lesson_bar.step_controls.fields[name].lineEdit(), text)
    driver.press_keys("Return")
    driver.advance_training(10)


@in_both_languages
def test_separable_lesson_matches_computed_values(create_driver, language):
    pages = play_lesson(create_driver(language=language), "separable")
    early, growing, unregularized, valley, regularized, bowl, *later_pages = pages
    overregularized, penalty, balanced = later_pages
    # The map shows whether there is a minimum, so it must not accompany those questions.
    assert not any("landscape" in page.panels for page in pages if page.answer)
    assert bowl.scene.run.step > 20  # a descent, not the overshooting path of the solver
    assert valley.panels == bowl.panels == ("landscape",)
    assert is_separable(early.x, early.labels)
    assert early.compute_accuracy() == 1 and early.contains_numbers(
        "100%", f"{early.compute_loss():.3f}"
    )
    assert (
        growing.initial_page.contains_numbers(f"{early.weight_norm:.2f}")
        and growing.weight_norm > 4 * early.weight_norm
    )
    assert growing.answer == "It keeps growing" and unregularized.answer == "There is none"
    assert regularized.answer == "Converge above zero" and regularized.weight_norm > 0.5
    for page in (growing, unregularized, valley):
        assert_allclose(page.x, early.x)
        assert (np.diff(page.curve) < 0).all() and page.compute_loss() > 0
    for page in (regularized, bowl, overregularized, balanced):
        alpha = page.scene.settings.l2 * len(page.labels) / 2
        reference = LogisticRegression(alpha=alpha, tol=1e-9).fit(early.x.T, early.labels)
        assert_allclose(page.weights[1, :2] - page.weights[0, :2], reference.coef_[0], atol=1e-2)
    for page in (growing, regularized, bowl, balanced):
        assert page.contains_numbers(f"{page.weight_norm:.2f}")
    assert (
        unregularized.weight_norm > 2 * regularized.weight_norm > 10 * overregularized.weight_norm
    )
    assert overregularized.compute_loss() > 0.5 and overregularized.contains_numbers(
        "100%", f"{overregularized.compute_loss():.3f}"
    )
    assert (
        f"× {penalty.weight_norm**2:g} = {0.1 / 2 * penalty.weight_norm**2:g}" in penalty.feedback
    )
    assert (
        balanced.weight_norm <= 1 < balanced.initial_page.weight_norm
        and balanced.compute_loss() <= 0.1
    )
    assert f"λ = {balanced.scene.settings.l2} " in balanced.feedback


@in_both_languages
def test_code_lesson_matches_computed_values(create_driver, language):
    pages = play_lesson(create_driver(language=language), "code")
    overflow, shifted, logits, keras, double_softmax, loss_bound, loss, digits = pages
    assert 709 < log(np.finfo(float).max) < 710 < overflow.z.min()
    assert f"{np.finfo(float).max:.1e}" == "1.8e+308" and overflow.contains_numbers(
        "1.8×10³⁰⁸", "710"
    )
    assert_allclose(softmax(shifted.z - shifted.z.max()), [0.0900, 0.2447, 0.6652], atol=5e-5)
    assert softmax(logits.z - logits.z.max())[1] == 0
    assert logits.contains_numbers(f"L = {-log_softmax(logits.z)[1]:.3f}")
    assert [len(layer) for layer in keras.scene.run.model.layers] == [25, 25, 4]
    a = softmax(double_softmax.z)
    assert double_softmax.contains_numbers(f"{a[1]:.4f}", f"{softmax(a)[1]:.3f}")
    assert loss_bound.contains_numbers(
        f"{log(1 + 3 / e):.4f}", f"{-log(softmax(softmax(loss_bound.z))[1]):.4f}"
    )
    assert f"{-log_softmax(loss.z)[1]:.3f}" == f"{log(2 + e**-2) + 2:.3f}" in loss.feedback
    max_probability = softmax(np.eye(10)[0])[0]
    assert f"−ln {max_probability:.3f} = {-log(max_probability):.3f}" in digits.feedback
    assert digits.feedback.count(f"{-log(max_probability):.3f}") == 2


def test_keras_listings_define_the_same_model_and_loss():
    """Run both listings on a NumPy model of the Keras calls that they make."""
    generator = np.random.default_rng(0)
    x = generator.normal(size=(5, 2))
    y = np.array([0, 1, 2, 3, 1])
    weights = [generator.normal(size=shape) / 3 for shape in ((2, 25), (25, 25), (25, 4))]

    def compute_row_softmax(z):
        return softmax(z.T).T

    activations = {
        "relu": lambda z: np.maximum(z, 0),
        "linear": np.array,
        "softmax": compute_row_softmax,
    }

    class Sequential(list):
        def __call__(self, values):
            for (unit_count, activation), layer_weights in zip(self, weights, strict=True):
                assert layer_weights.shape[1] == unit_count
                values = activations[activation](values @ layer_weights)
            return values

        def compile(self, optimizer, loss):
            self.from_logits = loss

        def fit(self, x, y, epochs):
            a = compute_row_softmax(self(x)) if self.from_logits else self(x)
            self.loss = -np.log(a[np.arange(len(y)), y]).mean()

    results = []
    for listing in load_lesson("code").steps[3].listings:
        names = {
            "Sequential": Sequential,
            "Dense": lambda unit_count, activation: (unit_count, activation),
            "SparseCategoricalCrossentropy": lambda from_logits: from_logits,
            "keras": SimpleNamespace(ops=SimpleNamespace(softmax=compute_row_softmax)),
            "X": x,
            "y": y,
        }
        exec(listing, names)
        results.append(names)
    plain, stable = results
    assert not plain["model"].from_logits and stable["model"].from_logits
    assert_allclose(plain["a"].sum(1), 1)
    assert_allclose(stable["a"], plain["a"])
    assert stable["model"].loss == pytest.approx(plain["model"].loss)


@in_both_languages
def test_multilabel_lesson_matches_computed_values(create_driver, language):
    shared, separate, raised_logit, empty, dog, absent = play_lesson(
        create_driver(language=language), "multilabel"
    )
    assert shared.z[1] == shared.z[2] and shared.contains_numbers(f"{softmax(shared.z)[1]:.4g}")
    cat_probability = f"{expit(separate.z[1]):.3f}"
    assert expit(separate.z).sum() > 2 and separate.contains_numbers(cat_probability)
    assert np.sign(raised_logit.z - shared.z).tolist() == [0, 0, 1, 0]
    assert softmax(raised_logit.z)[1] < 0.1 and raised_logit.contains_numbers(
        cat_probability, f"{softmax(raised_logit.z)[1]:.4g}"
    )
    assert expit(empty.z).sum() < 0.1 and empty.contains_numbers(f"{expit(empty.z).sum():.3f}")
    assert f"{expit(dog.z[2]):.3f}" in dog.feedback and f"{softmax(dog.z)[2]:.4f}" in dog.feedback
    assert softmax(absent.z)[1] >= 0.9 and expit(absent.z[1]) < 0.1


@in_both_languages
def test_limits_lesson_matches_computed_values(create_driver, language):
    xor, corners, rings, squared, feature_space, four_points, rows = play_lesson(
        create_driver(language=language), "limits"
    )
    assert (
        abs(xor.compute_accuracy() - 0.5) < 0.1 and xor.compute_best_linear_loss() > log(2) - 0.005
    )
    assert xor.answer == "Barely below ln 2" and squared.answer == "Yes, every point"
    assert xor.contains_numbers(f"{xor.compute_loss():.3f}", f"{log(2):.3f}")
    for label in (0, 1):
        assert_allclose(
            corners.x[:, corners.labels == label].mean(1), corners.scene.display.query_point
        )
    assert corners.compute_accuracy() == 0.75 and "75.0%" in corners.feedback
    assert rings.contains_numbers(f"{rings.compute_best_linear_loss():.3f}")
    assert (rings.compute_logits(rings.x).argmax(0) == np.bincount(rings.labels).argmax()).all()
    for page in (squared, feature_space):
        assert (page.compute_logits(expand_features(rings.x, 2)).argmax(0) == rings.labels).all()
    assert len(four_points.labels) == 4 and not is_separable(four_points.x, four_points.labels)
    separable = [is_separable(expand_features(rows.x, degree), rows.labels) for degree in (1, 2, 3)]
    assert separable == [False, False, True] and rows.scene.settings.degree == 3
    assert (rows.compute_logits(expand_features(rows.x, 3)).argmax(0) == rows.labels).all()


@in_both_languages
def test_hidden_lesson_matches_computed_values(create_driver, language):
    pages = play_lesson(create_driver(language=language), "hidden")
    network, last_layer, feature_space, overfit, penalized, xor, stopped = pages
    assert network.scene.settings.hidden == (25, 25) and network.compute_accuracy() == 1
    assert network.contains_numbers(f"J = {network.compute_loss():.3f}")
    reference_loss = network.scene.reference_curves[0].losses[-1]
    assert (
        reference_loss == pytest.approx(network.compute_best_linear_loss(), abs=1e-3)
        and reference_loss > 1
    )
    assert network.answer == "Loops of short segments"
    # A piecewise linear logit has no second difference except at a few kinks.
    segment = np.linspace((-4, 0.3), (4, 0.3), 4001).T
    assert 0 < (np.abs(np.diff(network.compute_logits(segment)[0], 2)) > 1e-9).sum() < 400
    assert feature_space.answer == "Make them separable"
    assert overfit.answer == "Fall, then rise" and penalized.answer == "The test loss"
    assert last_layer.compute_accuracy() > 0.98
    assert (
        feature_space.weights.shape == (3, 3)
        and feature_space.compute_accuracy() == 1
        and feature_space.contains_numbers("100%")
    )

    test_mask = overfit.scene.run.points.test_mask
    test_curve = overfit.scene.run.history.curve[:, TEST_LOSS_COLUMN]
    assert overfit.compute_accuracy(~test_mask) > 0.95 > 0.7 > overfit.compute_accuracy(test_mask)
    assert test_curve.min() < test_curve[0]
    assert penalized.compute_loss(test_mask) < overfit.compute_loss(test_mask)
    assert overfit.compute_loss(test_mask) > 4 * test_curve.min()
    assert (
        penalized.compute_loss(~test_mask) > overfit.compute_loss(~test_mask)
        and penalized.compute_loss(test_mask) < 0.8
    )
    for page in (overfit, penalized):
        assert page.contains_numbers(
            f"{page.compute_loss(~test_mask):.3f}", f"{page.compute_loss(test_mask):.3f}"
        )
    assert stopped.compute_loss(test_mask) <= 0.7 < stopped.initial_page.compute_loss(test_mask)
    assert abs(test_curve.argmin() - stopped.scene.run.step) <= 2

    h1, h2 = np.maximum([xor.x.sum(0), xor.x.sum(0) - 1], 0)
    b = expit(h1 - 2 * h2 - 0.5)
    assert ((b > 0.5) == xor.labels).all() and f"{b[0]:.4f}" in xor.feedback


@pytest.mark.parametrize(
    "positions",
    [
        [(-2, -2), (2, -2), (2, 2), (-2, 2)],
        [(-3, -2), (3, -2), (0, 3), (0, -1.5)],
        [(-3, -3), (-1, -1.2), (1, 1.2), (3, 3)],
    ],
)
def test_four_point_challenge_passes_only_if_not_separable(create_driver, positions):
    driver = create_driver()
    for labels in product([0], *[[0, 1]] * 3):
        open_step(driver, "limits", 5)
        for position, label in zip(positions, labels, strict=True):
            driver.press_keys(str(label + 1))
            driver.click_plot(*position)
        dataset = driver.scene.dataset
        assert dataset.labels.tolist() == list(labels)
        assert check_challenge(driver) == (not is_separable(dataset.xy, np.array(labels)))


@pytest.mark.parametrize(
    "name, setting, expected_results",
    [
        ("separable", "l2", {"0.1": False, "1": False, "0.2": True}),
        ("limits", "degree", {"2": False, "4": False, "3": True}),
    ],
)
def test_goal_is_reachable_with_step_control(create_driver, name, setting, expected_results):
    driver = create_driver()
    open_step(driver, name, -1)
    for text, is_correct in expected_results.items():
        set_control(driver, setting, text)
        assert check_challenge(driver) == is_correct, driver.session.lesson_player.feedback


def test_linear_model_matches_network_on_overlapping_classes(create_driver):
    driver = create_driver()
    open_step(driver, "hidden", 4)
    driver.press_keys("PgDown")
    driver.advance_training(6)
    network_loss = driver.scene.run.test_evaluation.loss
    set_control(driver, "hidden", "")
    assert (
        driver.scene.run.model.is_linear
        and driver.scene.run.test_evaluation.loss < network_loss + 0.05
    )


def test_rewinding_meets_early_stopping_goal(create_driver):
    driver = create_driver()
    open_step(driver, "hidden", -1)
    for step, is_correct in ((100, False), (10, True), (0, False)):
        driver.workspace.model_editor.rewind_to_step(step)
        driver.wait_until_idle()
        assert check_challenge(driver) == is_correct
