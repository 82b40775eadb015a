"""Paints the floor, the surfaces and the query line, and stabilizes the height scale."""

from typing import override

import numpy as np
from PySide6.QtGui import QPainter

from visualizer.common import number_formatting
from visualizer.common.caching import LastResultCache
from visualizer.common.i18n import tr
from visualizer.model.classifier import Model
from visualizer.model.regions.linear import LinearRegions
from visualizer.rendering.chart import Chart
from visualizer.rendering.drawing import (
    ALIGN_CENTER,
    ALIGN_RIGHT,
    create_polygon,
    draw_polylines,
    draw_text,
)
from visualizer.rendering.panels.logit_planes.camera import Camera
from visualizer.rendering.panels.logit_planes.floor import MAX_FLOOR_POINTS, Floor
from visualizer.rendering.panels.logit_planes.height_scale import HeightScale, LogitRange
from visualizer.rendering.panels.logit_planes.query_line import QueryLine
from visualizer.rendering.panels.logit_planes.surfaces import ANIMATED_CELL_COUNT, SurfacePainter
from visualizer.rendering.table_content.layout import wrap_text
from visualizer.rendering.theme import SMALL_TEXT_SIZE, Theme, get_pen
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.scene import Scene

LINE_HEIGHT = 17
TICK_MARGIN = 48
LONG_TICK_MARGIN = 76
AXIS_MARGIN = 39  # for the ticks and the title under the floor
MAX_TIMELINE_LOGIT_SPAN = 1e5  # a larger final range would flatten all earlier steps


class LogitPlanesChart(Chart):
    """A 3D chart with one logit or probability surface per class."""

    def __init__(self, theme: Theme, is_live: bool) -> None:
        super().__init__(theme, is_live)
        self.logit_range = LogitRange(-1, 1)  # of the height axis
        # The widget sets these during an animation. An export leaves them unset.
        self.animated_range: LogitRange | None = None
        self.animated_morph: float | None = None
        self.is_changing = False  # if True, a coarse mesh keeps the frame rate high
        self._floor = LastResultCache(Floor)
        self._camera = LastResultCache(Camera)
        self._current_range = self._retained_range = LogitRange(0, 0)

    @override
    def update_view(self, state: RenderState) -> None:
        self.render_state = state
        scene = state.scene
        self.lay_out_without_axes()
        self._current_range = _compute_logit_range(scene.run.model, self.floor)
        required_range = self._current_range
        if scene.run.is_rewound:  # use one scale for the whole timeline and all GIF frames
            final_range = _compute_logit_range(scene.run.history.checkpoints[-1].model, self.floor)
            required_range = (
                required_range.merge(final_range)
                if final_range.length < MAX_TIMELINE_LOGIT_SPAN
                else required_range
            )
        # During training, the range grows but does not shrink until most of it is unused.
        if (
            scene.is_training
            and (merged_range := required_range.merge(self._retained_range)).length
            < 4 * required_range.length
        ):
            required_range = merged_range
        self._retained_range = required_range
        self.logit_range = required_range.round_outward()

    @property
    def scene(self) -> Scene:
        assert self.render_state
        return self.render_state.scene

    @property
    def floor(self) -> Floor:
        return self._floor(self.scene.display.view, self.scene.dataset)

    @property
    def height_scale(self) -> HeightScale:
        display = self.scene.display
        logit_range = (
            self.animated_range.merge(self._current_range)
            if self.animated_range
            else self.logit_range
        )
        morph = (
            float(display.show_probability_surfaces)
            if self.animated_morph is None
            else self.animated_morph
        )
        return HeightScale(logit_range, morph, display.temperature)

    @property
    def camera(self) -> Camera:
        has_long_ticks = max(map(abs, self.height_scale.logit_range)) >= 1e4
        left = LONG_TICK_MARGIN if has_long_ticks else TICK_MARGIN
        bottom = AXIS_MARGIN + LINE_HEIGHT * len(self._wrap_caption())
        viewport = self.transform.rect.adjusted(left, 26, -22, -bottom)
        return self._camera(self.scene.display.camera_angles, self.floor.transform, viewport)

    @property
    def has_surfaces(self) -> bool:
        return (
            bool(self.scene.run.model.active_mask.any()) and not self.scene.run.needs_initialization
        )

    def create_query_line(self) -> QueryLine | None:
        """Return the vertical line at the query point, or None if that is outside the floor."""
        if not (
            self.render_state
            and (query_point := self.render_state.query_point)
            and self.has_surfaces
        ):
            return None
        model = self.scene.run.model
        transform = self.floor.transform
        x = np.array(query_point, float)
        if (x < transform.view.low).any() or (x > transform.view.high).any():
            return None
        classes = [self.scene.dataset.classes[label] for label in model.active_classes]
        floor_position = transform.to_pixels(x[:, None])[:, 0]
        z = model.compute_logits(x[:, None])[:, 0]
        return QueryLine(floor_position, z, classes, self.camera, self.height_scale)

    def get_caption(self) -> str:
        """Return the explanation, or "" in a lesson, where it could answer the step's question."""
        if self.render_state and self.render_state.interaction.panels.lesson_ids:
            return ""
        scene = self.scene
        model = self.scene.run.model
        if not model.active_mask.any():
            return tr("Add points to see each class's logit plane.")
        if scene.run.needs_initialization:
            return tr("There are no weights yet. The first step initializes them randomly.")
        if len(model.active_classes) == 1:
            return tr("One class has no boundary. Add points of a second class.")
        if not model.has_nonzero_output:
            return tr("Every logit is 0, so the planes coincide. Train to tilt them.")
        if self.height_scale.is_probability_scale:
            return tr("The probabilities a = softmax(z) are curved, but no boundary moves.")
        if model.has_linear_boundaries:
            return tr("Each logit z = w·x + b is a plane, and planes meet in straight lines.")
        if model.is_linear:
            return tr("Polynomial features bend the logit surfaces, so they meet in curves.")
        return tr("Hidden layers make the logits nonlinear, so the boundaries bend.")

    def get_notes(self) -> list[str]:
        """Return notes on what the chart omits or modifies."""
        scene = self.scene
        notes = []
        if len(scene.dataset) > MAX_FLOOR_POINTS:
            notes.append(tr("A sample of the points"))
        if not self.height_scale.is_probability_scale:
            if self.has_surfaces and _is_clipped(scene.run.model):
                notes.append(tr("Cut off at the ends of the z axis"))
        elif (temperature := scene.display.temperature) != 1:
            notes.append(
                tr(
                    "Temperature {value} (view only)",
                    value=number_formatting.format_compact(temperature, 2),
                )
            )
        return notes

    @override
    def paint_plot_area(self, painter: QPainter, state: RenderState) -> None:
        self.paint_surfaces(painter)
        self.paint_query_line(painter)

    def paint_query_line(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if query_line := self.create_query_line():
            rect = self.transform.rect.adjusted(0, 0, 0, -2 * LINE_HEIGHT)
            floor = create_polygon(self.camera.project(self.floor.corners)).boundingRect()
            query_line.paint(painter, self.theme, rect, floor)
        elif self.render_state and self.render_state.query_point and self.has_surfaces:
            draw_text(painter, 10, 10, tr("The query point is out of view"), self.theme.muted)

    def paint_surfaces(self, painter: QPainter) -> None:
        """Paint everything except the query line, which alone changes as the pointer moves."""
        if not self.render_state:
            return
        scene = self.scene
        theme = self.theme
        floor = self.floor
        camera = self.camera
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        colors = [point_class.color for point_class in scene.dataset.classes]
        model = scene.run.model
        height_scale = self.height_scale
        surfaces = SurfacePainter(
            model, floor, camera, height_scale, colors, theme, self.is_live, self.is_changing
        )
        if partition := surfaces.compute_partition() if self.has_surfaces else None:
            surfaces.paint_floor(painter, partition)
        floor_outline = camera.project(floor.corners[[0, 1, 2, 3, 0]])
        draw_polylines(painter, [floor_outline], get_pen(theme.disabled), self.is_live)
        floor.paint_axes(painter, camera, theme)
        floor.paint_points(painter, camera, scene.run.points.test_mask, theme)
        if partition:
            floor.paint_height_axis(painter, camera, height_scale, theme)
            surfaces.paint_translucent(painter)
            if surfaces.is_planar and isinstance(partition, LinearRegions):
                surfaces.paint_facets(painter, partition)
            else:
                surfaces.paint_mesh(painter)
        self._paint_captions(painter)

    def _wrap_caption(self) -> list[str]:
        return wrap_text(self.get_caption(), max(self.transform.width - 24, 60), SMALL_TEXT_SIZE)

    def _paint_captions(self, painter: QPainter) -> None:
        _, width, height = self.transform
        lines = self._wrap_caption()
        for row, line in enumerate(lines):
            y = height - LINE_HEIGHT * (len(lines) - row - 0.3)
            draw_text(painter, width / 2, y, line.strip(), self.theme.muted, ALIGN_CENTER)
        for row, note in enumerate(self.get_notes()):
            draw_text(
                painter, width - 10, 10 + LINE_HEIGHT * row, note, self.theme.muted, ALIGN_RIGHT
            )


def _is_clipped(model: Model) -> bool:
    """Return whether logits are clipped to their range at the points.

    High-degree terms are very large in the corners, and would flatten the rest of the surfaces.
    """
    return model.degree > 2


def _compute_logit_range(model: Model, floor: Floor) -> LogitRange:
    """Return the range of the logits of `model` that the height axis must contain."""
    if not model.active_mask.any():
        return LogitRange(0, 0)
    if model.has_linear_boundaries:
        positions = floor.corners
    elif _is_clipped(model) and len(floor.sample_pixels):
        positions = floor.sample_pixels
    else:
        fractions = np.linspace(0, 1, ANIMATED_CELL_COUNT + 1)
        positions = (
            np.stack(np.meshgrid(fractions, fractions), axis=2).reshape(-1, 2) * floor.corners[2]
        )
    return LogitRange.from_logits(model.compute_logits(floor.map_to_data(positions)))
