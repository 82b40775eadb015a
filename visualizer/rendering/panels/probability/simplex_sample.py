"""Selects points of the compared classes, and maps their probabilities into the simplex."""

import math
from dataclasses import replace

import numpy as np

from visualizer.analysis.point_sampling import compute_finite_logits, sample_indices
from visualizer.model.array_types import FloatArray
from visualizer.model.classifier import Model
from visualizer.model.softmax import predict_classes, softmax
from visualizer.rendering.panels.feature_space.sample import select_subset
from visualizer.scene.dataset import GOLDEN_RATIO, Dataset

TRIANGLE_HEIGHT = math.sqrt(3) / 2
# The corner of each class, as a column, by the number of classes.
CORNERS: frozendict[int, FloatArray] = frozendict(
    {
        2: np.array([[0.0, 1], [0, 0]]),
        3: np.array([[0.0, 1, 0.5], [0, 0, TRIANGLE_HEIGHT]]),
    }
)
BAND_HALF_HEIGHT = 0.14  # with two classes, points are offset this far from the line


class SimplexSample:
    """At most `max_count` points of the classes `labels`, with their indices into `dataset`."""

    def __init__(self, dataset: Dataset, labels: tuple[int, ...], max_count: int) -> None:
        candidates = np.flatnonzero(np.isin(dataset.labels, labels))
        self.labels = labels
        self.indices = candidates[sample_indices(len(candidates), max_count)]
        self.is_complete = len(self.indices) == len(candidates)
        self.dataset = select_subset(dataset, self.indices)


class SimplexPoints:
    """The positions of `sample` in the simplex, for one model and one temperature."""

    def __init__(self, sample: SimplexSample, model: Model, temperature: float) -> None:
        self.sample = sample
        self.temperature = temperature
        self._rows = model.class_to_row[list(sample.labels)]
        dataset = sample.dataset
        logits = compute_finite_logits(model, dataset.xy)
        positions = CORNERS[len(sample.labels)] @ self.compute_probabilities(logits)
        if len(sample.labels) == 2:
            # A low-discrepancy offset from the ID is uniform, and constant during training.
            positions[1] = BAND_HALF_HEIGHT * (2 * (dataset.point_ids * GOLDEN_RATIO % 1) - 1)
        self.dataset = replace(dataset, xy=positions, image_shape=None)
        predictions = model.active_classes[predict_classes(logits)]
        self.misclassified = (predictions != dataset.labels) & model.has_nonzero_output

    def compute_probabilities(self, logits: FloatArray) -> FloatArray:
        """Return the compared classes' probabilities, rescaled so that each column sums to 1.

        `logits` has a row for each active class.
        """
        return softmax(logits[self._rows] / self.temperature)
