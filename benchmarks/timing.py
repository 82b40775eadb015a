"""Timing and printing."""

import statistics
import time
from collections.abc import Callable
from typing import Any

from threadpoolctl import threadpool_limits


def limit_blas_threads() -> Any:
    """Limit BLAS as the product does. Peers keep their default unless one thread is faster."""
    return threadpool_limits(1, user_api="blas")


def measure_seconds(operation: Callable[[], object]) -> float:
    start = time.perf_counter()
    operation()
    return time.perf_counter() - start


def measure_median_seconds(
    operation: Callable[[], object], budget: float = 1.5, max_repeats: int = 200
) -> float:
    """Return the median time of at least three calls after a warm-up, within `budget` seconds."""
    operation()
    times = [measure_seconds(operation) for _ in range(3)]
    while sum(times) < budget and len(times) < max_repeats:
        times.append(measure_seconds(operation))
    return statistics.median(times)


def measure_interleaved(
    *operations: Callable[[], object], rounds: int, burst: int = 1
) -> list[float]:
    """Return the median time of each operation. They alternate, so that drift affects all equally.

    An operation that runs back to back in real use, such as a frame, is called `burst` times in
    each round. The first call is discarded, since the other operation has evicted its caches.
    """
    times: list[list[float]] = [[] for _ in operations]
    for _ in range(rounds + 1):
        for operation, operation_times in zip(operations, times, strict=True):
            operation_times += [measure_seconds(operation) for _ in range(burst)][
                1 if burst > 1 else 0 :
            ]
    return [statistics.median(operation_times[1:]) for operation_times in times]


def print_heading(text: str) -> None:
    print(f"\n{text}", flush=True)


def print_result(operation: str, value: str) -> None:
    print(f"  {operation:<52}{value}", flush=True)


def format_milliseconds(duration: float) -> str:
    return f"{duration * 1000:9.{2 if duration < 0.01 else 1 if duration < 0.1 else 0}f} ms"


def print_comparison(operation: str, seconds: float, peer: str, peer_seconds: float) -> None:
    print_result(
        operation,
        f"{format_milliseconds(seconds)}  {peer_seconds / seconds:6.2f}× as fast as {peer} "
        f"({format_milliseconds(peer_seconds).strip()})",
    )
