"""The drop-down list of the panels of an exported figure."""

from collections.abc import Iterable
from functools import partial
from typing import override

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy

from visualizer.common.i18n import tr
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.panels import PANELS, adapt_panel_ids, get_exportable_ids
from visualizer.ui.widgets.controls import describe_widget, escape_mnemonics
from visualizer.ui.widgets.ui_style import UiStyle

TEXT_PADDING = 56  # of the button's margins and arrow


class PanelSelector(QPushButton):
    """A button that names the selected panels. Its menu lists those that support a dataset."""

    changed = Signal()

    def __init__(self, ui_style: UiStyle, dataset_kind: DatasetKind) -> None:
        super().__init__(autoDefault=False)
        self._ui_style = ui_style
        self._dataset_kind = dataset_kind
        self.panel_ids: tuple[str, ...] = ()  # in the order in which they were checked
        describe_widget(self, tr("Panels"), tr("Panels appear in the order that you check them"))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setStyleSheet(f"text-align: left; padding-left: {ui_style.scale_length(8)}px")
        menu = QMenu(self)
        self.panel_actions = {
            panel_id: menu.addAction(tr(PANELS[panel_id].title))
            for panel_id in get_exportable_ids()
            if PANELS[panel_id].supports_dataset(dataset_kind)
        }
        for panel_id, action in self.panel_actions.items():
            action.setCheckable(True)
            action.triggered.connect(partial(self._toggle_panel, panel_id))
        self.setMenu(menu)

    def select_panels(self, panel_ids: Iterable[str]) -> None:
        """Select those of `panel_ids` that the menu lists, without emitting `changed`."""
        exportable_ids = get_exportable_ids()
        self.panel_ids = adapt_panel_ids(
            (panel_id for panel_id in panel_ids if panel_id in exportable_ids), self._dataset_kind
        )
        for panel_id, action in self.panel_actions.items():
            action.setChecked(panel_id in self.panel_ids)
        self._update_text()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_text()

    def _toggle_panel(self, panel_id: str, *_: object) -> None:
        if panel_id in self.panel_ids:
            self.select_panels(other_id for other_id in self.panel_ids if other_id != panel_id)
        else:
            self.select_panels([*self.panel_ids, panel_id])
        self.changed.emit()

    def _update_text(self) -> None:
        text = " + ".join(tr(PANELS[panel_id].title) for panel_id in self.panel_ids)
        width = self.width() - self._ui_style.scale_length(TEXT_PADDING)
        elided_text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, width)
        self.setText(escape_mnemonics(elided_text))
        self.setAccessibleDescription(text)
