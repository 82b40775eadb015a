"""Compares a model's confidence, its largest probability, with its accuracy."""

from typing import NamedTuple

import numpy as np

from visualizer.analysis.point_sampling import compute_finite_logits, get_frame_point_limit
from visualizer.common.errors import ProgressCallback, ignore_progress
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.classifier import Model
from visualizer.model.softmax import predict_classes, softmax
from visualizer.model.training.problem import LabeledPoints

BIN_COUNT = 10
BIN_EDGES = np.linspace(0, 1, BIN_COUNT + 1)
MAX_BATCH_SIZE = 8_192


class Calibration(NamedTuple):
    """Totals for each bin of confidence. A bin includes its upper edge, as in scikit-learn."""

    counts: IntArray
    correct_counts: FloatArray
    confidence_sums: FloatArray

    @property
    def point_count(self) -> int:
        return int(self.counts.sum())

    @property
    def accuracy(self) -> float:
        return float(self.correct_counts.sum()) / self.point_count

    @property
    def mean_confidence(self) -> float:
        return float(self.confidence_sums.sum()) / self.point_count

    @property
    def expected_error(self) -> float:
        """The mean of |accuracy − mean confidence| over the bins, weighted by their counts."""
        return float(np.abs(self.correct_counts - self.confidence_sums).sum()) / self.point_count


def get_evaluation_indices(points: LabeledPoints) -> IntArray:
    """Return the indices of the test points or, if there are none, of all points."""
    return np.flatnonzero(points.test_mask == points.has_test_points)


def compute_calibration(
    model: Model,
    points: LabeledPoints,
    indices: IntArray,
    temperature: float,
    progress: ProgressCallback = ignore_progress,
) -> Calibration:
    """Bin the `points` at `indices` by the largest entry of softmax(z / `temperature`)."""
    confidences = np.empty(len(indices))
    is_correct = np.empty(len(indices), bool)
    batch_size = get_frame_point_limit(model, MAX_BATCH_SIZE)
    for start in range(0, len(indices), batch_size):
        progress(start / len(indices))
        batch = slice(start, start + batch_size)
        logits = compute_finite_logits(model, points.x.take(indices[batch], axis=1))
        confidences[batch] = softmax(logits / temperature).max(axis=0)
        predictions = model.active_classes[predict_classes(logits)]
        is_correct[batch] = predictions == points.labels[indices[batch]]
    bins = np.searchsorted(BIN_EDGES[1:-1], confidences)
    return Calibration(
        np.bincount(bins, minlength=BIN_COUNT),
        np.bincount(bins, is_correct, BIN_COUNT),
        np.bincount(bins, confidences, BIN_COUNT),
    )
