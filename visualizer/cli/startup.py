"""Exit statuses and import tuning. This module loads before numpy, and must not import it."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

EXIT_BAD_INPUT = 2
EXIT_INTERRUPTED = 130
EXIT_CLOSED_PIPE = 141


@contextmanager
def pause_garbage_collection() -> Iterator[None]:
    """Disable the collector around imports, and freeze their objects, which are never garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
