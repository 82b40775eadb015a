"""Paints contours of the objective over two weights, with the training trajectory."""

import math
from dataclasses import replace
from typing import override

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from visualizer.common import number_formatting
from visualizer.common.caching import LastResultCache
from visualizer.common.i18n import tr
from visualizer.model.array_types import FloatArray
from visualizer.model.features import get_weight_titles
from visualizer.model.landscape import LossLandscape, compute_landscape, get_cached_landscape
from visualizer.model.training.run import TrainingRun
from visualizer.rendering.chart import Chart, ViewTransform
from visualizer.rendering.contour_painting import paint_filled_contours
from visualizer.rendering.drawing import (
    draw_badge,
    draw_polylines,
    draw_ring,
    draw_text,
    preserve_painter_state,
)
from visualizer.rendering.legend import Legend, LegendEntry, create_line_entry
from visualizer.rendering.panels.loss_curve import get_reference_curve_pen
from visualizer.rendering.table_content.layout import wrap_text
from visualizer.rendering.theme import SMALL_TEXT_SIZE, Theme, get_pen
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.panels import PANELS
from visualizer.scene.reference_curves import (
    ReferenceCurve,
    create_curve_labels,
    extract_weight_trajectory,
)
from visualizer.scene.scene import Scene
from visualizer.scene.view_range import Point, ViewRange

HEADER_INSET = 12  # of the text above the plot
LINE_HEIGHT = 17
ARROW_LENGTHS = np.array([12, 20, 28, 36, 44])  # pixels; the marker would hide the first
MIN_ARROW_DECREASE = 1e-3  # no arrow is drawn if the objective decreases less along it
DEFAULT_VIEW_LOSS_RANGE = 0.3  # the view covers objective values up to this far above the center
VIEW_GROWTH_FACTOR = 1.5  # the view grows in discrete steps of this factor
MAX_VIEW_GROWTH_STEPS = 8  # a diverging run leaves the view after this many steps
MAX_EQUAL_AXES_RATIO = 5  # axes whose spans differ by a smaller factor get equal scales
MAX_OPAQUE_REVERSALS = 10  # later oscillations are drawn faint, or they would fill the area


class LandscapeChart(Chart):
    """A contour chart of the objective. In the window, its widget requests the `landscape`."""

    def __init__(self, theme: Theme, is_live: bool) -> None:
        super().__init__(theme, is_live)
        self.left_axis.min_tick_spacing = self.bottom_axis.min_tick_spacing = 56
        self.landscape: LossLandscape | None = None
        self.message = ""  # displayed instead of the plot
        self.notes: list[str] = []
        self.is_dragged = False
        self.is_stale = False  # the landscape was computed before the last edit
        self.is_zoomed = False  # by the user, so the view no longer tracks the run
        self.current_position: FloatArray | None = None  # of the current weights
        self.trajectory: FloatArray = np.empty((2, 0))
        self._view = ViewRange()
        self._legend = Legend([], 0, SMALL_TEXT_SIZE, theme)
        self._default_view = LastResultCache(_compute_default_view)
        self._reference_trajectories = LastResultCache(_project_reference_curves)
        self._background_image = LastResultCache(self._render_background)

    @override
    def update_view(self, state: RenderState) -> None:
        self.render_state = state
        scene = state.scene
        self.message = get_unavailable_reason(scene.run)
        self.current_position = None
        landscape = None if self.message else self._get_landscape(scene)
        self.landscape = landscape
        if landscape is None:
            self.message = self.message or tr("Computing the loss landscape…")
            self.lay_out_without_axes()
            return
        run = scene.run
        references = self._reference_trajectories(landscape, scene.reference_curves)
        full_trajectory = _project_trajectory(landscape, run, run.last_step)
        self.trajectory = (
            _project_trajectory(landscape, run, run.step) if run.is_rewound else full_trajectory
        )
        if not run.needs_initialization:
            self.current_position = landscape.project_weights(run.model.output_layer[None])[:, 0]

        width = self.size.width() - 2 * HEADER_INSET
        self.notes = _collect_notes(landscape, bool(state.interaction.panels.lesson_ids))
        entries = self._create_legend_entries(scene, references)
        self._legend = Legend(entries, width, SMALL_TEXT_SIZE, self.theme)
        top = LINE_HEIGHT * len(self._wrap_notes()) + self._legend.height + 10
        if self.is_stale and _has_minimum(landscape):  # after `top`, so the plot does not move
            entries[0] = LegendEntry(tr("minimum: …"), self._paint_cross)
            self._legend = Legend(entries, width, SMALL_TEXT_SIZE, self.theme)
        titles = (
            format_axis_title(scene, *landscape.axes[:2]),
            format_axis_title(scene, *landscape.axes[2:]),
        )
        if not (self.is_dragged or self.is_zoomed):
            self._fit_view(
                self._default_view(landscape), np.hstack([full_trajectory, *references.values()])
            )
        is_equal = bool(self._view.span.max() < MAX_EQUAL_AXES_RATIO * self._view.span.min())
        self.lay_out_axes(self._view, titles, top, is_equal)

    @override
    def paint_plot_area(self, painter: QPainter, state: RenderState) -> None:
        if not (landscape := self.landscape):
            self.paint_message(painter, self.message)
            return
        corner = QPointF(HEADER_INSET, 0) - self.plot_rect.topLeft()
        for line in self._wrap_notes():
            draw_text(painter, corner.x(), corner.y() + 9, line.strip(), self.theme.muted)
            corner += QPointF(0, LINE_HEIGHT)
        self._legend.paint(painter, corner + QPointF(0, 3))
        background_arguments = landscape, state.scene.reference_curves, self.transform
        with preserve_painter_state(painter):
            painter.setClipRect(self.transform.rect, Qt.ClipOperation.IntersectClip)
            if self.is_live:
                scale = painter.deviceTransform().m11()
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
                painter.drawImage(QPointF(), self._background_image(*background_arguments, scale))
            else:
                self._paint_background(painter, *background_arguments)
            if self.current_position is not None:
                self._paint_trajectory(painter, self.trajectory, self._trajectory_pen)
                self._paint_current_weights(painter, self.current_position)
            if self.is_stale:
                text = tr("Computing the loss landscape…")
                rect = self.transform.rect
                draw_badge(painter, rect.bottomLeft(), text, self.theme, rect)

    def zoom(self, factor: float, anchor: Point) -> None:
        self._view = self._view.zoom(factor, anchor)
        self.is_zoomed = True

    def reset_zoom(self) -> None:
        self.is_zoomed = False
        self.layout_key = None

    def compute_descent_arrow(self) -> FloatArray | None:
        """Return the negative gradient of the slice as a pixel offset, or None if it is flat.

        The length is the one in `ARROW_LENGTHS` that decreases the objective the most.
        """
        if self.landscape is None or self.current_position is None:
            return None
        position = self.current_position[:, None]
        pixel_size = self.transform.pixel_size[:, None]
        (current_loss,), gradient = self.landscape.evaluate(position)
        direction = -gradient / pixel_size
        arrows = direction * ARROW_LENGTHS / (math.hypot(*direction.flat) or 1)
        losses, _ = self.landscape.evaluate(position + arrows * pixel_size)
        best_index = losses.argmin()
        return (
            arrows[:, best_index]
            if best_index and current_loss - losses[best_index] > MIN_ARROW_DECREASE
            else None
        )

    def _get_landscape(self, scene: Scene) -> LossLandscape | None:
        """Return the landscape or, while it is recomputed, the previous one with the same axes."""
        model = scene.run.model
        previous = self.landscape
        get_landscape = get_cached_landscape if self.is_live else compute_landscape
        landscape = get_landscape(scene.run.problem, model, scene.display.landscape_axes)
        self.is_stale = landscape is None
        if landscape:
            return landscape
        if previous and previous.optimal_model.degree == model.degree:
            return (
                previous
                if np.array_equal(previous.optimal_model.active_mask, model.active_mask)
                else None
            )
        return None

    def _fit_view(self, default_view: ViewRange, positions: FloatArray) -> None:
        """Fit the view to `positions` (2 × n), unless the current view is still close enough."""
        current_view = self.transform.view
        extent = np.abs(positions.T - default_view.center).max(axis=0, initial=0) / (
            0.47 * default_view.span
        )
        growth_steps = min(
            math.ceil(math.log(max(extent.max(), 1), VIEW_GROWTH_FACTOR)), MAX_VIEW_GROWTH_STEPS
        )
        target_view = default_view.zoom(VIEW_GROWTH_FACTOR**-growth_steps, default_view.center)
        required_positions = np.vstack(
            [positions.T.clip(target_view.low, target_view.high), default_view.center]
        )
        contains_all = (
            (required_positions >= current_view.low) & (required_positions <= current_view.high)
        ).all()
        has_similar_span = (np.abs(np.log(self._view.span / target_view.span)) < 0.6).all()
        is_centered = (
            np.abs(np.subtract(current_view.center, default_view.center)) < 0.15 * current_view.span
        ).all()
        if not (
            self.layout_key
            and self.left_axis.title
            and contains_all
            and has_similar_span
            and is_centered
        ):
            self._view = target_view

    def _wrap_notes(self) -> list[str]:
        width = max(self.size.width() - 2 * HEADER_INSET, 60)
        return wrap_text(" ".join(self.notes).replace("。 ", "。"), width, SMALL_TEXT_SIZE)

    def _create_legend_entries(
        self, scene: Scene, references: dict[ReferenceCurve, FloatArray]
    ) -> list[LegendEntry]:
        run_label, *labels = create_curve_labels(scene.run, scene.reference_curves)
        entries = [
            LegendEntry(tr("negative gradient"), self._paint_arrow_swatch),
            create_line_entry(run_label if references else tr("training"), self._trajectory_pen),
            *(
                create_line_entry(label, get_reference_curve_pen(curve))
                for label, curve in zip(labels, scene.reference_curves, strict=True)
                if curve in references
            ),
        ]
        if self.landscape and _has_minimum(self.landscape):
            entries.insert(0, LegendEntry(_format_minimum_label(self.landscape), self._paint_cross))
        return entries

    @property
    def _trajectory_pen(self) -> QPen:
        return get_pen(self.theme.foreground, 1.4)

    def _render_background(
        self,
        landscape: LossLandscape,
        curves: tuple[ReferenceCurve, ...],
        transform: ViewTransform,
        scale: float,
    ) -> QImage:
        image = QImage((transform.rect.size() * scale).toSize(), QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(scale)
        image.fill(QColor(self.theme.background))
        with QPainter(image) as painter:
            self._paint_background(painter, landscape, curves, transform)
        return image

    def _paint_background(
        self,
        painter: QPainter,
        landscape: LossLandscape,
        curves: tuple[ReferenceCurve, ...],
        transform: ViewTransform,
    ) -> None:
        """Paint the elements that do not change during training."""
        paint_filled_contours(painter, landscape.contour_levels, transform, self.theme)
        painter.setPen(get_pen(self.theme.border))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(transform.rect.adjusted(0.5, 0.5, -0.5, -0.5))
        for curve, trajectory in self._reference_trajectories(landscape, curves).items():
            self._paint_trajectory(painter, trajectory, get_reference_curve_pen(curve))
        if _has_minimum(landscape):
            self._paint_cross(painter, QPointF(*self._map_to_pixels(landscape.center[:, None])[0]))

    def _map_to_pixels(self, positions: FloatArray) -> FloatArray:
        """Map `positions` (2 × n) to pixels (n × 2), clamping distance but keeping direction."""
        midpoint = np.array([self.transform.width, self.transform.height]) / 2
        offsets = self.transform.to_pixels(positions).T - midpoint
        pixels: FloatArray = midpoint + offsets / np.abs(offsets / 1e4).max(
            1, keepdims=True, initial=1
        )
        return pixels

    def _paint_trajectory(self, painter: QPainter, trajectory: FloatArray, pen: QPen) -> None:
        """Paint `trajectory` (2 × n) with a ring at its start and a dot at each distinct step."""
        pixels = self._map_to_pixels(trajectory)
        displacements = np.diff(pixels, axis=0)
        is_reversal = np.vecdot(displacements, np.roll(displacements, 1, axis=0)) < 0
        is_faint = is_reversal & (is_reversal.cumsum() > MAX_OPAQUE_REVERSALS)
        for segment_mask, segment_pen in (
            (is_faint, get_pen(pen.color().name(), 0.7, opacity=0.3)),
            (~is_faint, pen),
        ):
            index_ranges = np.flatnonzero(
                np.diff(segment_mask, prepend=False, append=False)
            ).reshape(-1, 2)
            draw_polylines(
                painter,
                [pixels[start : end + 1] for start, end in index_ranges],
                segment_pen,
                self.is_live,
            )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(pen.color())
        for x, y in pixels[1:][~is_faint & (np.hypot(*displacements.T) > 6)].tolist():
            painter.drawEllipse(QPointF(x, y), 2.2, 2.2)
        painter.setPen(pen)
        painter.setBrush(QColor(self.theme.background))
        painter.drawEllipse(QPointF(*pixels[0]), 3.5, 3.5)

    def _paint_current_weights(self, painter: QPainter, position: FloatArray) -> None:
        theme = self.theme
        pixel = QPointF(*self._map_to_pixels(position[:, None])[0])
        if not self.transform.rect.adjusted(-1, -1, 1, 1).contains(pixel):
            text = tr("The weights are out of view.")
            corner = QPointF()
            draw_badge(painter, corner, text, theme, self.transform.rect)
            return
        if (arrow := self.compute_descent_arrow()) is not None:
            self._paint_arrow(painter, QLineF(pixel, pixel + QPointF(*arrow)), 9)
        if self.is_live:  # a halo indicates that the marker is draggable
            draw_ring(painter, pixel, 9, get_pen(theme.accent, 6, opacity=0.25))
        painter.setPen(get_pen(theme.background, 2))
        painter.setBrush(QColor(theme.accent))
        painter.drawEllipse(pixel, 7, 7)

    def _paint_arrow(self, painter: QPainter, line: QLineF, head_length: float) -> None:
        head_vector = (line.p1() - line.p2()) * (head_length / line.length())
        head_base = line.p2() + head_vector
        head_offset = QPointF(-head_vector.y(), head_vector.x()) / 2
        painter.setPen(get_pen(self.theme.accent, head_length / 4))
        painter.drawLine(line.p1(), head_base)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(self.theme.accent))
        painter.drawPolygon(
            QPolygonF([line.p2(), head_base + head_offset, head_base - head_offset])
        )

    def _paint_arrow_swatch(self, painter: QPainter, position: QPointF) -> None:
        self._paint_arrow(painter, QLineF(-7, 0, 8, 0).translated(position), 7)

    def _paint_cross(self, painter: QPainter, position: QPointF) -> None:
        painter.setPen(get_pen(self.theme.foreground, 1.4))
        painter.drawLines(
            [QLineF(-4, -4, 4, 4).translated(position), QLineF(-4, 4, 4, -4).translated(position)]
        )


def get_unavailable_reason(run: TrainingRun) -> str:
    """Return the message that explains why `run` has no landscape, or "" if it has one."""
    if not PANELS["landscape"].supports_model(run.model):
        return tr(
            "Hidden layers reshape the loss landscape at every step. Choose the linear model."
        )
    if not run.can_train:
        return tr("Add points of two classes to see the landscape.")
    return ""


def format_axis_title(scene: Scene, label: int, column: int) -> str:
    """Return the axis title for the weight in `column` of the class `label`."""
    model = scene.run.model
    names = scene.dataset.class_names
    reference_name = (
        names[model.active_classes[0]] if len(model.active_classes) == 2 else tr("mean")
    )
    return f"{get_weight_titles(model.degree)[column]}: {names[label]} − {reference_name}"


def _format_minimum_label(landscape: LossLandscape) -> str:
    x_text, y_text = (
        number_formatting.format_compact(0 if abs(w) < 1e-12 else w) for w in landscape.center
    )
    return tr(
        "minimum: {value} at ({across}, {up})",
        value=number_formatting.format_fixed(landscape.center_value, 4),
        across=x_text,
        up=y_text,
    )


def _has_minimum(landscape: LossLandscape) -> bool:
    return landscape.is_optimum and not landscape.is_separated


def _collect_notes(landscape: LossLandscape, is_in_lesson: bool) -> list[str]:
    """Return the caption's sentences. A lesson gets only those on scaling and sampling."""
    objective = "J + (λ/2)‖W‖²" if landscape.l2 else "J"
    notes = [
        tr(
            "A slice of the loss {objective}, with the other weights fixed at the optimum.",
            objective=objective,
        )
        if _has_minimum(landscape)
        else tr(
            "A slice of the loss {objective}, with the other weights fixed where Fit to "
            "Convergence stops.",
            objective=objective,
        )
    ]
    if landscape.is_preview:
        notes = [tr("A preview: the other weights are not yet at the optimum.")]
    notes.append(tr("The run is projected onto it."))
    if landscape.is_separated:
        notes.append(tr("The points are separable, so the loss J has no minimum."))
        notes.append(tr("A slice of it may still have one."))
    if is_in_lesson:
        notes.clear()  # they could answer the step's question
    if landscape.scaling:
        notes.append(tr("The weights are for standardized inputs."))
    if landscape.sample_size < landscape.point_count:
        notes.append(
            tr(
                "From a sample of {count:,} of the {total:,} points.",
                count=landscape.sample_size,
                total=landscape.point_count,
            )
        )
    return notes


def _project_trajectory(landscape: LossLandscape, run: TrainingRun, step: int) -> FloatArray:
    history = run.history
    if step < run.last_step:
        checkpoints = tuple(
            checkpoint for checkpoint in history.checkpoints if checkpoint.step <= step
        )
        history = replace(history, checkpoints=checkpoints)
    outputs = extract_weight_trajectory(history)
    assert outputs is not None  # the model is linear
    return landscape.project_weights(outputs)


def _project_reference_curves(
    landscape: LossLandscape, curves: tuple[ReferenceCurve, ...]
) -> dict[ReferenceCurve, FloatArray]:
    """Project the trajectories of the `curves` whose weights have the current model's shape."""
    return {
        curve: landscape.project_weights(curve.trajectory)
        for curve in curves
        if curve.trajectory is not None
        and curve.trajectory.shape[1:] == landscape.optimal_model.output_layer.shape
    }


def _compute_default_view(landscape: LossLandscape) -> ViewRange:
    """Return a view of the origin, the center and the low-loss area, independent of the run."""
    center = landscape.center[:, None]
    target = landscape.center_value + DEFAULT_VIEW_LOSS_RANGE
    outline = (
        min(landscape.contour_levels, key=lambda level: abs(level.value - target)).outline - center
    )
    # A valley may be unbounded, so limit each ray to the length of the opposite ray.
    opposite = np.roll(outline, outline.shape[1] // 2, axis=1)
    extent = np.median(np.minimum(np.abs(outline), np.abs(opposite)), axis=1)
    half_span = 0.75 * np.abs(landscape.center) + 1.5 * extent
    midpoint = 0.7 * landscape.center
    view = ViewRange.from_corners(midpoint - half_span, midpoint + half_span)
    return view if view.is_drawable else ViewRange()
