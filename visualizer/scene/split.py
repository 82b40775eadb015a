"""The train/test split: seeded, stratified by class, and stable under edits.

A point gets a split key when it is created: `rank * MAX_CLASSES + sequence`, where `rank` counts
the points that its class had before it, and `sequence` identifies the class's random sequence.
The ranks are divided into blocks of 1 / fraction, and the seed selects one point of each block.
A point's subset therefore depends only on its own key, and not on which other points exist.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from visualizer.common.limits import MAX_CLASSES
from visualizer.model.array_types import BoolArray, IntArray

MAX_DENOMINATOR = 1_000_000
SPLITMIX_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
CHUNK_SIZE = 16_384  # keeps the temporary arrays in the CPU cache


class LegacySplit(NamedTuple):
    """The settings with which a file of format version 1 or 2 was split."""

    test_fraction: float
    seed: int

    def compute_test_mask(self, point_ids: IntArray, labels: IntArray) -> BoolArray:
        """Return the mask of test points that releases 1.0 and 1.1 derived from `point_ids`."""
        positions = point_ids * ((1 + 5**0.5) / 2) + self.seed * 2**0.5
        test_mask: BoolArray = positions - np.floor(positions) < self.test_fraction
        test_mask[np.unique(labels, return_index=True)[1]] = False
        return test_mask


def extend_split_keys(keys: IntArray, labels: IntArray) -> IntArray:
    """Return a key for each of `labels`, given the `keys` of the first `len(keys)` points."""
    old_labels, new_labels = np.split(labels, [len(keys)])
    new_keys = np.empty(len(new_labels), np.int64)
    for label in np.flatnonzero(np.bincount(new_labels)).tolist():
        class_keys = keys[old_labels == label]
        first_key = int(class_keys.max()) + MAX_CLASSES if len(class_keys) else label
        indices = np.flatnonzero(new_labels == label)
        new_keys[indices] = first_key + MAX_CLASSES * np.arange(len(indices))
    return np.concatenate([keys, new_keys])


def compute_test_mask(
    keys: IntArray, labels: IntArray, test_fraction: float, seed: int
) -> BoolArray:
    """Return the mask of test points. Every class in `labels` keeps a training point."""
    fraction = Fraction(test_fraction).limit_denominator(MAX_DENOMINATOR)
    test_mask = np.zeros(len(keys), bool)
    if fraction == 0:
        return test_mask
    for start in range(0, len(keys), CHUNK_SIZE):
        chunk = slice(start, start + CHUNK_SIZE)
        test_mask[chunk] = _sample_blocks(keys[chunk], fraction, seed)
    test_counts = np.bincount(labels.compress(test_mask), minlength=MAX_CLASSES)
    counts = np.bincount(labels, minlength=MAX_CLASSES)
    for label in np.flatnonzero((test_counts == counts) & (counts > 0)):
        test_mask[np.argmax(labels == label)] = False
    return test_mask


def _sample_blocks(keys: IntArray, fraction: Fraction, seed: int) -> BoolArray:
    """Return the mask of the `keys` that are test points."""
    # A block selects a point of the smaller subset, so it always has at least two candidates.
    selects_test_points = 2 * fraction <= 1
    numerator, denominator = min(fraction, 1 - fraction).as_integer_ratio()
    ranks = keys // MAX_CLASSES
    blocks = ranks * numerator // denominator
    starts = (blocks * denominator + numerator - 1) // numerator
    stops = ((blocks + 1) * denominator + numerator - 1) // numerator
    # Rank 0 is always a training point, so that a class can be learned from its first click.
    if selects_test_points:
        starts[blocks == 0] = 1
    else:
        stops[blocks == 0] = 1
    random_bits = _hash_integers(keys + (blocks - ranks) * MAX_CLASSES, seed)
    is_selected: BoolArray = ranks == starts + (random_bits * (stops - starts) >> 32)
    return is_selected if selects_test_points else ~is_selected


def _hash_integers(values: IntArray, seed: int) -> IntArray:
    """Return 32 uniform bits for each of `values`, by SplitMix64. Saved scenes depend on them."""
    bits = (
        _mix_bits(np.array([seed], np.uint64)) + (values + 1).view(np.uint64) * SPLITMIX_INCREMENT
    )
    return (_mix_bits(bits) >> np.uint64(32)).view(np.int64)


def _mix_bits(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(multiplier)
    return bits ^ bits >> np.uint64(31)
