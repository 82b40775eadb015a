"""The class chips, which select, rename, recolor, clear and remove classes."""

from functools import lru_cache, partial
from typing import override

from PySide6.QtCore import (
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QPointF,
    QRectF,
    QSignalBlocker,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QIcon, QMouseEvent, QPainter, QPixmap, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QColorDialog,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from visualizer.common.i18n import mark_for_translation, tr
from visualizer.common.limits import MAX_CLASSES, MIN_CLASSES
from visualizer.rendering.drawing import (
    draw_marker,
    draw_text,
    elide_text,
    measure_text_width,
)
from visualizer.rendering.theme import TEXT_SIZE, get_pen
from visualizer.scene.class_styles import CLASS_COLORS
from visualizer.scene.dataset import Dataset, PointClass
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import describe_widget, format_tooltip
from visualizer.ui.widgets.ui_style import UiStyle

CHIP_HEIGHT = 30
CHIP_GAP = 4
MAX_VISIBLE_ROWS = 3
NAME_LEFT = 26
MAX_NAME_WIDTH = 130
MIN_EDITOR_WIDTH = 130
MIN_COUNT_DIGITS = 3  # reserved, so that adding a point does not resize a chip
MENU_BUTTON_WIDTH = 24
CLASS_KEYS = "1234567890"
COLOR_NAMES = (
    mark_for_translation("Blue"),
    mark_for_translation("Orange"),
    mark_for_translation("Green"),
    mark_for_translation("Red"),
    mark_for_translation("Purple"),
    mark_for_translation("Sky"),
    mark_for_translation("Pink"),
    mark_for_translation("Khaki"),
    mark_for_translation("Sage"),
    mark_for_translation("Slate"),
)

type Index = QModelIndex | QPersistentModelIndex


class ClassChipDelegate(QStyledItemDelegate):
    """Paint a class's marker, name and point count."""

    def __init__(self, class_list: ClassList) -> None:
        super().__init__(class_list)
        self.class_list = class_list
        self.ui_style = class_list.ui_style

    @override
    def updateEditorGeometry(
        self, editor: QWidget, option: QStyleOptionViewItem, index: Index
    ) -> None:
        rect = option.rect.adjusted(0, 1, 0, -1)
        rect.setWidth(max(rect.width(), self.ui_style.scale_length(MIN_EDITOR_WIDTH)))
        rect.moveRight(min(rect.right(), self.class_list.viewport().width() - 1))
        editor.setGeometry(rect)

    @override
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        dataset = self.class_list.dataset
        label = index.row()
        pixmap = _render_chip(
            self.ui_style,
            option.rect.width(),
            self.class_list.devicePixelRatioF(),
            dataset.classes[label],
            int(dataset.class_counts[label]),
            is_selected=label == self.class_list.currentRow(),
            is_hovered=bool(option.state & QStyle.StateFlag.State_MouseOver),
        )
        painter.drawPixmap(option.rect.topLeft(), pixmap)


def _measure_name_width(name: str) -> float:
    return min(measure_text_width(name, TEXT_SIZE), MAX_NAME_WIDTH)


@lru_cache(maxsize=MAX_CLASSES)
def _render_chip(
    ui_style: UiStyle,
    pixel_width: int,
    device_pixel_ratio: float,
    point_class: PointClass,
    point_count: int,
    is_selected: bool,
    is_hovered: bool,
) -> QPixmap:
    """Render one chip. It is cached, since drawing repaints every chip to change one count."""
    theme = ui_style.theme
    width = pixel_width / ui_style.scale
    center_y = CHIP_HEIGHT / 2
    pixmap = QPixmap(QSize(pixel_width, ui_style.scale_length(CHIP_HEIGHT)) * device_pixel_ratio)
    pixmap.setDevicePixelRatio(device_pixel_ratio)
    pixmap.fill(QColor(theme.background))
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(ui_style.scale, ui_style.scale)
        fill_color = theme.hover if is_hovered else theme.background
        painter.setBrush(QColor(theme.selection if is_selected else fill_color))
        painter.setPen(get_pen(theme.accent, 1.5) if is_selected else get_pen(theme.border))
        chip_rect = QRectF(1, 2.5, width - CHIP_GAP - 1, CHIP_HEIGHT - 5)
        painter.drawRoundedRect(chip_rect, chip_rect.height() / 2, chip_rect.height() / 2)
        if is_selected:
            menu_button_rect = QRectF(width - MENU_BUTTON_WIDTH, center_y - 7, 14, 14).toRect()
            ui_style.create_icon("down", theme.muted).paint(painter, menu_button_rect)
        draw_marker(painter, QPointF(15, center_y), 6, point_class, theme)
        name = elide_text(point_class.name, MAX_NAME_WIDTH, TEXT_SIZE)
        draw_text(painter, NAME_LEFT, center_y, name, theme.foreground, size=TEXT_SIZE)
        count_left = NAME_LEFT + _measure_name_width(point_class.name) + 6
        draw_text(painter, count_left, center_y, f"{point_count:,}", theme.muted)
    return pixmap


class ClassList(QListWidget):
    """A wrapping row with one editable chip per class."""

    def __init__(self, ui_style: UiStyle, session: Session) -> None:
        super().__init__()
        self.ui_style = ui_style
        self.session = session
        self.workspace = session.workspace
        self.dataset = Dataset.create_empty()
        self._items_key: object = None
        self.setObjectName("classes")
        describe_widget(
            self, tr("Classes"), tr("New points get the selected class. Double-click to rename.")
        )
        self.setItemDelegate(ClassChipDelegate(self))
        self.setFlow(self.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(self.ResizeMode.Adjust)
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._open_context_menu)
        self.currentRowChanged.connect(
            lambda row: self.workspace.update_interaction(active_label=max(row, 0))
        )
        self.itemChanged.connect(self._rename_class)
        self._was_selected_chip_pressed = False

    def update_view(self, state: RenderState) -> None:
        previous = self.dataset
        self.dataset = dataset = state.scene.dataset
        label = state.interaction.active_label
        digit_count = max(len(f"{dataset.class_counts.max():,}"), MIN_COUNT_DIGITS)
        with QSignalBlocker(self):
            if self._items_key != (dataset.classes, digit_count):
                self._items_key = dataset.classes, digit_count
                self._set_items(dataset.class_names, digit_count)
            if label != self.currentRow():
                self.setCurrentRow(label)
        if dataset.labels is not previous.labels or dataset.classes is not previous.classes:
            self.viewport().update()

    def rename_current(self) -> None:
        self.editItem(self.currentItem())

    def create_context_menu(self, label: int) -> QMenu:
        """Create the context menu of the class with index `label`."""
        workspace = self.workspace
        menu = QMenu(self, toolTipsVisible=True)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction(tr("Rename"), self.rename_current)
        color_menu = menu.addMenu(tr("Color"))
        for name, color in zip(COLOR_NAMES, CLASS_COLORS, strict=False):
            swatch = QPixmap(self.ui_style.icon_size)
            swatch.fill(QColor(color))
            set_color = partial(workspace.dataset_editor.update_class, label, color=color)
            color_menu.addAction(QIcon(swatch), tr(name), set_color).setIconVisibleInMenu(True)
        color_menu.addAction(tr("Custom Color…"), partial(self._show_color_dialog, label))
        menu.addSeparator()
        clear_action = menu.addAction(
            tr("Clear Points"), partial(workspace.dataset_editor.clear_class, label)
        )
        clear_action.setEnabled(bool(self.dataset.class_counts[label]))
        remove_action = menu.addAction(
            tr("Remove Class"), partial(workspace.dataset_editor.remove_class, label)
        )
        remove_action.setEnabled(len(self.dataset.classes) > MIN_CLASSES)
        if reason := self.dataset.read_only_reason:
            for action in (clear_action, remove_action):
                action.setEnabled(False)
                action.setToolTip(format_tooltip(reason))
        return menu

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_height()

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        pressed_row = self.indexAt(event.position().toPoint()).row()
        self._was_selected_chip_pressed = pressed_row == self.currentRow()
        super().mousePressEvent(event)

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Open the menu after a click on the arrow, which only the selected chip has."""
        super().mouseReleaseEvent(event)
        chip_right = self.visualRect(self.currentIndex()).right()
        is_on_arrow = event.position().x() > chip_right - self.ui_style.scale_length(
            MENU_BUTTON_WIDTH + 2
        )
        is_left_button = event.button() == Qt.MouseButton.LeftButton
        if self._was_selected_chip_pressed and is_on_arrow and is_left_button:
            self._open_context_menu(event.position().toPoint())

    @override
    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        had_focus = editor.hasFocus()
        super().closeEditor(editor, QAbstractItemDelegate.EndEditHint.NoHint)
        if had_focus:
            self.window().setFocus()

    def _set_items(self, names: list[str], digit_count: int) -> None:
        while self.count() > len(names):
            self.takeItem(self.count() - 1)
        while self.count() < len(names):
            item = QListWidgetItem(self)
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        padding = NAME_LEFT + measure_text_width("0" * digit_count) + MENU_BUTTON_WIDTH + 7
        for row, name in enumerate(names):
            item = self.item(row)
            item.setText(name)
            key = CLASS_KEYS[row : row + 1]
            item.setToolTip(format_tooltip(f"{name} ({key})" if key else name))
            size = padding + _measure_name_width(name), CHIP_HEIGHT
            item.setSizeHint(QSize(*map(self.ui_style.scale_length, size)))
        row_width = sum(self.item(row).sizeHint().width() for row in range(len(names)))
        # A wrapping view reserves the width of its scroll bar.
        self.setMaximumWidth(row_width + self.verticalScrollBar().sizeHint().width() + 4)
        self._fit_height()

    def _fit_height(self) -> None:
        """Fit the wrapped rows of chips. Beyond `MAX_VISIBLE_ROWS`, the list scrolls."""
        if self.count():
            self.doItemsLayout()
            last_rect = self.rectForIndex(self.indexFromItem(self.item(self.count() - 1)))
            max_height = MAX_VISIBLE_ROWS * self.ui_style.scale_length(CHIP_HEIGHT)
            self.setFixedHeight(min(last_rect.bottom() + 1, max_height) + 2 * self.frameWidth())

    def _rename_class(self, item: QListWidgetItem) -> None:
        self._items_key = None  # so that the next update reverts a rejected name
        self.workspace.update_interaction(active_label=self.row(item))
        with self.session.handle_input_errors():
            self.workspace.dataset_editor.update_class(
                self.row(item), name=" ".join(item.text().split())
            )

    def _open_context_menu(self, position: QPoint) -> None:
        if item := self.itemAt(position) or self.currentItem():
            self.setCurrentItem(item)
            self.create_context_menu(self.row(item)).popup(self.viewport().mapToGlobal(position))

    def _show_color_dialog(self, label: int) -> None:
        dialog = QColorDialog(QColor(self.dataset.classes[label].color), self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(
            lambda color: self.workspace.dataset_editor.update_class(label, color=color.name())
        )
        dialog.open()
