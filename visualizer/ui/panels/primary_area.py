"""The class bar above the primary panel of the current dataset."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from visualizer.scene.interaction_state import RenderState, Tool
from visualizer.scene.panels import PRIMARY_PANEL_ID, get_primary_id
from visualizer.ui.panel_page import PageFactory, PanelPages, PanelView
from visualizer.ui.panels.class_bar import ClassBar
from visualizer.ui.plot_view.view import PlotView
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import (
    STRETCH,
    create_action_button,
    create_column_layout,
    create_container,
    create_row_layout,
)
from visualizer.ui.widgets.ui_style import UiStyle


class PrimaryArea(QWidget):
    """Display the plot for a dataset of points, and otherwise that dataset's primary panel."""

    def __init__(
        self, ui_style: UiStyle, session: Session, actions: ActionRegistry, create_page: PageFactory
    ) -> None:
        super().__init__()
        self._ui_style = ui_style
        self._session = session
        self.class_bar = ClassBar(ui_style, session, actions)
        self.plot_view = PlotView(ui_style.magnified_style, session)
        self._pages = PanelPages(session, create_page)
        self._page_container = create_container(self._pages)
        zoom_buttons = [
            create_action_button(ui_style, actions[name], show_text=False)
            for name in ("zoom_in", "zoom_out", "fit")
        ]
        self.zoom_buttons = create_container(
            create_column_layout(ui_style, *zoom_buttons, spacing=0, margins=(2, 2)), "paper"
        )
        zoom_row = create_row_layout(ui_style, STRETCH, self.zoom_buttons)
        self.plot_view.setLayout(
            create_column_layout(ui_style, zoom_row, STRETCH, margins=(16, 16))
        )
        for widget in (self, self.plot_view, self._page_container):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        body = create_column_layout(
            ui_style, self.class_bar, self.plot_view, self._page_container, spacing=0
        )
        self.setLayout(create_row_layout(ui_style, create_container(body, "paper")))

    def get_view(self, panel_id: str) -> PanelView:
        """Return the view of a primary panel other than the plot, creating it on first use."""
        return self._pages.get_page(panel_id).view

    def update_view(self, state: RenderState) -> None:
        panel_id = get_primary_id(state.dataset_kind)
        is_plot = panel_id == PRIMARY_PANEL_ID
        self.plot_view.setVisible(is_plot)
        self._page_container.setVisible(not is_plot)
        self.zoom_buttons.setVisible(state.interaction.tool is Tool.PAN)
        if is_plot:
            self.plot_view.update_view(state)
        else:
            page = self._pages.get_page(panel_id)
            self._pages.setCurrentWidget(page)
            page.view.update_view(state)
        # The presentation toolbar and the weight images have class labels of their own.
        has_class_bar = (
            is_plot and self._session.side_panels["left"] and not self._ui_style.is_presenting
        )
        self.class_bar.setVisible(has_class_bar)
        if has_class_bar:
            self.class_bar.update_view(state)
            if state.metrics:
                self.class_bar.legend.update_from_chart(self.plot_view.chart)
