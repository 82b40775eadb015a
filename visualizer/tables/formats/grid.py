"""The format-independent representation of a file: text lines and their metadata."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from visualizer.common.errors import CanceledError, InputError, ProgressCallback
from visualizer.common.i18n import tr
from visualizer.scene.image_shape import ImageShape
from visualizer.tables.lines import Lines, check_column_count, check_row_count
from visualizer.tables.values import format_lines, to_single_line

MAX_CELLS = 20_000_000
CHUNK_CELLS = 5000


@dataclass(frozen=True)
class Grid:
    """The rows of a file as text lines, with the metadata that its format provides."""

    lines: Lines
    separator: str = ""  # "" if it must be detected
    header: list[str] | None = None  # None if it must be detected in the lines
    ends_with_label: bool = False
    notice: str = ""
    guessed_encoding: str = ""
    image_shape: ImageShape | None = None  # set if each row is a flattened image


def check_shape(row_count: int, column_count: int) -> None:
    """Raise `InputError` if the shape exceeds the row, column or cell limit."""
    check_row_count(row_count)
    check_column_count(column_count)
    if row_count * column_count > MAX_CELLS:
        raise InputError(
            tr(
                "The table has {count:,} cells, but the limit is {limit:,} cells. Use a subset.",
                count=row_count * column_count,
                limit=MAX_CELLS,
            )
        )


def format_tab_separated(
    rows: Iterable[Iterable[object]], row_count: int, column_count: int, progress: ProgressCallback
) -> Lines:
    """Format `rows` as tab-separated lines.

    `row_count` and `column_count` only determine the chunk size and the reported progress.
    """

    def iter_chunks(remaining_rows: Iterator[Iterable[object]]) -> Iterator[list[str]]:
        completed_count = 0
        while chunk := list(islice(remaining_rows, 1 + CHUNK_CELLS // max(1, column_count))):
            progress(min(1, completed_count / max(1, row_count)))
            yield format_lines(chunk)
            completed_count += len(chunk)

    return Lines.from_chunks(iter_chunks(iter(rows)))


def format_headings(names: Sequence[object]) -> list[str]:
    return [to_single_line(str(name)) for name in names]


@contextmanager
def convert_parser_errors(message: str) -> Iterator[None]:
    """Convert a parser's exceptions to `InputError(message)`.

    A third-party parser can raise any exception type on a corrupt file.
    """
    try:
        yield
    except InputError, CanceledError, KeyboardInterrupt, GeneratorExit:
        raise
    except BaseException as error:  # a Rust panic in calamine does not derive from Exception
        raise InputError(message) from error
