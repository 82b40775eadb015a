"""Entry points that load a table from a file or from pasted text."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from visualizer.common.errors import InputError, ProgressCallback, ignore_progress
from visualizer.common.file_io import read_file
from visualizer.common.i18n import tr
from visualizer.tables.formats.detection import iter_grids, parse_text_grid
from visualizer.tables.formats.grid import Grid
from visualizer.tables.label_file import attach_labels
from visualizer.tables.table import Table


class LabelFile(NamedTuple):
    """The name and the bytes of a file that contains a table's labels."""

    name: str
    content: bytes


def read_table(path: Path, progress: ProgressCallback = ignore_progress) -> Table:
    return decode_table(read_file(path), progress)


def parse_table(text: str, progress: ProgressCallback = ignore_progress) -> Table:
    return _require_label_column(
        Table.from_grid(parse_text_grid(text, progress), lambda _: progress(1))
    )


def decode_table(
    content: bytes,
    progress: ProgressCallback = ignore_progress,
    encoding: str = "",
    labels: LabelFile | None = None,
) -> Table:
    """Parse the file `content` as a table.

    `encoding` overrides encoding detection. `labels` supplies the label column from a second file.
    """
    encodings: tuple[str, ...] = ()
    if encoding:
        # With two files, `encoding` may apply to only one, and must not corrupt a UTF-8 file.
        encodings = ("utf-8", encoding) if labels else (encoding,)

    def load_table(grid: Grid) -> Table:
        table = Table.from_grid(grid, lambda _: progress(1))
        return table if labels else _require_label_column(table)

    table = _load_first_valid_grid(iter_grids(content, encodings, progress), load_table)
    if not labels:
        return table

    def load_labels(grid: Grid) -> Table:
        guessed_encoding = table.guessed_encoding or grid.guessed_encoding
        return replace(attach_labels(table, grid, labels.name), guessed_encoding=guessed_encoding)

    try:
        return _load_first_valid_grid(
            iter_grids(labels.content, encodings, lambda _: progress(1)), load_labels
        )
    except InputError as error:
        raise InputError(
            tr("In the label file {name}: {reason}", name=labels.name, reason=error)
        ) from error


def _require_label_column(table: Table) -> Table:
    if sum(bool(column.non_missing_cells) for column in table.columns) < 3:
        raise InputError(
            tr(
                "Only two columns have values. Add a third with each row's label, or bring the "
                "label file too: open both files together, or give --label-file."
            )
        )
    return table


def _load_first_valid_grid(grids: Iterable[Grid], load_grid: Callable[[Grid], Table]) -> Table:
    failures = []
    for grid in grids:
        try:
            return load_grid(grid)
        except InputError as error:
            failures.append((len(grid.lines), error))
    # The longest sheet is most likely the intended table.
    _, longest_sheet_error = max(failures, key=lambda failure: failure[0])
    raise longest_sheet_error
