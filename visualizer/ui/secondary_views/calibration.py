"""The Calibration panel and its controls."""

from functools import partial
from typing import override

from visualizer.analysis.calibration import Calibration
from visualizer.rendering.panels.probability.calibration import CalibrationChart, CalibrationInput
from visualizer.scene.interaction_state import RenderState
from visualizer.ui.secondary_views.chart_view import SecondaryChartView
from visualizer.ui.session import Session
from visualizer.ui.table_panels.temperature_control import TemperatureControl
from visualizer.ui.widgets.controls import LayoutItem
from visualizer.ui.widgets.ui_style import UiStyle
from visualizer.ui.workers.job import Job, JobQueue


class CalibrationView(SecondaryChartView[CalibrationChart]):
    """The reliability diagram. When training stops, a worker replaces a sample with all points."""

    def __init__(self, ui_style: UiStyle, session: Session) -> None:
        super().__init__(ui_style, session, CalibrationChart(ui_style.theme, is_live=True))
        self.temperature_control = TemperatureControl(ui_style, session)
        self._job: Job[Calibration] | None = None
        self._job_input: CalibrationInput | None = None

    @override
    def create_controls(self) -> list[LayoutItem]:
        return [self.temperature_control]

    @override
    def update_view(self, state: RenderState) -> None:
        super().update_view(state)
        self.temperature_control.update_view(state)
        needs_job = self.chart.is_sampled and not state.scene.is_training
        self._replace_job(self.chart.input if needs_job else None)

    @override
    def get_repaint_key(self, state: RenderState) -> object:
        return self.chart.input, self.chart.is_sampled

    def _replace_job(self, source: CalibrationInput | None) -> None:
        """Cancel a job for any input but `source`, and submit one for `source` unless None."""
        if source == self._job_input:
            return
        if self._job:
            self._job.cancel()
        self._job_input = source
        if source:
            self._job = self.session.jobs.submit(
                source.compute_for_all_points,
                partial(self._store_result, source),
                owner=self,
                queue=JobQueue.METRICS,
            )

    def _store_result(self, source: CalibrationInput, calibration: Calibration) -> None:
        self.chart.background_result = source, calibration
        self.update_view(self.workspace.render_state)
