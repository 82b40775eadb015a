"""Paints the network diagram: edges, nodes, titles, the legend and the hovered item."""

import re
from collections.abc import Sequence
from typing import override

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from visualizer.common import number_formatting
from visualizer.common.caching import LastResultCache
from visualizer.common.i18n import tr
from visualizer.model.features import get_feature_names
from visualizer.model.softmax import softmax
from visualizer.rendering.chart import Chart
from visualizer.rendering.drawing import (
    ALIGN_CENTER,
    ALIGN_RIGHT,
    compute_badge_rect,
    draw_marker,
    draw_text,
    elide_text,
    fill_rounded_rect,
    measure_text_width,
    preserve_painter_state,
)
from visualizer.rendering.panels.network import nodes
from visualizer.rendering.panels.network.edges import EdgeLayer
from visualizer.rendering.panels.network.layout import MARGIN, Edge, NetworkLayout, Node, NodeColumn
from visualizer.rendering.plot_layers.activations import format_unit_name, get_hovered_unit
from visualizer.rendering.theme import TEXT_SIZE, Theme, apply_opacity, get_pen
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.scene import Scene
from visualizer.scene.view_range import Point

OptionalValues = Sequence[float | None]
SENTENCE_END = re.compile(r"(?<=[.。])")
MIN_ANNOTATED_TILE_SIZE = 26  # a smaller tile cannot fit the query point and the value


class NodeValues:
    """The value of each node for the input `query_point`, or None where it is undefined."""

    def __init__(self, scene: Scene, query_point: Point) -> None:
        model = scene.run.model
        has_weights = not scene.run.needs_initialization
        z, inputs = model.compute_activations(np.array(query_point, float)[:, None])
        self.position = query_point
        self.x: OptionalValues = inputs[0][:-1, 0].tolist()
        self.hidden: list[OptionalValues] = [
            activations[:-1, 0].tolist() if has_weights else [None] * (len(activations) - 1)
            for activations in inputs[1:]
        ]
        self.z: list[float | None] = [None] * len(z)
        self.a: list[float | None] = [None] * len(z)
        if has_weights and model.active_mask.any():
            for label, a in zip(
                model.active_classes, softmax(z[model.active_mask, 0]).tolist(), strict=True
            ):
                self.z[label] = float(z[label, 0])
                self.a[label] = a


class NetworkChart(Chart):
    """A diagram of the model as nodes and weighted edges."""

    def __init__(self, theme: Theme, is_live: bool) -> None:
        super().__init__(theme, is_live)
        self.hovered_item: Node | Edge | None = None
        self._layout = LastResultCache(NetworkLayout)
        self._edges = LastResultCache(EdgeLayer)
        self._activation_maps = LastResultCache(nodes.render_activation_maps)

    @override
    def update_view(self, state: RenderState) -> None:
        if self.render_state and _get_layer_shapes(self.render_state.scene) != _get_layer_shapes(
            state.scene
        ):
            self.hovered_item = None
        self.render_state = state
        self.lay_out_without_axes()

    @property
    def layout(self) -> NetworkLayout:
        assert self.render_state
        scene = self.render_state.scene
        (_, width, height) = self.transform
        input_count = scene.run.model.layers[0].shape[1] - 1
        return self._layout(
            width, height, input_count, scene.settings.hidden, scene.dataset.class_names
        )

    @property
    def hovered_node(self) -> Node | None:
        assert self.render_state
        if unit := get_hovered_unit(self.render_state):
            return Node(*unit)
        return self.hovered_item if isinstance(self.hovered_item, Node) else None

    @property
    def edges(self) -> EdgeLayer:
        assert self.render_state
        # Keep the edges of a dragged edge's target node, so it stays visible as its weight nears 0.
        node = (
            Node(*self.hovered_item[:2])
            if isinstance(self.hovered_item, Edge)
            else self.hovered_node
        )
        return self._edges(self.layout, self.render_state.scene.run.model, node, self.theme)

    @override
    def paint_plot_area(self, painter: QPainter, state: RenderState) -> None:
        scene = state.scene
        layout = self.layout
        query_point, caption = _get_query_point_and_caption(state)
        node_values = NodeValues(scene, query_point)
        self.edges.paint(
            painter, self.hovered_item if isinstance(self.hovered_item, Edge) else None
        )
        self._paint_titles(painter, scene)
        self._paint_inputs(painter, scene, node_values)
        if layout.hidden:
            self._paint_hidden(painter, scene, node_values)
        self._paint_softmax(painter)
        self._paint_classes(painter, scene, node_values)
        self._paint_footer(painter, caption)
        if not scene.run.needs_initialization:
            self._paint_weights(painter, scene)
            self._paint_hovered_item(painter, scene, node_values)

    def _paint_titles(self, painter: QPainter, scene: Scene) -> None:
        layout = self.layout
        y = min(column.rects[0].top() for column in (*layout.sources, layout.logits))
        y = max(y - 48, 16)
        input_title = tr("features") if scene.settings.degree > 1 else tr("inputs")
        titles = [(layout.inputs, input_title), (layout.logits, "z"), (layout.outputs, "a")]
        if layout.outputs.center_x - layout.logits.center_x > 104:
            titles[1:] = (layout.logits, tr("logits z")), (layout.outputs, tr("probabilities a"))
        for column, title in [*titles, *((column, "ReLU") for column in layout.hidden)]:
            x = min(column.center_x, self.transform.width - 4 - measure_text_width(title) / 2)
            draw_text(painter, x, y, title, self.theme.muted, ALIGN_CENTER)

    def _paint_inputs(self, painter: QPainter, scene: Scene, node_values: NodeValues) -> None:
        column = self.layout.inputs
        theme = self.theme
        *rects, last_rect = column.rects
        names = get_feature_names(scene.settings.degree)
        size = column.text_size
        for rect, name, value in zip(rects, names, node_values.x, strict=True):
            nodes.paint_value_node(painter, rect, theme.disabled)
            self._paint_number(painter, column, rect, value)
            if column.has_names_above:
                draw_text(
                    painter,
                    rect.center().x(),
                    rect.top() - 11,
                    name,
                    theme.foreground,
                    ALIGN_CENTER,
                    size,
                )
            else:
                draw_text(
                    painter,
                    rect.left() - 5,
                    rect.center().y(),
                    name,
                    theme.foreground,
                    ALIGN_RIGHT,
                    size,
                )
        bias_rect = last_rect.adjusted(last_rect.width() - last_rect.height(), 0, 0, 0)
        nodes.paint_bias_node(painter, bias_rect, theme)
        if column.has_names_above:
            draw_text(
                painter,
                bias_rect.center().x(),
                bias_rect.bottom() + 11,
                tr("bias"),
                theme.muted,
                ALIGN_CENTER,
            )
        else:
            draw_text(
                painter,
                bias_rect.left() - 5,
                bias_rect.center().y(),
                tr("bias"),
                theme.muted,
                ALIGN_RIGHT,
                size,
            )

    def _paint_hidden(self, painter: QPainter, scene: Scene, node_values: NodeValues) -> None:
        columns = self.layout.hidden
        theme = self.theme
        view = scene.display.view
        tile_size = max(column.rects[0].width() for column in columns)
        cell_count = max(min(round(tile_size / 2), 28), 10) if self.is_live else 48
        images = self._activation_maps(scene.run.model, view, cell_count, theme)
        for column, unit_images, values in zip(columns, images, node_values.hidden, strict=True):
            *tiles, bias_rect = column.rects
            with preserve_painter_state(painter):
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, not self.is_live)
                for tile, image in zip(tiles, unit_images, strict=True):
                    painter.drawImage(tile, image)
                painter.setPen(
                    get_pen(
                        theme.disabled if tile_size >= MIN_ANNOTATED_TILE_SIZE else theme.border
                    )
                )
                painter.setBrush(QColor(0, 0, 0, 0))
                painter.drawRects(tiles)
            nodes.paint_bias_node(painter, bias_rect, theme)
            if (
                tiles[0].width() >= MIN_ANNOTATED_TILE_SIZE
                and column.row_spacing - tiles[0].height() > 15
            ):
                for tile, value in zip(tiles, values, strict=True):
                    nodes.paint_query_marker(painter, tile, view, node_values.position, theme)
                    text = nodes.format_to_width(value, tile.width() + 6, 11)
                    x = tile.center().x()
                    y = tile.bottom() + 8
                    draw_text(painter, x, y, text, theme.foreground, ALIGN_CENTER, 11)

    def _paint_softmax(self, painter: QPainter) -> None:
        softmax_rect = self.layout.softmax_rect
        theme = self.theme
        painter.setPen(get_pen(theme.disabled))
        for z, a in zip(self.layout.logits.rects, self.layout.outputs.rects, strict=True):
            y = z.center().y()
            painter.drawLines(
                [
                    QLineF(z.right(), y, softmax_rect.left(), y),
                    QLineF(softmax_rect.right(), y, a.left(), y),
                ]
            )
        fill_rounded_rect(painter, softmax_rect, QColor(theme.hover), 8)
        with preserve_painter_state(painter):
            painter.translate(softmax_rect.center())
            painter.rotate(-90)
            draw_text(painter, 0, 0, "softmax", theme.foreground, ALIGN_CENTER, TEXT_SIZE)

    def _paint_classes(self, painter: QPainter, scene: Scene, node_values: NodeValues) -> None:
        logits = self.layout.logits
        outputs = self.layout.outputs
        theme = self.theme
        size = min(outputs.text_size, 12)
        for point_class, z, a, logit_rect, probability_rect in zip(
            scene.dataset.classes,
            node_values.z,
            node_values.a,
            logits.rects,
            outputs.rects,
            strict=True,
        ):
            color = theme.disabled if a is None else point_class.color
            nodes.paint_value_node(painter, logit_rect, color)
            nodes.paint_value_node(painter, probability_rect, color, a or 0)
            self._paint_number(painter, logits, logit_rect, z)
            probability = None if a is None else round(a, 4)
            self._paint_number(painter, outputs, probability_rect, probability, decimals=4)
            if outputs.has_names_above:
                position = probability_rect.topLeft() + QPointF(6, -10)
            else:
                position = QPointF(probability_rect.right() + 10, probability_rect.center().y())
            draw_marker(painter, position, 0.38 * size, point_class, theme)
            name = elide_text(point_class.name, self.transform.width - position.x() - 11, size)
            text_color = theme.muted if a is None else theme.foreground
            draw_text(painter, position.x() + 9, position.y(), name, text_color, size=size)

    def _paint_number(
        self,
        painter: QPainter,
        column: NodeColumn,
        rect: QRectF,
        value: float | None,
        decimals: int = 3,
    ) -> None:
        size = column.text_size
        center = rect.center()
        text = nodes.format_to_width(value, rect.width() - 5, size, decimals)
        draw_text(painter, center.x(), center.y(), text, self.theme.foreground, ALIGN_CENTER, size)

    def _paint_weights(self, painter: QPainter, scene: Scene) -> None:
        for edge, rect in self.layout.edge_label_rects.items():
            if edge in self.edges and edge != self.hovered_item:
                text = nodes.format_to_width(_get_weight(scene, edge), rect.width(), 11, decimals=2)
                inset = (rect.width() - measure_text_width(text, 11)) / 2 - 3
                fill_rounded_rect(
                    painter,
                    rect.adjusted(inset, 0, -inset, 0),
                    apply_opacity(self.theme.background, 0.92),
                )
                draw_text(
                    painter,
                    rect.center().x(),
                    rect.center().y(),
                    text,
                    self.theme.foreground,
                    ALIGN_CENTER,
                    11,
                )

    def _paint_footer(self, painter: QPainter, caption: str) -> None:
        _, width, height = self.transform
        edges = self.edges
        muted = self.theme.muted
        title = tr("Weight")
        draw_text(painter, MARGIN, height - 34, title, muted)
        end = edges.paint_legend(painter, MARGIN + measure_text_width(title) + 10, height - 34)
        if len(edges.weights) < edges.total_count:
            note = tr("strongest edges only")
            draw_text(painter, end, height - 34, elide_text(note, width - end - 2), muted)
        if measure_text_width(caption) > width - 2 * MARGIN:
            caption = SENTENCE_END.split(caption)[0]
        draw_text(painter, MARGIN, height - 13, elide_text(caption, width - 2 * MARGIN), muted)

    def _paint_hovered_item(self, painter: QPainter, scene: Scene, node_values: NodeValues) -> None:
        layout = self.layout
        theme = self.theme
        bounds = self.transform.rect
        if isinstance(edge := self.hovered_item, Edge):
            bounds.setRight(layout.logits.rects[0].left())  # do not cover the logits
            label = layout.edge_label_rects.get(edge)
            position = label.center() if label else layout.get_edge_line(edge).center()
            weight_text = number_formatting.format_significant(_get_weight(scene, edge))
            text = f"{_format_edge_name(scene, edge)} = {weight_text}"
        elif node := self.hovered_node:
            rect = layout.get_node_rect(node)
            painter.setPen(get_pen(theme.foreground, 1.6))
            painter.setBrush(QColor(0, 0, 0, 0))
            painter.drawRoundedRect(rect.adjusted(-1, -1, 1, 1), 3, 3)
            value = [*node_values.hidden, node_values.z][node.layer][node.row]
            position = QPointF(rect.center().x(), rect.bottom() + 12)
            text = (
                f"{_format_node_name(scene, node)} = {nodes.format_to_width(value, 99, TEXT_SIZE)}"
            )
        else:
            return
        badge = compute_badge_rect(position, text, bounds, ALIGN_CENTER)
        fill_rounded_rect(painter, badge, QColor(theme.foreground))
        text = elide_text(text, badge.width() - 12)
        draw_text(
            painter, badge.center().x(), badge.center().y(), text, theme.background, ALIGN_CENTER
        )


def _get_query_point_and_caption(state: RenderState) -> tuple[Point, str]:
    """Return the input to evaluate, and a caption that identifies it or explains missing values."""
    scene = state.scene
    if state.query_point:
        query_point = state.query_point
        caption = tr("Values at the query point.")
    elif len(scene.dataset):
        x1, x2 = scene.dataset.xy[:, 0].tolist()
        query_point = (x1, x2)
        caption = tr("Values at the first point. Hover over the plot for others.")
    else:
        query_point = scene.display.view.center
        caption = tr("Values at the center of the view.")
    if state.interaction.panels.lesson_ids:
        caption = ""  # the lesson gives the instructions
    elif scene.run.model.is_linear and not scene.run.model.active_mask.any():
        caption = tr("Add some points, or drag an edge, to see the numbers.")
    elif scene.run.needs_initialization:
        caption = tr("There are no weights yet. The first step initializes them randomly.")
    return query_point, caption


def _get_weight(scene: Scene, edge: Edge) -> float:
    return float(scene.run.model.layers[edge.layer][edge.row, edge.column])


def _format_node_name(scene: Scene, node: Node) -> str:
    is_logit = node.layer == len(scene.settings.hidden)
    return f"z({scene.dataset.class_names[node.row]})" if is_logit else format_unit_name(*node)


def _format_edge_name(scene: Scene, edge: Edge) -> str:
    model = scene.run.model
    (layer, row, column) = edge
    target = (
        scene.dataset.class_names[row]
        if layer == len(model.layers) - 1
        else format_unit_name(layer, row)
    )
    if column == model.layers[layer].shape[1] - 1:
        return f"b({target})"
    source = (
        format_unit_name(layer - 1, column) if layer else get_feature_names(model.degree)[column]
    )
    return f"w({source} → {target})"


def _get_layer_shapes(scene: Scene) -> list[tuple[int, ...]]:
    return [layer.shape for layer in scene.run.model.layers]
