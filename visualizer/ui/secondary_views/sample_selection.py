"""Selects the sample whose arithmetic the Prediction panel displays."""

from visualizer.scene.editing.workspace import Workspace
from visualizer.scene.image_query import ImageQuery
from visualizer.scene.panels import QUERY_PANEL_ID


def select_sample(workspace: Workspace, sample_index: int) -> None:
    """Query the image `sample_index`, unshifted."""
    workspace.set_display_options(image_query=ImageQuery(sample_index))


def open_sample_prediction(workspace: Workspace, sample_index: int) -> None:
    """Query the image `sample_index`, and open the Prediction panel if it is closed."""
    select_sample(workspace, sample_index)
    if QUERY_PANEL_ID not in workspace.render_state.visible_panel_ids:
        workspace.toggle_panel(QUERY_PANEL_ID)
