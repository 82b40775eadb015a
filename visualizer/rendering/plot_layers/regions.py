"""Paints decision regions as exact outlines, shaded by the predicted probability."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from visualizer.model.array_types import IntArray
from visualizer.model.classifier import Model
from visualizer.model.regions.curved import CurvedRegions
from visualizer.model.regions.linear import LinearRegions
from visualizer.rendering.chart import ViewTransform
from visualizer.rendering.drawing import (
    compute_premultiplied_pixels,
    create_image,
    create_path,
    is_raster,
    preserve_painter_state,
)
from visualizer.rendering.theme import Theme, apply_opacity
from visualizer.scene.scene import Scene

Partition = LinearRegions | CurvedRegions

SHADE_COUNT = 256
HEATMAP_OPACITY = 0.7
# Resolution of the grid for tracing curved boundaries, in cells along the longer side.
ANIMATED_CELL_COUNT = 64
STATIC_CELL_COUNT = 220


def compute_partition(
    model: Model, transform: ViewTransform, is_animating: bool = False
) -> Partition | None:
    """Return the decision regions of `model` in the pixels of `transform`.

    Return None if `model` is uninitialized or has no active class. With `is_animating`, curved
    boundaries are traced on a coarser grid.
    """
    if model.is_uninitialized or not model.active_mask.any():
        return None
    if model.has_linear_boundaries:
        (weights,) = transform.scaling.scale_layers(model.active_layers)
        return LinearRegions(weights, model.active_classes, transform.width, transform.height)
    return CurvedRegions(
        transform.create_logit_grid(
            model, ANIMATED_CELL_COUNT if is_animating else STATIC_CELL_COUNT
        ),
        model.active_classes,
    )


def paint_regions(painter: QPainter, partition: Partition, scene: Scene, theme: Theme) -> None:
    """Fill the regions of `partition` according to the shading options of `scene`."""
    display = scene.display
    model = scene.run.model
    min_opacity, max_opacity = theme.region_opacity_range
    heatmap_class = display.heatmap_class
    if heatmap_class is not None and not model.active_mask[heatmap_class]:
        return
    # Colors that are already composited over the background can be copied, which is faster than
    # blending.
    background = theme.background if is_raster(painter) and not theme.transparent else None
    with preserve_painter_state(painter):
        # Antialiasing would leave a light seam between adjacent regions. The boundary line covers
        # the aliased edges.
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for region in partition.regions:
            outline = create_path(region.outlines)
            label = region.label if heatmap_class is None else heatmap_class
            color = scene.dataset.classes[label].color
            if heatmap_class is None and display.shading == "flat":
                painter.fillPath(outline, apply_opacity(color, max_opacity))
                continue
            if heatmap_class is not None:
                color_table = _compute_color_table(color, 0, HEATMAP_OPACITY, None, background)
            elif is_raster(painter):
                color_table = _compute_color_table(
                    color, min_opacity, max_opacity, len(model.active_classes), background
                )
            else:  # vector output: the same colors, but with each region as a separate shape
                painter.fillPath(outline, apply_opacity(color, min_opacity))
                color_table = _compute_color_table(
                    color,
                    0,
                    (max_opacity - min_opacity) / (1 - min_opacity),
                    len(model.active_classes),
                    None,
                )
            left, top, cell_size, probabilities = partition.compute_probability_patch(
                region, label, display.temperature
            )
            pixels = color_table.take((probabilities * (SHADE_COUNT - 1) + 0.5).astype(np.uint8))
            row_count, column_count = pixels.shape
            # Align each pixel's center, not its corner, with its grid node.
            target_rect = QRectF(
                left - cell_size / 2,
                top - cell_size / 2,
                column_count * cell_size,
                row_count * cell_size,
            )
            with preserve_painter_state(painter):
                painter.setClipPath(outline, Qt.ClipOperation.IntersectClip)
                if background:
                    painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Source)
                painter.drawImage(target_rect, create_image(pixels, opaque=bool(background)))


@lru_cache(maxsize=128)
def _compute_color_table(
    color: str,
    min_opacity: float,
    max_opacity: float,
    class_count: int | None,
    background: str | None,
) -> IntArray:
    """Return a premultiplied pixel for each of `SHADE_COUNT` probabilities from 0 to 1.

    If `class_count` is given, probabilities up to the chance level get `min_opacity`.
    """
    strength = np.linspace(0, 1, SHADE_COUNT)
    if class_count and class_count > 1:
        chance = max(1 / class_count, 0.3)
        strength = np.clip((strength - chance) / (1 - chance), 0, 1) ** 1.3
    return compute_premultiplied_pixels(
        color, min_opacity + (max_opacity - min_opacity) * strength, background=background
    )
