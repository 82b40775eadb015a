"""The 255-color palette that all frames of a GIF share, so that colors do not flicker."""

from collections.abc import Sequence

import numpy as np

from visualizer.model.array_types import FloatArray, IntArray

PALETTE_SIZE = 255  # the last index is reserved for "unchanged since the previous frame"
KMEANS_ITERATIONS = 4
BLOCK_SIZE = 1_024


class GifPalette:
    """A palette for 0xRRGGBB pixels. Pillow's quantizer is too coarse: it maps white to gray."""

    def __init__(self, sample: IntArray, exact_colors: Sequence[str]) -> None:
        """Fit the palette to the pixels of `sample`, and include each of `exact_colors`
        unchanged.
        """
        pixels, counts = np.unique(sample, return_counts=True)
        # Weight by the square root of the counts, so that large tinted areas do not dominate.
        sample_colors = _split_channels(pixels)
        weights = np.sqrt(counts, dtype=np.float32)
        pinned = _split_channels(
            np.array(sorted({int(color[1:], 16) for color in exact_colors}))[:PALETTE_SIZE]
        )
        # Initialize by repeatedly adding the color with the largest error, then run k-means.
        colors = np.resize(pinned, (PALETTE_SIZE, 3))
        errors = ((sample_colors - pinned[_find_nearest_colors(sample_colors, pinned)]) ** 2).sum(
            axis=1
        )
        squared_norms = np.vecdot(sample_colors, sample_colors)
        for index in range(len(pinned), PALETTE_SIZE):
            colors[index] = color = sample_colors[np.argmax(errors * weights)]
            errors = np.minimum(errors, squared_norms - sample_colors @ (2 * color) + color @ color)
        for _ in range(KMEANS_ITERATIONS):
            assignments = _find_nearest_colors(sample_colors, colors)
            totals = np.bincount(assignments, weights, PALETTE_SIZE)
            sums = np.stack(
                [
                    np.bincount(assignments, weights * channel, PALETTE_SIZE)
                    for channel in sample_colors.T
                ],
                axis=1,
            )
            movable = (totals > 0) & (np.arange(PALETTE_SIZE) >= len(pinned))
            means = sums[movable] / totals[movable, None]
            colors[movable] = means.round()
        self.colors = colors
        self._indices = np.full(1 << 24, PALETTE_SIZE, np.uint8)  # a lazily filled lookup table

    def __bytes__(self) -> bytes:
        return self.colors.astype(np.uint8).tobytes() + bytes(3)

    def quantize_pixels(self, pixels: IntArray) -> IntArray:
        """Return the index of the nearest palette color for each of `pixels`, in the same shape."""
        indices = self._indices.take(pixels)
        uncached = np.flatnonzero(indices == PALETTE_SIZE)
        new_pixels, inverse = np.unique(pixels.flat[uncached], return_inverse=True)
        self._indices[new_pixels] = nearest = _find_nearest_colors(
            _split_channels(new_pixels), self.colors
        )
        indices.flat[uncached] = nearest[inverse]
        return indices


def _split_channels(pixels: IntArray) -> FloatArray:
    return np.array((pixels[:, None] >> np.array([16, 8, 0])) & 0xFF, np.float32, order="F")


def _find_nearest_colors(queries: FloatArray, colors: FloatArray) -> IntArray:
    """Return the index in `colors` (k, 3) that is nearest to each row of `queries` (n, 3).

    |q − c|² = |q|² − 2 q·c + |c|², and the first term is the same for every c.
    """
    squared_norms = (colors**2).sum(axis=1)
    blocks = np.split(queries, range(BLOCK_SIZE, len(queries), BLOCK_SIZE))
    return np.concatenate(
        [(squared_norms - block @ (2 * colors.T)).argmin(axis=1) for block in blocks]
    )
