"""Access to the packaged asset files."""

from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable


@cache
def get_asset(*parts: str) -> Traversable:
    return files("visualizer.assets").joinpath(*parts)
