"""Maps logits and probabilities to heights in the 3D chart."""

import math
from typing import NamedTuple

import numpy as np

from visualizer.common import number_formatting
from visualizer.model.array_types import FloatArray
from visualizer.model.softmax import softmax
from visualizer.rendering.axis import round_up_to_mantissa

MAX_TICK_COUNT = 6
# Heights of the probabilities 0 and 1. With a larger range, peaks would occlude valleys.
PROBABILITY_HEIGHT_RANGE = (0.55, 0.95)


class LogitRange(NamedTuple):
    """A closed interval of logits."""

    low: float
    high: float

    @classmethod
    def from_logits(cls, z: FloatArray) -> LogitRange:
        return cls(float(z.min()), float(z.max()))

    @property
    def length(self) -> float:
        return self.high - self.low

    @property
    def tick_spacing(self) -> float:
        return round_up_to_mantissa(
            max(self.length / MAX_TICK_COUNT, abs(self.high) * 1e-9, 0.5), (1, 2, 5)
        )

    def merge(self, other: LogitRange) -> LogitRange:
        return LogitRange(min(self.low, other.low), max(self.high, other.high))

    def round_outward(self) -> LogitRange:
        """Return the range expanded to tick multiples, so that small changes do not move it."""
        step = self.tick_spacing
        low = math.floor(self.low / step)
        high = math.ceil(self.high / step)
        return LogitRange((low - (low == high)) * step, (high + (low == high)) * step)

    def interpolate(self, other: LogitRange, fraction: float) -> LogitRange:
        return LogitRange(
            *(
                (1 - fraction) * start + fraction * end
                for start, end in zip(self, other, strict=True)
            )
        )


class HeightScale(NamedTuple):
    """A map from logits to heights from 0 to 1. `morph` does not change the surfaces' order."""

    logit_range: LogitRange
    morph: float  # 0 shows logits, and 1 shows probabilities
    temperature: float

    @property
    def is_probability_scale(self) -> bool:
        return self.morph > 0.5

    def compute_values(self, z: FloatArray) -> FloatArray:
        """Return the displayed values for the logits `z`: probabilities, or `z` itself."""
        return softmax(z / self.temperature) if self.is_probability_scale else z

    def compute_heights(self, z: FloatArray) -> FloatArray:
        heights = self._map_logits_to_heights(z)
        if self.morph:
            heights += self.morph * (
                _map_probabilities_to_heights(softmax(z / self.temperature)) - heights
            )
        return heights

    def compute_ticks(self) -> list[tuple[float, str]]:
        """Return the height and the label of each tick."""
        if self.is_probability_scale:
            step = 0.5
            values = np.array([0, 0.5, 1])
            heights = _map_probabilities_to_heights(values)
        else:
            (low, high) = self.logit_range
            step = self.logit_range.tick_spacing
            values = step * np.arange(np.ceil(low / step - 1e-6), np.floor(high / step + 1e-6) + 1)
            heights = self._map_logits_to_heights(values)
        return [
            (height, number_formatting.format_tick(value, step))
            for height, value in zip(heights, values, strict=True)
        ]

    def _map_logits_to_heights(self, z: FloatArray) -> FloatArray:
        heights: FloatArray = (
            z.clip(*self.logit_range) - self.logit_range.low
        ) / self.logit_range.length
        return heights


def _map_probabilities_to_heights(a: FloatArray) -> FloatArray:
    return PROBABILITY_HEIGHT_RANGE[0] + a * (
        PROBABILITY_HEIGHT_RANGE[1] - PROBABILITY_HEIGHT_RANGE[0]
    )
