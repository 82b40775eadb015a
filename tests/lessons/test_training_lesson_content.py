"""Check the text and answers of the loss and training lessons against independent computations."""

from math import log

import numpy as np
import pytest
from lesson_pages import drag_boundary_through, expit, play_lesson, softmax
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, LogisticRegression

from visualizer.lessons.lesson import load_lesson


def encode_one_hot(page):
    return np.eye(page.labels.max() + 1)[page.labels].T


def standardize_features(x):
    return (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)


def run_gradient_descent(page, learning_rate, step_count, standardize=False):
    """Return the loss and [W b] at each step of gradient descent from zero weights."""
    x = np.vstack(
        [standardize_features(page.x) if standardize else page.x, np.ones(len(page.labels))]
    )
    y = encode_one_hot(page)
    losses = []
    trajectory = [np.zeros((len(y), 3))]
    for _ in range(step_count + 1):
        z = trajectory[-1] @ x
        log_a = z - np.logaddexp.reduce(z)
        losses.append(-(y * log_a).sum(0).mean())
        trajectory.append(trajectory[-1] - learning_rate * (np.exp(log_a) - y) @ x.T / x.shape[1])
    return np.array(losses), np.array(trajectory[:-1])


def fit_least_squares(page):
    """Return the least-squares [W b] for the points of `page`, and its predicted classes."""
    reference = LinearRegression().fit(page.x.T, encode_one_hot(page).T)
    return np.c_[reference.coef_, reference.intercept_], reference.predict(page.x.T).argmax(1)


def compute_axis_ratio(page, x):
    """Return the axis ratio of the two-class loss contours near the minimum, for features `x`."""
    p = softmax(page.compute_logits(page.x))[1]
    return np.linalg.cond(x * p * (1 - p) @ x.T) ** 0.5


def check_cross_entropy_lesson(cat, curve, three, untrained, question, dragged):
    for page in (cat, curve):
        assert_allclose(softmax(page.z), [0.3, 0.2, 0.1, 0.4])
        assert page.contains_numbers("0.2000", f"{-log(0.2):.3f}")
    assert curve.scene.display.show_log_curve
    assert three.contains_numbers(
        "0.916 + 0.916 + 2.303 = 4.135", f"J = {three.compute_loss():.3f}"
    )
    assert untrained.initial_page.contains_numbers(f"ln 4 = {log(4):.3f}")
    assert untrained.curve[0] == pytest.approx(log(4)) and untrained.compute_loss() < 0.2
    assert untrained.answer == "Close to 0" and untrained.curve[1] < untrained.curve[0]
    assert untrained.contains_numbers(f"J = {untrained.compute_loss():.3f}")
    assert_allclose(softmax(question.z), [0.6, 0.25, 0.15])
    assert f"{-log(0.15):.3f}" in question.feedback
    best_loss = dragged.compute_best_linear_loss()
    assert (
        dragged.initial_page.contains_numbers(f"{best_loss:.3f}")
        and dragged.initial_page.compute_loss() > best_loss + 0.3
    )
    assert dragged.compute_loss() == pytest.approx(best_loss, abs=1e-4)


def check_rivals_lesson(row, flat, outliers, separate, summed, skewed):
    _, predictions = fit_least_squares(row)
    assert not (predictions[row.labels == 1] == 1).any() and row.compute_accuracy() == 1
    assert row.contains_numbers(f"{(predictions == row.labels).mean():.1%}", "100%")
    assert_allclose(flat.weights, fit_least_squares(flat)[0], atol=1e-12)
    assert flat.compute_accuracy() == 0.75 and flat.contains_numbers("75.0%")
    inlier_mask = outliers.x[0] < 10
    inlier_model = LinearRegression().fit(outliers.x.T[inlier_mask], outliers.labels[inlier_mask])
    assert ((inlier_model.predict(outliers.x.T) > 0.5) == outliers.labels).all()
    assert (
        fit_least_squares(outliers)[1] != outliers.labels
    ).any() and outliers.compute_accuracy() == 1
    assert outliers.compute_loss(~inlier_mask) < 1e-6
    grid = np.mgrid[-6:6:25j, -6:6:25j].reshape(2, -1).T
    positive_counts = sum(
        LogisticRegression(alpha=1e-6).fit(separate.x.T, y).predict(grid)
        for y in encode_one_hot(separate)
    )
    assert {0, 1, 2} <= set(positive_counts)
    assert f"{expit(summed.z).sum():.3f}" in summed.feedback
    assert (fit_least_squares(skewed.initial_page)[1] == skewed.initial_page.labels).all()
    accuracy = (fit_least_squares(skewed)[1] == skewed.labels).mean()
    assert (
        accuracy <= 0.8 and f"{accuracy:.1%}" in skewed.feedback and skewed.compute_accuracy() == 1
    )


def check_gradient_lesson(cat, columns, mean, update, regions, repeated, question):
    assert cat.contains_numbers(f"{softmax(cat.z)[1] - 1:.3f}") and not columns.weights.any()
    losses, trajectory = run_gradient_descent(mean, 0.1, 1)
    assert mean.contains_numbers(f"{trajectory[1, 0, 0] / -0.1:.3f}")
    assert update.contains_numbers(
        f"{trajectory[1, 0, 0]:.3f}", f"{losses[0]:.3f}", f"{losses[1]:.3f}"
    )
    assert regions.initial_page.contains_numbers(
        *(f"({a:g}, {b:g})" for a, b in trajectory[1, :, :2].round(3))
    )
    assert_allclose(regions.weights, trajectory[1], atol=1e-12)
    assert (
        regions.panels == ("plane",)
        and regions.answer == "All three"
        and regions.compute_accuracy() == 1
        and regions.contains_numbers("100%")
    )
    losses, trajectory = run_gradient_descent(repeated, 0.1, repeated.scene.run.step)
    assert (np.diff(np.linalg.norm(np.diff(trajectory, axis=0), axis=(1, 2))) < 0).all()
    assert repeated.answer == "Shorter" and repeated.contains_numbers(f"J = {losses[-1]:.3f}")
    w = run_gradient_descent(question, 0.4, 1)[1][1, 0, 0]
    assert f"{w:.3f}" in question.feedback and f"= −{w / 0.4:.2f}" in question.feedback


def check_rates_lesson(slow, good, oscillating, newton, diverging, single_step):
    best_loss = good.compute_best_linear_loss()
    assert (np.diff(slow.curve) < 0).all() and slow.compute_loss() > best_loss + 0.03
    assert slow.contains_numbers(
        f"{best_loss:.3f}", f"J = {slow.compute_loss():.3f}"
    ) and good.contains_numbers(f"{best_loss:.3f}")
    remaining_distance = np.linalg.norm(
        run_gradient_descent(slow, 0.003, 100)[1][-1] - good.weights
    )
    assert slow.answer == "Still far from ×"
    assert remaining_distance > 0.75 * np.linalg.norm(good.weights)
    assert (
        good.answer == "A few dozen"
        and round(good.scene.settings.lr / slow.scene.settings.lr) == 67
    )
    assert run_gradient_descent(slow, 0.003, 2_000)[0][-1] > best_loss + 0.001
    assert oscillating.answer == "Oscillate forever"
    assert oscillating.scene.settings.lr == 4 * good.scene.settings.lr
    assert newton.answer == "Two to five" and newton.curve[1] > best_loss + 1e-4
    assert good.curve[40] < best_loss + 0.001 < good.curve[20]
    assert_allclose(good.scene.reference_curves[0].losses, slow.curve[:101])
    losses, trajectory = run_gradient_descent(oscillating, 0.8, 400)
    assert_allclose(oscillating.curve[:50], losses[:50])
    assert (np.abs(np.diff(losses[-100:])) > 0.02).all() and (losses[20:] < log(2)).all()
    weight_errors = trajectory[-100:, 1, 1] - good.weights[1, 1]
    assert (weight_errors[1:] * weight_errors[:-1] < 0).all()
    assert newton.scene.run.step <= 5 and newton.contains_numbers(f"J = {best_loss:.3f}")
    losses, _ = run_gradient_descent(diverging, 2, diverging.scene.run.step)
    assert (losses[20:] > log(2)).all() and f"J = {losses[-1]:.3f}" in diverging.feedback
    losses, trajectory = run_gradient_descent(single_step, 2.2, 1)
    assert_allclose(trajectory[1, 1] - trajectory[1, 0], [2.2 / 2, 0, 0], atol=1e-12)
    assert (
        losses[1] == pytest.approx(0.562335, abs=1e-6) and f"{log(3):.3f}" in single_step.feedback
    )


def check_scaling_lesson(spread, zigzag, standardized_page, penguins, question, step_limit):
    assert spread.x[1].std() / spread.x[0].std() == pytest.approx(3, abs=0.05)
    assert (
        compute_axis_ratio(zigzag, zigzag.x) > 3
        and compute_axis_ratio(zigzag, standardize_features(zigzag.x)) < 1.5
    )
    updates = np.diff(run_gradient_descent(zigzag, zigzag.scene.settings.lr, 10)[1][:, 1, 1])
    assert zigzag.answer == "A zigzag" and standardized_page.answer == "Converge in a few steps"
    assert penguins.answer == "Five or fewer"
    assert (updates[1:] * updates[:-1] < 0).all()
    best_loss = zigzag.compute_best_linear_loss()
    assert zigzag.contains_numbers(f"J = {best_loss:.3f}") and standardized_page.contains_numbers(
        f"J = {best_loss:.3f}"
    )
    assert (
        run_gradient_descent(standardized_page, 2, 3, standardize=True)[0][-1]
        < best_loss + 0.001
        < zigzag.curve[10]
    )
    assert penguins.initial_page.contains_numbers(
        *(f"{mean:.0f} mm" for mean in penguins.x.mean(1))
    )
    slow_losses, unstable_losses = (curve.losses for curve in penguins.scene.reference_curves)
    assert (np.diff(slow_losses) < 0).all() and (np.diff(unstable_losses) > 0.1).sum() > 10
    assert run_gradient_descent(penguins, 1, 5, standardize=True)[0][-1] < min(
        *slow_losses, *unstable_losses
    )
    assert f"{standardize_features(question.x)[0, 3]:g}" in question.feedback
    assert run_gradient_descent(step_limit, 5, 10, standardize=True)[0][-1] < 0.15
    assert run_gradient_descent(step_limit, 0.001, 10, standardize=True)[0].min() > 0.15
    assert all(
        run_gradient_descent(step_limit, learning_rate, 10)[0].min() > 0.15
        for learning_rate in np.geomspace(1e-4, 100, 60)
    )


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    ("name", "check_lesson"),
    [
        ("cross-entropy", check_cross_entropy_lesson),
        ("rivals", check_rivals_lesson),
        ("gradient", check_gradient_lesson),
        ("rates", check_rates_lesson),
        ("scaling", check_scaling_lesson),
    ],
)
def test_lesson_matches_computed_values(create_driver, name, check_lesson, language):
    check_lesson(*play_lesson(create_driver(language=language), name))


def open_step(create_driver, name, index):
    driver = create_driver()
    driver.session.lesson_player.open(load_lesson(name), index)
    driver.wait_until_idle()
    return driver


def check_challenge(driver):
    driver.click_widget(driver.central_widget.lesson_bar.check_button)
    return driver.session.lesson_player.feedback.is_correct


def test_dragging_boundaries_approaches_optimal_loss(create_driver):
    driver = open_step(create_driver, "cross-entropy", 5)
    for index in [0, 1, 2] * 2:
        drag_boundary_through(driver, index, (0, 0))  # where the three clusters meet
    assert check_challenge(driver)


@pytest.mark.parametrize(
    "name, index, failing_rate, passing_rate, step_count",
    [("rates", 4, "0.8", "2", 20), ("rates", 5, "1", "2.1", 1), ("scaling", 5, "1", "5", 10)],
)
def test_learning_rate_can_be_changed_after_reset(
    create_driver, name, index, failing_rate, passing_rate, step_count
):
    driver = open_step(create_driver, name, index)
    fields = driver.central_widget.lesson_bar.step_controls.fields
    if name == "scaling":
        driver.select_option(fields["standardize"], "On")
    for learning_rate in (failing_rate, passing_rate):
        driver.trigger_action("reset")
        driver.fill_field(fields["lr"], learning_rate)
        driver.press_keys("Return")
        for _ in range(step_count):
            driver.trigger_action("step")
        assert check_challenge(driver) == (learning_rate == passing_rate)
