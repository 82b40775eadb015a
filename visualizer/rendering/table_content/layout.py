"""Lays out table content at a given width, and paints it."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import accumulate

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QTextLayout, QTextOption

from visualizer.rendering.drawing import (
    ALIGN_RIGHT,
    draw_marker,
    draw_text,
    elide_text,
    fill_rounded_rect,
    measure_text_width,
)
from visualizer.rendering.table_content.blocks import (
    Cell,
    ImageBlock,
    Row,
    TableBlock,
    TableContent,
    TextBlock,
)
from visualizer.rendering.theme import (
    SMALL_TEXT_SIZE,
    TEXT_SIZE,
    Theme,
    apply_opacity,
    get_font,
    get_pen,
)

ROW_HEIGHT = 21
EDITABLE_ROW_HEIGHT = 28
DETAIL_HEIGHT = 16
DETAIL_SIZE = SMALL_TEXT_SIZE
LINE_HEIGHT = 18
BLOCK_GAP = 8
PADDING = 5
MARKER_WIDTH = 17
MAX_NAME_WIDTH = 84
MAX_CONTENT_WIDTH = 440  # to which content is stretched when it fills an area
MIN_SCALE = 0.6
BAR_LABEL_WIDTH = 63  # reserved for the number beside a bar

PaintFunction = Callable[[QPainter], None]


class TableContentLayout:
    """The geometry of each block, row and cell of a `TableContent`."""

    def __init__(self, content: TableContent, width: float, theme: Theme) -> None:
        """Lay out `content`. The result is wider than `width` if a table does not fit."""
        self.theme = theme
        tables = [block for block in content if isinstance(block, TableBlock)]
        column_widths = [_measure_column_widths(table) for table in tables]
        self.width = max([width, *map(sum, column_widths), *map(_measure_detail_width, tables)])
        # Beside a table so wide that it scrolls, the other blocks stay in view.
        self._block_width = self.width if self.width < 1.3 * width else width
        self.height = 0.0
        self._rows: list[tuple[float, float, Row, list[float], int]] = []
        self._paint_functions: list[tuple[float, float, PaintFunction]] = []
        for block in content:
            self.height += BLOCK_GAP if self.height else 0
            if isinstance(block, TableBlock):
                self._add_table(block, column_widths.pop(0))
            elif isinstance(block, TextBlock):
                self._add_text_block(block)
            else:
                area = QRectF(0, self.height, self.width, block.height)
                self._add_paint_function(
                    block.height, partial(self._paint_image_block, block, area)
                )

    def iter_cells(self) -> Iterator[tuple[QRectF, Cell]]:
        for top, _, row, edges, _ in self._rows:
            height = _get_cell_height(row)
            for left, right, cell in zip(edges, edges[1:], row.cells, strict=False):
                yield QRectF(left, top, right - left, height), cell

    def paint(self, painter: QPainter, visible: QRectF | None = None) -> None:
        """Paint only the part inside `visible`, so that the cost does not grow with the content."""
        visible = visible or QRectF(0, 0, self.width, self.height)
        left = visible.left()
        top = visible.top()
        right = visible.right()
        bottom = visible.bottom()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for start, end, paint_function in self._paint_functions:
            if start < bottom and end > top:
                paint_function(painter)
        for start, end, row, edges, name_column_count in self._rows:
            if start < bottom and end > top:
                height = _get_cell_height(row)
                for index, cell in enumerate(row.cells):
                    if edges[index] < right and edges[index + 1] > left:
                        rect = QRectF(edges[index], start, edges[index + 1] - edges[index], height)
                        self._paint_cell(painter, rect, cell, is_name=index < name_column_count)
                self._paint_row_decorations(painter, row, end)

    def _add_paint_function(self, height: float, paint_function: PaintFunction) -> None:
        self._paint_functions.append((self.height, self.height + height, paint_function))
        self.height += height

    def _add_text_block(self, block: TextBlock) -> None:
        color = self.theme.muted if block.muted else self.theme.foreground
        size = SMALL_TEXT_SIZE if block.muted else TEXT_SIZE
        available_width = self._block_width - 2 * PADDING
        # Statements on one line are separated by a wide gap. Break there first.
        parts = (
            block.text.split("    ")
            if measure_text_width(block.text, size) > available_width
            else [block.text]
        )
        for line in (
            wrapped_line
            for part in parts
            for wrapped_line in wrap_text(part.strip(), available_width, size, block.bold)
        ):
            y = self.height + LINE_HEIGHT / 2
            style = {"text": line, "color": color, "size": size, "bold": block.bold}
            self._add_paint_function(LINE_HEIGHT, partial(draw_text, x=PADDING, y=y, **style))  # type: ignore[arg-type]

    def _add_table(self, table: TableBlock, widths: list[float]) -> None:
        extra_width = max(self._block_width - sum(widths), 0)
        stretch_columns = (
            range(len(widths)) if table.stretch_column is None else [table.stretch_column]
        )
        for column in stretch_columns:
            widths[column] += extra_width / len(stretch_columns)
        edges = [0.0, *accumulate(widths)]
        for row in table.rows:
            bottom = self.height + _get_cell_height(row) + (DETAIL_HEIGHT if row.detail else 0)
            self._rows.append((self.height, bottom, row, edges, table.name_column_count))
            self.height = bottom

    def _paint_image_block(self, block: ImageBlock, area: QRectF, painter: QPainter) -> None:
        block.paint(painter, area, self.theme, *block.values)

    def _paint_row_decorations(self, painter: QPainter, row: Row, bottom: float) -> None:
        if row.detail:
            x = PADDING + MARKER_WIDTH
            y = bottom - DETAIL_HEIGHT / 2 - 3
            draw_text(painter, x, y, row.detail, self.theme.muted, size=DETAIL_SIZE)
        if row.has_separator:
            painter.fillRect(QRectF(0, bottom - 1, self.width, 1), QColor(self.theme.border))

    def _paint_cell(self, painter: QPainter, rect: QRectF, cell: Cell, is_name: bool) -> None:
        theme = self.theme
        y = rect.center().y()
        left = rect.left() + PADDING
        right = rect.right() - PADDING
        if cell.editable_number:
            self._paint_editor(painter, rect.adjusted(3, 2, 0, -2), cell)
            right -= 2
        if cell.background:
            fill_rounded_rect(
                painter,
                rect.adjusted(1, 1, -1, -1),
                apply_opacity(cell.background[1] or theme.accent, cell.background[0]),
                3,
            )
        if cell.is_selected and cell.background:
            painter.setPen(get_pen(theme.accent, 2))
            painter.setBrush(QColor(0, 0, 0, 0))
            painter.drawRoundedRect(rect.adjusted(1, 1, -1, -1), 3, 3)
        elif cell.is_selected:
            painter.fillRect(rect, QColor(theme.selection))
        if cell.bar:
            fraction, color = cell.bar
            track = QRectF(left + 4, y - 5, rect.width() - BAR_LABEL_WIDTH, 10)
            painter.fillRect(track, apply_opacity(theme.border, 0.45))
            track.setWidth(track.width() * fraction)
            painter.fillRect(track, QColor(color))
        color = theme.muted if cell.muted else theme.foreground
        if cell.point_class:
            if is_name:
                x = left + 6
            elif cell.text:
                x = right - 6 - (measure_text_width(cell.text) + 4)
            else:
                x = right - 6
            draw_marker(painter, QPointF(x, y), 5, cell.point_class, theme)
            left += MARKER_WIDTH
        if cell.text and is_name:
            text = elide_text(cell.text, right - left, bold=cell.bold)
            draw_text(painter, left, y, text, color, bold=cell.bold)
        elif cell.text:
            draw_text(painter, right, y, cell.text, color, ALIGN_RIGHT, bold=cell.bold)

    def _paint_editor(self, painter: QPainter, rect: QRectF, cell: Cell) -> None:
        painter.setPen(get_pen(self.theme.border))
        painter.setBrush(QColor(self.theme.control))
        painter.drawRoundedRect(rect, 4, 4)
        if cell.editable_number and cell.editable_number.slider_range:
            low, high = cell.editable_number.slider_range
            fraction = min(max((cell.editable_number.value - low) / (high - low), 0), 1)
            filled = QRectF(
                rect.left() + 1, rect.top() + 1, (rect.width() - 2) * fraction, rect.height() - 2
            )
            fill_rounded_rect(painter, filled, QColor(self.theme.selection), 3)
            handle = QRectF(filled.right() - 2, rect.bottom() - 6, 4, 6)
            fill_rounded_rect(painter, handle, QColor(self.theme.accent), 1.5)


def fit_table_layout(
    content: TableContent, width: float, height: float, theme: Theme, max_scale: float
) -> tuple[TableContentLayout, float]:
    """Return a layout of `content` and the largest scale at which it fits `width` × `height`.

    The scale is at most `max_scale`, and is quantized so that a changing digit does not alter
    it.
    """
    scale = max_scale
    while True:
        layout = TableContentLayout(content, min(width / scale, MAX_CONTENT_WIDTH), theme)
        if scale <= MIN_SCALE or (
            layout.width * scale <= width + 0.01 and layout.height * scale <= height
        ):
            return layout, scale
        scale = round(scale - (0.2 if scale > 1.25 else 0.1), 1)


def wrap_tables(content: TableContent, width: float) -> TableContent:
    """Return `content` with each table that exceeds `width` split between its columns."""
    return [
        part
        for block in content
        for part in (_wrap_table(block, width) if isinstance(block, TableBlock) else [block])
    ]


def _wrap_table(table: TableBlock, width: float) -> list[TableBlock]:
    """Split `table` into tables of at most `width`, each of which repeats the first column."""
    edges = accumulate(_measure_column_widths(table))
    column_count = max(sum(edge <= width for edge in edges), 2)
    if column_count > len(table.min_widths):
        return [table]
    stretch_column = table.stretch_column
    first_table = TableBlock(
        [row._replace(cells=row.cells[:column_count]) for row in table.rows],
        table.min_widths[: column_count - 1],
        stretch_column=stretch_column if stretch_column in range(column_count) else None,
    )
    remaining_rows = [
        row._replace(cells=[row.cells[0], *row.cells[column_count:]], detail="")
        for row in table.rows
        if any(cell.text for cell in row.cells[column_count:])
    ]
    remaining_table = TableBlock(remaining_rows, table.min_widths[column_count - 1 :])
    return [first_table, *_wrap_table(remaining_table, width)]


@lru_cache(maxsize=256)
def wrap_text(text: str, width: float, size: int, bold: bool = False) -> list[str]:
    """Return `text` split into lines of at most `width` pixels at the font `size`."""
    if measure_text_width(text, size, bold) <= width:
        return [text]
    layout = QTextLayout(text, get_font(size, bold))
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.beginLayout()
    units = text.encode("utf-16-le")  # Qt counts UTF-16 code units
    lines = []
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width)
        start = line.textStart()
        end = line.textStart() + line.textLength()
        lines.append(units[2 * start : 2 * end].decode("utf-16-le"))
    layout.endLayout()
    return lines


def _get_cell_height(row: Row) -> float:
    return (
        EDITABLE_ROW_HEIGHT if any(cell.editable_number for cell in row.cells[:2]) else ROW_HEIGHT
    )


def _measure_detail_width(table: TableBlock) -> float:
    max_width = max(measure_text_width(row.detail, DETAIL_SIZE) for row in table.rows)
    return max_width + MARKER_WIDTH + 2 * PADDING


def _measure_column_widths(table: TableBlock) -> list[float]:
    widths = [0.0, *table.min_widths]
    for row in table.rows:
        for column, cell in enumerate(row.cells):
            if cell.text or cell.point_class:
                required_width = measure_text_width(cell.text, bold=cell.bold)
                if cell.point_class:
                    required_width = min(required_width, MAX_NAME_WIDTH) + MARKER_WIDTH
                editor_padding = 5 if cell.editable_number else 0
                widths[column] = max(widths[column], required_width + 2 * PADDING + editor_padding)
    return widths
