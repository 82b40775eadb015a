"""The slider for the softmax temperature."""

from PySide6.QtWidgets import QWidget

from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.scene import TEMPERATURES
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import (
    DiscreteSlider,
    create_label,
    create_row_layout,
    set_text_if_changed,
)
from visualizer.ui.widgets.ui_style import UiStyle


class TemperatureControl(QWidget):
    """The temperature slider and its value."""

    def __init__(self, ui_style: UiStyle, session: Session) -> None:
        super().__init__()
        description = tr(
            "A lower temperature sharpens softmax toward hardmax. Training ignores it."
        )
        self.slider = DiscreteSlider(
            tr("Temperature"),
            description,
            TEMPERATURES,
            lambda temperature: session.workspace.set_display_options(temperature=temperature),
        )
        self.value_label = create_label(role="caption")
        self.value_label.setFixedWidth(ui_style.scale_length(30))
        self.setLayout(
            create_row_layout(
                ui_style,
                create_label(tr("Temperature"), "caption"),
                self.slider,
                self.value_label,
                spacing=8,
            )
        )

    def update_view(self, state: RenderState) -> None:
        self.slider.select_value(state.scene.display.temperature)
        set_text_if_changed(
            self.value_label, number_formatting.format_compact(state.scene.display.temperature, 2)
        )
