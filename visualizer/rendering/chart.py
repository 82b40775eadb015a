"""The base class of charts: a plot area, its view transform and two axes."""

import math
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainter

from visualizer.model.array_types import FloatArray
from visualizer.model.classifier import Model
from visualizer.model.regions.curved import LogitGrid
from visualizer.model.scaling import Scaling
from visualizer.rendering.axis import END_MARGIN, Axis, round_up_to_mantissa
from visualizer.rendering.drawing import ALIGN_CENTER, draw_text, preserve_painter_state
from visualizer.rendering.table_content.layout import wrap_text
from visualizer.rendering.theme import TEXT_SIZE, Theme, get_pen
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.view_range import Point, ViewRange

MIN_SNAP_SPACING = 20  # pixels


class ViewTransform(NamedTuple):
    """Maps between data coordinates and pixels, measured from the plot area's top left corner.

    All geometry is mapped here, in float64, so Qt never receives a huge offset or scale factor.
    """

    view: ViewRange
    width: float
    height: float

    @property
    def origin(self) -> FloatArray:
        return np.array([self.view.x_min, self.view.y_max], float)

    @property
    def pixel_size(self) -> FloatArray:
        """The width and height of a pixel in data units. The height is negative: y points down."""
        return np.asarray(self.view.span / (self.width, -self.height))

    @property
    def rect(self) -> QRectF:
        return QRectF(0, 0, self.width, self.height)

    @property
    def snap_spacing(self) -> FloatArray:
        """The spacings that points snap to: 1 or 5 times a power of ten, so 1 is never skipped."""
        return np.array(
            [round_up_to_mantissa(MIN_SNAP_SPACING * abs(unit), (1, 5)) for unit in self.pixel_size]
        )

    def to_pixels(self, xy: FloatArray) -> FloatArray:
        """Return the pixel coordinates of the data coordinates `xy`. Both have shape (2, n)."""
        pixels = xy - self.origin[:, None]
        pixels *= 1 / self.pixel_size[:, None]
        return pixels

    def map_to_pixel(self, position: Point) -> QPointF:
        return QPointF(*((position - self.origin) / self.pixel_size).clip(-1e5, 1e5))

    def map_to_data(self, pixel: QPointF) -> Point:
        x, y = (self.origin + self.pixel_size * (pixel.x(), pixel.y())).tolist()
        return x, y

    @property
    def scaling(self) -> Scaling:
        """The input scaling with which a model accepts pixel coordinates."""
        return Scaling(self.origin, self.pixel_size)

    def create_logit_grid(self, model: Model, cell_count: int) -> LogitGrid:
        return LogitGrid(model, self.scaling, self.width, self.height, cell_count)


class Chart:
    """A chart whose subclasses choose the view range and paint the plot area.

    A chart needs only a painter, so an export can paint one on any thread.
    """

    def __init__(self, theme: Theme, is_live: bool) -> None:
        self.theme = theme
        self.is_live = is_live  # True on screen, where speed matters; False in an export
        self.left_axis = Axis(False, theme)
        self.bottom_axis = Axis(True, theme)
        self.size = QSizeF(1, 1)
        self.plot_rect = QRectF(0, 0, 1, 1)
        self.transform = ViewTransform(ViewRange(), 1, 1)
        self.render_state: RenderState | None = None
        self.layout_key: object = None

    def update_view(self, state: RenderState) -> None:
        raise NotImplementedError

    def paint_plot_area(self, painter: QPainter, state: RenderState) -> None:
        """Paint `state` in the pixel coordinates of `transform`."""
        raise NotImplementedError

    def lay_out_axes(
        self,
        view: ViewRange,
        titles: tuple[str, str],
        top: float,
        equal_scales: bool = False,
        exact_view: bool = False,
    ) -> None:
        """Reserve the space that the axis labels need, and give the rest to the plot area.

        `equal_scales` expands `view` or, with `exact_view`, shrinks the plot area.
        """
        layout_key = (
            view,
            titles,
            top,
            equal_scales,
            exact_view,
            self.size,
            self.left_axis.log_scale,
        )
        if self.layout_key == layout_key:
            return
        self.layout_key = layout_key
        self.bottom_axis.title, self.left_axis.title = titles
        available_height = max(math.floor(self.size.height() - top - self.bottom_axis.thickness), 8)
        for _ in range(2):  # the labels set the plot width, which can change the labels
            margin = self.left_axis.thickness
            available_size = np.array(
                [max(math.floor(self.size.width() - margin - END_MARGIN), 8), available_height]
            )
            size = (
                view.span * (available_size / view.span).min()
                if equal_scales and exact_view
                else available_size
            )
            width, height = size.round().clip(8).tolist()
            visible_view = (
                view.expand_to_aspect_ratio(width, height)
                if equal_scales and not exact_view
                else view
            )
            self.left_axis.compute_ticks(visible_view.y_min, visible_view.y_max, height)
            if self.left_axis.thickness == margin:
                break
        left, top = (np.array([margin, top]) + (available_size - (width, height)) // 2).tolist()
        self.bottom_axis.compute_ticks(visible_view.x_min, visible_view.x_max, width)
        self.plot_rect = QRectF(left, top, width, height)
        self.transform = ViewTransform(visible_view, width, height)
        self.left_axis.rect = QRectF(left - margin, top, margin, height)
        self.bottom_axis.rect = QRectF(left, top + height, width, self.bottom_axis.thickness)

    def lay_out_without_axes(
        self, view: ViewRange | None = None, equal_scales: bool = False
    ) -> None:
        """Give the whole chart to the plot area. This is the alternative to `lay_out_axes`."""
        self.plot_rect = QRectF(QPointF(), self.size)
        self.layout_key = (view, equal_scales, self.size)
        size = (max(self.plot_rect.width(), 1), max(self.plot_rect.height(), 1))
        view = view or ViewRange()
        self.transform = ViewTransform(
            view.expand_to_aspect_ratio(*size) if equal_scales else view, *size
        )
        for axis in (self.left_axis, self.bottom_axis):
            axis.ticks = []
            axis.title = ""
            axis.rect = QRectF()

    def paint_message(self, painter: QPainter, text: str) -> None:
        """Paint `text` in the center of the plot area, to explain why it is empty."""
        center = self.transform.rect.center()
        lines = wrap_text(text, max(self.transform.width - 60, 60), TEXT_SIZE)
        for row, line in enumerate(lines):
            y = center.y() + 20 * (row - (len(lines) - 1) / 2)
            draw_text(
                painter, center.x(), y, line.strip(), self.theme.muted, ALIGN_CENTER, TEXT_SIZE
            )

    def paint(self, painter: QPainter) -> None:
        """Paint everything except the axes, which change far less often."""
        if self.render_state:
            with preserve_painter_state(painter):
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.translate(self.plot_rect.topLeft())
                self.paint_plot_area(painter, self.render_state)

    def paint_with_axes(
        self, painter: QPainter, state: RenderState, area: QRectF, scale: float = 1
    ) -> None:
        """Paint `state` and the axes into `area` of a page, magnified by `scale`."""
        self.size = area.size() / scale
        self.update_view(state)
        with preserve_painter_state(painter):
            painter.translate(area.topLeft())
            painter.scale(scale, scale)
            for part in (self, self.left_axis, self.bottom_axis):
                part.paint(painter)

    def paint_grid(self, painter: QPainter, vertical_lines: bool = True) -> None:
        _, width, height = self.transform
        ys = [(1 - tick.fraction) * height for tick in self.left_axis.ticks]
        xs = [tick.fraction * width for tick in self.bottom_axis.ticks if vertical_lines]
        with preserve_painter_state(painter):
            # On screen, aliased lines are both sharper and faster.
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, not self.is_live)
            painter.setPen(get_pen(self.theme.grid))
            painter.drawLines(
                [QLineF(0, y, width, y) for y in ys] + [QLineF(x, 0, x, height) for x in xs]
            )
