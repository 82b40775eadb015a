"""A widget that displays a `TableContent`, whose cells can be clicked, dragged and edited."""

from collections.abc import Callable, Hashable
from typing import Any, override

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QLineEdit

from visualizer.common.number_parsing import normalize_number_text, parse_bounded_number
from visualizer.rendering.table_content.blocks import Cell, TableContent, format_as_tsv
from visualizer.rendering.table_content.layout import (
    ROW_HEIGHT,
    TableContentLayout,
    fit_table_layout,
    wrap_tables,
)
from visualizer.rendering.theme import TEXT_SIZE, get_pen
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import describe_widget
from visualizer.ui.widgets.ui_style import UiStyle

MARGIN = 8
MIN_FIT_SCALE = 0.8  # a table that needs a smaller scale to fit scrolls instead
DRAG_THRESHOLD = 4
MAX_ENTRY_MAGNITUDE = 1e30


class CellEditor(QLineEdit):
    """The text field that opens over a cell."""

    tab_pressed = Signal(int)  # 1 for the next cell, −1 for the one before

    @override
    def focusNextPrevChild(self, forward: bool) -> bool:
        if self.isVisible():  # Qt also calls this when the editor is hidden
            self.tab_pressed.emit(1 if forward else -1)
        return self.isVisible()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.setModified(False)
            self.editingFinished.emit()
        else:
            super().keyPressEvent(event)
        event.accept()  # otherwise the table would receive this Enter and reopen the editor


class TableContentView(QAbstractScrollArea):
    """A scroll area that scales its table down to `MIN_FIT_SCALE` before it scrolls."""

    cell_clicked = Signal(object)  # a cell's key

    def __init__(self, ui_style: UiStyle, name: str, session: Session) -> None:
        super().__init__()
        self.ui_style = ui_style
        self.session = session
        self.on_value_entered: Callable[[Any, float], None] = lambda key, value: None
        self.content: TableContent = []
        self.content_layout = TableContentLayout([], 1, ui_style.theme)
        self.scale = ui_style.scale
        self.shrink_to_fit_height = False
        self.wrap_columns = False  # if True, a wide table is split, and is never scaled down
        self.scale_to_fill = False  # for presentations, where scrolling is impractical
        self._press: tuple[QPointF, Cell] | None = None
        self._is_dragging = False
        self._is_keyboard_edit = False
        self._current_key: Hashable = None  # of the focused or edited cell
        self.editor = CellEditor(self.viewport(), alignment=Qt.AlignmentFlag.AlignRight)
        describe_widget(self.editor, name)
        self.editor.hide()
        self.editor.editingFinished.connect(self._finish_editing)
        self.editor.tab_pressed.connect(self._edit_adjacent_cell)
        self.setFrameShape(self.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(name)
        self.viewport().setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    @property
    def available_width(self) -> float:
        """The unscaled layout width, which stays the same when the scroll bar appears."""
        return self.width() / self.ui_style.scale - 2 * MARGIN - 4

    @property
    def available_height(self) -> float:
        """The unscaled height of the content that fits without scrolling."""
        return self.height() / self.ui_style.scale - 2 * MARGIN

    def set_content(self, content: TableContent) -> None:
        if content != self.content:
            self.content = content
            self._update_layout()

    def get_cell_rect(self, key: Hashable) -> QRectF:
        """Return the viewport rectangle of the first cell with `key`, or a null rectangle."""
        rect = next(
            (rect for rect, cell in self.content_layout.iter_cells() if cell.key == key), QRectF()
        )
        return QRectF(
            self._compute_origin() + rect.topLeft() * self.scale, rect.size() * self.scale
        )

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(self.ui_style.theme.background))
            if self.hasFocus():
                painter.setPen(get_pen(self.ui_style.theme.accent, 2))
                focus_rect = (
                    self.get_cell_rect(self._current_key)
                    if self._current_key is not None
                    else QRectF()
                )
                painter.drawRect(
                    (focus_rect or QRectF(self.viewport().rect())).adjusted(1, 1, -1, -1)
                )
            painter.translate(self._compute_origin())
            painter.scale(self.scale, self.scale)
            visible_rect = painter.transform().inverted()[0].mapRect(QRectF(event.rect()))
            self.content_layout.paint(painter, visible_rect)

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_layout()
        self.session.schedule_redraw()

    @override
    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.viewport().scroll(dx, dy)

    @override
    def focusInEvent(self, event: QFocusEvent) -> None:
        self.setAccessibleDescription(format_as_tsv(self.content))
        self.viewport().update()

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        cell = self._find_cell_at(event.position())
        if cell and event.button() == Qt.MouseButton.LeftButton:
            self._press = (event.position(), cell)
            self._is_dragging = False

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press is None:
            cell = self._find_cell_at(event.position())
            if not cell:
                cursor = Qt.CursorShape.ArrowCursor
            elif cell.editable_number:
                cursor = Qt.CursorShape.SizeHorCursor
            else:
                cursor = Qt.CursorShape.PointingHandCursor
            self.viewport().setCursor(cursor)
            return
        start_position, cell = self._press
        drag_distance = round((event.position().x() - start_position.x()) / self.ui_style.scale)
        if cell.editable_number and not self._is_dragging and abs(drag_distance) >= DRAG_THRESHOLD:
            self._is_dragging = True
            self.session.workspace.start_gesture()
        if cell.editable_number and self._is_dragging:
            with self.session.handle_input_errors():
                self.on_value_entered(
                    cell.key, cell.editable_number.compute_dragged_value(drag_distance)
                )

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press = self._press
        self._press = None
        if press and self._is_dragging:
            self.session.workspace.end_gesture()
        elif press:
            self._activate_cell(press[1])

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys = Qt.Key
        key = event.key()
        cells = self._get_cells_by_key()
        if cells and key in (keys.Key_Left, keys.Key_Right):
            self._move_current_cell(1 if key == keys.Key_Right else -1)
        elif self._current_key in cells and key in (
            keys.Key_Return,
            keys.Key_Enter,
            keys.Key_Space,
        ):
            self._activate_cell(cells[self._current_key], by_keyboard=True)
        else:
            super().keyPressEvent(event)

    def _get_cells_by_key(self) -> dict[Hashable, Cell]:
        return {
            cell.key: cell for _, cell in self.content_layout.iter_cells() if cell.key is not None
        }

    def _move_current_cell(self, direction: int) -> Cell:
        cells = self._get_cells_by_key()
        cell_keys = list(cells)
        index = cell_keys.index(self._current_key) if self._current_key in cells else -1
        self._current_key = cell_keys[(index + direction) % len(cell_keys)]
        self._scroll_to_rect(self.get_cell_rect(self._current_key))
        return cells[self._current_key]

    def _edit_adjacent_cell(self, direction: int) -> None:
        self._finish_editing()
        if self._get_cells_by_key():
            self._activate_cell(self._move_current_cell(direction), self._is_keyboard_edit)

    def _update_layout(self) -> None:
        scale = self.ui_style.scale
        available_width = max(self.available_width, 60)
        if self.scale_to_fill:
            self._fit_layout(available_width, max(self.available_height, 40))
        elif self.wrap_columns:
            self.content_layout = TableContentLayout(
                wrap_tables(self.content, available_width), available_width, self.ui_style.theme
            )
            self.scale = scale
        else:
            self.content_layout = TableContentLayout(
                self.content, available_width, self.ui_style.theme
            )
            fit_scale = max(available_width / self.content_layout.width, MIN_FIT_SCALE)
            height_scale = self.available_height / max(self.content_layout.height, 1)
            if self.shrink_to_fit_height and MIN_FIT_SCALE <= height_scale < fit_scale:
                fit_scale = height_scale
                self.content_layout = TableContentLayout(
                    self.content, available_width / fit_scale, self.ui_style.theme
                )
            self.scale = scale * fit_scale
        layout = self.content_layout
        for scroll_bar, content_length, visible_length in (
            (self.horizontalScrollBar(), layout.width, self.width()),
            (self.verticalScrollBar(), layout.height, self.viewport().height()),
        ):
            scroll_bar.setRange(
                0, max(int(content_length * self.scale + 2 * MARGIN * scale) - visible_length, 0)
            )
            scroll_bar.setPageStep(visible_length)
            scroll_bar.setSingleStep(self.ui_style.scale_length(ROW_HEIGHT))
        self.viewport().update()

    def _fit_layout(self, width: float, height: float) -> None:
        max_scale = (
            1.6 if self.ui_style.is_presenting else 2.2
        )  # a presentation is magnified already
        self.content_layout, fit_scale = fit_table_layout(
            self.content, width, height, self.ui_style.theme, max_scale
        )
        self.scale = self.ui_style.scale * fit_scale

    def _compute_origin(self) -> QPointF:
        margin = self.ui_style.scale_length(MARGIN)
        scroll_x = self.horizontalScrollBar().value()
        scroll_y = self.verticalScrollBar().value()
        origin = QPointF(margin - scroll_x, margin - scroll_y)
        if self.scale_to_fill:
            size = QPointF(self.content_layout.width, self.content_layout.height) * self.scale
            centered = (QPointF(self.width(), self.height()) - size) / 2
            origin = QPointF(
                max(centered.x(), margin) - scroll_x, max(centered.y(), margin) - scroll_y
            )
        return origin

    def _find_cell_at(self, position: QPointF) -> Cell | None:
        content_position = (position - self._compute_origin()) / self.scale
        hit_cells = (
            cell
            for rect, cell in self.content_layout.iter_cells()
            if rect.contains(content_position)
        )
        return next((cell for cell in hit_cells if cell.key is not None), None)

    def _scroll_to_rect(self, rect: QRectF) -> None:
        for scroll_bar, start_offset, end_offset in (
            (self.horizontalScrollBar(), rect.left(), rect.right() - self.viewport().width()),
            (self.verticalScrollBar(), rect.top(), rect.bottom() - self.viewport().height()),
        ):
            scroll_bar.setValue(scroll_bar.value() + int(min(start_offset, 0) + max(end_offset, 0)))
        self.viewport().update()

    def _activate_cell(self, cell: Cell, by_keyboard: bool = False) -> None:
        if cell.editable_number is None:
            self.cell_clicked.emit(cell.key)
            return
        self._is_keyboard_edit = by_keyboard
        self._current_key = cell.key
        size = round(TEXT_SIZE * self.scale)  # as large as the cell's own text
        self.editor.setStyleSheet(f"CellEditor {{ font-size: {size}px; padding: 0 2px }}")
        self.editor.setGeometry(self.get_cell_rect(cell.key).toAlignedRect())
        self.editor.setText(normalize_number_text(cell.text))
        self.editor.selectAll()
        self.editor.show()
        self.editor.setFocus()

    def _finish_editing(self) -> None:
        input_text = self.editor.text()
        is_changed = self.editor.isModified()
        self.editor.setModified(False)
        if self.editor.hasFocus():
            (self if self._is_keyboard_edit else self.window()).setFocus()
        self.editor.hide()
        if is_changed:
            with self.session.handle_input_errors():
                self.on_value_entered(
                    self._current_key, parse_bounded_number(MAX_ENTRY_MAGNITUDE, input_text)
                )
