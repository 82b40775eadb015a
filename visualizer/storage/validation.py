"""Reads typed values from a parsed scene or lesson. Errors name the key path."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_CLASSES, MAX_COORDINATE, MAX_POINTS, MAX_SAMPLE_SIDE
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.baselines import BASELINE_METHODS
from visualizer.model.training.settings import SETTING_SPECS, Settings
from visualizer.scene.image_query import MAX_STROKE_VERTICES, ImageQuery, Stroke
from visualizer.scene.scene import SHADINGS, SPEEDS, TEMPERATURES, DisplayOptions
from visualizer.scene.view_range import ViewRange

UNLIMITED_SPEED = "fastest"  # JSON has no infinity
MAX_STEP = 2**52
MAX_LOSS = 1e300
IMAGE_DISPLAY_KEYS = ("sample", "strokes", "shift", "compared_classes")


class ValidatedValue:
    """A parsed value and its key path, such as "points > x2"."""

    def __init__(self, value: Any, key_path: str = "") -> None:
        self.value = value
        self.key_path = key_path

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> ValidatedValue:
        """Return the value at `key`. A missing key gives a falsy value that raises when read."""
        return ValidatedValue(
            self._read_mapping().get(key), f"{self.key_path} > {key}" if self.key_path else key
        )

    def create_error(self, problem: str) -> InputError:
        return InputError(f"{self.key_path}: {problem}" if self.key_path else problem)

    def read_keys(self, allowed: Collection[str]) -> list[str]:
        for key in self._read_mapping():
            if key not in allowed:
                raise self[key].create_error(
                    tr("this name is unknown. Use one of: {names}.", names=", ".join(allowed))
                )
        return list(self._read_mapping())

    def read_list(self, min_length: int = 0, max_length: float = math.inf) -> list[ValidatedValue]:
        if not (isinstance(self.value, list) and min_length <= len(self.value) <= max_length):
            raise self._create_expectation_error(
                tr("a list of at least {least} entries", least=min_length)
                if max_length == math.inf
                else tr("a list of {least} to {most} entries", least=min_length, most=max_length)
            )
        return [
            ValidatedValue(item, f"{self.key_path} {index}")
            for index, item in enumerate(self.value, 1)
        ]

    def read_text(self, pattern: str = ".*") -> str:
        # A lone surrogate is valid in JSON, but cannot be rendered or encoded.
        if not isinstance(self.value, str) or re.search("[\ud800-\udfff]", self.value):
            raise self._create_expectation_error(tr("text"))
        if not re.fullmatch(pattern, self.value, re.DOTALL):
            raise self.create_error(tr("“{value}” is not allowed here.", value=self.value[:40]))
        return self.value

    def read_bool(self) -> bool:
        if not isinstance(self.value, bool):
            raise self._create_expectation_error(tr("true or false"))
        return self.value

    def read_choice(self, choices: Collection[str]) -> str:
        if not (isinstance(self.value, str) and self.value in choices):
            raise self._create_expectation_error(tr("one of {names}", names=", ".join(choices)))
        return self.value

    def read_number(self, low: float, high: float) -> float:
        if type(self.value) not in (int, float) or not low <= self.value <= high:
            raise self._create_expectation_error(
                tr("a number from {low:g} to {high:g}", low=low, high=high)
            )
        return float(self.value)

    def read_integer(self, low: int = 0, high: int = 2**53) -> int:
        if type(self.value) is not int or not low <= self.value <= high:
            raise self._create_expectation_error(
                tr("a whole number from {low} to {high}", low=low, high=high)
            )
        return self.value

    def read_float_array(
        self, *shape: int | None, limit: float = 1e200, allow_null: bool = False
    ) -> FloatArray:
        """Return an array of `shape` with values within ±`limit`.

        None in `shape` matches any length. With `allow_null`, a null becomes NaN.
        """
        try:
            array = np.array(self.value, float)
        except ValueError, TypeError, OverflowError:
            array = np.array(math.nan)
        has_shape = array.ndim == len(shape) and all(
            expected in (None, length) for expected, length in zip(shape, array.shape, strict=True)
        )
        if not (has_shape and ((np.abs(array) <= limit) | (allow_null & np.isnan(array))).all()):
            size = " × ".join("n" if length is None else str(length) for length in shape)
            raise self._create_expectation_error(
                tr("{size} numbers within ±{limit:g}", size=size, limit=limit)
            )
        return array

    def read_integer_array(self, length: int | None, high: int, low: int = 0) -> IntArray:
        array = self.read_float_array(length, limit=high)
        if (array < low).any() or (array != np.floor(array)).any():
            raise self._create_expectation_error(
                tr("whole numbers from {low} to {high}", low=low, high=high)
            )
        return array.astype(np.int64)

    def read_optional[T, D](self, read: Callable[[ValidatedValue], T], default: D) -> T | D:
        """Return `read(self)`, or `default` if the value is missing or null."""
        return read(self) if self else default

    def _read_mapping(self) -> dict[str, Any]:
        if not isinstance(self.value, dict):
            raise self._create_expectation_error(tr("a table of names and values"))
        return self.value

    def _create_expectation_error(self, expectation: str) -> InputError:
        return self.create_error(tr("expected {what}.", what=expectation))


def read_non_negative(field: ValidatedValue, length: int, allow_null: bool = False) -> FloatArray:
    """Return `length` numbers from 0 to `MAX_LOSS`. With `allow_null`, a null becomes NaN."""
    values = field.read_float_array(length, limit=MAX_LOSS, allow_null=allow_null)
    if (values < 0).any():
        raise field.create_error(tr("these numbers cannot be negative."))
    return values


def serialize_settings(settings: Settings) -> dict[str, Any]:
    """Return the `settings` table of a file."""
    return {
        "optimizer": settings.optimizer,
        "lr": settings.lr,
        "l2": settings.l2,
        "batch_size": settings.batch_size,
        "start": settings.start,
        "hidden": settings.hidden,
        "test_fraction": settings.test_fraction,
        "seed": settings.seed,
        "standardize": settings.standardize,
        "degree": settings.degree,
    }


def read_settings(field: ValidatedValue) -> dict[str, Any]:
    """Return the validated training settings that are present in `field`, by name."""
    settings = {}
    for name in field.read_keys(SETTING_SPECS):
        value = field[name].value
        text = (",".join(map(str, value)) or "none") if isinstance(value, list) else str(value)
        try:
            settings[name] = SETTING_SPECS[name].parse(text)
        except InputError as error:
            raise field[name].create_error(str(error)) from error
    return settings


def serialize_display(display: DisplayOptions, class_names: Sequence[str]) -> dict[str, Any]:
    """Return the `display` table of a file, which refers to a class by one of `class_names`."""
    return {
        "view": display.view,
        "exact_view": display.exact_view,
        "shading": display.shading,
        "temperature": display.temperature,
        "arrows": display.show_weight_vectors,
        "extended_lines": display.show_extended_lines,
        "contours": display.show_contours,
        "batch": display.show_batch,
        "snap": display.snap_to_grid,
        "point_numbers": display.point_numbers,
        "heat_class": None if display.heatmap_class is None else class_names[display.heatmap_class],
        "log_loss": display.log_loss,
        "probe": display.query_point,
        "speed": UNLIMITED_SPEED if display.speed == math.inf else display.speed,
        "rival": display.baseline,
        "log_curve": display.show_log_curve,
        "camera": display.camera_angles,
        "surfaces": display.show_probability_surfaces,
        "landscape": display.landscape_axes,
        **_serialize_image_display(display, class_names),
    }


def _serialize_image_display(display: DisplayOptions, class_names: Sequence[str]) -> dict[str, Any]:
    """Return the entries of `IMAGE_DISPLAY_KEYS` whose options differ from the defaults."""
    entries: dict[str, Any] = {}
    if (query := display.image_query) != ImageQuery():
        entries = {"sample": query.sample_index + 1, "strokes": query.strokes, "shift": query.shift}
    if display.compared_classes:
        entries["compared_classes"] = [class_names[label] for label in display.compared_classes]
    return entries


def read_display_options(
    field: ValidatedValue, display: DisplayOptions, class_names: Sequence[str]
) -> DisplayOptions:
    """Return `display` with the options that the table in `field` sets."""
    field.read_keys([*serialize_display(DisplayOptions(), class_names), *IMAGE_DISPLAY_KEYS])

    def read_flag(key: str, default: bool) -> bool:
        return field[key].read_optional(ValidatedValue.read_bool, default)

    return DisplayOptions(
        view=field["view"].read_optional(_read_view_range, display.view),
        shading=field["shading"].read_optional(
            lambda entry: entry.read_choice(SHADINGS), display.shading
        ),
        temperature=field["temperature"].read_optional(
            lambda entry: entry.read_number(TEMPERATURES[0], TEMPERATURES[-1]), display.temperature
        ),
        heatmap_class=field["heat_class"].read_optional(
            lambda entry: class_names.index(entry.read_choice(class_names)), display.heatmap_class
        ),
        query_point=field["probe"].read_optional(
            lambda entry: read_pair(entry, 100 * MAX_COORDINATE), display.query_point
        ),
        speed=field["speed"].read_optional(_read_speed, display.speed),
        baseline=field["rival"].read_optional(
            lambda entry: entry.read_choice(BASELINE_METHODS), display.baseline
        ),
        camera_angles=field["camera"].read_optional(
            lambda entry: read_pair(entry, 360), display.camera_angles
        ),
        landscape_axes=field["landscape"].read_optional(
            _read_landscape_axes, display.landscape_axes
        ),
        exact_view=read_flag("exact_view", display.exact_view),
        snap_to_grid=read_flag("snap", display.snap_to_grid),
        point_numbers=read_flag("point_numbers", display.point_numbers),
        show_weight_vectors=read_flag("arrows", display.show_weight_vectors),
        show_extended_lines=read_flag("extended_lines", display.show_extended_lines),
        show_contours=read_flag("contours", display.show_contours),
        show_batch=read_flag("batch", display.show_batch),
        log_loss=read_flag("log_loss", display.log_loss),
        show_log_curve=read_flag("log_curve", display.show_log_curve),
        show_probability_surfaces=read_flag("surfaces", display.show_probability_surfaces),
        image_query=_read_image_query(field, display.image_query),
        compared_classes=field["compared_classes"].read_optional(
            lambda entry: _read_compared_classes(entry, class_names), display.compared_classes
        ),
    )


def _read_image_query(field: ValidatedValue, default: ImageQuery) -> ImageQuery:
    if not any(field[key] for key in ("sample", "strokes", "shift")):
        return default
    number = field["sample"].read_optional(lambda entry: entry.read_integer(1, MAX_POINTS), 1)
    right, down = field["shift"].read_optional(
        lambda entry: entry.read_integer_array(2, MAX_SAMPLE_SIDE, -MAX_SAMPLE_SIDE).tolist(),
        (0, 0),
    )
    return ImageQuery(
        number - 1, field["strokes"].read_optional(_read_strokes, None), (right, down)
    )


def _read_strokes(field: ValidatedValue) -> tuple[Stroke, ...]:
    strokes: list[Stroke] = []
    vertex_count = 0
    for stroke in field.read_list(0, MAX_STROKE_VERTICES):
        vertices = stroke.read_list(1)
        vertex_count += len(vertices)
        if vertex_count > MAX_STROKE_VERTICES:
            raise field.create_error(
                tr("a drawing has at most {limit:,} vertices.", limit=MAX_STROKE_VERTICES)
            )
        pairs = (vertex.read_list(2, 2) for vertex in vertices)
        strokes.append(tuple((x.read_number(0, 1), y.read_number(0, 1)) for x, y in pairs))
    return tuple(strokes)


def _read_compared_classes(
    field: ValidatedValue, class_names: Sequence[str]
) -> tuple[int, int, int]:
    first, second, third = (
        class_names.index(entry.read_choice(class_names)) for entry in field.read_list(3, 3)
    )
    if len({first, second, third}) < 3:
        raise field.create_error(tr("the three classes must differ."))
    return first, second, third


def read_pair(field: ValidatedValue, limit: float) -> tuple[float, float]:
    """Return two numbers within ±`limit`."""
    first, second = field.read_float_array(2, limit=limit).tolist()
    return first, second


def _read_speed(field: ValidatedValue) -> float:
    return math.inf if field.value == UNLIMITED_SPEED else field.read_number(1, SPEEDS[-2])


def _read_landscape_axes(field: ValidatedValue) -> tuple[int, int, int, int]:
    x_label, x_column, y_label, y_column = field.read_integer_array(4, MAX_CLASSES).tolist()
    return x_label, x_column, y_label, y_column


def _read_view_range(field: ValidatedValue) -> ViewRange:
    view = ViewRange(*field.read_float_array(4).tolist())
    if not view.is_drawable:
        raise field.create_error(tr("each axis must run from a smaller number to a larger one."))
    return view
