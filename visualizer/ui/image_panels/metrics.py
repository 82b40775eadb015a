"""The Metrics panel for images, whose confusion matrix cells open the Samples panel."""

from typing import override

from visualizer.analysis.image_breakdown import rank_by_loss
from visualizer.scene.panels import SAMPLES_PANEL_ID
from visualizer.ui.secondary_views.sample_selection import select_sample
from visualizer.ui.table_panels.metrics import MetricsPanel


class ImageMetricsPanel(MetricsPanel):
    """Selecting a cell lists its images, and queries the one with the highest loss."""

    @override
    def _toggle_confusion_cell(self, cell: tuple[int, int]) -> None:
        super()._toggle_confusion_cell(cell)
        state = self.workspace.render_state
        if len(indices := state.confusion_cell_indices):
            select_sample(self.workspace, int(rank_by_loss(state.scene.run, indices)[0]))
            if SAMPLES_PANEL_ID not in state.visible_panel_ids:
                self.workspace.toggle_panel(SAMPLES_PANEL_ID)
