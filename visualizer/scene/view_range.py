"""The visible rectangle of the main plot, in axis units."""

import math
from typing import NamedTuple

import numpy as np

from visualizer.common.limits import MAX_COORDINATE
from visualizer.model.array_types import FloatArray
from visualizer.scene.dataset import Dataset

Point = tuple[float, float]

FIT_MARGIN = 0.08
# An outlier lies this many spans outside the range of the central 90% of the points.
OUTLIER_SPANS = 3
MIN_POINTS_FOR_OUTLIERS = 8
# A span below this fraction of the view's distance from zero exceeds the precision of float64.
MIN_RELATIVE_SPAN = 1e-11
MIN_POINT_DISTANCE = 0.1  # from a free position to any point, as a fraction of the view


class ViewRange(NamedTuple):
    """A rectangle in axis units."""

    x_min: float = -6
    x_max: float = 6
    y_min: float = -6
    y_max: float = 6

    @classmethod
    def from_corners(cls, low: FloatArray, high: FloatArray) -> ViewRange:
        return cls(float(low[0]), float(high[0]), float(low[1]), float(high[1]))

    @classmethod
    def from_dataset(cls, dataset: Dataset, include_outliers: bool = False) -> ViewRange:
        """Return the padded bounds of `dataset`, without its outliers unless `include_outliers`."""
        if len(dataset) == 0 or dataset.image_shape:
            return cls()
        xy = dataset.xy if include_outliers else _remove_outliers(dataset)
        low = xy.min(axis=1)
        high = xy.max(axis=1)
        center = (low + high) / 2
        span = high - low
        if dataset.equal_axes:
            span = np.maximum(span, 2)
        fallback_span = np.where(center != 0, np.abs(center) / 5, 2)
        span = np.where(span > 0, span, fallback_span)
        span = np.maximum(span, 2 * MIN_RELATIVE_SPAN * np.abs(center) + 2 / MAX_COORDINATE)
        half_span = span * (0.5 + FIT_MARGIN)
        return cls.from_corners(center - half_span, center + half_span)

    @classmethod
    def create_initial(cls, dataset: Dataset) -> ViewRange:
        """Return the default range if `dataset` has equal axes and fits it, or else its bounds."""
        return (
            cls()
            if dataset.equal_axes and (np.abs(dataset.xy) < 6).all()
            else cls.from_dataset(dataset)
        )

    @property
    def low(self) -> FloatArray:
        return np.array([self.x_min, self.y_min], float)

    @property
    def high(self) -> FloatArray:
        return np.array([self.x_max, self.y_max], float)

    @property
    def span(self) -> FloatArray:
        return self.high - self.low

    @property
    def center(self) -> Point:
        return (self.x_min + self.x_max) / 2, (self.y_min + self.y_max) / 2

    @property
    def is_drawable(self) -> bool:
        max_magnitude = np.maximum(np.abs(self.low), np.abs(self.high))
        if not (max_magnitude < 10 * MAX_COORDINATE).all():
            return False
        return bool((self.span > MIN_RELATIVE_SPAN * max_magnitude + 1 / MAX_COORDINATE).all())

    def count_points_outside(self, dataset: Dataset) -> int:
        return int(((self.low > dataset.xy.T) | (self.high < dataset.xy.T)).any(axis=1).sum())

    def find_round_position(self, dataset: Dataset) -> Point:
        """Return round, nonzero coordinates near the center, away from `dataset` if possible."""
        xs, ys = map(_list_round_numbers, self.center, self.span.tolist(), strict=False)
        candidates = np.array([(x, y) for x in xs for y in ys])
        sample = dataset.xy[:, :: 1 + len(dataset) // 1_000].T
        point_distances = np.linalg.norm((candidates[:, None] - sample) / self.span, axis=2).min(
            axis=1, initial=1
        )
        target_distances = np.linalg.norm(
            (candidates - self.center) / self.span - (1 / 6, 1 / 12), axis=1
        )
        x1, x2 = candidates[
            np.lexsort((target_distances, point_distances < MIN_POINT_DISTANCE))[0]
        ].tolist()
        return x1, x2

    def expand_to_aspect_ratio(self, width: float, height: float) -> ViewRange:
        """Return the range expanded on one axis to equal scales in a `width` × `height` box."""
        box = np.array([width, height])
        half_span = box * (self.span / box).max() / 2
        return ViewRange.from_corners(self.center - half_span, self.center + half_span)

    def expand_to_include(self, xy: FloatArray, limit: ViewRange) -> ViewRange:
        """Return the range expanded about its center to contain `xy`, of shape (2, n).

        The points get a margin, but the expansion stops at the span of `limit`.
        """
        required_half_span = np.abs(xy.T - self.center).max(axis=0) * (1 + FIT_MARGIN)
        limited_half_span: FloatArray = required_half_span.clip(max=limit.span / 2)
        half_span = limited_half_span.clip(min=self.span / 2)
        return ViewRange.from_corners(self.center - half_span, self.center + half_span)

    def zoom(self, factor: float, anchor: Point) -> ViewRange:
        """Return the range magnified by `factor` about `anchor`, or `self` if not drawable."""
        view = ViewRange.from_corners(
            anchor + (self.low - anchor) / factor, anchor + (self.high - anchor) / factor
        )
        return view if view.is_drawable else self

    def translate(self, offset: FloatArray) -> ViewRange:
        """Return the range moved by `offset`, of shape (2,), or `self` if not drawable."""
        view = ViewRange.from_corners(self.low + offset, self.high + offset)
        return view if view.is_drawable else self


def _list_round_numbers(center: float, span: float) -> list[float]:
    """Return round numbers within `span` / 3 of `center`, except 0, whose products are all 0."""
    exponent = math.floor(math.log10(span / 5))
    step = (5 if span / 10**exponent >= 25 else 1) * 10.0**exponent
    first = math.ceil((center - span / 3) / step)
    last = math.floor((center + span / 3) / step)
    return [round(multiple * step, -exponent) for multiple in range(first, last + 1) if multiple]


def _remove_outliers(dataset: Dataset) -> FloatArray:
    """Return the coordinates of the inliers of `dataset`, of shape (2, n).

    A class whose majority is distant counts as inliers, if that is more than two points.
    """
    if len(dataset) < MIN_POINTS_FOR_OUTLIERS:
        return dataset.xy
    sorted_sample = np.sort(dataset.xy[:, :: 1 + len(dataset) // 5_000])
    trim_count = max(sorted_sample.shape[1] // 20, 1)
    low = sorted_sample[:, [trim_count]]
    high = sorted_sample[:, [-1 - trim_count]]
    margin = np.where(high > low, OUTLIER_SPANS * (high - low), np.inf)
    inlier_mask = ((dataset.xy >= low - margin) & (dataset.xy <= high + margin)).all(axis=0)
    if inlier_mask.all():
        return dataset.xy
    outlier_counts = np.bincount(dataset.labels[~inlier_mask], minlength=len(dataset.classes))
    is_distant_class = (outlier_counts > dataset.class_counts / 2) & (outlier_counts > 2)
    return dataset.xy[:, inlier_mask | is_distant_class[dataset.labels]]
