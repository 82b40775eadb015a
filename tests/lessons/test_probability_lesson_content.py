"""Check each statement of the lessons likelihood, derivative and confidence against its scene."""

import numpy as np
import pytest
from lesson_pages import format_values, play_lesson, softmax
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, precision_score, recall_score

from visualizer.lessons.lesson import load_lesson

LECTURE_LOGITS = np.array([5.0, 2, -1, 3])


def get_true_class_probabilities(page):
    return softmax(page.compute_logits(page.x))[page.labels, np.arange(len(page.labels))]


def compute_cat_loss(z):
    return -np.log(softmax(z)[1])


def compute_confidences(page, temperature=1):
    logits = page.compute_logits(page.x) / temperature
    return softmax(logits - logits.max(axis=0)).max(axis=0)


def measure_calibration(page, temperature=1):
    """Return the mean confidence, accuracy and expected calibration error on the test points."""
    test_mask = page.scene.run.points.test_mask
    confidences = compute_confidences(page, temperature)[test_mask]
    is_correct = (page.compute_logits(page.x).argmax(axis=0) == page.labels)[test_mask]
    accuracies, mean_confidences = calibration_curve(
        is_correct, confidences, n_bins=10, strategy="uniform"
    )
    counts = np.histogram(confidences, 10, (0, 1))[0]
    error = np.average(np.abs(accuracies - mean_confidences), weights=counts[counts > 0])
    return confidences.mean(), is_correct.mean(), error


def format_percentages(*fractions):
    return [f"{fraction:.1%}" for fraction in fractions]


def get_mistake_values(lesson_name):
    challenge = load_lesson(lesson_name).steps[-1].challenge
    return [value for value, _ in challenge.common_mistakes]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_likelihood_lesson(create_driver, language):
    driver = create_driver(language=language)
    share, shifted, ratios, large, product, logarithm, training, challenge = play_lesson(
        driver, "likelihood"
    )
    assert share.z.tolist() == LECTURE_LOGITS.tolist()
    assert share.contains_numbers("-0.111")
    assert shifted.z.tolist() == (LECTURE_LOGITS + 10).tolist()
    assert shifted.contains_numbers(format_values(shifted.z / 49))
    assert softmax(shifted.z) == pytest.approx(softmax(share.z))
    assert softmax(ratios.z)[1:] / softmax(ratios.z)[:-1] == pytest.approx(2.718, abs=5e-4)
    other, cat = softmax(large.z)
    assert large.correct_choice.startswith(f"{cat / other:.1f}")
    assert large.contains_numbers(format_values([other, cat]))

    assert get_true_class_probabilities(product) == pytest.approx([0.4, 0.4, 0.1])
    assert softmax(product.compute_logits(product.x)).max(axis=0) == pytest.approx([0.4, 0.4, 0.7])
    assert product.correct_choice == "0.4 × 0.4 × 0.1"
    assert product.contains_numbers("0.4 × 0.4 × 0.1 = 0.016")
    assert logarithm.contains_numbers("-ln 0.016", "0.916 + 0.916 + 2.303 = 4.135")

    assert get_true_class_probabilities(training.initial_page) == pytest.approx(1 / 3)
    assert training.initial_page.contains_numbers("90", "1.146×10⁻⁴³")
    assert f"{3.0**-90:.3e}" == "1.146e-43"
    probabilities = get_true_class_probabilities(training)
    assert training.correct_choice in ("It rises", "上升")
    assert (np.diff(training.curve) < 0).all()
    assert np.median(probabilities) > 0.95
    assert training.contains_numbers(f"{probabilities.prod():.3e}"[:5])

    assert get_true_class_probabilities(challenge).prod() == pytest.approx(0.18)
    assert "0.8 × 0.9 × 0.25" in challenge.feedback
    assert f"{-np.log(0.18):.3f}" in challenge.feedback
    assert get_mistake_values("likelihood") == pytest.approx(
        [0.8 * 0.9 * 0.75, -np.log(0.18)], abs=5e-4
    )


@pytest.mark.parametrize("language", ["en", "zh"])
def test_derivative_lesson(create_driver, language):
    driver = create_driver(language=language)
    nudge, slopes, first_line, second_line, weight, matrix, check, challenge = play_lesson(
        driver, "derivative"
    )
    z = LECTURE_LOGITS
    for page in (nudge, slopes, first_line, second_line):
        assert page.z.tolist() == z.tolist()
    measured = [
        (compute_cat_loss(z + step) - compute_cat_loss(z)) / 0.01 for step in 0.01 * np.eye(4)
    ]
    assert measured == pytest.approx([0.843, -0.958, 0.002, 0.114], abs=5e-4)
    assert nudge.initial_page.contains_numbers(f"{compute_cat_loss(z):.3f}")
    assert nudge.correct_choice in ("It rises", "上升")
    assert nudge.contains_numbers("0.01 × 0.843")
    assert slopes.correct_choice == "ŷ − y"
    assert slopes.contains_numbers("(0.842, -0.958, 0.002, 0.114)")
    assert first_line.contains_numbers(f"ln 176.3 - 2 = {np.log(np.exp(z).sum()) - 2:.3f}")

    for page in (weight, matrix):
        assert page.x.T.tolist() == [[2, -1]]
        assert get_true_class_probabilities(page) - 1 == pytest.approx([-0.7])
    assert weight.correct_choice == "−0.7 × 2"
    assert weight.contains_numbers("-1.400")

    def compute_loss(offset):
        logits = check.compute_logits(check.x) + np.outer([offset, 0, 0], check.x[0])
        return log_loss(check.labels, softmax(logits).T)

    upper_loss = compute_loss(0.01)
    lower_loss = compute_loss(-0.01)
    gradient_text = f"{(upper_loss - lower_loss) / 0.02:.3f}"
    assert check.contains_numbers(f"({upper_loss:.6f} - {lower_loss:.6f}) / 0.02 = {gradient_text}")
    assert check.text.count(gradient_text) == 2

    assert get_true_class_probabilities(challenge) == pytest.approx([0.6])
    assert challenge.x[0, 0] == 3
    assert "−1.2" in challenge.feedback
    assert get_mistake_values("derivative") == pytest.approx([0.6 - 1, 0.6 * 3])

    driver.session.lesson_player.open(load_lesson("derivative"), 3)
    driver.wait_until_idle()
    assert driver.read_column("ΔL/0.01") == pytest.approx(measured, abs=5e-4)


def test_confidence_lesson(create_driver):
    pages = play_lesson(create_driver(), "confidence")
    far, corner, linear, overfit, temperature, scaled, rare, matrix, shifted, challenge = pages
    assert softmax(far.z).max() > 0.99
    assert "99%" in far.correct_choice
    assert far.contains_numbers(f"{min(softmax(far.z)[1], 0.9999):.2%}")
    assert compute_confidences(far).mean() == pytest.approx(0.75, abs=0.02)
    assert softmax(corner.z).max() > compute_confidences(corner).max()

    *_, error = measure_calibration(linear)
    assert error < 0.04
    assert linear.contains_numbers(*format_percentages(error))

    assert overfit.initial_page.contains_numbers("90")
    assert measure_calibration(overfit.initial_page)[2] < 0.04  # the plot does not show the answer
    assert overfit.correct_choice == "Confidence is higher"
    for page in (overfit, temperature.initial_page):
        confidence, accuracy, _ = measure_calibration(page)
        assert confidence > accuracy + 0.2
        assert page.contains_numbers(*format_percentages(confidence, accuracy))
    training_mask = ~overfit.scene.run.points.test_mask
    assert compute_confidences(overfit)[training_mask].mean() == pytest.approx(
        overfit.compute_accuracy(training_mask), abs=0.08
    )
    assert temperature.correct_choice == "It stays the same"
    scaled_confidence, scaled_accuracy, scaled_error = measure_calibration(scaled, 10)
    assert scaled_accuracy == accuracy
    assert scaled_error < 0.06
    assert scaled.contains_numbers("T = 10", *format_percentages(scaled_confidence, accuracy))

    class_sizes = np.bincount(rare.labels)
    shares = class_sizes / class_sizes.sum()
    assert class_sizes[2] == 24
    assert f"{shares[0]:.0%}" == "81%"
    reference = LogisticRegression(alpha=1e-9, tol=1e-9, max_iter=2000).fit(rare.x.T, rare.labels)
    assert rare.weights == pytest.approx(np.c_[reference.coef_, reference.intercept_], abs=2e-3)
    assert (matrix.weights == rare.weights).all()
    assert shifted.weights == pytest.approx(
        rare.weights - np.outer(np.log(shares), [0, 0, 1]), abs=1e-3
    )
    predictions = reference.predict(rare.x.T)
    recalls = recall_score(rare.labels, predictions, average=None)
    precision = precision_score(rare.labels, predictions, average=None)[2]
    assert rare.initial_page.contains_numbers(*format_percentages(rare.compute_accuracy()))
    assert f"{round(recalls[2], 1):.0%}" in rare.correct_choice
    assert recalls[0] > 0.8
    assert (predictions[rare.labels == 2] == 0).mean() > 0.5
    assert rare.contains_numbers(*format_percentages(recalls[2]))
    assert matrix.contains_numbers(*format_percentages(recalls[2], precision))
    predictions = shifted.compute_logits(shifted.x).argmax(axis=0)
    shifted_recall = recall_score(rare.labels, predictions, average=None)[2]
    shifted_precision = precision_score(rare.labels, predictions, average=None)[2]
    assert shifted_recall > recalls[2]
    assert shifted_precision < precision
    assert shifted.contains_numbers(*format_percentages(shifted_recall, shifted_precision))

    assert measure_calibration(challenge)[2] > 0.08 >= measure_calibration(challenge, 5)[2]
    assert "T = 5" in challenge.feedback
    confidence, accuracy, _ = measure_calibration(challenge, 20)
    assert confidence < accuracy - 0.1
