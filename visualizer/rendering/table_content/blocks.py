"""Table content as plain values, which can become a panel, an image or clipboard text."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from visualizer.common.number_parsing import normalize_number_text
from visualizer.scene.dataset import PointClass
from visualizer.tables.names import escape_text_cell

HIGHLIGHT_BACKGROUND = (0.32, "#ffc400")  # behind a value that a lesson highlights


class EditableNumber(NamedTuple):
    """A cell's number that can be edited by typing or dragging."""

    value: float
    step_per_pixel: float  # the change in value per dragged pixel
    slider_range: tuple[float, float] | None = None  # of a slider drawn under it

    def compute_dragged_value(self, pixels: int) -> float:
        """Return the rounded value after a drag of `pixels`.

        It is clamped to `slider_range`, extended to include the initial value.
        """
        value = round(
            self.value + pixels * self.step_per_pixel, math.ceil(-math.log10(self.step_per_pixel))
        )
        low, high = self.slider_range or (-math.inf, math.inf)
        return min(max(value, min(low, self.value)), max(high, self.value))


class Cell(NamedTuple):
    """A table cell and its decorations."""

    text: str = ""
    muted: bool = False
    bold: bool = False
    point_class: PointClass | None = None  # puts this class's marker before the text
    bar: tuple[float, str] | None = None  # length from 0 to 1, and color
    background: tuple[float, str] | None = None  # opacity, and color or "" for the accent
    key: Hashable = None  # what a click on the cell reports
    is_selected: bool = False
    editable_number: EditableNumber | None = None


class Row(NamedTuple):
    """One row of a table."""

    cells: Sequence[Cell]
    detail: str = ""  # small text below the row
    has_separator: bool = False  # a line below the row


class TableBlock(NamedTuple):
    """A table. `min_widths` applies to the columns after the first, so that digits do not move."""

    rows: Sequence[Row]
    min_widths: Sequence[float]
    name_column_count: int = 1  # how many columns hold names
    stretch_column: int | None = None  # the column that takes extra width; by default, all do


class TextBlock(NamedTuple):
    """A line of text between tables."""

    text: str
    muted: bool = False
    bold: bool = False


class ImageBlock(NamedTuple):
    """A small image between tables."""

    paint: Callable[..., None]  # takes a painter, its area, the theme, and then `values`
    height: float
    values: tuple[object, ...]


Block = TableBlock | TextBlock | ImageBlock
TableContent = list[Block]


def create_header_row(*titles: str) -> Row:
    return Row([Cell(title, muted=True) for title in titles], has_separator=True)


def create_class_cell(point_class: PointClass, muted: bool = False) -> Cell:
    return Cell(point_class.name, muted, point_class=point_class)


def format_as_tsv(content: TableContent) -> str:
    """Return `content` as tab-separated text, for pasting into a spreadsheet."""
    lines = []
    for block in content:
        if isinstance(block, TextBlock):
            lines.append(_format_tsv_cell(Cell(block.text)))
        elif isinstance(block, TableBlock):
            for cells, detail, _ in block.rows:
                row_cells = [*cells, Cell(detail)] if detail else cells
                lines.append("\t".join(map(_format_tsv_cell, row_cells)))
    return "\n".join(lines) + "\n"


def _format_tsv_cell(cell: Cell) -> str:
    number = normalize_number_text(cell.text)
    try:
        float(number.removesuffix("%"))
    except ValueError:
        pass
    else:
        if cell.point_class is None:
            return number
    text = escape_text_cell(
        " ".join((cell.point_class.name if cell.point_class else cell.text).split())
    )
    return '"' + text.replace('"', '""') + '"' if '"' in text else text
