"""Paints the weights as edges: color encodes the sign, width and opacity the magnitude."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QPainter, QPen

from visualizer.common import number_formatting
from visualizer.model.array_types import BoolArray, FloatArray, IntArray
from visualizer.model.classifier import Model
from visualizer.rendering.drawing import draw_text, measure_text_width
from visualizer.rendering.panels.network.layout import Edge, NetworkLayout, Node
from visualizer.rendering.theme import Theme, get_pen

# The width scale is fixed, so that growth is visible, and saturates, so that any weight fits.
# These magnitudes get half the maximum width. A network learns much smaller weights than a linear
# model.
LINEAR_WEIGHT_SCALE = 3
NETWORK_WEIGHT_SCALE = 1
MAGNITUDE_LEVEL_COUNT = 40
MAX_EDGES = 168  # more edges are illegible and slow to draw
HIT_DISTANCE = 7


class EdgeLayer:
    """The visible edges: up to `MAX_EDGES` of the largest magnitude, plus all edges of `node`."""

    def __init__(
        self, layout: NetworkLayout, model: Model, node: Node | None, theme: Theme
    ) -> None:
        self.layout = layout
        self.theme = theme
        self.scale = LINEAR_WEIGHT_SCALE if model.is_linear else NETWORK_WEIGHT_SCALE
        active_masks = [np.ones(layer.shape, bool) for layer in model.layers]
        if model.active_mask.any():
            active_masks[-1][~model.active_mask] = False
        self.total_count = sum(map(np.count_nonzero, active_masks))
        max_edges_per_layer = (
            MAX_EDGES // len(active_masks) if self.total_count > MAX_EDGES else MAX_EDGES
        )
        self.max_width = float(np.interp(self.total_count, (9, 20, 70, 160), (8, 5.5, 4.5, 2.4)))
        indices = []
        endpoints = []
        weights = []
        for layer, (matrix, active_mask) in enumerate(zip(model.layers, active_masks, strict=True)):
            visible_mask = _select_largest(
                np.where(active_mask, np.abs(matrix), -1), max_edges_per_layer
            )
            if node and node.layer == layer:
                visible_mask[node.row] = True
            elif node and node.layer == layer - 1:
                visible_mask[:, node.row] = True
            rows, columns = np.nonzero(visible_mask & active_mask)
            indices.append(np.column_stack([np.full(len(rows), layer), rows, columns]))
            output_ports = layout.sources[layer].output_ports
            input_ports = layout.targets[layer].input_ports
            endpoints.append(np.hstack([output_ports[columns], input_ports[rows]]))
            weights.append(matrix[rows, columns])
        self.indices: IntArray = np.concatenate(indices)  # layer, row, column
        self.endpoints = np.concatenate(endpoints)
        self.weights = np.concatenate(weights)
        self.dimmed_mask = np.zeros(len(self.weights), bool)
        if node:
            is_incoming = (self.indices[:, :2] == node).all(axis=1)
            is_outgoing = (self.indices[:, ::2] == (node.layer + 1, node.row)).all(axis=1)
            self.dimmed_mask = ~(is_incoming | is_outgoing)

    def find_edge_at(self, pixel: QPointF) -> Edge | None:
        """Return the edge whose label contains `pixel`, or the nearest within `HIT_DISTANCE`."""
        for edge, rect in self.layout.edge_label_rects.items():
            if rect.contains(pixel) and edge in self:
                return edge
        offsets = (pixel.x(), pixel.y()) - self.endpoints[:, :2]
        directions = self.endpoints[:, 2:] - self.endpoints[:, :2]
        fractions = (
            np.vecdot(offsets, directions) / np.maximum(np.vecdot(directions, directions), 1)
        ).clip(0, 1)
        distances = np.hypot(*(offsets - fractions[:, None] * directions).T)
        if distances.min() > HIT_DISTANCE:
            return None
        return Edge(*self.indices[distances.argmin()].tolist())

    def __contains__(self, edge: Edge) -> bool:
        return bool((self.indices == edge).all(axis=1).any())

    def paint(self, painter: QPainter, hovered_edge: Edge | None) -> None:
        dimmed = (self.indices != hovered_edge).any(axis=1) if hovered_edge else self.dimmed_mask
        order = np.lexsort((np.abs(self.weights), ~dimmed))  # largest magnitudes on top
        for endpoints, weight, is_dimmed in zip(
            *(values[order].tolist() for values in (self.endpoints, self.weights, dimmed)),
            strict=True,
        ):
            painter.setPen(self._get_pen(weight, is_dimmed))
            painter.drawLine(QLineF(*endpoints))

    def paint_legend(self, painter: QPainter, x: float, y: float) -> float:
        """Paint the weight legend starting at (`x`, `y`), and return the x at which it ends."""
        for weight in (-3 * self.scale, -1, 0, 1, 3 * self.scale):
            painter.setPen(self._get_pen(weight))
            painter.drawLine(QLineF(x, y, x + 14, y))
            text = number_formatting.format_compact(weight)
            draw_text(painter, x + 18, y, text, self.theme.muted)
            x += 28 + measure_text_width(text)
        return x

    def _get_pen(self, weight: float, is_dimmed: bool = False) -> QPen:
        level = round(MAGNITUDE_LEVEL_COUNT * abs(weight) / (abs(weight) + self.scale))
        return _create_edge_pen(
            (weight > 0) - (weight < 0), level, self.max_width, is_dimmed, self.theme
        )


@lru_cache(maxsize=512)
def _create_edge_pen(
    sign: int, level: int, max_width: float, is_dimmed: bool, theme: Theme
) -> QPen:
    if sign == 0:
        return get_pen(theme.disabled, 1, opacity=0.3 if is_dimmed else 0.8)
    strength = level / MAGNITUDE_LEVEL_COUNT
    color = theme.accent if sign > 0 else theme.warning
    opacity = (0.25 + 0.55 * strength) * (0.3 if is_dimmed else 1)
    pen = QPen(get_pen(color, max(max_width * strength, 1), opacity=opacity))
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    return pen


def _select_largest(magnitudes: FloatArray, count: int) -> BoolArray:
    """Return a mask of the `count` largest `magnitudes`.

    Ties, such as the zeros of an untrained layer, are broken so that the selection is evenly
    spread.
    """
    selected_mask = np.ones(magnitudes.shape, bool)
    if magnitudes.size > count:
        tie_breaks = 1e-200 * (np.arange(magnitudes.size) * 0.618 % 1)
        selected_mask.flat[np.argpartition(magnitudes.ravel() + tie_breaks, -count)[:-count]] = (
            False
        )
    return selected_mask
