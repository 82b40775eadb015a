"""The shape of a dataset's images: its text form and its limits."""

import math
import re

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.common.limits import (
    MAX_PIXEL_VALUES,
    MAX_POINTS,
    MAX_SAMPLE_SIDE,
    MIN_SAMPLE_SIDE,
)

type ImageShape = tuple[int, ...]  # (H, W) for gray, or (H, W, 3) for RGB

RGB_CHANNEL_COUNT = 3


def format_image_shape(shape: ImageShape, separator: str = " × ") -> str:
    return separator.join(map(str, shape))


def parse_image_shape(text: str) -> ImageShape:
    """Return the shape that `text` gives as HxW or HxWx3, or raise `InputError`."""
    sizes = re.split(r"\s*[xX×*,]\s*", text.strip())
    if not all(size.isdecimal() and len(size) < 10 for size in sizes):
        raise InputError(
            tr("The image shape cannot be “{text}”. Use HxW or HxWx3, such as 28x28.", text=text)
        )
    shape = tuple(map(int, sizes))
    check_image_limits(shape)
    return shape


def check_image_limits(shape: ImageShape, image_count: int = 1) -> None:
    """Raise `InputError` unless a dataset can hold `image_count` images of `shape`."""
    has_valid_sides = all(MIN_SAMPLE_SIDE <= side <= MAX_SAMPLE_SIDE for side in shape[:2])
    if len(shape) < 2 or shape[2:] not in ((), (RGB_CHANNEL_COUNT,)) or not has_valid_sides:
        raise InputError(
            tr(
                "The image shape cannot be {shape}. Use H × W for gray or H × W × 3 for RGB, "
                "with H and W from {low} to {high}.",
                shape=format_image_shape(shape),
                low=MIN_SAMPLE_SIDE,
                high=MAX_SAMPLE_SIDE,
            )
        )
    max_count = min(MAX_PIXEL_VALUES // math.prod(shape), MAX_POINTS)
    if image_count > max_count:
        raise InputError(
            tr(
                "A dataset holds at most {limit:,} images of {shape}, but there are {count:,}. "
                "Use fewer or smaller images.",
                limit=max_count,
                shape=format_image_shape(shape),
                count=image_count,
            )
        )


def infer_image_shape(value_count: int) -> ImageShape | None:
    """Return the square gray or RGB shape, at least 8 × 8, that has `value_count` values."""
    for side in range(8, MAX_SAMPLE_SIDE + 1):
        for shape in ((side, side), (side, side, RGB_CHANNEL_COUNT)):
            if math.prod(shape) == value_count:
                return shape
    return None
