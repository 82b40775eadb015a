"""Factories and subclasses for the application's basic controls and layouts.

Only text fields take keyboard focus on a click, so Space and the arrow keys still control training.
Each control has a tooltip and an accessible name, and displays user text as plain text.
"""

import html
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, override

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import (
    QAccessible,
    QAction,
    QActionEvent,
    QFocusEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QTextDocumentFragment,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QAccessibleWidget,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QLabel,
    QLayout,
    QLineEdit,
    QMenu,
    QSizePolicy,
    QSlider,
    QStyle,
    QStyledItemDelegate,
    QTableView,
    QToolButton,
    QWidget,
)

from visualizer.ui.widgets.ui_style import UiStyle

STRETCH = None
LayoutItem = QWidget | QLayout | None
CONTROL_KEYS = (Qt.Key.Key_Space, Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down)
TABLE_KEYS = (QKeySequence.StandardKey.Copy, QKeySequence.StandardKey.Paste)


def format_tooltip(text: str) -> str:
    """Escape `text` as explicit rich text, so that Qt wraps it and never interprets it."""
    return f"<qt>{html.escape(text)}</qt>"


def escape_mnemonics(text: str) -> str:
    return text.replace("&", "&&")


def describe_widget(widget: QWidget, name: str, description: str = "") -> None:
    """Set the accessible name, the tooltip (default: `name`) and the focus policy of `widget`."""
    widget.setAccessibleName(name)
    set_description(widget, description or name)
    widget.setFocusPolicy(
        Qt.FocusPolicy.StrongFocus if is_text_field(widget) else Qt.FocusPolicy.TabFocus
    )


def set_description(widget: QWidget, text: str) -> None:
    """Set the tooltip and the accessible description, which would default to the raw markup."""
    widget.setToolTip(format_tooltip(text))
    widget.setAccessibleDescription(text)


def is_text_field(widget: QWidget | None) -> bool:
    return isinstance(widget, QLineEdit | QAbstractSpinBox | EditableComboBox | QTableView)


def should_consume_key(focused: QWidget | None, event: QKeyEvent) -> bool:
    """Return whether `event` goes to the widget `focused` instead of triggering a shortcut.

    A text field consumes all but Ctrl combinations. Other controls consume `CONTROL_KEYS`.
    """
    if isinstance(focused, QTableView) and any(map(event.matches, TABLE_KEYS)):
        return True
    if is_text_field(focused):
        return not event.modifiers() & Qt.KeyboardModifier.ControlModifier
    return event.key() in CONTROL_KEYS


def create_label(text: str = "", role: str = "", word_wrap: bool = False) -> QLabel:
    """Create a plain-text label. `role` is the object name that the style sheet selects."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=word_wrap)
    widget.setObjectName(role)
    return widget


def set_text_if_changed(widget: QLabel | QAction | QToolButton, text: str) -> None:
    if widget.text() != text:
        widget.setText(text)


def create_separator(ui_style: UiStyle, vertical: bool = False) -> QWidget:
    line = QWidget()
    line.setObjectName("rule")
    thickness = max(ui_style.scale_length(1), 1)
    if vertical:
        line.setFixedWidth(thickness)
    else:
        line.setFixedHeight(thickness)
    return line


def create_button(
    ui_style: UiStyle,
    name: str,
    description: str,
    on_click: Callable[[], Any],
    icon: str = "",
    show_text: bool = True,
) -> QToolButton:
    widget = _create_tool_button(ui_style, bool(icon), show_text)
    widget.setText(escape_mnemonics(name))
    if icon:
        widget.setIcon(ui_style.create_icon(icon))
    describe_widget(widget, name, description)
    widget.clicked.connect(lambda: on_click())
    return widget


def create_action_button(ui_style: UiStyle, action: QAction, show_text: bool = True) -> QToolButton:
    widget = _create_tool_button(ui_style, True, show_text, ActionButton)
    widget.setDefaultAction(action)
    return widget


def create_menu_button(
    ui_style: UiStyle,
    name: str,
    description: str,
    populate_menu: Callable[[QMenu], Any],
    icon: str,
    show_text: bool = True,
) -> QToolButton:
    """Create a button that opens a menu. `populate_menu` runs when the menu first opens."""
    widget = create_button(ui_style, name, description, lambda: None, icon, show_text)
    menu = QMenu(widget, toolTipsVisible=True)
    menu.aboutToShow.connect(lambda: menu.actions() or populate_menu(menu))
    widget.setMenu(menu)
    widget.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    return widget


class ActionButton(QToolButton):
    """A button whose accessible description is the plain text of its action's tooltip."""

    @override
    def actionEvent(self, event: QActionEvent) -> None:
        super().actionEvent(event)
        tooltip = QTextDocumentFragment.fromHtml(event.action().toolTip())
        self.setAccessibleDescription(tooltip.toPlainText())


def _create_tool_button(
    ui_style: UiStyle,
    has_icon: bool,
    show_text: bool,
    button_class: type[QToolButton] = QToolButton,
) -> QToolButton:
    widget = button_class()
    styles = Qt.ToolButtonStyle
    icon_style = styles.ToolButtonTextBesideIcon if show_text else styles.ToolButtonIconOnly
    widget.setToolButtonStyle(icon_style if has_icon else styles.ToolButtonTextOnly)
    widget.setIconSize(ui_style.icon_size)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return widget


def create_dialog_buttons(dialog: QDialog, title: str, *names: str) -> QDialogButtonBox:
    """Set the `title` of `dialog`, delete it on close, and return its button box.

    `names` are members of `QDialogButtonBox.StandardButton`, such as "Ok".
    """
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    buttons = QDialogButtonBox()
    for name in names:
        buttons.addButton(QDialogButtonBox.StandardButton[name])
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def create_check_box(name: str, description: str, on_click: Callable[[bool], Any]) -> QCheckBox:
    widget = QCheckBox(name)
    describe_widget(widget, name, description)
    widget.clicked.connect(lambda: on_click(widget.isChecked()))
    return widget


class DiscreteSlider(QSlider):
    """A slider over the ascending `values`. It calls `on_change(value)` on user input."""

    def __init__(
        self, name: str, description: str, values: Sequence[float], on_change: Callable[[Any], Any]
    ) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.values = values
        self.setRange(0, len(values) - 1)
        self.setPageStep(1)
        describe_widget(self, name, description)
        self.valueChanged.connect(lambda index: on_change(values[index]))
        _install_accessible_factory()

    def select_value(self, value: float) -> None:
        """Select the first entry that is at least `value`, without calling `on_change`."""
        index = next(
            (position for position, candidate in enumerate(self.values) if candidate >= value),
            self.maximum(),
        )
        if index != self.value() and not self.isSliderDown():
            with QSignalBlocker(self):
                self.setValue(index)

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Move the handle to the pointer, so that a touch does not have to hit the handle."""
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            handle_length = self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength, None, self)
            fraction = (event.position().x() - handle_length / 2) / max(
                self.width() - handle_length, 1
            )
            self.setSliderPosition(round(fraction * self.maximum()))

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past a setting must not change it


class AccessibleDiscreteSlider(QAccessibleWidget):
    """Report a `DiscreteSlider`'s value to screen readers. Qt would report its index."""

    def __init__(self, slider: DiscreteSlider) -> None:
        super().__init__(slider, QAccessible.Role.Slider)
        self._slider = slider

    @override
    def text(self, text_type: QAccessible.Text) -> str:
        if text_type == QAccessible.Text.Value:
            return f"{self._slider.values[self._slider.value()]:.10g}"
        return super().text(text_type)


@cache
def _install_accessible_factory() -> None:
    QAccessible.installFactory(
        lambda _, widget: (
            AccessibleDiscreteSlider(widget) if isinstance(widget, DiscreteSlider) else None
        )
    )


class ValueComboBox(QComboBox):
    """A combo box of (text, value) options. Only user input emits `value_selected`."""

    value_selected = Signal(object)

    def __init__(self, name: str, description: str = "") -> None:
        super().__init__()
        self._options: list[tuple[str, Any]] = []
        describe_widget(self, name, description)
        self.setItemDelegate(QStyledItemDelegate(self))  # the default one ignores the style sheet
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(3)
        self.setMaxVisibleItems(16)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.activated.connect(self._emit_value)

    @property
    def current_value(self) -> Any:
        return self._options[self.currentIndex()][1]

    def set_options(self, options: Iterable[tuple[str, Any]], current: Any = None) -> None:
        if (options := list(options)) != self._options:
            self._options = options
            self.clear()
            self.addItems([text for text, _ in options])
        self.select_value(current)

    def select_value(self, value: Any) -> None:
        values = [option_value for _, option_value in self._options]
        self.setCurrentIndex(values.index(value) if value in values else 0)

    def set_text(self, text: str) -> None:
        self.select_value(text)

    def set_disabled_reason(self, row: int, disabled_reason: str) -> None:
        item = self.model().item(row)  # type: ignore[attr-defined]
        item.setEnabled(not disabled_reason)
        item.setToolTip(format_tooltip(disabled_reason) if disabled_reason else "")

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past a setting must not change it

    def _emit_value(self) -> None:
        self.value_selected.emit(self.current_value)


class EditableComboBox(ValueComboBox):
    """A text field with `suggestions`. It emits the entered text, and then releases focus."""

    def __init__(self, name: str, description: str, suggestions: Sequence[str]) -> None:
        super().__init__(name, description)
        self._committed_text = ""
        self.setEditable(True)
        self.setCompleter(None)  # type: ignore[arg-type]
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.set_options(zip(suggestions, suggestions, strict=True))
        if field := self.lineEdit():
            field.editingFinished.connect(self._commit_text)

    @override
    def set_text(self, text: str) -> None:
        self._committed_text = text
        if text != self.currentText():  # setting equal text would clear the selection from Tab
            self.setCurrentIndex(self.findText(text))
            self.setEditText(text)

    @override
    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() == Qt.FocusReason.MouseFocusReason and (field := self.lineEdit()):
            # Typing replaces the value. Deferred, because the click then clears the selection.
            QTimer.singleShot(0, field, field.selectAll)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.set_text(self._committed_text)
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
            return
        self._emit_value()

    def _commit_text(self) -> None:
        if (input_text := self.currentText()) != self._committed_text:
            self.set_text(self._committed_text)  # the old text remains if the input is rejected
            self.value_selected.emit(input_text)

    @override
    def _emit_value(self) -> None:
        self._commit_text()
        if self.hasFocus():  # Qt also reports a suggestion that was typed and left with Tab
            self.window().setFocus()


def create_row_layout(
    ui_style: UiStyle, *items: LayoutItem, spacing: int = 6, margins: Sequence[int] = (0, 0)
) -> QBoxLayout:
    """Lay out `items` horizontally, where `STRETCH` absorbs the remaining space.

    `spacing` and `margins` (horizontal, vertical) are in unscaled pixels.
    """
    return _create_box_layout(QBoxLayout.Direction.LeftToRight, ui_style, items, spacing, margins)


def create_column_layout(
    ui_style: UiStyle, *items: LayoutItem, spacing: int = 6, margins: Sequence[int] = (0, 0)
) -> QBoxLayout:
    """Lay out `items` vertically. The parameters are those of `create_row_layout`."""
    return _create_box_layout(QBoxLayout.Direction.TopToBottom, ui_style, items, spacing, margins)


def create_container(layout: QLayout, role: str = "") -> QWidget:
    widget = QWidget()
    widget.setObjectName(role)
    widget.setLayout(layout)
    return widget


def _create_box_layout(
    direction: QBoxLayout.Direction,
    ui_style: UiStyle,
    items: Sequence[LayoutItem],
    spacing: int,
    margins: Sequence[int],
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    horizontal_margin, vertical_margin = map(ui_style.scale_length, margins)
    layout.setContentsMargins(
        horizontal_margin, vertical_margin, horizontal_margin, vertical_margin
    )
    layout.setSpacing(ui_style.scale_length(spacing))
    for item in items:
        if item is STRETCH:
            layout.addStretch()
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout
