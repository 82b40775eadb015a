"""Test that drawings are centered and scaled like a dataset's images."""

import numpy as np
import pytest
from digit_strokes import EVALUATION_DIGITS, TUNING_DIGITS, generate_drawings, parse_strokes
from numpy.testing import assert_allclose
from scipy import ndimage
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

from visualizer.analysis.stroke_rasterization import ImageStatistics, rasterize_strokes, shift_image

DIGITS = load_digits()
IMAGES = DIGITS.images / 16
STATISTICS = ImageStatistics.from_images(IMAGES)


@pytest.mark.parametrize(
    ("digits", "min_accuracy"),
    [(TUNING_DIGITS, 0.85), (EVALUATION_DIGITS, 0.8)],
    ids=["tuning", "evaluation"],
)
def test_reference_classifier_recognizes_drawings(digits, min_accuracy):
    classifier = LogisticRegression(alpha=0.001, max_iter=500).fit(
        IMAGES.reshape(-1, 64), DIGITS.target
    )
    labels, drawings = zip(*generate_drawings(digits, 6, 1, (0.3, 0.85), 0.3), strict=True)
    pixels = [rasterize_strokes(strokes, STATISTICS).ravel() for strokes in drawings]
    assert classifier.score(pixels, labels) >= min_accuracy


def test_image_does_not_depend_on_position_or_size():
    (stroke,) = parse_strokes(TUNING_DIGITS[2][0])
    large = rasterize_strokes([0.9 * stroke + 0.5], STATISTICS)
    assert_allclose(rasterize_strokes([0.2 * stroke + (0.2, 0.8)], STATISTICS), large, atol=0.02)
    assert large.sum() == pytest.approx(IMAGES.sum(axis=(1, 2)).mean(), rel=0.05)
    assert_allclose(ndimage.center_of_mass(large), ndimage.center_of_mass(IMAGES.mean(0)), atol=0.4)


def test_drawing_follows_the_margins_and_the_polarity_of_the_dataset():
    images = 255 - 255 * np.pad(IMAGES.repeat(2, 1).repeat(2, 2), [(0, 0), (6, 6), (6, 6)])
    statistics = ImageStatistics.from_images(np.stack([images] * 3, axis=-1))
    image = rasterize_strokes([((0.1, 0.0), (0.1, 1.0))], statistics)
    assert image.shape == (28, 28, 3)
    assert np.flatnonzero(image[:, 14, 0] < 128).tolist() == list(range(6, 22))
    assert (image[:, :8] == 255).all()


@pytest.mark.parametrize("strokes", [(), (((0.5, 0.5),),), (((0, 0), (1, 0)), ((1, 1), (1, 1)))])
@pytest.mark.parametrize("images", [IMAGES, np.ones((3, 2, 5))], ids=["digits", "constant"])
def test_degenerate_input_gives_values_in_range(images, strokes):
    image = rasterize_strokes(strokes, ImageStatistics.from_images(images))
    assert image.shape == images.shape[1:]
    assert images.min() <= image.min() <= image.max() <= images.max()


@pytest.mark.parametrize("shift", [(1, 0), (-2, 3), (0, -1), (8, 0), (-64, 64)])
def test_shift_matches_scipy(shift):
    expected = ndimage.shift(IMAGES[3], shift[::-1], order=0, cval=0.25)
    assert_allclose(shift_image(IMAGES[3], shift, 0.25), expected)
