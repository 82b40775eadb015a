"""The immutable dataset. Every edit returns a new `Dataset`, so undo only stores references."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Flag, auto
from functools import cached_property
from itertools import product
from string import ascii_uppercase
from typing import Self

import numpy as np

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_CLASSES, MAX_POINTS, MIN_CLASSES
from visualizer.model.array_types import BoolArray, FloatArray, IntArray
from visualizer.scene.class_styles import CLASS_COLORS, MARKERS
from visualizer.scene.image_shape import ImageShape, check_image_limits
from visualizer.scene.split import LegacySplit, compute_test_mask, extend_split_keys

DEFAULT_AXIS_TITLES = ("x₁", "x₂")
DEFAULT_CLASS_NAMES = (*ascii_uppercase, *map("".join, product("A", ascii_uppercase)))

GOLDEN_RATIO = (1 + 5**0.5) / 2


class DatasetKind(Flag):
    """The type of a dataset's samples."""

    POINTS = auto()
    IMAGES = auto()
    ALL = POINTS | IMAGES


@dataclass(frozen=True)
class PointClass:
    """The name and the plot style of one class."""

    name: str
    color: str
    marker: str


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labeled samples with their classes: points in two dimensions, or read-only images."""

    classes: tuple[PointClass, ...]
    xy: FloatArray  # the inputs, of shape (n, m): x₁ and x₂, or the pixels in row-major order
    labels: IntArray  # each point's index into `classes`
    point_ids: IntArray  # increasing, and stable when other points are added or removed
    axis_titles: tuple[str, str] = DEFAULT_AXIS_TITLES
    equal_axes: bool = True  # True for drawn or synthetic points, False for measurements
    split_keys: IntArray = field(kw_only=True)  # one for each point; see `visualizer.scene.split`
    legacy_split: LegacySplit | None = None  # applies while the settings equal it
    image_shape: ImageShape | None = None  # None for points

    @classmethod
    def from_arrays(
        cls,
        xy: FloatArray,
        labels: IntArray,
        names: Sequence[str],
        axis_titles: tuple[str, str] = DEFAULT_AXIS_TITLES,
        equal_axes: bool = True,
    ) -> Self:
        """Create a dataset from `xy`, of shape (2, m), and `labels`, which index `names`.

        Classes get the default styles in order. Empty classes are added up to `MIN_CLASSES`.
        """
        dataset = cls(
            tuple(map(PointClass, names, CLASS_COLORS, MARKERS, strict=False)),
            np.ascontiguousarray(xy, dtype=np.float64),
            labels.astype(np.uint8),
            np.arange(len(labels), dtype=np.int32),
            axis_titles,
            equal_axes,
            split_keys=extend_split_keys(np.empty(0, np.int64), labels.astype(np.uint8)),
        )
        while len(dataset.classes) < MIN_CLASSES:
            dataset = dataset.with_new_class()
        return dataset

    @classmethod
    def from_images(cls, images: np.ndarray, labels: IntArray, names: Sequence[str]) -> Self:
        """Create a dataset from `images`, of shape (m, H, W) or (m, H, W, 3), and `labels`."""
        check_image_limits(images.shape[1:], len(images))
        dataset = cls.from_arrays(
            images.reshape(len(images), -1).T, labels, names, equal_axes=False
        )
        return replace(dataset, image_shape=images.shape[1:])

    @classmethod
    def create_empty(cls, names: Sequence[str] = DEFAULT_CLASS_NAMES[:3]) -> Self:
        return cls.from_arrays(np.empty((2, 0)), np.empty(0, np.uint8), names)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def kind(self) -> DatasetKind:
        return DatasetKind.IMAGES if self.image_shape else DatasetKind.POINTS

    @property
    def images(self) -> FloatArray:
        """A view of an image dataset's inputs, of shape (m, H, W) or (m, H, W, 3)."""
        assert self.image_shape
        return self.xy.T.reshape(len(self), *self.image_shape)

    @property
    def input_names(self) -> Sequence[str]:
        """The title of each row of `xy`."""
        if self.image_shape:
            return [f"x{number}" for number in range(1, len(self.xy) + 1)]
        return self.axis_titles

    @cached_property
    def value_range(self) -> tuple[float, float]:
        """The minimum and the maximum of all inputs."""
        return float(self.xy.min()), float(self.xy.max())

    @property
    def read_only_reason(self) -> str | None:
        """The reason that samples and classes cannot be added, moved or removed, if any."""
        return tr("An image dataset is read-only.") if self.image_shape else None

    def check_has_axes(self, option: str) -> None:
        """Raise `InputError` for images, to which the coordinates in `option` do not apply."""
        if self.image_shape:
            raise InputError(tr("{option} needs 2D points, but these are images.", option=option))

    def check_editable(self) -> None:
        """Raise `InputError` with `read_only_reason`, if there is one."""
        if reason := self.read_only_reason:
            raise InputError(reason)

    @property
    def class_names(self) -> list[str]:
        return [point_class.name for point_class in self.classes]

    @cached_property
    def class_counts(self) -> IntArray:
        return np.bincount(self.labels, minlength=len(self.classes))

    @property
    def nbytes(self) -> int:
        return self.xy.nbytes + self.labels.nbytes + self.point_ids.nbytes + self.split_keys.nbytes

    def find_point_index(self, point_id: int) -> int | None:
        """Return the current index of the point with `point_id`, or None if it was removed."""
        index = int(np.searchsorted(self.point_ids, np.int32(point_id)))
        return index if index < len(self) and self.point_ids[index] == point_id else None

    def get_labels_at(self, position: tuple[float, float]) -> IntArray:
        """Return the labels of the points whose coordinates equal `position` exactly."""
        return self.labels.compress((self.xy[0] == position[0]) & (self.xy[1] == position[1]))

    def compute_test_mask(self, fraction: float, seed: int) -> BoolArray:
        """Return the mask of the test points: about `fraction` of each class, chosen by `seed`."""
        if fraction == 0 or len(self) == 0:
            return np.zeros(len(self), bool)
        if self.legacy_split == LegacySplit(fraction, seed):
            return self.legacy_split.compute_test_mask(self.point_ids, self.labels)
        return compute_test_mask(self.split_keys, self.labels, fraction, seed)

    def with_points(self, xy: FloatArray, label: int, first_point_id: int = 0) -> Self:
        """Return a copy with the points `xy`, of shape (2, n), appended to the class `label`.

        Their IDs are at least `first_point_id`, so that IDs of erased points are not reused.
        """
        self.check_editable()
        count = xy.shape[1]
        if len(self) + count > MAX_POINTS:
            raise InputError(tr("A scene holds at most {limit:,} points.", limit=MAX_POINTS))
        start_id = max(int(self.point_ids[-1]) + 1 if len(self) else 0, first_point_id)
        labels = np.append(self.labels, np.full(count, label, np.uint8))
        return replace(
            self,
            xy=np.hstack([self.xy, xy]),
            labels=labels,
            split_keys=extend_split_keys(self.split_keys, labels),
            point_ids=np.append(
                self.point_ids, np.arange(start_id, start_id + count, dtype=np.int32)
            ),
        )

    def with_point_moved(self, index: int, position: tuple[float, float]) -> Self:
        self.check_editable()
        xy = self.xy.copy()
        xy[:, index] = position
        return replace(self, xy=xy)

    def without_points(self, removal_mask: BoolArray) -> Self:
        self.check_editable()
        keep_mask = ~removal_mask
        return replace(
            self,
            xy=self.xy.compress(keep_mask, axis=1),
            labels=self.labels[keep_mask],
            point_ids=self.point_ids[keep_mask],
            split_keys=self.split_keys[keep_mask],
        )

    def with_new_class(self) -> Self:
        self.check_editable()
        if len(self.classes) == MAX_CLASSES:
            raise InputError(tr("A scene holds at most {limit} classes.", limit=MAX_CLASSES))
        new_class = PointClass(
            _find_first_unused(DEFAULT_CLASS_NAMES, self.class_names),
            _find_first_unused(CLASS_COLORS, [point_class.color for point_class in self.classes]),
            _find_first_unused(MARKERS, [point_class.marker for point_class in self.classes]),
        )
        return replace(self, classes=(*self.classes, new_class))

    def with_class(self, label: int, point_class: PointClass) -> Self:
        """Return a copy with the class `label` replaced by `point_class`, whose name is unique."""
        preceding = self.classes[:label]
        following = self.classes[label + 1 :]
        if not point_class.name:
            raise InputError(tr("A class needs a name."))
        if any(sibling.name == point_class.name for sibling in preceding + following):
            raise InputError(tr("Another class is already called “{name}”.", name=point_class.name))
        return replace(self, classes=(*preceding, point_class, *following))

    def without_class(self, label: int) -> Self:
        """Return a copy without the class `label` and its points. Higher labels decrease by 1."""
        self.check_editable()
        if len(self.classes) == MIN_CLASSES:
            raise InputError(tr("Softmax requires at least two classes."))
        remaining = self.without_points(self.labels == label)
        return replace(
            remaining,
            classes=self.classes[:label] + self.classes[label + 1 :],
            labels=remaining.labels - (remaining.labels > label),
        )


def _find_first_unused(choices: Iterable[str], used: Sequence[str]) -> str:
    return next(choice for choice in choices if choice not in used)
