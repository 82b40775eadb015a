"""Fits table content into a rectangle of a page."""

from PySide6.QtCore import QMarginsF, QRectF
from PySide6.QtGui import QPainter

from visualizer.common.i18n import tr
from visualizer.export.panel_layout import Size
from visualizer.rendering.drawing import preserve_painter_state
from visualizer.rendering.table_content.blocks import Block, TableBlock, TableContent, TextBlock
from visualizer.rendering.table_content.layout import TableContentLayout
from visualizer.rendering.theme import Theme

CONTENT_WIDTH = 360
MIN_WIDTH = 260
COLUMN_GAP = 24
MIN_SCALE = 0.7
MIN_ROW_COUNT = 3


def paint_table_content(
    painter: QPainter, content: TableContent, area: QRectF, theme: Theme, max_scale: float
) -> None:
    """Paint `content` scaled to fit `area`, in two columns if that allows a larger scale."""

    def compute_scale(columns: list[TableContentLayout]) -> float:
        width, height = _measure_columns(columns)
        return min(area.width() / width, area.height() / height, max_scale)

    content = _remove_editors(content)
    candidates = [[_create_truncated_layout(content, area.height(), theme)]]
    if compute_scale(candidates[0]) < 1:
        candidates += _create_compact_layouts(content, theme)
    columns = max(candidates, key=compute_scale)
    scale = compute_scale(columns)
    with preserve_painter_state(painter):
        painter.setClipRect(area + QMarginsF(2, 2, 2, 2))
        painter.translate(area.center().x() - scale * _measure_columns(columns)[0] / 2, area.top())
        painter.scale(scale, scale)
        for column in columns:
            column.paint(painter)
            painter.translate(column.width + COLUMN_GAP, 0)


def measure_table_sizes(content: TableContent, theme: Theme) -> list[Size]:
    """Return the unscaled sizes of `content`: in one column, and in two if it can be split."""
    single_column_size, *two_column_sizes = map(
        _measure_columns, _create_compact_layouts(_remove_editors(content), theme)
    )
    return [single_column_size, *sorted(two_column_sizes, key=lambda size: size[1])[:1]]


def _create_compact_layouts(content: TableContent, theme: Theme) -> list[list[TableContentLayout]]:
    """Return minimum-width layouts: one column, then two columns split before each later table."""
    table_indices = [index for index, block in enumerate(content) if isinstance(block, TableBlock)]
    splits = [[content], *([content[:index], content[index:]] for index in table_indices[1:])]
    return [[_create_compact_layout(part, theme) for part in parts] for parts in splits]


def _create_compact_layout(content: TableContent, theme: Theme) -> TableContentLayout:
    """Lay out `content` twice, so that text and narrow tables stretch to the widest table."""
    return TableContentLayout(content, TableContentLayout(content, MIN_WIDTH, theme).width, theme)


def _measure_columns(columns: list[TableContentLayout]) -> Size:
    width = sum(column.width + COLUMN_GAP for column in columns) - COLUMN_GAP
    return width, max(column.height for column in columns)


def _remove_editors(content: TableContent) -> TableContent:
    return [_remove_block_editors(block) for block in content]


def _remove_block_editors(block: Block) -> Block:
    """Return `block` without number editors, since a figure is not interactive."""
    if not isinstance(block, TableBlock):
        return block
    rows = [
        row._replace(cells=[cell._replace(editable_number=None) for cell in row.cells])
        for row in block.rows
    ]
    return block._replace(rows=rows)


def _create_truncated_layout(
    content: TableContent, height: float, theme: Theme
) -> TableContentLayout:
    """Lay out `content`, omitting the least probable classes if it would shrink below
    `MIN_SCALE`.
    """
    rows = (row for block in content if isinstance(block, TableBlock) for row in block.rows)
    count = sum(any(cell.bar for cell in row.cells) for row in rows)
    layout = TableContentLayout(content, CONTENT_WIDTH, theme)
    while count > MIN_ROW_COUNT and layout.height * MIN_SCALE > height:
        count -= 1
        layout = TableContentLayout(_select_top_classes(content, count), CONTENT_WIDTH, theme)
    return layout


def _select_top_classes(content: TableContent, count: int) -> TableContent:
    """Return `content` with only the `count` classes that have the longest bars."""
    tables = (block for block in content if isinstance(block, TableBlock))
    table = next(
        table for table in tables if any(cell.bar for row in table.rows for cell in row.cells)
    )
    bars = {
        index: cell.bar[0] for index, row in enumerate(table.rows) for cell in row.cells if cell.bar
    }
    dropped = sorted(bars, key=lambda index: -bars[index])[count:]
    kept = table._replace(
        rows=[row for index, row in enumerate(table.rows) if index not in dropped]
    )
    note = tr(
        "The likeliest {count} of {total} classes. Σ counts all.", count=count, total=len(bars)
    )
    return [*(kept if block is table else block for block in content), TextBlock(note, muted=True)]
