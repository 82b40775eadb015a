"""Recognition of the headers with which the app exports weights and losses."""

import re

from visualizer.tables.formats.encoding import decode_text

MAX_HEADER_BYTES = 400
WEIGHTS_HEADER = re.compile(r"((class|unit)?\W+)?w_?[1₁]\W+w_?[2₂](\W+w_?\d+)*\W+b\W*", re.I)
LOSSES_HEADER = re.compile(
    r"step\W+loss(\W+accuracy\W+test_loss)?\W*|\W*(loss|losses|cost|J)\W*", re.I
)


def has_weights_header(content: bytes) -> bool:
    """Return whether the first line of `content` is the header of a table of weights."""
    return bool(WEIGHTS_HEADER.fullmatch(_decode_first_line(content)))


def has_losses_header(content: bytes) -> bool:
    """Return whether the first line of `content` is the header of a table of losses."""
    return bool(LOSSES_HEADER.fullmatch(_decode_first_line(content)))


def _decode_first_line(content: bytes) -> str:
    return decode_text(content[:MAX_HEADER_BYTES])[0].partition("\n")[0].strip()
