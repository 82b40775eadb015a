"""Validates and copies the caller's points, labels and weights."""

import math
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from visualizer.common.limits import MAX_CLASSES, MAX_COORDINATE, MAX_POINTS
from visualizer.grading.limits import MAX_WEIGHT
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.scene.dataset import DEFAULT_AXIS_TITLES, Dataset
from visualizer.scene.image_shape import (
    ImageShape,
    check_image_limits,
    format_image_shape,
    infer_image_shape,
    parse_image_shape,
)
from visualizer.scene.scene import Scene

type Labels = NDArray[Any]
type LabelsLike = ArrayLike | Iterable[Hashable]


def validate_array(values: ArrayLike, name: str, limit: float = MAX_COORDINATE) -> FloatArray:
    """Return `values` as a float array within ±`limit`, or raise ValueError naming `name`.

    The result is a copy in Fortran order, so that its transpose is contiguous.
    """
    try:
        if (array := np.asarray(values)).dtype.kind in "cmMV":
            raise TypeError(f"its type is {array.dtype}")
        numbers = np.array(array, float, order="F")
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values. Leave them out.")
    if not (is_in_range := np.abs(numbers) <= limit).all():
        index = np.argwhere(~is_in_range)[0].tolist()
        titles = get_column_names(values)
        column = (
            f", in {titles[index[1]]!r}," if numbers.shape[1:] == (len(titles),) and titles else ""
        )
        raise ValueError(
            f"{name}{index or ''}{column} is {numbers[tuple(index)]}, "
            f"but every value must be a number within ±{limit:g}."
        )
    return numbers


def validate_points(X: ArrayLike) -> FloatArray:
    """Return `X`, of shape (m, 2), as an array of shape (2, m)."""
    points = validate_array(X, "X")
    if points.shape[1:] != (2,) and points.shape != (0,):
        hint = " Try X.T." if points.ndim == 2 and len(points) == 2 else ""
        hint = " For one point, write [[x1, x2]]." if points.shape == (2,) else hint
        if points.ndim == 2 and (shape := infer_image_shape(points.shape[1])):
            hint = f" For images, pass image_shape={shape}."
        raise ValueError(
            f"X must have a row for each point and 2 columns, not the shape {points.shape}.{hint}"
        )
    return points.reshape(-1, 2).T


def validate_images(X: ArrayLike, shape: ImageShape) -> FloatArray:
    """Return `X`, which has m images of `shape` or their flattened rows, as an n × m array."""
    images = validate_array(X, "X")
    if images.shape[1:] not in (shape, (*shape, 1), (math.prod(shape),)):
        hint = " For one image, write X[None]." if images.shape == shape else ""
        raise ValueError(
            f"X must have the shape (m, {format_image_shape(shape, ', ')}) or "
            f"(m, {math.prod(shape)}), not {images.shape}.{hint}"
        )
    return images.reshape(len(images), math.prod(shape)).T


def get_image_shape(X: ArrayLike, image_shape: Sequence[int] | str | None) -> ImageShape | None:
    """Return the validated `image_shape`, or that of a stack of images `X`, or None for points."""
    try:
        array_shape = np.shape(X)
    except ValueError:  # rows of unequal length, which `validate_array` reports
        array_shape = ()
    if image_shape is not None:
        is_sequence = isinstance(image_shape, Iterable) and not isinstance(image_shape, str)
        shape = parse_image_shape(
            "x".join(map(str, image_shape)) if is_sequence else str(image_shape)
        )
    elif len(array_shape) > 2:
        shape = array_shape[1:3] if array_shape[3:] == (1,) else array_shape[1:]
    else:
        return None
    check_image_limits(shape, array_shape[0] if array_shape else 0)
    return shape


def get_column_names(X: object) -> list[str]:
    """Return the text column names of `X` if it is a data frame, or else an empty list."""
    return [name for name in getattr(X, "columns", ()) if isinstance(name, str) and name]


def create_dataset(
    X: ArrayLike, y: LabelsLike, image_shape: Sequence[int] | str | None = None
) -> tuple[Dataset, Labels]:
    """Return the dataset of `X` and `y`, and the caller's label for each class."""
    shape = get_image_shape(X, image_shape)
    xy = validate_images(X, shape) if shape else validate_points(X)
    if shape and not xy.size:
        raise ValueError("X has no images.")
    labels = _validate_labels(y)
    if len(labels) != xy.shape[1]:
        raise ValueError(
            f"X has {xy.shape[1]:,} {'images' if shape else 'points'}, "
            f"but y has {len(labels):,} labels."
        )
    if len(labels) > MAX_POINTS:
        raise ValueError(f"X has {len(labels):,} points. The limit is {MAX_POINTS:,}.")
    classes, indices = _encode_labels(labels)
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"y has {len(classes):,} different labels. The limit is {MAX_CLASSES}.")
    if (categories := _get_ordered_categories(y)) is not None:
        order = np.argsort(categories.get_indexer(classes))
        classes = classes[order]
        indices = np.argsort(order)[indices]
    names = [str(label) for label in classes]
    if not all(names) or len(set(names)) < len(names):  # such as 1 and "1"
        names = [repr(label) for label in classes.tolist()]
    if shape:
        return Dataset.from_images(xy.T.reshape(-1, *shape), indices, names), classes
    x1, x2 = titles if len(titles := get_column_names(X)) == 2 else DEFAULT_AXIS_TITLES
    return Dataset.from_arrays(xy, indices, names, (x1, x2), equal_axes=False), classes


def apply_initial_weights(scene: Scene, weights: ArrayLike | None, bias: ArrayLike | None) -> Scene:
    """Return `scene` starting from `weights` and `bias`. A missing one is zero."""
    if weights is None and bias is None:
        return scene
    if not scene.run.model.is_linear:
        raise ValueError("weights and bias are only for a model without hidden layers.")
    output = np.zeros_like(scene.run.model.output_layer)
    for name, array, target in (
        ("weights", weights, output[:, :-1]),
        ("bias", bias, output[:, -1]),
    ):
        if array is not None:
            values = validate_array(array, name, MAX_WEIGHT)
            if values.shape not in (
                target.shape,
                (*target.shape, 1),
            ):  # the lecture's b is a column
                raise ValueError(
                    f"{name} must have the shape {target.shape}, with a row for each class, "
                    f"not {values.shape}."
                )
            target[:] = values.reshape(target.shape)
    return scene.with_initial_weights(output, np.ones(len(output), bool))


def create_label_array(labels: list[Any]) -> Labels:
    """Return `labels` as an array. Mixed types use dtype object, or 1 would become "1"."""
    label_types = set(map(type, labels))
    if len(label_types) == 1 and (
        label_types <= {bool, int, float, str} or isinstance(labels[0], np.generic)
    ):
        return np.array(labels)
    return np.fromiter(labels, object, len(labels))


def _validate_labels(y: Any) -> Labels:
    if isinstance(y, str | bytes | set | dict) or not isinstance(y, Iterable):
        raise ValueError(f"y must be a list or an array of labels, not {type(y).__name__}.")
    if np.ma.is_masked(y):
        raise ValueError("y has masked labels. Leave those points out.")
    labels = np.asarray(y) if hasattr(y, "__array__") else create_label_array(list(y))
    if labels.ndim == 0 or labels.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"y must have one label for each point, not the shape {labels.shape}. "
            "If it is one-hot, use its argmax."
        )
    return labels.ravel()


def _get_ordered_categories(y: Any) -> Any:
    """Return the pandas index of categories if `y` is an ordered Categorical, or else None."""
    dtype: Any = next(iter(y.dtypes)) if hasattr(y, "columns") else getattr(y, "dtype", None)
    return dtype.categories if getattr(dtype, "ordered", False) else None


def _encode_labels(labels: Labels) -> tuple[Labels, IntArray]:
    """Return the unique labels, sorted if they are comparable, and each point's index into them."""
    if labels.dtype != object:
        classes = np.unique(labels)
        indices = np.searchsorted(classes, labels)
    else:
        try:
            unique_labels = list(dict.fromkeys(labels))
        except TypeError as error:
            raise ValueError(f"y must have one plain label for each point: {error}") from None
        with suppress(TypeError):
            unique_labels = sorted(unique_labels)
        label_indices = {label: index for index, label in enumerate(unique_labels)}
        classes = np.fromiter(unique_labels, object, len(unique_labels))
        indices = np.fromiter(map(label_indices.__getitem__, labels), np.intp, len(labels))
    for index, label in enumerate(classes[: MAX_CLASSES + 1]):
        if _is_missing(label):
            raise ValueError(f"y[{np.argmax(indices == index)}] is {label}. A point needs a label.")
    return classes, indices


def _is_missing(label: object) -> bool:
    try:
        return label is None or bool(label != label)  # only NaN differs from itself
    except TypeError:  # comparing pandas' NA raises
        return True
