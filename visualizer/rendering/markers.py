"""Marker outlines: centered on the origin, y pointing down, with the area of a unit circle."""

import math
from collections.abc import Sequence
from functools import cache

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainterPath, QPolygonF, QTransform

from visualizer.scene.class_styles import PIERCED_SUFFIX

MAX_RADIUS = 1.45
HOLE_RADIUS = 0.27

Vertices = Sequence[tuple[float, float]]


def _create_radial_vertices(count: int, radii: Sequence[float] = (1,)) -> Vertices:
    """Return vertices at equal angles from the top, cycling `count` times through `radii`."""
    step = math.tau / (count * len(radii))
    return [
        (radius * math.sin(index * step), -radius * math.cos(index * step))
        for index, radius in enumerate([*radii] * count)
    ]


def _rotate_vertices(vertices: Vertices, degrees: float) -> Vertices:
    rotation = QTransform().rotate(degrees)
    points = [rotation.map(QPointF(x, y)) for x, y in vertices]
    return [(point.x(), point.y()) for point in points]


def _repeat_around_origin(vertices: Vertices, count: int) -> Vertices:
    """Return `count` copies of `vertices`, rotated evenly around the origin."""
    return [
        vertex for arm in range(count) for vertex in _rotate_vertices(vertices, 360 * arm / count)
    ]


_TRIANGLE = _create_radial_vertices(3)
_PLUS = _repeat_around_origin([(-0.38, -1), (0.38, -1), (0.38, -0.38)], 4)
_HOURGLASS = _repeat_around_origin([(-1, -1), (1, -1), (0.46, 0)], 2)

_POLYGONS: frozendict[str, Vertices] = frozendict(
    {
        "square": _rotate_vertices(_create_radial_vertices(4), 45),
        "triangle": _TRIANGLE,
        "diamond": _create_radial_vertices(2, (1, 0.8)),
        "plus": _PLUS,
        "star": _create_radial_vertices(5, (1, 0.52)),
        "triangle-down": _rotate_vertices(_TRIANGLE, 180),
        "cross": _rotate_vertices(_PLUS, 45),
        "pentagon": _create_radial_vertices(5),
        "hourglass": _HOURGLASS,
        "triangle-right": _rotate_vertices(_TRIANGLE, 90),
        "sparkle": _create_radial_vertices(4, (1, 0.48)),
        "triangle-left": _rotate_vertices(_TRIANGLE, -90),
        "bowtie": _rotate_vertices(_HOURGLASS, 90),
        "tripod": _repeat_around_origin([(0.42, 1), (-0.42, 1), (-0.42, 0.24)], 3),
        "sun": _create_radial_vertices(8, (1, 0.64)),
    }
)


def _create_polygon_path(vertices: Vertices) -> QPainterPath:
    """Return the polygon scaled to the area of a unit circle, limited by `MAX_RADIUS`."""
    edges = zip(vertices, [*vertices[1:], vertices[0]], strict=True)
    area = abs(sum(x1 * y2 - x2 * y1 for (x1, y1), (x2, y2) in edges)) / 2
    radius = max(math.hypot(x, y) for x, y in vertices)
    scale = min(math.sqrt(math.pi / area), MAX_RADIUS / radius)
    path = QPainterPath()
    path.addPolygon(QPolygonF([QPointF(scale * x, scale * y) for x, y in vertices]))
    path.closeSubpath()
    return path


def _create_circle_path(radius: float) -> QPainterPath:
    path = QPainterPath()
    path.addEllipse(QPointF(0, 0), radius, radius)
    return path


@cache
def get_marker_path(name: str) -> QPainterPath:
    """Return the path for `name`, one of `MARKERS`. It is cached, so callers must not modify it."""
    shape = name.removesuffix(PIERCED_SUFFIX)
    path = _create_circle_path(1) if shape == "circle" else _create_polygon_path(_POLYGONS[shape])
    if name.endswith(PIERCED_SUFFIX):
        path.addPath(_create_circle_path(HOLE_RADIUS))
    return path
