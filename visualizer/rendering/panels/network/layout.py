"""Computes the node positions of the network diagram from the layer sizes, not the weights."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF

from visualizer.model.array_types import FloatArray
from visualizer.rendering.drawing import measure_text_width
from visualizer.rendering.theme import SMALL_TEXT_SIZE, TEXT_SIZE

MARGIN = 12
HEADER_HEIGHT = 36
FOOTER_HEIGHT = 54
MAX_ROW_SPACING = 180  # from one node of a column to the next
MIN_SPACING_FOR_NAME_ABOVE = 48
NAME_HEIGHT = 22
MAX_TILE_SIZE = 56
MAX_LABELED_EDGES = 18
EDGE_LABEL_RECT = QRectF(-22, -8, 44, 16)


class Node(NamedTuple):
    """A hidden unit or a logit: the output of one row of one layer."""

    layer: int
    row: int


class Edge(NamedTuple):
    """The weight `model.layers[layer][row, column]`. A layer's last column is its bias."""

    layer: int
    row: int
    column: int


class NodeColumn(NamedTuple):
    """A column of nodes, with the endpoints of its incoming and outgoing edges."""

    rects: list[QRectF]
    input_ports: FloatArray  # n × 2
    output_ports: FloatArray
    row_spacing: float

    @property
    def center_x(self) -> float:
        return float(self.input_ports[0, 0] + self.output_ports[0, 0]) / 2

    @property
    def text_size(self) -> int:
        return min(
            max(int(self.row_spacing - 1.5), 6),
            TEXT_SIZE if self.rects[0].height() > 30 else SMALL_TEXT_SIZE,
        )

    @property
    def has_names_above(self) -> bool:
        """Whether names fit above the nodes. Names beside them reduce the width left for edges."""
        return self.row_spacing >= MIN_SPACING_FOR_NAME_ABOVE


class NetworkLayout:
    """The columns of inputs, hidden layers, logits, softmax and probabilities, left to right.

    Every column that feeds a layer ends with the constant 1, whose weights are the biases.
    """

    def __init__(
        self,
        width: float,
        height: float,
        input_count: int,
        hidden: Sequence[int],
        class_names: Sequence[str],
    ) -> None:
        self.area = QRectF(
            MARGIN,
            HEADER_HEIGHT,
            width - 2 * MARGIN,
            max(height - HEADER_HEIGHT - FOOTER_HEIGHT, 40),
        )
        spacing_factor = min(max((width - 70 * len(hidden) - 330) / 400, 0), 1)
        node_width = 54 + 24 * spacing_factor
        gap = 7 + 23 * spacing_factor
        left = self.area.left() + 12 * spacing_factor
        right = self.area.right() - 12 * spacing_factor
        if self._compute_row_spacing(input_count + 1) < MIN_SPACING_FOR_NAME_ABOVE:
            left += 38
        if self._compute_row_spacing(len(class_names)) < MIN_SPACING_FOR_NAME_ABOVE:
            right -= 20 + min(max(map(measure_text_width, class_names)), 30 + 70 * spacing_factor)

        self.inputs = self._lay_out_value_nodes(left, node_width, input_count + 1)
        self.outputs = self._lay_out_value_nodes(
            right - node_width - 6, node_width + 6, len(class_names)
        )
        first_rect = self.outputs.rects[0]
        last_rect = self.outputs.rects[-1]
        softmax_width = 22 + 14 * spacing_factor
        self.softmax_rect = QRectF(first_rect.left() - gap - softmax_width, 0, softmax_width, 0)
        self.softmax_rect.setTop(first_rect.top() - min(self.outputs.row_spacing / 6, 10))
        self.softmax_rect.setBottom(last_rect.bottom() + min(self.outputs.row_spacing / 6, 10))
        logits_left = self.softmax_rect.left() - gap - node_width
        self.logits = self._lay_out_value_nodes(logits_left, node_width, len(class_names))

        start = left + node_width
        end = logits_left
        available_width = (
            max(end - start, 20) * (0.56 if len(hidden) > 1 else 0.4) / max(len(hidden), 1)
        )
        grids = [self._choose_tile_grid(count, available_width) for count in hidden]
        layer_gap = (
            end - start - sum(column_count * cell_size for column_count, cell_size in grids)
        ) / (len(hidden) + 1)
        self.hidden: list[NodeColumn] = []
        for count, (column_count, cell_size) in zip(hidden, grids, strict=True):
            self.hidden.append(
                self._lay_out_tiles(start + layer_gap, count, column_count, cell_size)
            )
            start += layer_gap + column_count * cell_size
        self.sources = [self.inputs, *self.hidden]
        self.targets = [*self.hidden, self.logits]

    def get_node_rect(self, node: Node) -> QRectF:
        return self.targets[node.layer].rects[node.row]

    def get_edge_line(self, edge: Edge) -> QLineF:
        start = self.sources[edge.layer].output_ports[edge.column]
        return QLineF(*start, *self.targets[edge.layer].input_ports[edge.row])

    def find_node_at(self, pixel: QPointF) -> Node | None:
        for layer, column in enumerate(self.targets):
            for row, rect in enumerate(column.rects[: len(column.input_ports)]):
                if rect.adjusted(-1.5, -1.5, 1.5, 1.5).contains(pixel):
                    return Node(layer, row)
        return None

    @cached_property
    def edge_label_rects(self) -> dict[Edge, QRectF]:
        """The rectangle of each edge's weight label, or an empty dict unless all labels fit."""
        shape = len(self.logits.rects), len(self.inputs.rects)
        if self.hidden or math.prod(shape) > MAX_LABELED_EDGES:
            return {}
        lines = {
            Edge(0, *index): self.get_edge_line(Edge(0, *index)) for index in np.ndindex(shape)
        }
        for fraction in (0.8, 0.77, 0.74, 0.7):
            rects = {
                edge: EDGE_LABEL_RECT.translated(line.pointAt(fraction))
                for edge, line in lines.items()
            }
            rect_pairs = combinations([*rects.values(), *self.logits.rects], 2)
            if not any(first.intersects(second) for first, second in rect_pairs):
                return rects
        return {}

    def _compute_row_spacing(self, count: int) -> float:
        return min(self.area.height() / count, MAX_ROW_SPACING)

    def _compute_row_centers(self, count: int, row_spacing: float) -> FloatArray:
        offsets: FloatArray = row_spacing * (np.arange(count, dtype=float) - (count - 1) / 2)
        return np.add(self.area.center().y(), offsets)

    def _lay_out_value_nodes(self, left: float, width: float, count: int) -> NodeColumn:
        row_spacing = self._compute_row_spacing(count)
        available_height = (
            row_spacing - NAME_HEIGHT
            if row_spacing >= MIN_SPACING_FOR_NAME_ABOVE
            else row_spacing * 0.9
        )
        ys = self._compute_row_centers(count, row_spacing)
        height = min(available_height, max(0.46 * width, 26))
        rects = [QRectF(left, y - height / 2, width, height) for y in ys.tolist()]
        return NodeColumn(
            rects, _create_ports(left, ys), _create_ports(left + width, ys), row_spacing
        )

    def _choose_tile_grid(self, count: int, available_width: float) -> tuple[int, float]:
        """Return the column count and cell size for `count` tiles, preferring one column.

        A single column is the most legible.
        """
        cell_sizes = {
            column_count: min(
                self.area.height() / (math.ceil(count / column_count) + 1),
                available_width / column_count,
                MAX_TILE_SIZE,
            )
            for column_count in range(1, 6)
        }
        column_count = 1 if cell_sizes[1] >= 22 else max(cell_sizes, key=cell_sizes.__getitem__)
        return column_count, cell_sizes[column_count]

    def _lay_out_tiles(
        self, left: float, count: int, column_count: int, cell_size: float
    ) -> NodeColumn:
        row_count = math.ceil(count / column_count)
        row_spacing = self._compute_row_spacing(row_count + 1) if column_count == 1 else cell_size
        *ys, bias_y = self._compute_row_centers(row_count + 1, row_spacing).tolist()
        tile_size = (
            min(cell_size, row_spacing - 22)
            if column_count == 1 and row_spacing >= 48
            else cell_size - max(cell_size / 10, 2)
        )
        centers = [
            (left + (unit % column_count + 0.5) * cell_size, ys[unit // column_count])
            for unit in range(count)
        ]
        rects = [
            QRectF(x - tile_size / 2, y - tile_size / 2, tile_size, tile_size) for x, y in centers
        ]
        bias_size = min(tile_size, 22)
        inset = (cell_size - tile_size) / 2
        right = left + column_count * cell_size - inset
        rects.append(QRectF(right - bias_size, bias_y - bias_size / 2, bias_size, bias_size))
        # Tiles in the same row divide its height, so that each has a distinct edge endpoint.
        port_ys = ys[0] + row_spacing * ((np.arange(count) + 0.5) / column_count - 0.5)
        output_ports = _create_ports(right, np.append(port_ys, bias_y))
        return NodeColumn(rects, _create_ports(left + inset, port_ys), output_ports, row_spacing)


def _create_ports(x: float, ys: FloatArray) -> FloatArray:
    return np.column_stack([np.full(len(ys), x), ys])
