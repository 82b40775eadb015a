"""Selects the model inputs for the feature space plot: a sample of points and a grid."""

from dataclasses import replace

import numpy as np

from visualizer.analysis.point_sampling import sample_indices
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.rendering.axis import round_up_to_mantissa
from visualizer.scene.dataset import Dataset
from visualizer.scene.view_range import Point, ViewRange

MAX_SAMPLE_SIZE = 2_048
MAX_GRID_CELLS = 12  # along each side
NODES_PER_LINE = 41


class PointSample:
    """All points of a small dataset, or a uniform random sample of a large one."""

    def __init__(self, dataset: Dataset) -> None:
        self.indices = sample_indices(len(dataset), MAX_SAMPLE_SIZE)
        self.dataset = select_subset(dataset, self.indices)
        self.grid = _create_grid_lines(ViewRange.from_dataset(self.dataset))

    def sort_classes_by_distance(self, position: Point) -> list[int]:
        """Return all classes, sorted by the distance from `position` to their nearest point."""
        dataset = self.dataset
        axis_scale = 1 if dataset.equal_axes else ViewRange.from_dataset(dataset).span
        distances = np.full(len(dataset.classes), np.inf)
        np.minimum.at(
            distances, dataset.labels, np.hypot(*((dataset.xy.T - position) / axis_scale).T)
        )
        return sorted(range(len(distances)), key=lambda label: distances[label])


def select_subset(dataset: Dataset, indices: IntArray) -> Dataset:
    return replace(
        dataset,
        xy=dataset.xy[:, indices],
        labels=dataset.labels[indices],
        point_ids=dataset.point_ids[indices],
        split_keys=dataset.split_keys[indices],
    )


def _create_grid_lines(view: ViewRange) -> FloatArray:
    """Return grid lines at round values of x₁ and x₂ in `view`, as 2 × lines × nodes."""
    spacing = np.array(
        [round_up_to_mantissa(span / MAX_GRID_CELLS, (1, 2, 5)) for span in view.span]
    )
    x1, x2 = (
        step * np.arange(round(low / step), round(high / step) + 1)
        for low, high, step in zip(view.low, view.high, spacing, strict=True)
    )
    vertical_lines = np.meshgrid(x1, np.linspace(x2[0], x2[-1], NODES_PER_LINE), indexing="ij")
    horizontal_lines = np.meshgrid(np.linspace(x1[0], x1[-1], NODES_PER_LINE), x2)
    return np.concatenate([vertical_lines, horizontal_lines], axis=1)
