"""The points at each step, stored as the changes that led to the latest points."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from visualizer.model.array_types import IntArray
from visualizer.model.training.problem import LabeledPoints

MAX_CHANGES = 200_000  # 6 MB; past this, the oldest are discarded
ABSENT_LABEL = -1  # the label of a point that did not exist yet


def allocate_changes(count: int) -> np.ndarray:
    """Return `count` zeroed records, each for a step, a point ID and that point's prior state."""
    fields = [("step", "i8"), ("point_id", "i4"), ("label", "i1"), ("is_test", "?")]
    return np.zeros(count, [*fields, ("x", "f8", (2,))])


@dataclass(frozen=True, eq=False)
class PointLog:
    """The latest points, and an undo log that restores earlier ones."""

    latest_points: LabeledPoints
    changes: np.ndarray  # see `allocate_changes`; oldest first
    first_known_step: int = 0  # the points before this step are not known

    @classmethod
    def from_points(cls, points: LabeledPoints, step: int) -> Self:
        return cls(points, allocate_changes(0), step)

    @property
    def next_point_id(self) -> int:
        """An ID that no point has had, including points that only a rewind shows."""
        used_ids = (self.latest_points.point_ids[-1:], self.changes["point_id"])
        return max(int(point_ids.max(initial=-1)) for point_ids in used_ids) + 1

    def get_points_at_step(self, step: int) -> LabeledPoints | None:
        """Return the points at `step`, or None if the log does not reach back that far."""
        if step < self.first_known_step:
            return None
        later_changes = self.changes[np.searchsorted(self.changes["step"], step, side="right") :]
        if len(later_changes) == 0:
            return self.latest_points
        point_ids, first_indices = np.unique(later_changes["point_id"], return_index=True)
        first_changes = later_changes[first_indices]
        prior_states = first_changes[first_changes["label"] != ABSENT_LABEL]
        latest = self.latest_points
        is_unchanged = ~np.isin(self.latest_points.point_ids, point_ids)
        insert_indices = np.searchsorted(latest.point_ids[is_unchanged], prior_states["point_id"])

        def merge_arrays(latest_values: np.ndarray, earlier_values: np.ndarray) -> np.ndarray:
            return np.insert(
                latest_values.compress(is_unchanged, axis=-1),
                insert_indices,
                earlier_values,
                axis=-1,
            )

        return LabeledPoints(
            merge_arrays(latest.x, prior_states["x"].T),
            merge_arrays(latest.labels, prior_states["label"]),
            merge_arrays(latest.point_ids, prior_states["point_id"]),
            merge_arrays(latest.test_mask, prior_states["is_test"]),
        )

    def with_points(self, points: LabeledPoints, step: int) -> Self:
        """Return the log after an edit at `step` that produced `points`."""
        if points is self.latest_points:
            return self
        if points.are_images:  # read-only, so only the split can differ
            if np.array_equal(points.test_mask, self.latest_points.test_mask):
                return replace(self, latest_points=points)
            return self.from_points(points, step)
        changed_indices, added_ids = _compare_points(self.latest_points, points)
        if step <= self.first_known_step or len(changed_indices) + len(added_ids) > MAX_CHANGES:
            return self.from_points(points, step)
        old_points = self.latest_points
        new_changes = allocate_changes(len(changed_indices) + len(added_ids))
        new_changes["step"] = step
        new_changes["label"] = ABSENT_LABEL
        new_changes["point_id"] = np.concatenate([old_points.point_ids[changed_indices], added_ids])
        prior_states = new_changes[: len(changed_indices)]
        prior_states["x"] = old_points.x[:, changed_indices].T
        prior_states["label"] = old_points.labels[changed_indices]
        prior_states["is_test"] = old_points.test_mask[changed_indices]
        changes = np.concatenate([self.changes, new_changes])
        first_known_step = self.first_known_step
        if len(changes) > MAX_CHANGES:
            first_known_step = int(changes["step"][-MAX_CHANGES - 1])
            changes = changes[changes["step"] > first_known_step]
        return type(self)(points, changes, first_known_step)

    def truncate_after(self, step: int) -> Self:
        """Return the log for resuming from `step`, with every later change moved to that step."""
        if step <= self.first_known_step:
            return self.from_points(self.latest_points, step)
        changes = self.changes.copy()
        changes["step"] = changes["step"].clip(max=step)
        return replace(self, changes=changes)

    def without_erased_points(self, checkpoint_steps: Sequence[int]) -> Self:
        """Return the log from the first of `checkpoint_steps` that follows every erasure.

        The earlier steps become unknown, since they cannot be shown without the erased points.
        """
        changes = self.changes[np.argsort(self.changes["point_id"], kind="stable")]
        point_ids = changes["point_id"]
        existed_before = changes["label"] != ABSENT_LABEL
        # An ID can return with other coordinates, so its next change decides, if it has one.
        exists_after = np.isin(point_ids, self.latest_points.point_ids)
        has_next_change = np.flatnonzero(point_ids[:-1] == point_ids[1:])
        exists_after[has_next_change] = existed_before[has_next_change + 1]
        erasure_steps = changes["step"][existed_before & ~exists_after]
        if len(erasure_steps) == 0:
            return self
        first_step = max(int(erasure_steps.max()), self.first_known_step)
        first_known_step = checkpoint_steps[bisect_left(checkpoint_steps, first_step)]
        return type(self)(
            self.latest_points,
            self.changes[self.changes["step"] > first_known_step],
            first_known_step,
        )


def _compare_points(old: LabeledPoints, new: LabeledPoints) -> tuple[IntArray, IntArray]:
    """Return the indices of the removed or changed points in `old`, and the IDs added in `new`."""
    count = len(old.point_ids)
    has_same_order = np.array_equal(old.point_ids, new.point_ids[:count])  # after a click or a drag
    old_selection = slice(None) if has_same_order else np.isin(old.point_ids, new.point_ids)
    new_selection = slice(count) if has_same_order else np.isin(new.point_ids, old.point_ids)
    is_same = np.zeros(count, bool)
    is_added = np.ones(len(new.point_ids), bool)
    is_same[old_selection] = old.labels[old_selection] == new.labels[new_selection]
    is_same[old_selection] &= old.test_mask[old_selection] == new.test_mask[new_selection]
    for before, after in zip(old.x, new.x, strict=True):
        is_same[old_selection] &= before[old_selection] == after[new_selection]
    is_added[new_selection] = False
    return np.flatnonzero(~is_same), new.point_ids[is_added]
