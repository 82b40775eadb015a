"""Interactive feature space panel. Selecting a projected point moves the query point to it."""

from typing import Any, override

from PySide6.QtWidgets import QPushButton

from visualizer.common.i18n import tr
from visualizer.model.training.settings import TWO_UNIT_HIDDEN_SIZES
from visualizer.rendering.panels.feature_space.chart import FeatureSpaceChart
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.secondary_views.point_picking import PlottedPoints, PointPickingView
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import STRETCH, LayoutItem, describe_widget
from visualizer.ui.widgets.ui_style import UiStyle

LINEAR_PRESET: dict[str, Any] = {"degree": 1, "hidden": ()}
QUADRATIC_PRESET = LINEAR_PRESET | {"degree": 2}
TWO_UNIT_PRESET = LINEAR_PRESET | {
    "hidden": TWO_UNIT_HIDDEN_SIZES,
    "optimizer": "adam",
    "lr": 0.01,
    "standardize": True,
}


class FeatureSpaceView(PointPickingView[FeatureSpaceChart]):
    """The projected points, with buttons for a quadratic preset and a hidden-layer preset."""

    def __init__(self, ui_style: UiStyle, session: Session) -> None:
        super().__init__(ui_style, session, FeatureSpaceChart(ui_style.theme, is_live=True))
        self._presets: dict[QPushButton, dict[str, Any]] = {}
        self.quadratic_button = self._create_preset_button(
            tr("Features up to degree {degree}", degree=2),
            tr("Train with x₁², x₁x₂ and x₂² as further inputs"),
            QUADRATIC_PRESET,
        )
        self.two_units_button = self._create_preset_button(
            tr("Hidden layers: {sizes}", sizes=", ".join(map(str, TWO_UNIT_HIDDEN_SIZES))),
            tr("Train a network that ends in two units, which can be drawn exactly"),
            TWO_UNIT_PRESET,
        )

    @override
    def create_controls(self) -> list[LayoutItem]:
        return [STRETCH, *self._presets, STRETCH]

    @override
    def update_view(self, state: RenderState) -> None:
        super().update_view(state)
        for button, preset in self._presets.items():
            button.setChecked(self._is_preset_active(preset))

    @override
    def get_repaint_key(self, state: RenderState) -> object:
        chart = self.chart
        scene = state.scene
        return chart.message or (
            chart.projected_sample,
            scene.run.points,
            scene.display,
            state.query_point,
        )

    @override
    def get_plotted_points(self) -> PlottedPoints | None:
        sample = self.chart.projected_sample
        return PlottedPoints(sample.input_dataset, self.chart.point_layer) if sample else None

    def _create_preset_button(
        self, name: str, description: str, preset: dict[str, Any]
    ) -> QPushButton:
        button = QPushButton(name)
        describe_widget(button, name, description)
        button.setCheckable(True)
        button.clicked.connect(lambda: self._toggle_preset(preset))
        self._presets[button] = preset
        return button

    def _is_preset_active(self, preset: dict[str, Any]) -> bool:
        return self.workspace.scene.settings.architecture == (preset["degree"], preset["hidden"])

    def _toggle_preset(self, preset: dict[str, Any]) -> None:
        with self.session.handle_input_errors():
            settings = LINEAR_PRESET if self._is_preset_active(preset) else preset
            self.workspace.model_editor.update_settings(**settings)
            self.workspace.model_editor.start_training()
