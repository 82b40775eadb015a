"""Reports progress on stderr for work that takes more than a second."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from visualizer.common.errors import ProgressCallback

PROGRESS_DELAY_SECONDS = 1.0


@contextmanager
def show_progress(activity: str) -> Iterator[ProgressCallback]:
    """Yield a callback that prints `activity` and the completed fraction.

    A terminal gets one line that is updated and then erased. A pipe gets a line every 5 seconds.
    """
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    next_update_time = time.monotonic() + PROGRESS_DELAY_SECONDS
    line = ""

    def report_progress(fraction: float) -> None:
        nonlocal next_update_time, line
        if (now := time.monotonic()) >= next_update_time and fraction < 1:
            next_update_time = now + (0.1 if is_terminal else 5)
            line = f"{activity} {fraction:4.0%}"
            print(line, end="\r" if is_terminal else "\n", file=sys.stderr, flush=True)

    try:
        yield report_progress
    finally:
        if line and is_terminal:
            print(" " * 2 * len(line), end="\r", file=sys.stderr, flush=True)
