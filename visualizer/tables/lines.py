"""Splitting of text into numbered lines, which are processed in chunks."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise, repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray

from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_POINTS
from visualizer.model.array_types import IntArray
from visualizer.scene.dataset import GOLDEN_RATIO

# A few milliseconds of work. Other threads and the cancellation check run between chunks.
CHUNK_CHARACTERS = 90_000
MIN_CHUNK_LINES = 40  # in a wide table, each chunk has a cost for every column
MAX_LINE_CHARACTERS = 350_000
MAX_COLUMNS = 12_500  # enough for an image of 64 × 64 × 3, with one-hot labels
MAX_PREAMBLE_LINES = 1000
MAX_LINES_PER_CELL = 100

_EMPTY_ROW_CHARACTERS = ' \t,;|"\xa0\u3000\x1a\0'  # a line of only these is an empty row
_LINE_END = re.compile(r"\r\n?|\n|\Z")
_OPENS_QUOTE = re.compile(r'(?:^|[,;|\s])"(?:[^"]|"")*+$')
_CLOSES_QUOTE = re.compile(r'(?:[^"]|"")*+"(?:[,;|\s]|$)')


class Lines:
    """The non-empty lines of a file, with their line numbers."""

    def __init__(self, texts: NDArray[np.object_], numbers: IntArray) -> None:
        self.texts = texts  # the lines that are not empty
        self.numbers = numbers  # 1-based, as in a text editor

    @classmethod
    def from_chunks(cls, chunks: Iterable[list[str]]) -> Self:
        """Collect `chunks` of consecutive lines, which must include the empty lines."""
        texts = [np.empty(0, object)]
        numbers = [np.empty(0, int)]
        total_count = 0
        non_empty_count = 0
        for chunk in chunks:
            lines = np.fromiter(chunk, object, len(chunk))
            non_empty_indices = np.flatnonzero(
                np.fromiter(map(str.lstrip, chunk, repeat(_EMPTY_ROW_CHARACTERS)), bool, len(chunk))
            )
            texts.append(lines[non_empty_indices])
            numbers.append(non_empty_indices + total_count + 1)
            total_count += len(chunk)
            non_empty_count += len(non_empty_indices)
            check_row_count(non_empty_count - MAX_PREAMBLE_LINES)
        return cls(np.concatenate(texts), np.concatenate(numbers))

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, selection: slice | list[int]) -> Self:
        return type(self)(self.texts[selection], self.numbers[selection])

    def sample(self, count: int) -> Self:
        """Return about `count` evenly distributed lines.

        A fixed stride is avoided, because it could coincide with a period in the labels.
        """
        if len(self) <= count:
            return self
        positions = np.arange(count) * GOLDEN_RATIO % 1 * len(self)
        return self[sorted(set(positions.astype(int).tolist()))]

    def estimate_line_count(self, character_count: int) -> int:
        """Estimate how many lines contain `character_count` characters."""
        texts = self.sample(50).texts
        return max(1, character_count * len(texts) // max(1, sum(map(len, texts))))

    def iter_chunks(self, progress: ProgressCallback) -> Iterator[Self]:
        chunk_size = max(self.estimate_line_count(CHUNK_CHARACTERS), MIN_CHUNK_LINES)
        for start in range(0, len(self), chunk_size):
            progress(start / len(self))
            yield self[start : start + chunk_size]


def check_row_count(count: int) -> None:
    if count > MAX_POINTS:
        raise InputError(
            tr("The table is over the limit of {limit:,} rows. Use a part of it.", limit=MAX_POINTS)
        )


def check_column_count(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            tr(
                "The table has {count:,} columns, but the limit is {limit:,} columns. "
                "Give each point a row.",
                count=count,
                limit=MAX_COLUMNS,
            )
        )


def check_line_lengths(lines: list[str]) -> None:
    if max(map(len, lines), default=0) > MAX_LINE_CHARACTERS:
        raise InputError(
            tr(
                "A line is over the limit of {limit:,} characters. Put each point on its own line.",
                limit=MAX_LINE_CHARACTERS,
            )
        )


def split_lines(text: str, progress: ProgressCallback) -> Iterator[list[str]]:
    """Yield the lines of `text` in chunks. Line endings may be LF, CRLF or CR."""
    start = 0
    while start < len(text):
        progress(start / len(text))
        end = _find_next_line(text, start + CHUNK_CHARACTERS)
        if text.find('"', start, end) >= 0:
            end = _extend_past_quoted_cell(text, start, end)
        chunk = text[start:end]
        if "\r" in chunk:
            chunk = chunk.replace("\r\n", "\n").replace("\r", "\n")
        lines = chunk.removesuffix("\n").split("\n")
        if '"' in chunk:
            _join_quoted_lines(lines)
        if len(chunk) > MAX_LINE_CHARACTERS:
            check_line_lengths(lines)
        yield lines
        start = end


def _find_next_line(text: str, position: int) -> int:
    match = _LINE_END.search(text, position, position + MAX_LINE_CHARACTERS + 2)
    return match.end() if match else len(text)


def _extend_past_quoted_cell(text: str, start: int, end: int) -> int:
    """Return `end`, advanced by whole lines if it falls inside a quoted cell."""
    quote_count = text.count('"', start, end)
    for _ in range(MAX_LINES_PER_CELL):
        if quote_count % 2 == 0:
            break
        start = end
        end = _find_next_line(text, start)
        quote_count += text.count('"', start, end)
    return end


def _join_quoted_lines(lines: list[str]) -> None:
    """Join each multiline cell in place. Empty lines are left to preserve the line numbers."""
    unbalanced = [index for index, line in enumerate(lines) if line.count('"') % 2]
    for first, last in pairwise(unbalanced):
        if (
            last - first < MAX_LINES_PER_CELL
            and _OPENS_QUOTE.search(lines[first])
            and _CLOSES_QUOTE.match(lines[last])
        ):
            lines[first] = " ".join(lines[first : last + 1])
            lines[first + 1 : last + 1] = [""] * (last - first)
