"""Typed keyword arguments for changing single display options."""

from typing import TypedDict

from visualizer.scene.image_query import ImageQuery
from visualizer.scene.view_range import Point, ViewRange


class LayoutChanges(TypedDict, total=False):
    """Fields of the display options that define a problem, and whose edits can be undone."""

    view: ViewRange
    exact_view: bool
    query_point: Point | None
    snap_to_grid: bool
    point_numbers: bool


class DisplayChanges(LayoutChanges, total=False):
    """Fields of the display options."""

    shading: str
    temperature: float
    show_weight_vectors: bool
    show_extended_lines: bool
    show_contours: bool
    show_batch: bool
    heatmap_class: int | None
    log_loss: bool
    speed: float
    baseline: str | None
    show_log_curve: bool
    camera_angles: tuple[float, float]
    show_probability_surfaces: bool
    landscape_axes: tuple[int, int, int, int] | None
    image_query: ImageQuery
    compared_classes: tuple[int, int, int] | None
