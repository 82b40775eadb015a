"""Builds the scene of a lesson step from the step's keys."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from visualizer.common.errors import InputError, ProgressCallback, ignore_progress
from visualizer.common.i18n import LANGUAGES, get_language, tr
from visualizer.common.limits import MAX_CLASSES, MAX_COORDINATE, MIN_CLASSES
from visualizer.lessons.snapshot import MAX_LESSON_POINTS, read_step_scene
from visualizer.model.array_types import FloatArray
from visualizer.model.training.settings import SETTING_SPECS, Settings
from visualizer.scene.calculator import MAX_LOGITS, CalculatorState, ImageInput
from visualizer.scene.dataset import DEFAULT_CLASS_NAMES, Dataset, DatasetKind
from visualizer.scene.interaction_state import (
    ALL_COLUMNS,
    STEP_BLOCKS,
    InteractionState,
    RenderState,
)
from visualizer.scene.open_panels import OpenPanels
from visualizer.scene.panels import (
    MAX_STAGED_PANELS,
    PANELS,
    adapt_panel_ids,
    exclude_primary_panel,
    get_secondary_view_ids,
    get_table_ids,
)
from visualizer.scene.reference_curves import MAX_REFERENCE_CURVES, ReferenceCurve
from visualizer.scene.scene import DatasetParameters, Scene
from visualizer.scene.training_speed import MAX_HEADLESS_STEPS, train_run
from visualizer.storage.builtin_datasets import DATASETS, MAX_NOISE, MIN_POINT_COUNT
from visualizer.storage.opening import ColumnSelection, create_dataset_scene, open_source
from visualizer.storage.scene_migration import is_standardized_in_version_1, pin_legacy_split
from visualizer.storage.validation import ValidatedValue, read_display_options, read_settings

SOURCE_KEYS = ("scene", "data", "count", "noise", "shuffle", "classes", "points")
CONTENT_KEYS = (*SOURCE_KEYS, "weights", "probabilities", "settings", "steps", "ghosts", "display")
INTERACTION_KEYS = (
    "show",
    "panel",
    "blocks",
    "calculator",
    "select",
    "columns",
    "highlight",
    "symbol",
)
SCENE_KEYS = (*CONTENT_KEYS, *INTERACTION_KEYS, "train", "controls")
TRAINING_MODES = ("paused", "next", "next_step", "play", "solve")
PROBABILITY_SYMBOLS = ("a", "ŷ")
CONTROLS = (*SETTING_SPECS, "temperature", "panel")
HIGHLIGHTS = (
    *("z", "t", "a", "a_at_T", "twice", "sigmoids", "hardmax", "y", "y_hat", "dz", "W", "b"),
    *("share", "slope", "samples"),
    *(*STEP_BLOCKS, "point"),
)
CALCULATOR_INPUT_KEYS = ("z", "probabilities", "pixels", "weights")  # of the calculator
MAX_SYNCHRONOUS_SCENE_LENGTH = 300_000  # characters
MAX_INPUT_MAGNITUDE = 1e12
MAX_WORK = 200_000_000  # points × weights × steps: a few seconds
MAX_IMAGE_WORK = 10 * MAX_WORK  # wide matrix products take far less time per weight


@dataclass(frozen=True)
class StepSceneConfig:
    """The keys of a step that define its scene."""

    field: ValidatedValue
    directory: Path  # the base of the lesson's relative paths
    version: int
    uses_zero_weight_values: bool = False  # version 1 computed untrained values from zero weights

    @cached_property
    def panels(self) -> list[str]:
        """The panel IDs of `show`. By default: the main plot, any loss curve, and `panel`."""
        field = self.field
        if field["show"]:
            _reject_keys(field, ("panel",), tr("use either this or {other}.", other="show"))
            names = list(
                dict.fromkeys(item.read_choice(PANELS) for item in field["show"].read_list(1))
            )
            if (count := len(exclude_primary_panel(names))) > MAX_STAGED_PANELS:
                raise field["show"].create_error(
                    tr(
                        "it lists {count} panel IDs besides “plane”; the limit is {limit}.",
                        count=count,
                        limit=MAX_STAGED_PANELS,
                    )
                )
            return names
        if not field["panel"]:
            return ["plane", "loss"]
        has_curve = (
            field["steps"] or field["ghosts"] or self.training_mode in ("next", "play", "solve")
        )
        panel = field["panel"].read_choice([*get_table_ids(), *get_secondary_view_ids()])
        return ["plane", "loss", panel] if has_curve else ["plane", panel]

    @cached_property
    def controls(self) -> list[str]:
        """The visible controls: setting names, "temperature", or "panel" for the panels'
        controls.
        """
        field = self.field["controls"]
        if isinstance(field.value, list):
            return [item.read_choice(CONTROLS) for item in field.read_list(0, 4)]
        default_controls = ["optimizer", "lr", "l2"] if field and field.read_bool() else []
        return [*default_controls, "panel"] if self.field["panel"] else default_controls

    @property
    def has_tab_panel(self) -> bool:
        return any(PANELS[name].is_table for name in self.panels)

    @property
    def uses_calculator(self) -> bool:
        """Whether the text refers to the calculator. A snapshot stores it even when it is
        hidden.
        """
        is_set = self.field["calculator"] and not self.field["scene"]
        return bool(is_set or "calculator" in self.panels)

    @property
    def uses_data_file(self) -> bool:
        return self.field["data"].value not in (None, *DATASETS)

    @property
    def training_mode(self) -> str:
        return self.field["train"].read_choice(TRAINING_MODES) if self.field["train"] else "paused"

    @property
    def is_training_deferred(self) -> bool:
        return self.training_mode in ("next", "next_step")

    @property
    def can_load_synchronously(self) -> bool:
        """Whether the scene is estimated to be cheap enough to build between two frames."""
        field = self.field
        runs = [field, *(field["ghosts"].read_list() if field["ghosts"] else ())]
        steps = sum(run["steps"].value or 0 for run in runs)
        count = field["count"].value or len(field["points"].value or ())
        is_small = (
            count <= 1_000 and len(field["scene"].value or "") <= MAX_SYNCHRONOUS_SCENE_LENGTH
        )
        builtin_dataset = DATASETS.get(field["data"].value)
        has_images = builtin_dataset and builtin_dataset.kind is DatasetKind.IMAGES
        return not (self.uses_data_file or has_images) and is_small and steps <= 100

    def create_render_state(
        self, progress: ProgressCallback = ignore_progress, skip_training: bool = False
    ) -> RenderState:
        """Build a new render state in the current language. `skip_training` is for validation."""
        field = self.field
        scene = initial_scene = _apply_weights(
            field, self._apply_settings(field["settings"], self.load_base_scene())
        )
        if not scene.run.can_train:
            _reject_keys(field, ("ghosts",), tr("training needs points of two classes."))
        for curve_field in (
            field["ghosts"].read_list(0, MAX_REFERENCE_CURVES) if field["ghosts"] else ()
        ):
            curve_field.read_keys(("settings", "steps"))
            reference_scene = self._apply_settings(curve_field["settings"], initial_scene)
            scene = scene.with_reference_curve(
                ReferenceCurve.from_run(
                    _train_scene(curve_field["steps"], reference_scene, progress, skip_training).run
                )
            )
        if field["steps"]:
            scene = _train_scene(field["steps"], scene, progress, skip_training)
        if self.training_mode in ("next_step", "solve") and not scene.run.can_train:
            raise field["train"].create_error(tr("training needs points of two classes."))
        if self.training_mode == "solve" and not scene.run.model.is_linear:
            raise field["train"].create_error(tr("Only the linear model has this."))
        if self.training_mode == "solve" and not skip_training:
            scene = replace(scene, run=scene.run.solve_to_optimum(progress), is_playing=True)
        elif self.training_mode == "play":
            scene = scene.start_training()
        elif self.training_mode == "next_step" or (
            self.uses_zero_weight_values and scene.settings.hidden
        ):
            scene = replace(scene, run=scene.run.initialize_weights())
        elif self.uses_zero_weight_values and scene.run.needs_initialization:
            scene = scene.with_settings(scene.settings.with_changes(start="zero"))
        _ = self.controls  # reading the property validates them
        return _build_render_state(field, scene, self.panels)

    def _apply_settings(self, field: ValidatedValue, scene: Scene) -> Scene:
        if not field:
            return scene
        changes = read_settings(field)
        if self.version == 1 and "optimizer" in changes:
            changes.setdefault("standardize", is_standardized_in_version_1(changes["optimizer"]))
        try:
            settings = scene.settings.with_changes(**changes)
            if self.version < 3 and changes.keys() & {"test_fraction", "seed"}:
                scene = replace(scene, dataset=pin_legacy_split(scene.dataset, settings))
            return scene.with_settings(settings)
        except InputError as error:
            raise field.create_error(str(error)) from error

    def load_base_scene(self) -> Scene:
        """Return the scene from the source keys, before the other keys modify it."""
        field = self.field
        if field["scene"]:
            _reject_keys(field, SOURCE_KEYS[1:], tr("use either this or {other}.", other="scene"))
            return read_step_scene(field["scene"])
        name = field["data"].read_text() if field["data"] else None
        if name not in DATASETS or not DATASETS[name].is_synthetic:
            message = tr("this needs data to name a generated dataset, such as blobs3.")
            _reject_keys(field, ("count", "noise", "shuffle"), message)
        if name is None:
            return Scene.from_dataset(_read_inline_dataset(field))
        _reject_keys(field, ("classes", "points"), tr("use either this or {other}.", other="data"))
        if name in DATASETS:
            count = (
                field["count"].read_integer(MIN_POINT_COUNT, MAX_LESSON_POINTS)
                if field["count"]
                else None
            )
            noise = field["noise"].read_number(0, MAX_NOISE) if field["noise"] else 1.0
            seed = field["shuffle"].read_integer() if field["shuffle"] else 0
            return create_dataset_scene(DatasetParameters(name, count, noise, seed))
        try:
            path = (self.directory / name).absolute()  # so that "-" is a file, not standard input
            scene = open_source(str(path), Settings(), ColumnSelection()).scene
        except InputError as error:
            raise field["data"].create_error(str(error)) from error
        return replace(scene, is_playing=False)


def _reject_keys(field: ValidatedValue, keys: Iterable[str], message: str) -> None:
    """Raise `InputError` with `message` if `field` has any of `keys`.

    An ignored key is an error, because its author would not know why it has no effect.
    """
    for key in keys:
        if field[key]:
            raise field[key].create_error(message)


def _train_scene(
    steps: ValidatedValue, scene: Scene, progress: ProgressCallback, skip_training: bool
) -> Scene:
    cost_per_step = len(scene.dataset) * sum(layer.size for layer in scene.run.model.layers)
    max_work = MAX_IMAGE_WORK if scene.dataset.kind is DatasetKind.IMAGES else MAX_WORK
    count = steps.read_integer(0, min(MAX_HEADLESS_STEPS, max_work // max(cost_per_step, 1)))
    return scene if skip_training else replace(scene, run=train_run(scene.run, count, progress))


def _read_inline_dataset(field: ValidatedValue) -> Dataset:
    rows = field["points"].read_list(0, MAX_LESSON_POINTS) if field["points"] else []
    points = [row.read_list(3, 3) for row in rows]
    names = _read_class_names(field, [point[2].read_integer(1, MAX_CLASSES) for point in points])
    xy = [[x.read_number(-MAX_COORDINATE, MAX_COORDINATE) for x in point[:2]] for point in points]
    labels = [point[2].read_integer(1, len(names)) - 1 for point in points]
    return Dataset.from_arrays(np.array(xy).reshape(-1, 2).T, np.array(labels), names)


def _read_class_names(field: ValidatedValue, class_numbers: list[int]) -> Sequence[str]:
    """Return the names in `classes`, or as many default names as the weights or the points need."""
    if field["classes"]:
        names = [
            _read_class_name(item) for item in field["classes"].read_list(MIN_CLASSES, MAX_CLASSES)
        ]
        if len(set(names)) < len(names):
            raise field["classes"].create_error(tr("two classes have the same name."))
        return names
    if field["weights"]:
        return DEFAULT_CLASS_NAMES[: len(field["weights"].read_list(MIN_CLASSES, MAX_CLASSES))]
    return (
        DEFAULT_CLASS_NAMES[: max(MIN_CLASSES, *class_numbers)]
        if class_numbers
        else Dataset.create_empty().class_names
    )


def _read_class_name(field: ValidatedValue) -> str:
    if not (isinstance(field.value, dict) and field.value):
        return field.read_text(".+")
    names = {code: field[code].read_text(".+") for code in field.read_keys(LANGUAGES)}
    return names.get(get_language()) or next(iter(names.values()))


def _apply_weights(field: ValidatedValue, scene: Scene) -> Scene:
    dataset = scene.dataset
    run = scene.run
    if not run.model.is_linear:
        _reject_keys(field, ("weights", "probabilities"), tr("Only the linear model has this."))
    if not (field["weights"] or field["probabilities"]):
        return scene
    weights: FloatArray = np.zeros(run.model.output_layer.shape)
    if field["weights"]:
        weights = field["weights"].read_float_array(*weights.shape, limit=MAX_INPUT_MAGNITUDE)
    if field["probabilities"]:
        # Such points can have any logits. Apply the minimum-norm change that gives z = ln ŷ.
        x = run.model.compute_inputs(dataset.xy)
        if not len(dataset) or np.linalg.matrix_rank(x) < len(dataset):
            message = tr("this needs one to three different points that are not on one line.")
            raise field["probabilities"].create_error(message)
        z = np.log(_read_probabilities(field["probabilities"], len(dataset), len(weights)))
        weights = weights + np.linalg.lstsq(x.T, z - (weights @ x).T)[0].T
    model = run.model.with_manual_weights(weights, np.ones(len(weights), bool))
    return replace(scene, run=run.apply_edit(run.problem, model))


def _read_probabilities(field: ValidatedValue, *shape: int | None) -> FloatArray:
    values = field.read_float_array(*shape, limit=1)
    if (values <= 0).any():
        raise field.create_error(tr("ŷ must be above 0 and at most 1, since z = ln ŷ."))
    return values


def _build_render_state(field: ValidatedValue, scene: Scene, panels: Sequence[str]) -> RenderState:
    dataset = scene.dataset
    for panel_id in exclude_primary_panel(panels):
        if not PANELS[panel_id].supports_dataset(dataset.kind):
            raise field["show" if field["show"] else "panel"].create_error(
                tr("the panel {name} cannot show this step's kind of data.", name=panel_id)
            )
    if dataset.kind is DatasetKind.IMAGES:
        _reject_keys(field, ("select",), tr("for images, use display.sample."))
    panel_ids = adapt_panel_ids(panels, dataset.kind)
    changes: dict[str, Any] = {"panels": OpenPanels(lesson_ids=panel_ids).with_staged(panel_ids)}
    if field["columns"]:
        changes["columns"] = tuple(
            item.read_choice(ALL_COLUMNS) for item in field["columns"].read_list(1)
        )
    if field["highlight"]:
        changes["highlights"] = tuple(map(_read_highlight, field["highlight"].read_list()))
    if field["symbol"]:
        changes["probability_symbol"] = field["symbol"].read_choice(PROBABILITY_SYMBOLS)
    if field["blocks"]:
        changes["blocks"] = tuple(
            item.read_choice(STEP_BLOCKS) for item in field["blocks"].read_list(1)
        )
    if field["select"]:
        index = field["select"].read_integer(1, len(dataset)) - 1
        changes["selected_point_id"] = int(dataset.point_ids[index])
        if not field["scene"]:  # an embedded scene has its own query point
            scene = scene.with_display_options(query_point=tuple(dataset.xy[:, index].tolist()))
    if field["display"]:
        scene = replace(
            scene,
            display=read_display_options(field["display"], scene.display, dataset.class_names),
        )
    if field["calculator"]:
        changes["calculator"] = _read_calculator(field["calculator"], dataset)
    return RenderState(scene, InteractionState(**changes))


def _read_highlight(field: ValidatedValue) -> str:
    ValidatedValue(field.read_text().rstrip("0123456789"), field.key_path).read_choice(HIGHLIGHTS)
    return field.read_text()


def _read_calculator(field: ValidatedValue, dataset: Dataset) -> CalculatorState:
    field.read_keys((*CALCULATOR_INPUT_KEYS, "true_class", "sigmoids", "shift", "dataset_classes"))
    calculator = CalculatorState(
        show_sigmoids=field["sigmoids"].read_bool() if field["sigmoids"] else False
    )
    if field["dataset_classes"].read_optional(ValidatedValue.read_bool, False):
        calculator = replace(calculator, dataset_classes=dataset.classes)
    if field["shift"]:
        calculator = replace(
            calculator, shift=field["shift"].read_number(-MAX_INPUT_MAGNITUDE, MAX_INPUT_MAGNITUDE)
        )
    for key in ("z", "probabilities", "weights"):
        if field[key]:
            field[key].read_list(MIN_CLASSES, MAX_LOGITS)
    for input_key, conflicting_keys in (
        ("z", CALCULATOR_INPUT_KEYS[1:]),
        ("probabilities", CALCULATOR_INPUT_KEYS[2:]),
    ):
        if field[input_key]:
            _reject_keys(
                field, conflicting_keys, tr("use either this or {other}.", other=input_key)
            )
    if field["z"]:
        calculator = replace(
            calculator,
            z=tuple(field["z"].read_float_array(None, limit=MAX_INPUT_MAGNITUDE).tolist()),
        )
    elif field["probabilities"]:
        z = np.log(_read_probabilities(field["probabilities"], None))
        calculator = replace(calculator, z=tuple(z.tolist()), is_probability_input=True)
    elif field["pixels"] or field["weights"]:
        pixels = field["pixels"].read_integer_array(4, 255).tolist()
        weights = (
            field["weights"]
            .read_float_array(None, len(pixels) + 1, limit=MAX_INPUT_MAGNITUDE)
            .tolist()
        )
        image = ImageInput(tuple(pixels), tuple(map(tuple, weights)))
        calculator = replace(calculator, z=image.logits, image=image)
    if field["true_class"]:
        return replace(
            calculator, true_class=field["true_class"].read_integer(1, len(calculator.z)) - 1
        )
    return calculator
