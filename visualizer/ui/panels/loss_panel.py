"""The loss curve with its metrics, in the window, a lesson or a presentation."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from visualizer.common.i18n import tr
from visualizer.rendering.theme import SMALL_TEXT_SIZE, TEXT_SIZE
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.panel_page import PanelContext
from visualizer.ui.panels.loss_view import LossView
from visualizer.ui.panels.metrics_bar import MetricsBar
from visualizer.ui.widgets.controls import LayoutItem, create_column_layout, create_menu_button

CURVE_COMMANDS = ("log_loss", "keep_curve", "edit_curves", "forget_curves")


class LossPanel(QWidget):
    """The metrics and the training status, above the loss curve."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        ui_style = context.ui_style
        self.metrics_bar = MetricsBar(ui_style)
        self.loss_view = LossView(ui_style, context.session.workspace)
        if context.is_staged:  # the style is magnified, unlike the window's style sheet
            self.setStyleSheet(
                f"#caption {{ font-size: {ui_style.scale_length(SMALL_TEXT_SIZE)}px }}"
                f"#status {{ font-size: {ui_style.scale_length(TEXT_SIZE)}px }}"
                f"#figure {{ font-size: {ui_style.scale_length(18)}px }}"
            )
        else:
            curve_actions = [context.actions[name] for name in CURVE_COMMANDS]
            self.loss_view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
            self.loss_view.addActions(curve_actions)
            self.menu_button = create_menu_button(
                ui_style,
                tr("Loss curve options"),
                tr("Log scale and reference curves"),
                lambda menu: menu.addActions(curve_actions),
                "more",
                show_text=False,
            )
            # The keyboard opens the same commands as the curve's context menu.
            self.menu_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.menu_button.setObjectName("compact")
            self.metrics_bar.row_layout.addSpacing(ui_style.scale_length(8))
            self.metrics_bar.row_layout.addWidget(self.menu_button, 0, Qt.AlignmentFlag.AlignTop)
        self.setLayout(
            create_column_layout(
                ui_style, self.metrics_bar, self.loss_view, spacing=0, margins=(4, 0)
            )
        )

    def create_controls(self) -> list[LayoutItem]:
        return []

    def update_view(self, state: RenderState) -> None:
        self.metrics_bar.update_view(state)
        self.loss_view.update_view(state)
