"""Check each statement of the digits lesson against its scene."""

import numpy as np
import pytest
from lesson_pages import play_lesson, softmax

from visualizer.analysis.image_breakdown import compute_query_image


def compute_probabilities(page, image):
    return softmax(page.compute_logits(image.reshape(-1, 1)))[:, 0]


def compute_test_accuracy(page):
    return page.compute_accuracy(page.scene.run.points.test_mask)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_digits_lesson_matches_computed_values(create_driver, language):
    driver = create_driver(language=language, size=(1024, 768))
    vector, weights, drawing, unshifted, shifted, network, challenge = play_lesson(driver, "digits")

    assert vector.contains_numbers("(56, 231, 24, 2)")

    zero_weights = weights.weights[0, :-1].reshape(8, 8)
    assert (zero_weights[3:5, 3:5] < 0).all()
    assert (zero_weights[2:6, 2] > 0).all() and (zero_weights[2:6, 6] > 0).all()
    assert weights.correct_choice in ("Negative", "负数")
    linear_accuracy = compute_test_accuracy(weights)
    assert weights.contains_numbers(f"{linear_accuracy:.1%}")

    probabilities = compute_probabilities(drawing, compute_query_image(drawing.scene))
    assert probabilities.argmax() == 3
    assert drawing.contains_numbers(" 3", f"{probabilities[3]:.3f}")

    image = unshifted.x[:, 10].reshape(8, 8)
    assert unshifted.labels[10] == compute_probabilities(unshifted, image).argmax() == 0
    assert (compute_query_image(unshifted.scene) == image).all()
    probabilities = compute_probabilities(shifted, np.pad(image, [(0, 0), (1, 0)])[:, :8])
    assert probabilities.argmax() == 1
    assert unshifted.answer == "Another digit"
    assert image[3:5, 2].min() > 0.5 and (unshifted.weights[0, [27, 35]] < 0).all()
    assert shifted.contains_numbers(" 1", f"{probabilities[1]:.3f}")

    assert [len(layer) for layer in network.scene.run.model.layers] == [25, 25, 10]
    assert network.initial_page.contains_numbers(f"{linear_accuracy:.0%}")
    assert network.contains_numbers(f"{compute_test_accuracy(network):.1%}")
    assert abs(compute_test_accuracy(network) - linear_accuracy) < 0.015
    assert network.correct_choice in ("About the same", "大致相同")
    assert weights.compute_accuracy() > 0.97  # almost linearly separable

    assert challenge.feedback.count(str(challenge.weights.size)) == 2  # the answer and its formula
    assert f"{sum(layer.size for layer in network.scene.run.model.layers):,}" in challenge.feedback
