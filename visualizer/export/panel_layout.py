"""Divides a scene's area among its panels, in reading order."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise, product

from PySide6.QtCore import QRectF

from visualizer.scene.panels import PANELS, has_primary_panel

GAP = 18
PLOT_WIDTH_FRACTION = 0.58
PLOT_HEIGHT_FRACTIONS = {2: 0.64, 3: 0.48}  # by the number of panels
MAX_PANELS_PER_LINE = 3  # more panels form a grid
MIN_READABLE_SCALE = 0.8  # of a table's full size

Size = tuple[float, float]  # a width and a height


def lay_out_panels(
    panels: Sequence[str], area: QRectF, table_sizes: Mapping[str, Sequence[Size]]
) -> list[QRectF]:
    """Return a rectangle in `area` for each of `panels`.

    The default layout is used unless it makes a table too small and a packed layout is better.
    `table_sizes` holds the alternative unscaled sizes of each table panel.
    """

    def compute_min_table_scale(rects: list[QRectF]) -> float:
        scales = (
            max(
                min(rect.width() / width, rect.height() / height)
                for width, height in table_sizes[panel_id]
            )
            for panel_id, rect in zip(panels, rects, strict=True)
            if panel_id in table_sizes
        )
        return min(scales, default=1)

    default_rects = _lay_out_default(panels, area)
    if compute_min_table_scale(default_rects) >= MIN_READABLE_SCALE:
        return default_rects
    sizes = [
        table_sizes.get(panel_id) or [PANELS[panel_id].preferred_export_size] for panel_id in panels
    ]
    return max(default_rects, _pack_panels(sizes, area), key=compute_min_table_scale)


def _pack_panels(sizes: Sequence[Sequence[Size]], area: QRectF) -> list[QRectF]:
    """Return rectangles in the rows or columns that scale the panels of `sizes` down the least."""

    def compute_scale(packing: tuple[list[Sequence[Size]], bool]) -> float:
        lines, are_rows = packing
        length = max(sum(main_size + GAP for main_size, _ in line) for line in lines)
        depth = sum(max(cross_size for _, cross_size in line) + GAP for line in lines)
        width, height = (length, depth) if are_rows else (depth, length)
        return min(area.width() / width, area.height() / height)

    lines, are_rows = max(_iter_packings(sizes), key=compute_scale)
    strips = _split_rect(
        area, [max(cross_size for _, cross_size in line) for line in lines], not are_rows, GAP
    )
    return [
        rect
        for line, strip in zip(lines, strips, strict=True)
        for rect in _split_rect(strip, [main_size for main_size, _ in line], are_rows, GAP)
    ]


def _iter_packings(sizes: Sequence[Sequence[Size]]) -> Iterator[tuple[list[Sequence[Size]], bool]]:
    """Yield each split of the panels into up to three lines, and whether the lines are rows.

    For columns, the sizes are transposed to (height, width).
    """
    count = len(sizes)
    breaks = [cuts for lines in range(3) for cuts in combinations(range(1, count), lines)]
    for selected_sizes, cuts, are_rows in product(product(*sizes), breaks, (True, False)):
        oriented_sizes = (
            selected_sizes if are_rows else [(height, width) for width, height in selected_sizes]
        )
        yield [oriented_sizes[start:end] for start, end in pairwise((0, *cuts, count))], are_rows


def _lay_out_default(panels: Sequence[str], area: QRectF) -> list[QRectF]:
    """Give the main plot the full height or width, between the panels before and after it."""
    if not has_primary_panel(panels) or len(panels) == 1:
        return _lay_out_grid(panels, area)
    is_wide = area.width() >= 1.15 * area.height()
    fraction = PLOT_WIDTH_FRACTION if is_wide else PLOT_HEIGHT_FRACTIONS[min(len(panels), 3)]
    if is_wide and any(PANELS[panel_id].is_wide for panel_id in panels):
        fraction = 0.48
    plot_index = [PANELS[panel_id].is_primary for panel_id in panels].index(True)
    groups = [
        group
        for group in (
            panels[:plot_index],
            panels[plot_index : plot_index + 1],
            panels[plot_index + 1 :],
        )
        if group
    ]
    if len(groups) == 3 or len(panels) > MAX_PANELS_PER_LINE + 1:
        fraction = 0.4
    fractions = [
        fraction if has_primary_panel(group) else (1 - fraction) / (len(groups) - 1)
        for group in groups
    ]
    parts = _split_rect(area, fractions, is_wide)
    return [rect for pair in zip(groups, parts, strict=True) for rect in _lay_out_grid(*pair)]


def _lay_out_grid(panels: Sequence[str], area: QRectF) -> list[QRectF]:
    if len(panels) <= MAX_PANELS_PER_LINE:
        stretch_factors = [PANELS[panel_id].export_stretch for panel_id in panels]
        return _split_rect(area, stretch_factors, area.width() >= 1.4 * area.height())
    column_count = max(round(math.sqrt(len(panels) * area.width() / area.height() / 1.2)), 1)
    rows = _split_rect(area, [1] * math.ceil(len(panels) / column_count), is_horizontal=False)
    return [rect for row in rows for rect in _split_rect(row, [1] * column_count, True)][
        : len(panels)
    ]


def _split_rect(
    area: QRectF,
    stretch_factors: Sequence[float],
    is_horizontal: bool,
    vertical_gap: float = GAP / 2,
) -> list[QRectF]:
    gap = GAP if is_horizontal else vertical_gap
    length = area.width() if is_horizontal else area.height()
    available_length = max(length - gap * (len(stretch_factors) - 1), 1)
    parts = []
    start = 0.0
    for stretch_factor in stretch_factors:
        size = available_length * stretch_factor / sum(stretch_factors)
        parts.append(
            QRectF(area.left() + start, area.top(), size, area.height())
            if is_horizontal
            else QRectF(area.left(), area.top() + start, area.width(), size)
        )
        start += size + gap
    return parts
