"""The interface that every panel's widget implements, and the page that hosts one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, cast

from PySide6.QtWidgets import QSizePolicy, QStackedLayout, QWidget

from visualizer.scene.dataset import DatasetKind
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import (
    LayoutItem,
    create_column_layout,
    create_container,
    create_row_layout,
)
from visualizer.ui.widgets.ui_style import UiStyle

type PageFactory = Callable[[str], PanelPage]  # takes a panel ID


@dataclass(frozen=True)
class PanelContext:
    """The arguments from which a panel's widget is built."""

    panel_id: str
    ui_style: UiStyle
    session: Session
    actions: ActionRegistry
    is_staged: bool = False  # in a lesson or a presentation, where a table grows to fill its area


class PanelView(Protocol):
    """The interface of a `QWidget` that displays one panel."""

    def create_controls(self) -> list[LayoutItem]:
        """Return the items of the row below the panel. The page calls this once."""

    def update_view(self, state: RenderState) -> None:
        """Update the panel and its controls from `state`."""


class PanelPage(QWidget):
    """A panel's view above its controls. Any container can host any page."""

    def __init__(self, ui_style: UiStyle, view: PanelView) -> None:
        super().__init__()
        self.view = view
        self.widget = cast(QWidget, view)  # a protocol cannot inherit from QWidget
        controls = view.create_controls()
        self._has_controls = bool(controls)
        self.footer = create_container(create_row_layout(ui_style, *controls, margins=(10, 5)))
        layout = create_column_layout(ui_style, self.widget, self.footer, spacing=0)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.set_controls_visible(True)

    def set_controls_visible(self, visible: bool) -> None:
        """Show or hide the row of controls. An empty row stays hidden."""
        self.footer.setVisible(visible and self._has_controls)


class PanelPages(QStackedLayout):
    """A stack of pages, each of which is created when it is first requested."""

    def __init__(self, session: Session, create_page: PageFactory) -> None:
        super().__init__()
        self._session = session
        self._create_page = create_page
        self._pages: dict[tuple[str, DatasetKind], PanelPage] = {}

    def get_page(self, panel_id: str) -> PanelPage:
        """Return the page of `panel_id` for the current dataset kind, creating it if necessary."""
        key = panel_id, self._session.render_state.dataset_kind
        if key not in self._pages:
            self._pages[key] = self._create_page(panel_id)
            self._pages[key].setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self.addWidget(self._pages[key])
        return self._pages[key]
