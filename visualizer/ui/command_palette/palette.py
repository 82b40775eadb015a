"""The command palette's search field and result list. Training continues while it is open."""

from dataclasses import replace
from typing import override

from PySide6.QtCore import QEvent, QModelIndex, QObject, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QLineEdit,
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from visualizer.common.i18n import tr
from visualizer.rendering.theme import apply_opacity, get_font
from visualizer.ui.command_palette.lesson_entries import iter_lesson_entries
from visualizer.ui.command_palette.search import (
    PaletteEntry,
    iter_menu_entries,
    normalize_search_text,
    search_entries,
)
from visualizer.ui.command_palette.setting_entries import iter_query_entries, iter_suggested_entries
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import (
    create_column_layout,
    create_container,
    create_label,
    describe_widget,
)
from visualizer.ui.widgets.ui_style import UiStyle

WIDTH = 620
TOP_MARGIN = 36
ROW_HEIGHT = 32
MAX_VISIBLE_ROWS = 9
NON_LIST_HEIGHT = 130  # of the search field, the description and the margins
PRESENTATION_SCALE = 1.3  # for legibility at a distance
ROW_OFFSETS_BY_KEY = frozendict(
    {
        Qt.Key.Key_Down: 1,
        Qt.Key.Key_Tab: 1,
        Qt.Key.Key_Up: -1,
        Qt.Key.Key_Backtab: -1,
        Qt.Key.Key_PageDown: MAX_VISIBLE_ROWS,
        Qt.Key.Key_PageUp: -MAX_VISIBLE_ROWS,
    }
)
type Index = QModelIndex | QPersistentModelIndex


class CommandPalette(QWidget):
    """An overlay of the whole window, so that a click outside the list only closes it."""

    def __init__(self, window: QWidget, session: Session, actions: ActionRegistry) -> None:
        super().__init__(window)
        ui_style = actions.ui_style
        if ui_style.is_presenting:
            ui_style = replace(ui_style, scale=ui_style.scale * PRESENTATION_SCALE)
        self.ui_style = ui_style
        self._window = window
        self._session = session
        self._actions = actions
        self.matches: list[PaletteEntry] = []
        self.search_field = QLineEdit(maxLength=100)
        self.search_field.setFont(get_font(ui_style.scale_length(17)))
        self.search_field.setPlaceholderText(
            tr("A command, dataset, topic or setting, such as lr 0.3")
        )
        self.search_field.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.search_field.textChanged.connect(self._update_matches)
        self.search_field.installEventFilter(self)
        describe_widget(self.search_field, tr("Find a Command"))
        self.result_list = QListWidget()
        self.result_list.setAccessibleName(tr("Commands"))
        self.result_list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.result_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.result_list.setItemDelegate(CommandDelegate(self.result_list, ui_style, self.matches))
        self.result_list.currentRowChanged.connect(self._update_description)
        self.result_list.clicked.connect(self._run_selected_command)
        self.description_label = create_label(word_wrap=True)
        self.description_label.setFont(get_font(ui_style.scale_length(15)))
        self.popup = create_container(
            create_column_layout(
                ui_style,
                self.search_field,
                self.result_list,
                self.description_label,
                spacing=8,
                margins=(10, 10),
            ),
            "palette",
        )
        self.popup.setParent(self)
        self.popup.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setFocusProxy(self.search_field)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setGeometry(window.rect())
        self._update_matches()
        self.show()
        self.setFocus()

    def dismiss(self) -> None:
        self._window.setFocus()  # losing the focus closes it
        self.close()

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._handle_key(Qt.Key(event.key()))
        if isinstance(event, QFocusEvent) and event.lostFocus():
            self.close()
        return False

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.dismiss()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_geometry()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), apply_opacity("black", 0.25))

    def _handle_key(self, key: Qt.Key) -> bool:
        if key in ROW_OFFSETS_BY_KEY:
            row = self.result_list.currentRow() + ROW_OFFSETS_BY_KEY[key]
            self.result_list.setCurrentRow(min(max(row, 0), len(self.matches) - 1))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._run_selected_command()
        elif key == Qt.Key.Key_Escape:
            self.dismiss()
        else:
            return False
        return True

    def _update_matches(self) -> None:
        session = self._session
        query = normalize_search_text(self.search_field.text())
        all_entries = [*iter_menu_entries(self._actions.menus), *iter_suggested_entries(session)]
        searchable_entries = [entry for entry in all_entries if entry.command.name != "palette"]
        matching_entries = [
            *iter_query_entries(session, query),
            *search_entries(searchable_entries, query),
            *iter_lesson_entries(session, query),
        ]
        self.result_list.clear()
        # Deduplicate, because a typed value may also be a suggested value.
        unique_entries = {
            (entry.command.name, entry.command.text): entry for entry in matching_entries
        }
        self.matches[:] = unique_entries.values()
        self.result_list.addItems([entry.command.text for entry in self.matches])
        self.result_list.setCurrentRow(0 if query else -1)  # a stray Enter must not run New
        self._update_description()

    def _update_description(self) -> None:
        text = "" if self.matches else tr("Nothing matches.")
        reason = ""
        if entry := self._get_selected_entry():
            text = entry.command.description
            reason = entry.command.disabled_reason
        self.description_label.setText(reason or text)
        self.description_label.setVisible(bool(reason or text))
        theme = self.ui_style.theme
        self.description_label.setStyleSheet(f"color: {theme.warning if reason else theme.muted}")
        self._update_geometry()

    def _get_selected_entry(self) -> PaletteEntry | None:
        row = self.result_list.currentRow()
        return self.matches[row] if 0 <= row < len(self.matches) else None

    def _run_selected_command(self) -> None:
        if (entry := self._get_selected_entry()) and not entry.command.disabled_reason:
            self.dismiss()
            self._actions.run_command(entry.command)
        else:
            self._update_description()

    def _update_geometry(self) -> None:
        scale_length = self.ui_style.scale_length
        available_rows = (
            self.height() - scale_length(TOP_MARGIN + NON_LIST_HEIGHT)
        ) // scale_length(ROW_HEIGHT)
        self.result_list.setFixedHeight(
            scale_length(ROW_HEIGHT)
            * min(len(self.matches), MAX_VISIBLE_ROWS, max(available_rows, 1))
        )
        self.result_list.setVisible(bool(self.matches))
        width = min(scale_length(WIDTH), self.width() - scale_length(24))
        if layout := self.popup.layout():
            layout.activate()
        height = max(self.popup.heightForWidth(width), self.popup.minimumSizeHint().height())
        self.popup.setGeometry((self.width() - width) // 2, scale_length(TOP_MARGIN), width, height)


class CommandDelegate(QStyledItemDelegate):
    """Paint a command's check mark, text, menu title and shortcut."""

    def __init__(self, parent: QWidget, ui_style: UiStyle, entries: list[PaletteEntry]) -> None:
        super().__init__(parent)
        self.ui_style = ui_style
        self._entries = entries

    @override
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(1, self.ui_style.scale_length(ROW_HEIGHT))

    @override
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        command, menu_title = self._entries[index.row()]
        scale_length = self.ui_style.scale_length
        theme = self.ui_style.theme
        alignment = Qt.AlignmentFlag
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(apply_opacity(theme.selection, 1))
            painter.drawRoundedRect(option.rect, scale_length(6), scale_length(6))
        if command.is_checked and command.is_checked():
            rect = option.rect.adjusted(scale_length(6), scale_length(7), 0, -scale_length(7))
            self.ui_style.create_icon("check", theme.accent).paint(
                painter, rect, alignment.AlignLeft
            )
        rect = option.rect.adjusted(scale_length(30), 0, -scale_length(10), 0)
        for text, color in ((command.shortcut_text, theme.accent), (menu_title, theme.muted)):
            if text:
                painter.setFont(get_font(scale_length(13), bold=color == theme.accent))
                painter.setPen(color)
                painter.drawText(rect, alignment.AlignRight | alignment.AlignVCenter, text)
                rect.adjust(
                    0, 0, -painter.fontMetrics().horizontalAdvance(text) - scale_length(12), 0
                )
        painter.setFont(get_font(scale_length(16)))
        painter.setPen(apply_opacity(theme.foreground, 0.5 if command.disabled_reason else 1))
        text = painter.fontMetrics().elidedText(
            command.text, Qt.TextElideMode.ElideRight, rect.width()
        )
        painter.drawText(rect, alignment.AlignLeft | alignment.AlignVCenter, text)
        painter.restore()
