"""Presentation pointer: a spotlight and fading ink strokes that do not modify the scene."""

from typing import override

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, QVariantAnimation
from PySide6.QtGui import (
    QCursor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from visualizer.common.i18n import tr
from visualizer.rendering.theme import apply_opacity, get_pen
from visualizer.ui.plot_view.view import KEY_DIRECTIONS, KEY_STEP_PIXELS
from visualizer.ui.widgets.ui_style import UiStyle

DEFAULT_RADIUS = 70
MIN_RADIUS = 25
MAX_RADIUS = 250
RADIUS_FACTOR_PER_WHEEL_STEP = 1.15
DIM_OPACITY = 0.3
INK_WIDTH = 3.5
HALO_WIDTH = 6.5
INK_DURATION_MS = 3500
FADE_START_FRACTION = 0.7  # of INK_DURATION_MS


class SpotlightOverlay(QWidget):
    """A transparent overlay on the central widget that receives all mouse events while visible."""

    ui_style: UiStyle

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.spotlight_center: QPointF | None = None
        self.radius: float = DEFAULT_RADIUS
        self.ink_path = QPainterPath()
        self._is_drawing = False
        # All strokes fade together, so that a word or an arrow stays whole while it is drawn.
        self.fade_animation = QVariantAnimation(
            self, startValue=1.0, endValue=0.0, duration=INK_DURATION_MS
        )
        self.fade_animation.setKeyValueAt(FADE_START_FRACTION, 1.0)
        self.fade_animation.valueChanged.connect(self._update_ink)
        self.fade_animation.finished.connect(self._clear_ink)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.hide()

    @property
    def is_active(self) -> bool:
        return not self.isHidden()

    def set_active(self, is_active: bool) -> None:
        """Show or hide the overlay according to `is_active`, and clear the ink."""
        self._clear_ink()
        self.setVisible(is_active)
        self.setAccessibleName(tr("Spotlight and Ink"))
        cursor_position = self.mapFromGlobal(QCursor.pos())
        self._move_spotlight(
            QPointF(cursor_position) if self.rect().contains(cursor_position) else None
        )
        self.window().setFocus()

    def update_overlay(self, ui_style: UiStyle, rect: QRect) -> None:
        """Apply `ui_style` and the geometry `rect`. A new geometry clears the ink."""
        self.ui_style = ui_style
        if rect != self.geometry():
            self._clear_ink()  # the annotated content has moved
            self.setGeometry(rect)

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            self._clear_ink()
            return
        self.fade_animation.stop()
        self._is_drawing = True
        self.ink_path.moveTo(event.position())
        self.ink_path.lineTo(event.position() + QPointF(0.1, 0))  # so that a click leaves a dot
        self._move_spotlight(event.position())
        self._update_ink()

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._is_drawing:
            self.ink_path.lineTo(event.position())
            self._update_ink()
        self._move_spotlight(event.position())

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._is_drawing:
            self._is_drawing = False
            self.fade_animation.start()

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.phase() == Qt.ScrollPhase.ScrollMomentum:  # ignore inertial trackpad scrolling
            return
        radius = self.radius * RADIUS_FACTOR_PER_WHEEL_STEP ** (event.angleDelta().y() / 120)
        self.radius = min(max(radius, MIN_RADIUS), MAX_RADIUS)
        self.update()

    @override
    def leaveEvent(self, event: QEvent) -> None:
        self._move_spotlight(None)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        direction = KEY_DIRECTIONS.get(Qt.Key(event.key()))
        if direction is None or not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            event.ignore()
            return
        rect = QRectF(self.rect())
        origin = rect.center() if self.spotlight_center is None else self.spotlight_center
        center = origin + direction * self.ui_style.scale_length(KEY_STEP_PIXELS)
        if rect.contains(center):
            self._move_spotlight(center)

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self.ui_style.theme
        scale = self.ui_style.scale
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.spotlight_center is not None:
                dimmed_path = QPainterPath()
                dimmed_path.addRect(QRectF(self.rect()))
                dimmed_path.addEllipse(self._get_spotlight_rect(self.spotlight_center))
                painter.fillPath(dimmed_path, apply_opacity("black", DIM_OPACITY))
                # Draw an outline, since dimming alone is invisible in the dark theme.
                painter.setPen(get_pen(theme.accent, 1.5 * scale))
                painter.drawEllipse(self._get_spotlight_rect(self.spotlight_center))
            painter.setOpacity(1 if self._is_drawing else self.fade_animation.currentValue())
            for color, width in ((theme.background, HALO_WIDTH), (theme.warning, INK_WIDTH)):
                pen = QPen(get_pen(color, width * scale))
                pen.setCapStyle(Qt.PenCapStyle.RoundCap)
                painter.strokePath(self.ink_path, pen)

    def _get_spotlight_rect(self, center: QPointF) -> QRectF:
        half_diagonal = QPointF(1, 1) * self.ui_style.scale_length(self.radius)
        return QRectF(center - half_diagonal, center + half_diagonal)

    def _move_spotlight(self, center: QPointF | None) -> None:
        previous_center = self.spotlight_center
        self.spotlight_center = center
        if previous_center is None or center is None:
            self.update()
        else:
            self._update_region(
                self._get_spotlight_rect(previous_center) | self._get_spotlight_rect(center)
            )

    def _update_ink(self) -> None:
        self._update_region(self.ink_path.boundingRect())

    def _update_region(self, rect: QRectF) -> None:
        """Repaint only `rect` and a margin, since the widgets beneath it are repainted too."""
        margin = self.ui_style.scale_length(HALO_WIDTH)
        self.update(rect.toAlignedRect().adjusted(-margin, -margin, margin, margin))

    def _clear_ink(self) -> None:
        self.fade_animation.stop()
        self.ink_path.clear()
        self._is_drawing = False
        self.update()
