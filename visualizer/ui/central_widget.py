"""The window's central widget, which is rebuilt when the language, theme or scale changes."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.rendering.table_content.blocks import TableContent
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.panels import (
    LOSS_PANEL_ID,
    PANELS,
    QUERY_PANEL_ID,
    exclude_primary_panel,
    has_primary_panel,
)
from visualizer.ui.panel_page import PanelContext, PanelPage
from visualizer.ui.panel_registry import create_panel_page
from visualizer.ui.panels.loss_panel import LossPanel
from visualizer.ui.panels.panel_area import PanelArea
from visualizer.ui.panels.primary_area import PrimaryArea
from visualizer.ui.panels.splitter import PersistentSplitter
from visualizer.ui.panels.status_bar import StatusBar
from visualizer.ui.panels.table_panel import TablePanel
from visualizer.ui.panels.toolbar import Toolbar
from visualizer.ui.panels.training_controls import TrainingControls
from visualizer.ui.presentation.lesson_bar import LessonBar
from visualizer.ui.presentation.panels import PresentationPanels
from visualizer.ui.presentation.toolbar import PresentationToolbar
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import (
    create_column_layout,
    create_container,
    create_row_layout,
    create_separator,
)
from visualizer.ui.widgets.tab_order import sort_tab_order
from visualizer.ui.widgets.ui_style import UiStyle

SIDEBAR_WIDTH_FRACTION = 0.39
SIDEBAR_WIDTH_RANGE = (384, 720)  # the minimum, and the maximum of the default
MIN_PLOT_SIZE = (300, 180)
LOSS_HEIGHT_FRACTION = 0.44  # of the sidebar
IMAGE_LOSS_HEIGHT_FRACTION = 0.35  # for an image dataset, whose panels are all large
LOSS_HEIGHT_RANGE = (170, 360)  # the minimum, and the maximum of the default
MIN_PANEL_HEIGHT = 120
LARGE_PANEL_HEIGHT = 520
GRADIENT_STEP_PANEL_HEIGHT = 820  # shows a whole step of three classes
MATH_PANEL_HEIGHT = 300  # of the calculator, and of the prediction with its arithmetic
STAGED_STRETCH_FACTORS = (9, 11)  # plot and staged panels
FORMULA_STRETCH_FACTORS = (3, 2)  # plot and a step's formula


class CentralWidget(QWidget):
    """Lay out the panels, and pass each `RenderState` to the visible ones.

    The plot is on the left. The sidebar holds the training controls, the loss curve and the
    selected panel. A large panel takes the loss curve's space, and the curve moves below the plot.
    A lesson or a presentation replaces the sidebar with its staged panels.
    """

    def __init__(self, ui_style: UiStyle, session: Session, actions: ActionRegistry) -> None:
        super().__init__()
        self.ui_style = ui_style
        self.session = session
        self._actions = actions
        self._tab_order_key: object = None
        self._loss_position_key: object = None
        session.workspace.set_presenting(ui_style.is_presenting)
        self.toolbar = (
            PresentationToolbar(ui_style, session, actions)
            if ui_style.is_presenting
            else Toolbar(ui_style, session, actions)
        )
        self.primary_area = PrimaryArea(ui_style, session, actions, self._create_staged_page)
        self.plot_view = self.primary_area.plot_view
        self.class_list = self.primary_area.class_bar.class_list
        self.presentation_panels = PresentationPanels(ui_style, session, self._create_staged_page)
        self.lesson_bar = LessonBar(ui_style, session, actions)
        self.training_controls = TrainingControls(ui_style, session, actions)
        self.loss_panel = LossPanel(PanelContext(LOSS_PANEL_ID, ui_style, session, actions))
        self.loss_view = self.loss_panel.loss_view
        self.metrics_bar = self.loss_panel.metrics_bar
        self.panel_area = PanelArea(ui_style, session, actions, self._create_page)
        self.status_bar = StatusBar(ui_style, session)
        self._create_splitters()
        root_layout = create_column_layout(
            ui_style,
            self.toolbar,
            create_separator(ui_style),
            self.main_splitter,
            self.lesson_bar,
            spacing=0,
        )
        if ui_style.is_presenting:  # an overlay, so that showing it does not change the layout
            self.status_bar.setParent(self)
            self.status_bar.setAutoFillBackground(True)
        else:
            root_layout.addWidget(self.status_bar)
        root_layout.setStretchFactor(self.main_splitter, 1)
        root_layout.setSizeConstraint(root_layout.SizeConstraint.SetNoConstraint)
        self.setLayout(root_layout)
        self.plot_view.resized.connect(session.schedule_redraw)

    def update_view(self, state: RenderState) -> None:
        presented_ids = self.session.presented_panels
        previous_default = self.default_focus_widget
        had_default_focus = self.window().focusWidget() is previous_default
        self._arrange_panels(state, presented_ids)
        views = (
            self.toolbar,
            self.lesson_bar,
            self.primary_area,
            self.presentation_panels,
            self.training_controls,
            self.loss_panel,
            self.panel_area,
        )
        for view in views:
            if view.isVisibleTo(self):
                view.update_view(state)
        self.status_bar.update_view(state)
        if had_default_focus and self.default_focus_widget is not previous_default:
            # Otherwise Qt would focus a button, which would receive the presentation remote's keys.
            self.default_focus_widget.setFocus()
        if isinstance(self.toolbar, PresentationToolbar):
            self._update_status_overlay()
            has_plot = self.plot_view.isVisibleTo(self)
            self.toolbar.update_control_visibility(
                has_plot=has_plot, has_points=len(state.scene.dataset) > 0
            )
            if state.metrics and has_plot:
                self.toolbar.legend.update_from_chart(self.plot_view.chart)
        self._update_tab_order(state)

    @property
    def default_focus_widget(self) -> QWidget:
        """The widget that has keyboard focus while no control does."""
        if self.primary_area.isHidden():
            return self.presentation_panels
        return self.primary_area if self.plot_view.isHidden() else self.plot_view

    def build_table_content(self, state: RenderState) -> TableContent:
        """Return the content of the visible table, or raise `InputError` if there is none."""
        if presented_ids := self.session.presented_panels:
            panel_ids = exclude_primary_panel(reversed(presented_ids))
            views = list(map(self.presentation_panels.get_panel, panel_ids))
        else:
            views = [self.panel_area.get_view(state.selected_panel_id)]
        for view in views:
            if isinstance(view, TablePanel):
                return list(view.build_table_content(state))
        raise InputError(tr("This panel is not a table."))

    def _create_page(self, panel_id: str) -> PanelPage:
        return create_panel_page(PanelContext(panel_id, self.ui_style, self.session, self._actions))

    def _create_staged_page(self, panel_id: str) -> PanelPage:
        ui_style = self.ui_style.magnified_style
        return create_panel_page(
            PanelContext(panel_id, ui_style, self.session, self._actions, is_staged=True)
        )

    def _create_splitters(self) -> None:
        ui_style = self.ui_style
        preferences = self.session.preferences
        vertical = Qt.Orientation.Vertical
        self._views_layout = create_row_layout(
            ui_style, self.primary_area, self.presentation_panels, spacing=0
        )
        views = create_container(self._views_layout)
        views.setMinimumSize(*map(ui_style.scale_length, MIN_PLOT_SIZE))
        self._loss_container = create_container(
            create_column_layout(ui_style, self.loss_panel), "paper"
        )
        self._loss_container.setMinimumSize(1, ui_style.scale_length(LOSS_HEIGHT_RANGE[0]))
        self.panel_area.setMinimumSize(1, ui_style.scale_length(MIN_PANEL_HEIGHT))
        self.sidebar_splitter = PersistentSplitter(
            vertical, preferences, "loss_height", 0, self._compute_default_loss_height
        )
        self.sidebar_splitter.addWidget(self._loss_container)
        self.sidebar_splitter.addWidget(self.panel_area)
        self.plot_splitter = PersistentSplitter(
            vertical, preferences, "lower_loss_height", 1, self._compute_default_loss_height
        )
        self.plot_splitter.addWidget(views)
        sidebar_layout = create_column_layout(
            ui_style,
            self.training_controls,
            create_separator(ui_style),
            self.sidebar_splitter,
            spacing=0,
        )
        self.sidebar = create_container(sidebar_layout, "paper")
        self.sidebar.setMinimumSize(ui_style.scale_length(SIDEBAR_WIDTH_RANGE[0]), 1)
        self.main_splitter = PersistentSplitter(
            Qt.Orientation.Horizontal, preferences, "sidebar_width", 1, self._compute_sidebar_width
        )
        self.main_splitter.addWidget(self.plot_splitter)
        self.main_splitter.addWidget(self.sidebar)
        self.main_splitter.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def _compute_sidebar_width(self) -> int:
        min_width, max_width = map(self.ui_style.scale_length, SIDEBAR_WIDTH_RANGE)
        return min(max(round(self.width() * SIDEBAR_WIDTH_FRACTION), min_width), max_width)

    def _compute_default_loss_height(self) -> int:
        has_images = self.session.render_state.dataset_kind is DatasetKind.IMAGES
        fraction = IMAGE_LOSS_HEIGHT_FRACTION if has_images else LOSS_HEIGHT_FRACTION
        max_height = self.ui_style.scale_length(LOSS_HEIGHT_RANGE[1])
        return min(round(self.main_splitter.height() * fraction), max_height)

    def _arrange_panels(self, state: RenderState, presented_ids: tuple[str, ...]) -> None:
        step = self.session.lesson_player.step
        self.primary_area.setVisible(has_primary_panel(state.visible_panel_ids))
        self.presentation_panels.setVisible(
            bool(exclude_primary_panel(presented_ids) or (step and step.formula))
        )
        for index, stretch_factor in enumerate(
            STAGED_STRETCH_FACTORS if len(presented_ids) > 1 else FORMULA_STRETCH_FACTORS
        ):
            self._views_layout.setStretch(index, stretch_factor)
        self.lesson_bar.setVisible(self.session.lesson_player.lesson is not None)
        has_sidebar = self.session.side_panels["right"] and not presented_ids
        if self.sidebar.isHidden() == has_sidebar:
            self.sidebar.setVisible(has_sidebar)
            self.main_splitter.apply_sizes()
        if isinstance(self.toolbar, Toolbar):
            self.toolbar.set_training_buttons_visible(not has_sidebar)
        if has_sidebar and not self._has_space_below_loss_curve(state):
            self._move_loss_panel(self.plot_splitter, 1)
        else:
            self._move_loss_panel(self.sidebar_splitter, 0)

    def _has_space_below_loss_curve(self, state: RenderState) -> bool:
        """Return whether the selected panel has enough height below the default loss curve."""
        panel_id = state.selected_panel_id
        if panel_id == "step":
            required_height = GRADIENT_STEP_PANEL_HEIGHT
        elif PANELS[panel_id].is_large or state.dataset_kind is DatasetKind.IMAGES:
            required_height = LARGE_PANEL_HEIGHT
        elif panel_id == "calculator" or (panel_id == QUERY_PANEL_ID and state.shows_math):
            required_height = MATH_PANEL_HEIGHT
        else:
            return True
        available_height = self.sidebar_splitter.height() - self._compute_default_loss_height()
        return available_height >= self.ui_style.scale_length(required_height)

    def _move_loss_panel(self, splitter: PersistentSplitter, index: int) -> None:
        position_key = splitter, self.session.render_state.dataset_kind
        if position_key != self._loss_position_key:
            self._loss_position_key = position_key
            splitter.insertWidget(index, self._loss_container)
            self._loss_container.show()
            splitter.apply_sizes()

    def _update_tab_order(self, state: RenderState) -> None:
        """Put the controls in the order of the core job, including those of a new page."""
        key = state.visible_panel_ids, state.dataset_kind, self.session.lesson_player.step
        if key == self._tab_order_key:
            return
        self._tab_order_key = key
        sections = [
            self.toolbar,
            self.primary_area,
            self.training_controls,
            self.loss_panel,
            self.panel_area,
            self.presentation_panels,
            self.lesson_bar,
            *(self.toolbar.output_buttons if isinstance(self.toolbar, Toolbar) else ()),
        ]
        sort_tab_order(self, sections)

    def _update_status_overlay(self) -> None:
        self.status_bar.setVisible(self.status_bar.is_urgent)
        if self.status_bar.is_urgent:
            height = self.status_bar.heightForWidth(self.width())
            bottom = self.height() if self.lesson_bar.isHidden() else self.lesson_bar.y()
            self.status_bar.setGeometry(0, bottom - height, self.width(), height)
            self.status_bar.raise_()
