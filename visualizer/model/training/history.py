"""A run's history: its loss curve, checkpoints and earlier points, all bounded in size."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from visualizer.model.array_types import BoolArray, FloatArray
from visualizer.model.classifier import Model
from visualizer.model.optimizer import Optimizer
from visualizer.model.training.metrics import ModelMetrics
from visualizer.model.training.point_log import PointLog
from visualizer.model.training.settings import Settings

# The columns of the curve. TEST_LOSS is NaN where no point was in the test set.
STEP_COLUMN, LOSS_COLUMN, TEST_LOSS_COLUMN, ACCURACY_COLUMN, OBJECTIVE_COLUMN = range(5)

MAX_CURVE_ROWS = 3_000
RECENT_ROWS = 1_000
EARLY_ROWS = 200
MAX_CHECKPOINTS = 1_200
MAX_CHECKPOINT_VALUES = 400_000  # so that a big network keeps fewer checkpoints
MAX_CHECKPOINT_BYTES = 24_000_000  # binds only for large images
MIN_CHECKPOINTS = 4
MAX_EDIT_MARKERS = 200


class Checkpoint(NamedTuple):
    """The state that training needs to resume from one step."""

    step: int
    model: Model
    optimizer: Optimizer

    @property
    def value_count(self) -> int:
        """The number of scalars in the model and the optimizer state."""
        arrays = [*self.model.layers, *(self.model.centered or ()), *vars(self.optimizer).values()]
        return sum(map(np.size, arrays))


@dataclass(frozen=True, eq=False)
class TrainingHistory:
    """A run from its first step to its last.

    Recording a step is cheap: its row of the curve is computed when `curve` is first read.
    """

    checkpoints: tuple[Checkpoint, ...]
    recorded_rows: FloatArray  # the curve, without the row for `latest_metrics`
    recorded_point_log: PointLog  # likewise without the points of `latest_metrics`
    # Of the last checkpoint. None if `recorded_rows` and `recorded_point_log` are complete.
    latest_metrics: ModelMetrics | None
    edit_steps: tuple[int, ...] = ()  # the steps at which a gesture began an edit
    last_edit_step: int = 0  # from this step on, a replay is exact
    settings: Settings | None = None  # under which the last step was taken, if that is known

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, metrics: ModelMetrics) -> Self:
        point_log = PointLog.from_points(metrics.objectives.problem.points, 0)
        return cls((checkpoint,), np.empty((0, 5)), point_log, metrics)

    @cached_property
    def curve(self) -> FloatArray:
        if self.latest_metrics is None:
            return self.recorded_rows
        train = self.latest_metrics.train
        test = self.latest_metrics.test
        test_loss = test.loss if test else math.nan
        last_row = (self.last_step, train.loss, test_loss, train.accuracy, train.value)
        return np.concatenate([self.recorded_rows, [last_row]])

    @cached_property
    def point_log(self) -> PointLog:
        if self.latest_metrics is None:
            return self.recorded_point_log
        return self.recorded_point_log.with_points(
            self.latest_metrics.objectives.problem.points, self.last_step
        )

    @property
    def is_computed(self) -> bool:
        """Whether reading `curve` would need no pass over the points."""
        return self.latest_metrics is None or self.latest_metrics.is_computed

    @property
    def last_step(self) -> int:
        return self.checkpoints[-1].step

    @property
    def nbytes(self) -> int:
        overhead = 1_000  # of Python's objects, for each checkpoint
        checkpoint_bytes = len(self.checkpoints) * (8 * self.checkpoints[-1].value_count + overhead)
        return (
            2 * self.recorded_rows.nbytes
            + self.recorded_point_log.changes.nbytes
            + checkpoint_bytes
        )

    def get_checkpoint(self, step: int) -> Checkpoint:
        """Return the latest checkpoint that is not after `step`."""
        return self.checkpoints[max(self._count_checkpoints_through(step) - 1, 0)]

    def with_step(self, checkpoint: Checkpoint, metrics: ModelMetrics) -> Self:
        """Return the history with `checkpoint` and its `metrics` appended."""
        rows = self.curve
        checkpoints = (*self.checkpoints, checkpoint)
        if len(rows) >= MAX_CURVE_ROWS - 1:
            rows = _downsample_curve(rows)
        value_count = checkpoint.value_count
        capacity = min(max(MAX_CHECKPOINT_VALUES // value_count, 40), MAX_CHECKPOINTS)
        affordable_count = MAX_CHECKPOINT_BYTES // (8 * value_count)
        capacity = min(capacity, max(affordable_count, MIN_CHECKPOINTS))
        if len(checkpoints) > capacity:
            pinned_steps = self.last_edit_step, self.point_log.first_known_step
            checkpoints = _downsample_checkpoints(checkpoints, capacity, pinned_steps)
        settings = metrics.objectives.problem.settings
        return replace(
            self,
            checkpoints=checkpoints,
            recorded_rows=rows,
            recorded_point_log=self.point_log,
            latest_metrics=metrics,
            settings=settings,
        )

    def truncate_after(self, step: int) -> Self:
        """Return the history without the steps after `step`."""
        if step == self.last_step:
            return self
        row_count = np.searchsorted(self.recorded_rows[:, STEP_COLUMN], step, side="right")
        return type(self)(
            self.checkpoints[: self._count_checkpoints_through(step)],
            self.recorded_rows[:row_count],
            self.point_log.truncate_after(step),
            None,
            tuple(edit_step for edit_step in self.edit_steps if edit_step <= step),
            min(self.last_edit_step, step),
            self.settings if step > self.last_edit_step else None,
        )

    def with_last_step_replaced(self, checkpoint: Checkpoint, metrics: ModelMetrics) -> Self:
        """Return the history with the last step replaced by an edited `checkpoint` and `metrics`.

        The edit appears as a jump between two rows of that step, except at step 0.
        """
        step = checkpoint.step
        is_first_edit = step > 0 and step not in self.recorded_rows[-1:, STEP_COLUMN]
        rows = self.curve if is_first_edit else self.recorded_rows
        rows = rows[: np.searchsorted(rows[:, STEP_COLUMN], step) + (step > 0)]
        checkpoints = (*self.checkpoints[:-1], checkpoint)
        return replace(
            self,
            checkpoints=checkpoints,
            recorded_rows=rows,
            latest_metrics=metrics,
            last_edit_step=step,
        )

    def with_edit_marker(self) -> Self:
        """Return the history with the last step added to `edit_steps`."""
        if self.last_step in (0, *self.edit_steps[-1:]):
            return self
        return replace(self, edit_steps=(*self.edit_steps[1 - MAX_EDIT_MARKERS :], self.last_step))

    def _count_checkpoints_through(self, step: int) -> int:
        return bisect_right(self.checkpoints, step, key=lambda checkpoint: checkpoint.step)


def compute_extrema_mask(positions: FloatArray, values: FloatArray, bins: int) -> BoolArray:
    """Return a mask of the minimum and maximum of `values` in `bins` equal bins of `positions`."""
    span = max(positions[-1] - positions[0], 1)
    bin_indices = ((positions - positions[0]) * (bins / span)).astype(int)
    sort_order = np.lexsort((values, bin_indices))
    bin_ends = np.flatnonzero(np.diff(bin_indices))
    keep_mask = np.zeros(len(values), bool)
    keep_mask[sort_order[np.concatenate([[0, -1], bin_ends, bin_ends + 1])]] = True
    keep_mask[[0, -1]] = True
    return keep_mask


def _downsample_curve(curve: FloatArray) -> FloatArray:
    early, middle, recent = np.split(curve, [EARLY_ROWS, len(curve) - RECENT_ROWS])
    keep_mask = compute_extrema_mask(middle[:, STEP_COLUMN], middle[:, LOSS_COLUMN], 300)
    keep_mask |= compute_extrema_mask(
        middle[:, STEP_COLUMN], np.nan_to_num(middle[:, TEST_LOSS_COLUMN]), 150
    )
    return np.concatenate([early, middle[keep_mask], recent])


def _downsample_checkpoints(
    checkpoints: tuple[Checkpoint, ...], capacity: int, pinned_steps: Sequence[int]
) -> tuple[Checkpoint, ...]:
    """Keep the latest half of `capacity`, and older checkpoints that are denser at early steps."""
    older = checkpoints[: -capacity // 2]
    recent = checkpoints[-capacity // 2 :]
    steps = np.array([checkpoint.step for checkpoint in older], float)
    # Keep the first checkpoint of each bin, so repeated downsampling opens no wide gaps.
    warped_steps = np.sqrt(steps / steps[-1]) + np.log1p(steps) / np.log1p(steps[-1])
    keep_mask = np.diff((warped_steps * capacity / 6).astype(int), prepend=-1) > 0
    keep_mask |= np.isin(steps, pinned_steps)
    return (*(older[index] for index in np.flatnonzero(keep_mask)), *recent)
