"""The button that shows a tally of random draws from the predicted probabilities."""

from PySide6.QtWidgets import QToolButton

from visualizer.common.i18n import tr
from visualizer.rendering.table_content.softmax_table import SAMPLE_COUNT
from visualizer.scene.editing.workspace import Workspace
from visualizer.scene.interaction_state import SAMPLES_COLUMN
from visualizer.ui.widgets.controls import create_button
from visualizer.ui.widgets.ui_style import UiStyle


def create_sample_button(ui_style: UiStyle, workspace: Workspace) -> QToolButton:
    """Create a button that toggles `SAMPLES_COLUMN`. Each activation uses the next seed."""

    def toggle_samples() -> None:
        interaction = workspace.interaction
        if SAMPLES_COLUMN in interaction.columns:
            workspace.update_interaction(
                columns=tuple(name for name in interaction.columns if name != SAMPLES_COLUMN),
                sample_seed=interaction.sample_seed + 1,
            )
        else:
            workspace.update_interaction(columns=(*interaction.columns, SAMPLES_COLUMN))

    button = create_button(
        ui_style,
        tr("Sample {count}", count=SAMPLE_COUNT),
        tr(
            "Draw {count} classes at random from the probabilities at the current temperature",
            count=SAMPLE_COUNT,
        ),
        toggle_samples,
    )
    button.setCheckable(True)
    return button
