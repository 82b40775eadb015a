"""Converters from an option's text to its value, for argparse's `type=`."""

import math
import re
from collections.abc import Sequence

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_COORDINATE
from visualizer.common.number_parsing import TO_ASCII_PUNCTUATION, create_parse_error, parse_number
from visualizer.common.paper_sizes import PAPER_SIZES
from visualizer.scene.panels import PLOT_PARTS, get_exportable_ids
from visualizer.scene.view_range import ViewRange
from visualizer.tables import normalize_encoding_name


def _parse_numbers(text: str, count: int, example: str) -> list[float]:
    try:
        values = [parse_number(part) for part in text.translate(TO_ASCII_PUNCTUATION).split(",")]
    except ValueError:
        values = [math.nan]
    if len(values) != count or not all(abs(value) <= MAX_COORDINATE for value in values):
        raise create_parse_error(text, example)
    return values


def parse_point(text: str) -> tuple[float, float]:
    x1, x2 = _parse_numbers(text, 2, "--at 1.5,-2")
    return x1, x2


def parse_view(text: str) -> ViewRange:
    view = ViewRange(*_parse_numbers(text, 4, "--view -6,6,-6,6"))
    if not view.is_drawable:
        problem = tr("each axis must run from a smaller number to a larger one.")
        raise InputError(f"--view {text}: {problem}")
    return view


def parse_size(text: str) -> tuple[int, int] | str:
    if text.capitalize() in PAPER_SIZES:
        return text.capitalize()
    if not (match := re.fullmatch(r"(\d{1,12})[xX×](\d{1,12})", text)):
        raise create_parse_error(text, "--size 1920x1080, --size A4, --size Letter")
    return int(match[1]), int(match[2])


def _parse_names(text: str, flag: str, allowed: Sequence[str]) -> tuple[str, ...]:
    names = tuple(
        dict.fromkeys(part.strip() for part in text.translate(TO_ASCII_PUNCTUATION).split(","))
    )
    if not set(names) <= set(allowed):
        raise create_parse_error(text, f"{flag} {','.join(allowed)}")
    return names


def parse_panels(text: str) -> tuple[str, ...]:
    return _parse_names(text, "--panels", get_exportable_ids())


def parse_hidden_parts(text: str) -> tuple[str, ...]:
    return () if text == "none" else _parse_names(text, "--hide", list(PLOT_PARTS))


def parse_step_count(text: str) -> int:
    if not re.fullmatch(r"\d{1,12}", text):
        raise create_parse_error(text, "--steps 200")
    return int(text)


def parse_encoding(text: str) -> str:
    return text and normalize_encoding_name(text)


def parse_text(text: str) -> str:
    """Return `text` with each undecodable byte replaced by a question mark."""
    return text.encode(errors="replace").decode()
