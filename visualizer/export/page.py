"""Lays out an exported figure: a title, then each scene's legend and panels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase

from PySide6.QtCore import QMarginsF, QRectF
from PySide6.QtGui import QColor, QPainter

from visualizer.common.i18n import tr
from visualizer.export.hidden_parts import create_table_render_state
from visualizer.export.monochrome import convert_scene_to_grayscale
from visualizer.export.panel_layout import GAP, lay_out_panels
from visualizer.export.table_painting import measure_table_sizes, paint_table_content
from visualizer.rendering.chart import Chart
from visualizer.rendering.drawing import draw_text, elide_text, preserve_painter_state
from visualizer.rendering.legend import LEADING, Legend, create_point_entries, get_active_classes
from visualizer.rendering.panels import build_panel_table, get_chart_type
from visualizer.rendering.panels.decision_regions import DecisionRegionsChart
from visualizer.rendering.plot_layers.point_stacks import group_coincident_points
from visualizer.rendering.plot_layers.points import MAX_MARKERS, SymbolStyle
from visualizer.rendering.plot_layers.style import PlotStyle
from visualizer.rendering.table_content.layout import wrap_text
from visualizer.rendering.theme import BACKGROUNDS, TEXT_SIZE, Theme, create_monochrome_theme
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.panels import LOSS_PANEL_ID, PANELS, PRIMARY_PANEL_ID, QueryPointUse
from visualizer.scene.scene import Scene

# Charts are laid out on a page of about this many units and then scaled, so that text, lines and
# markers keep their proportions at every size.
SLIDE_AREA = 880 * 495
MIN_CELL_SIZE = (300, 230)
MARGIN = 14
TITLE_SIZE = 21
CAPTION_SIZE = 15
MAX_TITLE_LINES = 3
LEGEND_SIZES = (TEXT_SIZE, 11, 10)
MAX_LEGEND_HEIGHT_FRACTION = 0.25  # of the available height
GRID_CELL_SIZE = 800  # pixels


@dataclass(frozen=True)
class PageOptions:
    """The content and the size of an exported figure."""

    size: tuple[int, int] = (1920, 1080)
    panels: tuple[str, ...] = (PRIMARY_PANEL_ID, LOSS_PANEL_ID)
    title: str = ""
    legend: bool = True
    background: str = "light"
    plot_only: bool = False
    exact_view: bool = False
    scale: float | None = None  # pixels per layout unit; by default derived from `size`
    dpi: int = 144
    margin: float = 0.0  # layout units on every side, for printing
    is_animated: bool = False  # a GIF frame, so the layout must not depend on the weights
    hidden_parts: tuple[str, ...] = ()  # keys of `PLOT_PARTS`
    monochrome: bool = False
    origin_axes: bool = False
    embed_scenes: bool = False  # whether the file embeds the scene data

    @property
    def theme(self) -> Theme:
        theme = BACKGROUNDS[self.background]
        return create_monochrome_theme(theme) if self.monochrome else theme

    @property
    def plot_style(self) -> PlotStyle:
        return PlotStyle(self.hidden_parts, self.origin_axes)


def get_answer_leak_warning(scenes: Sequence[Scene], page: PageOptions) -> str:
    """Return a warning that names the panels of `page` that reveal hidden regions, or ""."""
    if not page.plot_style.is_answer_hidden:
        return ""
    names = [
        tr(PANELS[panel_id].title) for panel_id in page.panels if PANELS[panel_id].reveals_model
    ]
    warning = tr("This may still give the answer away: {names}.", names=", ".join(names))
    return warning if names else ""


def compute_grid_size(scene_count: int, panels: Sequence[str]) -> tuple[int, int]:
    """Return the default page size in pixels for `scene_count` scenes that each show `panels`."""
    horizontal_cells = min(len(panels), 2)
    column_count = (
        scene_count
        if scene_count * horizontal_cells <= 3
        else round(math.sqrt(scene_count / horizontal_cells) + 0.2)
    )
    return column_count * horizontal_cells * GRID_CELL_SIZE, math.ceil(
        scene_count / column_count
    ) * GRID_CELL_SIZE


def pin_default_query_point(scene: Scene, panels: Sequence[str]) -> Scene:
    """Return `scene` with a pinned query point if `panels` need one: an export has no cursor."""
    query_point_uses = {PANELS[panel_id].query_point_use for panel_id in panels}
    needs_query_point = (
        QueryPointUse.REQUIRED in query_point_uses and scene.dataset.kind is DatasetKind.POINTS
    )
    if scene.display.query_point or not needs_query_point:
        return scene
    return scene.with_display_options(
        query_point=scene.display.view.find_round_position(scene.dataset)
    )


def paint_page(painter: QPainter, scenes: Sequence[Scene], page: PageOptions) -> None:
    """Paint `scenes` as specified by `page`. The coordinates of `painter` are the page's pixels."""
    width, height = page.size
    scenes = [_prepare_scene(pin_default_query_point(scene, page.panels), page) for scene in scenes]
    if not page.theme.transparent:
        painter.fillRect(QRectF(0, 0, width, height), QColor(page.theme.background))
    column_count = _choose_column_count(len(scenes), page)
    row_count = math.ceil(len(scenes) / column_count)
    scale = page.scale or math.sqrt(width * height / SLIDE_AREA) / len(scenes) ** 0.2
    if not page.plot_only:
        horizontal_cells = column_count * (1.8 if len(page.panels) > 1 and width >= height else 1)
        vertical_cells = row_count * (
            0.8 * len(page.panels) if len(page.panels) > 1 and width < height else 1
        )
        scale = min(
            scale,
            width / horizontal_cells / MIN_CELL_SIZE[0],
            height / vertical_cells / MIN_CELL_SIZE[1],
        )
    with preserve_painter_state(painter):
        painter.scale(scale, scale)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        area = QRectF(0, 0, width / scale, height / scale)
        if page.plot_only:
            plain_scene = scenes[0].with_display_options(
                heatmap_class=None,
                baseline=None,
                show_contours=False,
                show_extended_lines=False,
                show_batch=False,
            )
            chart = DecisionRegionsChart(page.theme, False, page.exact_view, True, page.plot_style)
            _paint_chart(painter, chart, plain_scene, area)
        else:
            area -= QMarginsF(MARGIN, MARGIN, MARGIN, MARGIN * 0.6) + page.margin
            _paint_title(painter, page, area)
            _paint_grid(painter, scenes, page, area, column_count)


def _prepare_scene(scene: Scene, page: PageOptions) -> Scene:
    """Return `scene` as exported, without the overlays and captions that reveal a hidden part."""
    scene = scene.at_displayed_step
    style = page.plot_style
    if not style.is_visible("regions"):
        scene = scene.with_display_options(heatmap_class=None)
    if not style.is_visible("boundaries"):
        scene = scene.with_display_options(baseline=None, show_weight_vectors=False)
    if not style.is_visible("points"):
        scene = scene.with_display_options(point_numbers=False, show_batch=False)
    return convert_scene_to_grayscale(scene, page.theme) if page.monochrome else scene


def _paint_title(painter: QPainter, page: PageOptions, area: QRectF) -> None:
    lines = [
        line
        for title_line in page.title.splitlines()
        for line in wrap_text(title_line, area.width(), TITLE_SIZE, True)
    ]
    if len(lines) > MAX_TITLE_LINES:  # the last line takes the rest, and so ends in an ellipsis
        lines[MAX_TITLE_LINES - 1 :] = [" ".join(map(str.strip, lines[MAX_TITLE_LINES - 1 :]))]
    for line in lines:
        _paint_heading(painter, line, TITLE_SIZE, area, page.theme)
    area.setTop(area.top() + (4 if lines else 0))


def _paint_grid(
    painter: QPainter, scenes: Sequence[Scene], page: PageOptions, area: QRectF, column_count: int
) -> None:
    """Paint `scenes` in a grid. They share a legend unless a color or a name would be ambiguous."""
    has_legend = page.legend and DecisionRegionsChart in map(get_chart_type, page.panels)
    classes = get_active_classes(scenes, page.is_animated)
    is_shared = (
        len({point_class.name for point_class in classes})
        == len(
            {
                (point_class.color, point_class.marker if page.monochrome else None)
                for point_class in classes
            }
        )
        == len(classes)
    )
    # The legend's space is reserved first, but it is painted last, with the symbols in use.
    legend_area = QRectF(area)
    is_shared = has_legend and (is_shared or len(scenes) == 1)
    if is_shared:
        height = _create_legend(scenes, _get_possible_symbols(scenes), page, legend_area).height
        area.setTop(area.top() + height + (GAP / 2 if len(scenes) > 1 else 2))
    row_count = math.ceil(len(scenes) / column_count)
    first_cell = QRectF(area)
    first_cell.setWidth((area.width() + GAP) / column_count - GAP)
    first_cell.setHeight((area.height() + GAP / 2) / row_count - GAP / 2)
    legend_heights = [
        _create_legend([scene], _get_possible_symbols([scene]), page, first_cell).height
        for scene in scenes
        if has_legend and not is_shared
    ]
    symbols: list[SymbolStyle] = []
    for index, scene in enumerate(scenes):
        row, column = divmod(index, column_count)
        cell = first_cell.translated(
            column * (first_cell.width() + GAP), row * (first_cell.height() + GAP / 2)
        )
        if len(scenes) > 1:
            caption = f"({ascii_lowercase[index]})  {scene.title}"
            _paint_heading(painter, caption, CAPTION_SIZE, cell, page.theme)
        corner = cell.topLeft()
        cell.setTop(cell.top() + max(legend_heights, default=0))  # so that the plots align
        symbols += _paint_panels(painter, scene, page, cell)
        if legend_heights:
            _create_legend([scene], symbols[-1:], page, first_cell).paint(painter, corner)
    if is_shared:
        _create_legend(scenes, symbols, page, legend_area).paint(painter, legend_area.topLeft())


def _get_possible_symbols(scenes: Sequence[Scene]) -> list[SymbolStyle]:
    """Return the symbol styles that produce the longest legend that `scenes` could need."""
    groups_by_scene = (group_coincident_points(scene.dataset.xy, MAX_MARKERS) for scene in scenes)
    has_stacks = any(groups is None or (groups[1] > 1).any() for groups in groups_by_scene)
    return [
        SymbolStyle(False, uses_rings, has_stacks) for uses_rings in (True, False)[: len(scenes)]
    ]


def _create_legend(
    scenes: Sequence[Scene], symbols: list[SymbolStyle], page: PageOptions, area: QRectF
) -> Legend:
    """Create the legend at the largest font size that shows every name in full."""
    classes = get_active_classes(scenes, page.is_animated)
    entries = create_point_entries(
        classes, scenes, symbols, page.theme, page.is_animated, page.plot_style
    )
    for size in LEGEND_SIZES:
        max_rows = max(int(area.height() * MAX_LEGEND_HEIGHT_FRACTION / (size + LEADING)), 1)
        if (legend := Legend(entries, area.width(), size, page.theme, max_rows)).has_full_labels:
            break
    return legend


def _choose_column_count(scene_count: int, page: PageOptions) -> int:
    """Return the column count that gives the largest cells, at the panels' preferred aspect
    ratio.
    """
    width, height = page.size
    aspect = 1.0 if len(page.panels) == 1 else 1.8
    return max(
        range(1, scene_count + 1),
        key=lambda column_count: min(
            width / column_count / aspect, height / math.ceil(scene_count / column_count)
        ),
    )


def _paint_heading(painter: QPainter, text: str, size: int, area: QRectF, theme: Theme) -> None:
    """Paint `text` at the top of `area`, and shrink `area` in place by its height."""
    text = elide_text(text, area.width(), size, bold=True)
    draw_text(
        painter, area.left(), area.top() + size * 0.6, text, theme.foreground, size=size, bold=True
    )
    area.setTop(area.top() + size * 1.45)


def _paint_panels(
    painter: QPainter, scene: Scene, page: PageOptions, area: QRectF
) -> list[SymbolStyle]:
    """Paint the panels of `scene`, and return the symbol style of the main plot, if it is shown."""
    theme = page.theme
    symbols = []
    if all(PANELS[panel_id].query_point_use is QueryPointUse.NONE for panel_id in page.panels):
        scene = scene.with_display_options(query_point=None)
    tables = {
        panel_id: build_panel_table(
            panel_id, create_table_render_state(panel_id, scene, page.plot_style)
        )
        for panel_id in page.panels
        if not get_chart_type(panel_id, scene.dataset.kind)
    }
    table_sizes = (
        {}
        if page.is_animated
        else {panel_id: measure_table_sizes(tables[panel_id], theme) for panel_id in tables}
    )
    for panel_id, rect in zip(
        page.panels, lay_out_panels(page.panels, area, table_sizes), strict=True
    ):
        chart_class = get_chart_type(panel_id, scene.dataset.kind)
        if chart_class is DecisionRegionsChart:
            chart = DecisionRegionsChart(theme, False, page.exact_view, style=page.plot_style)
            _paint_chart(painter, chart, scene, rect)
            symbols.append(chart.get_symbol_style())
        elif chart_class:
            _paint_chart(
                painter, chart_class(theme, False), scene, rect, PANELS[panel_id].min_export_size
            )
        else:
            max_scale = 1.8 if len(page.panels) == 1 else 1
            paint_table_content(painter, tables[panel_id], rect, theme, max_scale)
    return symbols


def _paint_chart(
    painter: QPainter, chart: Chart, scene: Scene, area: QRectF, min_size: tuple[int, int] = (1, 1)
) -> None:
    # Below `min_size`, scale the whole chart down so that its text does not overlap.
    scale = min(area.width() / min_size[0], area.height() / min_size[1], 1)
    chart.paint_with_axes(painter, RenderState(scene), area, scale)
