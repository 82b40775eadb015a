"""The lecture's worked examples, and answers that others have published."""

import math

import numpy as np
import pytest

from visualizer.analysis.softmax_breakdown import LossBreakdown, SoftmaxBreakdown
from visualizer.common import number_formatting
from visualizer.model.softmax import cross_entropy, hardmax, one_hot, sigmoid, softmax
from visualizer.model.training.settings import Settings
from visualizer.scene.calculator import CalculatorState, ImageInput
from visualizer.scene.scene import Scene
from visualizer.storage.builtin_datasets import make_dataset


def test_softmax_of_5_2_minus_1_3():
    breakdown = SoftmaxBreakdown.from_calculator(CalculatorState())
    t = [float(number_formatting.format_exp(z)) for z in breakdown.z]
    assert t == pytest.approx([148.4, 7.4, 0.4, 20.1], abs=0.05)
    assert number_formatting.format_exp(breakdown.log_sum_exp) == "176.3"
    assert breakdown.a == pytest.approx([0.842, 0.042, 0.002, 0.114], abs=5e-4)
    assert hardmax(breakdown.z[:, None]).ravel().tolist() == [1, 0, 0, 0]


def test_the_formulas_take_a_plain_vector():
    z = np.array([5, 2, -1, 3])
    assert softmax(z) == pytest.approx([0.842, 0.042, 0.002, 0.114], abs=5e-4)
    assert hardmax(z).tolist() == [1, 0, 0, 0]
    assert cross_entropy(z, softmax(z), one_hot(1, 4)) == pytest.approx(
        -math.log(0.04192), abs=1e-3
    )
    assert softmax(np.array([1000, 1001, 1002])) == pytest.approx([0.09, 0.2447, 0.6652], abs=1e-4)


def test_loss_and_gradient_at_probability_0_2():
    breakdown = LossBreakdown.from_logits(np.log([[0.3], [0.2], [0.1], [0.4]]), np.array([1]))
    assert breakdown.losses[0] == pytest.approx(1.609, abs=5e-4)
    assert breakdown.dz.ravel() == pytest.approx([0.3, -0.8, 0.1, 0.4])


def test_total_and_mean_loss_of_three_points():
    predicted = np.array([[0.3, 0.3, 0.4], [0.3, 0.4, 0.3], [0.1, 0.2, 0.7]]).T
    losses = LossBreakdown.from_logits(np.log(predicted).copy(), np.array([2, 1, 0])).losses
    assert (losses.sum(), losses.mean()) == pytest.approx((4.135, 1.378), abs=5e-4)


@pytest.mark.parametrize("class_count", [2, 3, 4, 5, 6, 10])
def test_untrained_loss_is_ln_c(class_count):
    run = Scene.from_dataset(make_dataset(f"blobs{class_count}")).run
    assert run.train_evaluation.loss == pytest.approx(math.log(class_count))
    assert run.chance_loss == pytest.approx(math.log(class_count))
    assert not run.misclassified.any()


def test_image_logits():
    rows = ((0.01, 0, 0, 0, 1), (0, 0.01, 0, 0, -1), (0, 0, 0.1, -0.5, 0))
    assert ImageInput((56, 231, 24, 2), rows).logits == pytest.approx((1.56, 1.31, 1.4))


def test_two_classes_are_logistic_regression():
    z = np.random.default_rng(0).normal(0, 5, (2, 50))
    y = np.arange(50) % 2
    p = 1 / (1 + np.exp(z[0] - z[1]))
    assert softmax(z)[1] == pytest.approx(p)
    assert sigmoid(z[1] - z[0]) == pytest.approx(p)
    assert LossBreakdown.from_logits(z, y).losses == pytest.approx(
        -y * np.log(p) - (1 - y) * np.log(1 - p)
    )


def test_gerons_iris_probabilities():
    run = Scene.from_dataset(make_dataset("iris"), Settings(l2=1 / 1500)).run.solve_to_optimum()
    a = softmax(run.model.compute_logits(np.array([[5.0], [2.0]]))).ravel()
    assert a[0] == pytest.approx(6.38e-07, rel=0.01)
    assert a[1:] == pytest.approx([0.0574930, 0.9425064], abs=1e-5)


def test_huge_logits_stay_finite():
    breakdown = LossBreakdown.from_logits(np.array([[1e300], [-1e300], [0]]), np.array([1]))
    assert breakdown.a.ravel().tolist() == [1, 0, 0]
    assert breakdown.losses.tolist() == [2e300]


def test_a_tie_goes_to_the_first_class():
    assert hardmax(np.array([[0, 1], [0, 2], [0, 2]])).tolist() == [[1, 0], [0, 1], [0, 0]]
