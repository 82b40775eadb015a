"""Paints the floor's regions, the translucent surfaces and the opaque top surface.

Everything below the top surface is painted before it, so no other depth sorting is needed.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from visualizer.model.array_types import BoolArray, FloatArray
from visualizer.model.classifier import Model
from visualizer.model.regions.curved import CurvedRegions
from visualizer.model.regions.linear import LinearRegions
from visualizer.model.regions.mesh import SurfaceMesh
from visualizer.rendering.drawing import (
    create_path,
    create_polygon,
    draw_polylines,
    draw_segments,
    get_vertex_array,
)
from visualizer.rendering.panels.logit_planes.camera import Camera
from visualizer.rendering.panels.logit_planes.floor import Floor
from visualizer.rendering.panels.logit_planes.height_scale import HeightScale
from visualizer.rendering.plot_layers.regions import Partition
from visualizer.rendering.pyqtgraph_binding import pg
from visualizer.rendering.theme import Theme, apply_opacity, get_pen

# Cells along each side of a mesh.
ANIMATED_CELL_COUNT = 24
STATIC_CELL_COUNT = 72
SHADE_COUNT = 48
ANTIALIASING = QPainter.RenderHint.Antialiasing
RIDGE_WIDTH = 1.6
WIREFRAME_CELL_COUNT = 12  # wireframe cells per side, independent of the mesh resolution
FLAT_HEIGHT_TOLERANCE = 0.7  # a smaller height change across the floor counts as flat
MAX_FILLED_SURFACES = 10  # more fills would blend together, so only outlines are drawn


@dataclass
class SurfacePainter:
    """Paints the surfaces of `model` for one frame."""

    model: Model
    floor: Floor
    camera: Camera
    height_scale: HeightScale
    colors: list[str]  # of every class
    theme: Theme
    is_live: bool
    is_changing: bool

    @property
    def cell_count(self) -> int:
        return ANIMATED_CELL_COUNT if self.is_changing else STATIC_CELL_COUNT

    @property
    def is_planar(self) -> bool:
        return self.model.has_linear_boundaries and not self.height_scale.morph

    def paint_floor(self, painter: QPainter, partition: Partition) -> None:
        # Traced outlines extend slightly past the floor's edge.
        def project_line(line: FloatArray) -> FloatArray:
            return self.camera.project(line.clip(0, self.floor.corners[2]))

        for region in partition.regions:
            color = apply_opacity(
                self._get_color(region.label), 0.7 * self.theme.region_opacity_range[1]
            )
            self._fill_outlines(
                painter, [project_line(outline) for outline in region.outlines], color
            )
        lines = [project_line(boundary.line) for boundary in partition.boundaries]
        draw_polylines(painter, lines, get_pen(self.theme.foreground, opacity=0.8), self.is_live)

    def paint_translucent(self, painter: QPainter) -> None:
        """Paint each class's entire surface as an outline with a translucent fill."""
        corners = _close_outline(self.floor.corners)
        steps = 1 if self.is_planar else self.cell_count
        perimeter_positions = np.linspace(0, 4, 4 * steps + 1)
        perimeter = np.column_stack(
            [np.interp(perimeter_positions, range(5), coordinates) for coordinates in corners.T]
        )
        count = len(self.model.active_classes)
        outlines = self.camera.project(
            np.tile(perimeter, (count, 1, 1)), self._compute_heights(perimeter)
        )
        for label, outline in zip(self.model.active_classes, outlines, strict=True):
            color = self._get_color(label)
            if count <= MAX_FILLED_SURFACES:
                self._fill_outlines(
                    painter, [outline], apply_opacity(color, min(0.3 / count, 0.11))
                )
            painter.setPen(get_pen(color, opacity=min(0.1 + 2.3 / count, 0.7)))
            painter.drawPolyline(create_polygon(outline))

    def paint_facets(self, painter: QPainter, partition: LinearRegions) -> None:
        """Paint the top of planar surfaces: each region of `partition`, on its class's plane."""
        lines = np.array([boundary.line for boundary in partition.boundaries]).reshape(-1, 2)
        ridges = self._project_onto_top_surface(lines)
        if len(self.model.active_classes) <= MAX_FILLED_SURFACES:
            drop_lines = np.stack([self.camera.project(lines), ridges], axis=1)
            painter.setPen(get_pen(self.theme.foreground, dashed=True, opacity=0.4))
            draw_segments(painter, np.unique(drop_lines.round(2), axis=0))
        facets = [
            (region.label, self._project_onto_top_surface(region.outlines[0]))
            for region in partition.regions
        ]
        slopes = partition.weights[:, :2] / self.height_scale.logit_range.length
        brightness = dict(zip(partition.classes, self.camera.compute_lighting(slopes), strict=True))
        # The top surface is convex. Facets seen from below form its near side.
        for is_underside in (False, True):
            side_facets = [
                facet for facet in facets if (_compute_signed_area(facet[1]) < 0) == is_underside
            ]
            for label, outline in side_facets:
                shade = 0 if is_underside else round(brightness[label] * (SHADE_COUNT - 1))
                color = _create_shade_brushes(self._get_color(label), self.theme)[shade].color()
                color.setAlphaF(0.75 if is_underside else 1)  # keep the ridges behind it visible
                self._fill_outlines(painter, [outline], color)
            for label, outline in side_facets:
                painter.setPen(get_pen(self._get_color(label)))
                painter.drawPolyline(create_polygon(_close_outline(outline)))
        painter.setPen(get_pen(self.theme.foreground, RIDGE_WIDTH))
        draw_segments(painter, ridges)

    def paint_mesh(self, painter: QPainter) -> None:
        """Paint the top of curved surfaces, row by row from back to front."""
        nodes = self._create_grid_nodes()
        cell_count = self.cell_count
        z = self._compute_logits(nodes.reshape(-1, 2))
        mesh = SurfaceMesh(nodes, z)
        heights = self.height_scale.compute_heights(z)
        max_heights = heights.max(axis=0)
        mesh.merge_flat_facets(
            max_heights * self.camera.height_in_floor_units, FLAT_HEIGHT_TOLERANCE / cell_count
        )
        crossing_heights = self.height_scale.compute_heights(mesh.crossing_logits).max(axis=0)
        pixels = self.camera.project(
            mesh.vertices,
            np.concatenate(
                [max_heights, crossing_heights, mesh.average_crossings(crossing_heights)]
            ),
        )
        grid = pixels[: len(max_heights)].reshape(nodes.shape)

        outlines = pixels[mesh.facets]
        ridge_ends = pixels[mesh.ridges]
        # One polygon is reused for all facets, which is faster than creating one for each.
        facet = create_polygon(outlines[0])
        corners = get_vertex_array(facet)
        brushes = self._get_facet_brushes(mesh, nodes, heights)
        band_row_count = 2 if self.is_changing else 1  # rows whose lines are drawn together
        rows = np.arange(0, cell_count + 1, band_row_count)
        facet_starts = np.searchsorted(mesh.cells, rows * cell_count).tolist()
        # A band partly covers the ridges of the previous row, so it redraws them.
        ridge_starts, ridge_stops = np.searchsorted(
            mesh.ridge_cells, [(rows - 1) * cell_count, rows * cell_count]
        )
        stride = cell_count // WIREFRAME_CELL_COUNT
        wires = np.concatenate([grid[:-1], grid[1:]], axis=2)[:, stride:-1:stride]
        wire_pen = get_pen(self.theme.background, opacity=0.3)
        # Qt draws lines of width 1 fastest.
        ridge_pen = get_pen(self.theme.foreground, 1 if self.is_changing else 1.3)
        no_pen = QPen(Qt.PenStyle.NoPen)
        for index, row in enumerate(rows[:-1].tolist()):
            painter.setRenderHint(ANTIALIASING, not self.is_live)
            painter.setPen(no_pen)
            facet_slice = slice(facet_starts[index], facet_starts[index + 1])
            for brush, outline in zip(brushes[facet_slice], outlines[facet_slice], strict=True):
                painter.setBrush(brush)
                if not self.is_live:  # antialiased edges would leave seams
                    painter.setPen(QPen(brush, 0.7, j=Qt.PenJoinStyle.BevelJoin))
                corners[...] = outline
                painter.drawPolygon(facet)
            painter.setRenderHint(ANTIALIASING)
            painter.setPen(wire_pen)
            draw_segments(painter, wires[row : row + band_row_count])
            if row and row % stride == 0:
                painter.drawPolyline(create_polygon(grid[row]))
            painter.setPen(ridge_pen)
            draw_segments(painter, ridge_ends[ridge_starts[index] : ridge_stops[index + 1]])

    def _get_facet_brushes(
        self, mesh: SurfaceMesh, nodes: FloatArray, heights: FloatArray
    ) -> list[QBrush]:
        """Return a brush for each facet of `mesh`, lit by the slope of its class's surface."""
        first, second, third, fourth = heights[mesh.predicted_rows, mesh.corners[mesh.cells].T]
        height_differences = np.column_stack(
            [second + third - first - fourth, third + fourth - first - second]
        )
        steps = np.array([nodes[0, 1], nodes[1, 0]]) - nodes[0, 0]
        brightness = self.camera.compute_lighting(height_differences / 2 @ np.linalg.inv(steps).T)
        shades = np.rint(brightness * (SHADE_COUNT - 1)).astype(int).tolist()
        palettes = [
            _create_shade_brushes(self._get_color(label), self.theme)
            for label in self.model.active_classes
        ]
        return [
            palettes[row][shade]
            for row, shade in zip(mesh.predicted_rows.tolist(), shades, strict=True)
        ]

    def compute_partition(self) -> Partition:
        model = self.model
        transform = self.floor.transform
        if not model.has_linear_boundaries:
            return CurvedRegions(
                transform.create_logit_grid(model, max(self.cell_count, 40)), model.active_classes
            )
        (weights,) = transform.scaling.scale_layers(model.active_layers)
        # Deduplicate classes with identical weights, whose surface would otherwise be omitted.
        rows = list({tuple(row): index for index, row in enumerate(weights.tolist())}.values())
        return LinearRegions(
            weights[rows], model.active_classes[rows], transform.width, transform.height
        )

    def _create_grid_nodes(self) -> FloatArray:
        """Return a floor grid (rows × columns × 2), ordered from far to near on both axes."""
        (_, width, height) = self.floor.transform
        (x, y) = self.camera.near_vector
        xs = np.linspace(0, width, self.cell_count + 1)[:: 1 if x > 0 else -1]
        ys = np.linspace(0, height, self.cell_count + 1)[:: 1 if y > 0 else -1]
        nodes = np.stack(np.meshgrid(xs, ys), axis=2)
        return nodes if abs(y) > abs(x) else nodes.swapaxes(0, 1)

    def _get_color(self, label: int) -> str:
        """Return the color of class `label`, or gray if another class has identical weights."""
        return self.theme.disabled if self._tied_mask[label] else self.colors[label]

    @cached_property
    def _tied_mask(self) -> BoolArray:
        output = self.model.output_layer
        tied_mask: BoolArray = (output[:, None] == output[self.model.active_mask]).all(axis=2).sum(
            axis=1
        ) > 1
        return tied_mask

    def _compute_logits(self, positions: FloatArray) -> FloatArray:
        return self.model.compute_logits(self.floor.map_to_data(positions))

    def _compute_heights(self, positions: FloatArray) -> FloatArray:
        return self.height_scale.compute_heights(self._compute_logits(positions))

    def _project_onto_top_surface(self, positions: FloatArray) -> FloatArray:
        """Return the pixels (n × 2) of the floor `positions` (n × 2) on the top surface."""
        return self.camera.project(positions, self._compute_heights(positions).max(axis=0))

    def _fill_outlines(self, painter: QPainter, outlines: list[FloatArray], color: QColor) -> None:
        # Filling without antialiasing is several times faster, and a line covers the edge.
        painter.setRenderHint(ANTIALIASING, not self.is_live)
        painter.fillPath(create_path(outlines), color)
        painter.setRenderHint(ANTIALIASING)


@lru_cache(maxsize=128)
def _create_shade_brushes(color: str, theme: Theme) -> list[QBrush]:
    """Return brushes from darkest to brightest. On a dark background, more `color` is brighter."""
    is_dark = QColor(theme.background).lightnessF() < 0.5
    color_map = pg.ColorMap([0, 1], [theme.background, color])
    strengths = np.linspace(*((0.28, 0.72) if is_dark else (0.85, 0.36)), SHADE_COUNT)
    return [QBrush(shade) for shade in color_map.map(strengths, mode="qcolor")]


def _close_outline(outline: FloatArray) -> FloatArray:
    return np.concatenate([outline, outline[:1]])


def _compute_signed_area(outline: FloatArray) -> float:
    """Return the area of `outline`, negative if it runs counterclockwise on screen."""
    x, y = _close_outline(outline).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2
