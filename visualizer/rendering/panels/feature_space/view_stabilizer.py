"""Keeps the view range stable while the points in it move."""

import numpy as np

from visualizer.scene.view_range import ViewRange

HEADROOM = 0.4  # fraction of the points' span added on the side where they exceed the view
MIN_FILL_FRACTION = 0.4  # the view zooms in on an axis if the points span less of it
EASING_FRACTION = 0.25  # of the remaining offset, per frame


class ViewRangeStabilizer:
    """A view range with hysteresis: it changes only if the points exceed or underfill it."""

    def __init__(self, view: ViewRange) -> None:
        self._current = self._target = view

    def update_range(self, required_range: ViewRange, is_training: bool) -> ViewRange:
        """Return a range that contains `required_range`, easing toward it if `is_training`."""
        low = self._target.low
        high = self._target.high
        # Training scales the points away from 0, so a limit near 0 needs only a small margin.
        low_margin, high_margin = HEADROOM * np.minimum(
            np.abs([required_range.low, required_range.high]), required_range.span
        )
        low = np.where(required_range.low < low, required_range.low - low_margin, low)
        high = np.where(required_range.high > high, required_range.high + high_margin, high)
        is_underfilled = required_range.span < MIN_FILL_FRACTION * (high - low)
        low = np.where(is_underfilled, required_range.low, low)
        high = np.where(is_underfilled, required_range.high, high)
        self._target = ViewRange.from_corners(low, high)

        remaining_offset = np.array([low - self._current.low, high - self._current.high])
        # Skip easing if the offset is too small to see, or so large that easing would be slow.
        if is_training and 0.005 < np.abs(remaining_offset / (high - low)).max() < 3:
            low, high = np.array([low, high]) - (1 - EASING_FRACTION) * remaining_offset
            self._current = merge_view_ranges(ViewRange.from_corners(low, high), required_range)
        else:
            self._current = self._target
        return self._current


def merge_view_ranges(first: ViewRange, second: ViewRange) -> ViewRange:
    """Return the smallest range that contains `first` and `second`."""
    return ViewRange.from_corners(
        np.minimum(first.low, second.low), np.maximum(first.high, second.high)
    )
