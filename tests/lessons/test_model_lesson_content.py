"""Check the text and answers of the model lessons against independent computations."""

from math import log

import numpy as np
import pytest
from lesson_pages import (
    drag_boundary_through,
    expit,
    format_values,
    play_lesson,
    read_page,
    softmax,
)
from numpy.testing import assert_allclose

from visualizer.lessons.lesson import load_lesson

LECTURE_Z = np.array([5, 2, -1, 3])


@pytest.fixture(params=["en", "zh"])
def driver(request, create_driver):
    return create_driver(language=request.param)


def open_step(driver, name, step_number):
    driver.session.lesson_player.open(load_lesson(name), step_number - 1)
    driver.wait_until_idle()


def check_answer(driver, answer=None):
    if answer is not None:
        driver.fill_field(driver.central_widget.lesson_bar.answer_field, f"{answer:.3f}")
    driver.click_widget(driver.central_widget.lesson_bar.check_button)
    return driver.session.lesson_player.feedback


def test_scores_lesson_matches_computed_values(driver):
    logits, exponentials, probabilities, example, network, image, question, uncertain = play_lesson(
        driver, "scores"
    )
    for page in (logits, exponentials, probabilities, example, network):
        assert_allclose(page.z, LECTURE_Z)
    assert logits.compute_accuracy() == 1
    assert probabilities.contains_numbers("148.4 / 176.3 = 84.2%")
    assert example.contains_numbers("(-1.5, -2)")
    assert image.contains_numbers("(56, 231, 24, 2)", "12,288")
    assert_allclose(image.z, [-0.07, 1.91, 0.59])
    assert f"{softmax(question.z)[0]:.4f}" in question.feedback
    assert f"{np.exp(question.z[0]):.3f} / {np.exp(question.z).sum():.2f}" in question.feedback
    assert softmax(uncertain.initial_page.z).max() > 0.37
    assert_allclose(np.sort(softmax(uncertain.z))[1:], 1 / 3, atol=0.01)


def test_hardmax_lesson_matches_computed_values(driver):
    hard, soft, low_temperature, high_temperature, sampled, question, small_margin = play_lesson(
        driver, "hardmax"
    )
    for page in (hard, soft, low_temperature, high_temperature, sampled):
        assert_allclose(page.z, LECTURE_Z)
    assert (hard.scene.display.shading, soft.scene.display.shading) == ("flat", "soft")
    assert low_temperature.contains_numbers("T = 0.5", f"{softmax(LECTURE_Z / 0.5)[0]:.3f}")
    assert np.ptp(softmax(LECTURE_Z / high_temperature.scene.display.temperature)) < 0.15
    # A temperature would add a column that holds the answer.
    assert (
        question.initial_page.scene.display.temperature,
        question.scene.display.temperature,
    ) == (1, 2)
    assert question.contains_numbers("(4, 2, 0)", "T = 2")
    assert (
        f"({np.exp(2):.3f} + {np.e:.3f} + 1) = {softmax(question.z / 2)[0]:.3f}"
        in question.feedback
    )
    assert small_margin.z.argmax() == 0 and 0.25 < softmax(small_margin.z)[0] < 0.3


def test_sampling_step_draws_one_class_at_low_temperature(create_driver):
    driver = create_driver()
    open_step(driver, "hardmax", 5)
    counts = np.array(driver.read_column("Draws")[:4], float)
    assert counts.sum() == 100
    assert_allclose(counts / 100, softmax(LECTURE_Z / 2), atol=0.1)
    driver.workspace.set_display_options(temperature=0.2)
    driver.wait_until_idle()
    assert_allclose(np.array(driver.read_column("Draws")[:4], float), [100, 0, 0, 0])


def test_boundaries_lesson_matches_computed_values(driver):
    three, lines, four, five, six, manual, crossing = play_lesson(driver, "boundaries")
    for class_count, page in enumerate((three, four, five, six), 3):
        assert len(page.weights) == class_count and page.compute_accuracy() > 0.93
    assert three.initial_page.contains_numbers("90", "3") and three.contains_numbers(
        f"{three.compute_accuracy():.1%}"
    )
    assert lines.scene.display.show_extended_lines and five.scene.display.show_weight_vectors
    assert three.answer == "Straight lines" and three.weights.shape == (3, 3)
    assert five.answer == "Toward A's points" and six.answer == "Yes, a polygon"
    for label, w in enumerate(five.weights[:, :2]):
        centroid = five.x[:, five.labels == label].mean(1)
        assert w @ centroid > 0.9 * np.linalg.norm(w) * np.linalg.norm(centroid)
    center_class = six.compute_logits_at((0, 0)).argmax()
    angles = np.linspace(0, 2 * np.pi, 360)
    assert center_class == six.weights[:, 2].argmax()
    assert center_class not in six.compute_logits(
        5 * np.array([np.cos(angles), np.sin(angles)])
    ).argmax(0)
    assert manual.initial_page.compute_accuracy() < 0.8 and manual.compute_accuracy() >= 0.95
    # The solution changes only the biases.
    assert_allclose(manual.weights[:, :2], manual.initial_page.weights[:, :2])
    assert_allclose(crossing.weights, [[1, 2, 1], [3, 1, -4]])
    assert np.ptp(crossing.compute_logits_at((2.5, 0))) == 0 and "2.5" in crossing.feedback


def test_planes_lesson_matches_computed_values(driver):
    logit_planes, intersections, probability_surfaces, tilted, triple_point, raised_bias = (
        play_lesson(driver, "planes")
    )
    for page in (logit_planes, intersections, probability_surfaces):
        assert_allclose(page.weights, np.eye(3))
    assert intersections.scene.display.query_point == (1, 1) and np.ptp(intersections.z) == 0
    assert probability_surfaces.scene.display.show_probability_surfaces
    assert_allclose(tilted.weights - logit_planes.weights, [[0, -1, 2]] * 3)
    for page in (probability_surfaces, tilted):
        assert page.contains_numbers("(1, 0)", format_values(softmax(np.array([1, 0, 1]))))
    assert_allclose(triple_point.weights, [[2, 0, 0], [1, 2, 0], [0, 0, 3]])
    assert (
        np.ptp(triple_point.compute_logits_at((1.5, 0.75))) == 0 and "0.75" in triple_point.feedback
    )
    assert raised_bias.initial_page.compute_accuracy() < raised_bias.compute_accuracy() == 1
    assert np.count_nonzero(raised_bias.weights - raised_bias.initial_page.weights) == 1
    max_other_logits = raised_bias.compute_logits(raised_bias.x)[:2].max(0)
    is_c = raised_bias.labels == 2
    assert (max_other_logits[is_c].max(), max_other_logits[~is_c].min()) == (2, 3)


def test_logistic_lesson_matches_computed_values(driver):
    sigmoid, tie, one_row, loss, question, odds = play_lesson(driver, "logistic")
    logit_difference = sigmoid.z[1] - sigmoid.z[0]
    assert sigmoid.contains_numbers(f"σ({logit_difference:g}) = {expit(logit_difference):.4f}")
    assert tie.z[0] == tie.z[1] and tie.contains_numbers("0.5000")
    assert_allclose(one_row.weights, tie.weights - tie.weights[0])
    p = expit(loss.z[1] - loss.z[0])
    y = loss.labels[0]
    assert loss.contains_numbers(f"a₂ = {p:.4f}", f"L = {-y * log(p) - (1 - y) * log(1 - p):.3f}")
    assert question.contains_numbers("(3, 1.5)") and f"{expit(1.5 - 3):.4f}" in question.feedback
    assert softmax(odds.z)[1] / softmax(odds.z)[0] == pytest.approx(9, abs=0.01)
    assert f"ln 9 = {log(9):.3f}" in odds.feedback


@pytest.mark.parametrize(
    "name, step_number, answer, expected_message",
    [
        ("scores", 7, 1 / (1 + 0 + 2), "Take eᶻ first"),
        ("scores", 7, softmax(np.array([1, 2]))[0], "still counts"),
        ("hardmax", 6, softmax(np.array([4, 2, 0]))[0], "T = 1"),
        ("hardmax", 6, softmax(np.array([8, 4, 0]))[0], "multiplies"),
        ("boundaries", 7, (4 - 1) / 2, "Subtract the biases"),
        ("planes", 5, 3 / 2, "its x₁"),
        ("logistic", 5, expit(1.5), "A's probability"),
    ],
)
def test_known_incorrect_answer_gets_specific_feedback(
    create_driver, name, step_number, answer, expected_message
):
    driver = create_driver()
    open_step(driver, name, step_number)
    feedback = check_answer(driver, answer)
    assert not feedback.is_correct and expected_message in feedback.text


@pytest.mark.parametrize(
    "name, step_number, incorrect_position, correct_position",
    [("scores", 8, (0, -0.5), (1.5, -0.5)), ("logistic", 6, (-3, 0), (1, -2.9))],
)
def test_dragging_query_point_meets_goal(
    create_driver, name, step_number, incorrect_position, correct_position
):
    driver = create_driver()
    open_step(driver, name, step_number)
    for end, is_correct in ((incorrect_position, False), (correct_position, True)):
        driver.drag_plot(driver.scene.display.query_point, end)
        assert check_answer(driver).is_correct is is_correct


def test_dragging_boundaries_meets_goal(create_driver):
    driver = create_driver()
    open_step(driver, "boundaries", 6)
    assert not check_answer(driver).is_correct
    # Each drag also shifts the other two boundaries, so two iterations are needed.
    for index in [0, 1, 2] * 2:
        drag_boundary_through(driver, index, (0, 0.4))
    assert check_answer(driver).is_correct


def test_loss_text_updates_when_selected_point_moves(create_driver):
    driver = create_driver()
    open_step(driver, "logistic", 4)
    driver.drag_plot((2, 1), (-4, 4))
    page = read_page(driver)
    assert page.compute_loss(0) > 4 and page.contains_numbers(f"L = {page.compute_loss(0):.3f}")
