"""Paints the activation of one hidden unit as a heatmap, instead of the decision regions."""

from dataclasses import replace
from functools import cache

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.classifier import Model
from visualizer.rendering.chart import ViewTransform
from visualizer.rendering.drawing import compute_premultiplied_pixels, create_image, draw_polylines
from visualizer.rendering.theme import Theme, get_pen
from visualizer.scene.interaction_state import RenderState

GRID_CELL_COUNT = 90
SHADE_COUNT = 256
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def get_hovered_unit(state: RenderState) -> tuple[int, int] | None:
    """Return the hovered (layer, unit), or None if there is none or the model no longer has it."""
    unit = state.interaction.hovered_unit
    run = state.scene.run
    if unit is None or run.needs_initialization:
        return None
    sizes = run.settings.hidden
    return unit if unit[0] < len(sizes) and unit[1] < sizes[unit[0]] else None


def format_unit_name(layer: int, unit: int) -> str:
    """Return the name of `unit` in `layer`: h₃, h′₃ and h″₃ for unit 2 of layers 0, 1 and 2."""
    return f"h{('', '′', '″')[layer]}{str(unit + 1).translate(SUBSCRIPTS)}"


def render_heatmap(activations: FloatArray, theme: Theme, max_opacity: float = 0.85) -> QImage:
    """Render `activations` (units × rows × columns) as vertically stacked heatmaps.

    Each heatmap is normalized, so that its own maximum is drawn at `max_opacity`.
    """
    peaks = activations.max(axis=(1, 2), keepdims=True)
    levels = (activations / np.where(peaks > 0, peaks, 1) * (SHADE_COUNT - 1)).astype(np.uint8)
    pixels = _compute_color_table(theme, max_opacity).take(levels)
    return create_image(pixels.reshape(-1, pixels.shape[2]), opaque=True)


class ActivationLayer:
    """The heatmap of a hidden unit, with a dashed contour where its pre-activation is 0."""

    def __init__(self, model: Model, unit: tuple[int, int], transform: ViewTransform) -> None:
        layer, row = unit
        # Truncate the network at the unit, so that its only logit is the unit's pre-activation.
        layers = model.get_layers(model.origin)
        layers = [*layers[:layer], layers[layer][[row]]]
        unit_model = Model.create_zeros([weights.shape for weights in layers], model.degree)
        unit_model = replace(unit_model, active_mask=np.ones(1, bool))
        unit_model = unit_model.with_active_layers(layers, model.origin)
        grid = transform.create_logit_grid(unit_model, GRID_CELL_COUNT)
        self.name = format_unit_name(*unit)
        self.activations = np.maximum(grid.z, 0)
        self.zero_contour = grid.create_contour_generator(
            grid.z[0], slice(None), slice(None)
        ).lines(0)
        offset = -1.5 * grid.cell_size
        (rows, columns) = grid.z[0].shape
        self.target_rect = QRectF(offset, offset, columns * grid.cell_size, rows * grid.cell_size)

    @property
    def caption(self) -> str:
        if (peak := float(self.activations.max())) == 0:
            return tr("Hidden unit {name} is 0 everywhere in view", name=self.name)
        peak_text = number_formatting.format_significant(peak, 2)
        return tr("Shading: hidden unit {name}, from 0 to {most}", name=self.name, most=peak_text)

    def paint(self, painter: QPainter, theme: Theme) -> None:
        painter.drawImage(
            self.target_rect, render_heatmap(self.activations, theme, max_opacity=0.55)
        )
        draw_polylines(
            painter, self.zero_contour, get_pen(theme.accent, 1.6, dashed=True), use_segments=False
        )


@cache
def _compute_color_table(theme: Theme, max_opacity: float) -> IntArray:
    return compute_premultiplied_pixels(
        theme.accent, max_opacity * np.linspace(0, 1, SHADE_COUNT) ** 0.8, theme.background
    )
