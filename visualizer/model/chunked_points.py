"""Fast evaluation of a function on many points, without changing the function.

It uses chunks that fit in the CPU cache, a second thread, and float32, which is twice as fast as
float64 and gives J to about seven digits.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cached_property
from itertools import pairwise

import numpy as np

from visualizer.model.array_types import FloatArray, IntArray

CHUNK_BYTES = 1_280_000  # of the widest layer's output
INPUTS_PER_OUTPUT = 16  # in the cost of a sample, so that large images also use both threads
FLOAT32_MIN_POINTS = 10_000  # points
FLOAT32_WEIGHT_LIMIT = 1e3  # past this, float32 would lose the logits' last digits

# Once a block this large has been freed, Linux's allocator keeps the chunks' temporary arrays
# instead of returning them to the system after every call, which would double the run time.
np.empty(8_000_000, np.uint8)


class ChunkedPoints:
    """Inputs with their row of ones, and labels, processed one chunk at a time."""

    def __init__(self, x: FloatArray, labels: IntArray) -> None:
        self.x = x
        self.labels = labels

    def __len__(self) -> int:
        return len(self.labels)

    def select_subset(self, indices: IntArray) -> ChunkedPoints:
        return ChunkedPoints(self.x.take(indices, axis=1), self.labels[indices])

    def map_chunks[T](
        self,
        function: Callable[[Sequence[FloatArray], FloatArray, IntArray], T],
        layers: Sequence[FloatArray],
        float32: bool,
    ) -> list[T]:
        """Return `function(layers, x, labels)` for each chunk, in float32 if allowed and safe."""
        x = self.x
        if float32 and can_use_float32(layers):
            x = self.x_in_float32
            layers = [layer.astype(np.float32) for layer in layers]
        chunk_size = (
            CHUNK_BYTES // x.itemsize // max(4, len(x) // INPUTS_PER_OUTPUT, *map(len, layers))
        )
        if len(self) <= chunk_size:
            return [function(layers, x, self.labels)]

        def map_chunk_range(edges: IntArray) -> list[T]:
            return [
                function(layers, x[:, start:end], self.labels[start:end])
                for start, end in pairwise(edges)
            ]

        chunks_per_thread = -(-len(self) // (2 * chunk_size))  # rounded up
        edges = np.linspace(0, len(self), 2 * chunks_per_thread + 1, dtype=int)
        with ThreadPoolExecutor(1) as executor:
            # The context carries `np.errstate` along.
            future = executor.submit(copy_context().run, map_chunk_range, edges[chunks_per_thread:])
            return map_chunk_range(edges[: chunks_per_thread + 1]) + future.result()

    @cached_property
    def x_in_float32(self) -> FloatArray:
        return self.x.astype(np.float32)


def can_use_float32(layers: Sequence[FloatArray]) -> bool:
    return all(np.abs(layer).max() < FLOAT32_WEIGHT_LIMIT for layer in layers)


def get_rounding_tolerance(float32: bool) -> float:
    """Return the relative rounding error to allow in a sum over the points."""
    return 1e-6 if float32 else 1e-14
