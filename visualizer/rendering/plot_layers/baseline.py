"""Paints a baseline model: dashed boundaries, and hatching over its ambiguous regions."""

import numpy as np
from PySide6.QtCore import QLineF, Qt
from PySide6.QtGui import QPainter

from visualizer.common import number_formatting
from visualizer.common.i18n import tr
from visualizer.model.baselines import BASELINE_METHODS, BaselineModel
from visualizer.model.regions.curved import find_ambiguous_regions
from visualizer.model.training.run import TrainingRun
from visualizer.rendering.chart import ViewTransform
from visualizer.rendering.drawing import create_path, draw_polylines, preserve_painter_state
from visualizer.rendering.plot_layers.regions import compute_partition
from visualizer.rendering.theme import Theme, get_pen

GRID_CELL_COUNT = 130
HATCH_SPACING = 11


class BaselineLayer:
    """The geometry of a baseline model. It changes only with the points, so frames reuse it."""

    def __init__(self, baseline: BaselineModel, transform: ViewTransform) -> None:
        self.baseline = baseline
        self.transform = transform
        self.method = BASELINE_METHODS[baseline.name]
        partition = compute_partition(baseline.model, transform)
        self.lines = [boundary.line for boundary in partition.boundaries] if partition else []
        can_be_ambiguous = self.method.has_probabilities and len(baseline.model.active_classes) > 2
        self.unclaimed_outlines, self.overlap_outlines = (
            find_ambiguous_regions(transform.create_logit_grid(baseline.model, GRID_CELL_COUNT))
            if can_be_ambiguous
            else ([], [])
        )

    def get_captions(self, run: TrainingRun, softmax_accuracy: float | None) -> list[str]:
        """Return captions that compare the baseline's accuracy with `softmax_accuracy` of `run`."""
        softmax_text = (
            number_formatting.format_percent(softmax_accuracy)
            if softmax_accuracy is not None and run.model.has_nonzero_output
            else number_formatting.MISSING_VALUE_TEXT
        )
        baseline_text = number_formatting.format_percent(self.baseline.accuracy)
        captions = [
            tr(
                "{name} (dashed) {rival}, softmax {own}",
                name=tr(self.method.title),
                rival=baseline_text,
                own=softmax_text,
            )
        ]
        if self.unclaimed_outlines or self.overlap_outlines:
            captions.append(tr("╱ no class passes ½    ╲ more than one does"))
        return captions

    def paint(self, painter: QPainter, theme: Theme) -> None:
        _, width, height = self.transform
        for outlines, slope in ((self.unclaimed_outlines, -1), (self.overlap_outlines, 1)):
            if outlines:
                starts = np.arange(-height, width + height, HATCH_SPACING).tolist()
                with preserve_painter_state(painter):
                    painter.setClipPath(create_path(outlines), Qt.ClipOperation.IntersectClip)
                    painter.setPen(get_pen(theme.foreground, 1, opacity=0.2))
                    painter.drawLines([QLineF(x, 0, x + slope * height, height) for x in starts])
        draw_polylines(
            painter,
            self.lines,
            get_pen(theme.foreground, 1.8, dashed=True, opacity=0.85),
            use_segments=False,
        )
