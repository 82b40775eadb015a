"""Temporarily limits BLAS to one thread.

The matrices are so narrow that, on a busy computer, BLAS threads make a fit many times slower.
On macOS, numpy uses Accelerate, whose thread count cannot be limited.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import RLock

from threadpoolctl import ThreadpoolController

# Cached, because finding the libraries takes longer than a small fit.
_get_controller = cache(ThreadpoolController)
# Overlapping calls would restore each other's limit. Each process has its own lock,
# since a forked one would inherit it held.
_locks: dict[int, RLock] = {}


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread inside the block, then restore the caller's limit."""
    with _get_lock(), _get_controller().limit(limits=1, user_api="blas"):
        yield


@contextmanager
def limit_blas_while_waiting() -> Iterator[None]:
    """Limit BLAS to one thread without holding the lock, so that other threads can still fit."""
    with _get_lock():
        limiter = _get_controller().limit(limits=1, user_api="blas")
    try:
        yield
    finally:
        with _get_lock():
            limiter.restore_original_limits()


def _get_lock() -> RLock:
    return _locks.setdefault(os.getpid(), RLock())
