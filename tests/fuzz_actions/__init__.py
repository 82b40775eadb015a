"""Register the fuzzer's actions, with one module for each part of the window."""

from fuzz_actions import (
    commands,
    files,
    images,
    lessons,
    panels,
    plot_view,
    presentation,
    secondary_views,
)
from fuzz_actions.registry import FUZZ_ACTIONS

__all__ = [
    "FUZZ_ACTIONS",
    "commands",
    "files",
    "images",
    "lessons",
    "panels",
    "plot_view",
    "presentation",
    "secondary_views",
]
