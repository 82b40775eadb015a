"""The exceptions for invalid input and for cancellation, and the progress callback type."""

from collections.abc import Callable


class InputError(Exception):
    """Invalid user input. The message is one line: the cause, then the remedy."""


class CanceledError(Exception):
    """The user canceled a long operation."""


# A long operation calls this with its progress, from 0 to 1. It raises `CanceledError` to cancel.
ProgressCallback = Callable[[float], None]


def ignore_progress(fraction: float) -> None:
    """Do nothing, for callers that neither show progress nor cancel."""
