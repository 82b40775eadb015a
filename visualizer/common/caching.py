"""A single-entry cache for functions of immutable values."""

from collections.abc import Callable
from typing import Any


class LastResultCache[T]:
    """Cache the result of `compute` for the most recent arguments."""

    def __init__(self, compute: Callable[..., T]) -> None:
        self._compute = compute
        self._cached_entry: tuple[tuple[Any, ...], T] | None = None

    def __call__(self, *arguments: Any) -> T:
        if self._cached_entry is None or self._cached_entry[0] != arguments:
            self._cached_entry = arguments, self._compute(*arguments)
        return self._cached_entry[1]
