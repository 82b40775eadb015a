"""Converts a scene to and from dictionaries and arrays. docs/file-formats.md has the schema."""

from dataclasses import replace
from typing import Any

import numpy as np

from visualizer.common.errors import InputError, ProgressCallback, ignore_progress
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_CLASSES, MAX_COORDINATE, MAX_POINTS, MIN_CLASSES
from visualizer.model.array_types import BoolArray, FloatArray
from visualizer.model.classifier import CenteredLayer, Model
from visualizer.model.features import Origin
from visualizer.model.training.convergence import StopReason
from visualizer.model.training.history import (
    ACCURACY_COLUMN,
    LOSS_COLUMN,
    OBJECTIVE_COLUMN,
    STEP_COLUMN,
    TEST_LOSS_COLUMN,
    Checkpoint,
    TrainingHistory,
)
from visualizer.model.training.point_log import (
    ABSENT_LABEL,
    MAX_CHANGES,
    PointLog,
    allocate_changes,
)
from visualizer.model.training.problem import TrainingProblem
from visualizer.model.training.run import MAX_WEIGHT, TrainingRun
from visualizer.model.training.settings import Settings
from visualizer.scene.class_styles import MARKERS
from visualizer.scene.dataset import Dataset, PointClass
from visualizer.scene.image_shape import ImageShape
from visualizer.scene.reference_curves import MAX_REFERENCE_CURVES, ReferenceCurve
from visualizer.scene.scene import DisplayOptions, Scene, create_training_problem
from visualizer.scene.split import LegacySplit, extend_split_keys
from visualizer.storage.packed_arrays import read_images, serialize_images
from visualizer.storage.scene_migration import migrate_version_1, pin_legacy_split
from visualizer.storage.scene_optimizers import read_optimizer, serialize_optimizer
from visualizer.storage.validation import (
    MAX_LOSS,
    MAX_STEP,
    ValidatedValue,
    read_display_options,
    read_non_negative,
    read_pair,
    read_settings,
    serialize_display,
    serialize_settings,
)

FORMAT_NAME = "softmax-visualizer-scene"
FORMAT_VERSION = 3
MAX_POINT_ID = 2**31 - 2 * MAX_POINTS
MAX_SPLIT_KEY = 2**31 * MAX_CLASSES
CURVE_COLUMNS = {
    "loss": LOSS_COLUMN,
    "test_loss": TEST_LOSS_COLUMN,
    "accuracy": ACCURACY_COLUMN,
    "objective": OBJECTIVE_COLUMN,
}


def serialize_scene(scene: Scene, keep_erased_points: bool = False) -> dict[str, Any]:
    """Return the content of a file for `scene`. Only a private file may `keep_erased_points`."""
    dataset = scene.dataset
    run = scene.run
    history = run.history
    point_log = history.point_log
    checkpoints = [run.checkpoint, *history.checkpoints]
    if not keep_erased_points:
        point_log = point_log.without_erased_points(
            [checkpoint.step for checkpoint in history.checkpoints]
        )
        # An earlier origin is a median, so it may hold the coordinates of an erased point.
        checkpoints = [_shift_origin(entry, run.problem.robust_origin) for entry in checkpoints]
    current_entry, *history_entries = map(_serialize_checkpoint, checkpoints)
    changes = point_log.changes
    legacy_split = dataset.legacy_split
    return {
        "format": FORMAT_NAME,
        "version": FORMAT_VERSION,
        "classes": [
            {"name": point_class.name, "colour": point_class.color, "marker": point_class.marker}
            for point_class in dataset.classes
        ],
        "axes": {"titles": dataset.axis_titles, "equal": dataset.equal_axes},
        "settings": serialize_settings(scene.settings),
        "display": serialize_display(scene.display, dataset.class_names),
        "training": {
            "playing": scene.is_playing,
            "outcome": run.stop_reason,
            "awake_since": run.resumed_at_step,
        },
        "model": current_entry,
        "points": {
            **_serialize_inputs(dataset),
            "class": dataset.labels,
            "serial": dataset.point_ids,
            "split_key": dataset.split_keys,
            "legacy_split": legacy_split
            and {"test_fraction": legacy_split.test_fraction, "seed": legacy_split.seed},
        },
        "ghosts": [
            {
                "name": curve.name,
                "colour": curve.color_index,
                "settings": curve.settings and serialize_settings(curve.settings),
                "points": curve.point_count,
                "step": curve.steps.astype(int),
                "loss": curve.losses,
                "trail": curve.trajectory,
            }
            for curve in scene.reference_curves
        ],
        "history": {
            "edits": history.edit_steps,
            "last_edit": history.last_edit_step,
            "curve": {"step": history.curve[:, STEP_COLUMN].astype(int)}
            | {name: history.curve[:, column] for name, column in CURVE_COLUMNS.items()},
            "checkpoints": history_entries,
            "points_known_from": point_log.first_known_step,
            "point_changes": {
                "step": changes["step"],
                "point": changes["point_id"],
                "was_class": changes["label"],
                "was_x1": changes["x"][:, 0],
                "was_x2": changes["x"][:, 1],
                "was_held_out": changes["is_test"].astype(np.uint8),
            },
        },
    }


def check_version(content: Any, name: str) -> None:
    """Raise `InputError`, naming the file `name`, unless `content` is a supported scene."""
    if not (isinstance(content, dict) and content.get("format") == FORMAT_NAME):
        raise InputError(
            tr("{name} is not a scene file. Open a saved scene or a table.", name=name)
        )
    version = content.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            tr("{name} was saved by a newer Softmax Visualizer. Update to open it.", name=name)
        )


def deserialize_scene(
    content: dict[str, Any], progress: ProgressCallback = ignore_progress
) -> Scene:
    """Return the scene in `content`, migrated to the current version and validated."""
    root = ValidatedValue(content)
    version = root["version"].read_integer(1, FORMAT_VERSION)
    if version == 1:
        root = migrate_version_1(root)
    settings = _read_complete_settings(root["settings"])
    dataset = _read_dataset(root, version)
    if version < 3:
        dataset = pin_legacy_split(dataset, settings)
    problem = create_training_problem(dataset, settings)
    checkpoint = _read_checkpoint(root["model"], problem, len(dataset.classes))
    history = _read_history(root["history"], problem, len(dataset.classes))
    if history.get_checkpoint(checkpoint.step).step != checkpoint.step:
        raise root["model"]["step"].create_error(tr("this step is missing from the history."))
    training = root["training"]
    with np.errstate(all="ignore"):
        run = TrainingRun.from_checkpoint(problem, checkpoint, history)
        run.metrics.compute_metrics()
        if not all(
            evaluation.value <= MAX_LOSS
            for evaluation in (run.train_evaluation, run.test_evaluation)
            if evaluation
        ):
            raise root["model"].create_error(tr("its weights are too large to compute with."))
        run = replace(run, resumed_at_step=training["awake_since"].read_integer(0, checkpoint.step))
        stop_reason = (
            training["outcome"].read_choice(list(StopReason)) if training["outcome"] else None
        )
        if stop_reason == StopReason.DIVERGED:
            run = replace(run, stop_reason=StopReason.DIVERGED)
        elif stop_reason and run.points.training_count:
            # Recomputed, since release 1.0 could store a wrong one.
            run = run.determine_stop_reason(progress)
    display = read_display_options(root["display"], DisplayOptions(), dataset.class_names)
    reference_curves = tuple(
        map(_read_reference_curve, root["ghosts"].read_list(0, MAX_REFERENCE_CURVES))
    )
    return Scene(dataset, run, display, training["playing"].read_bool(), reference_curves)


def _serialize_inputs(dataset: Dataset) -> dict[str, Any]:
    if dataset.image_shape:
        return {"images": serialize_images(dataset.xy, dataset.image_shape)}
    return {"x1": dataset.xy[0], "x2": dataset.xy[1]}


def _read_inputs(points: ValidatedValue) -> tuple[FloatArray, ImageShape | None]:
    """Return the inputs (n × m) in the `points` table, and their image shape if they have one."""
    if points["images"]:
        count = len(points["class"].read_float_array(None))
        return read_images(points["images"], max(count, 1))
    x1 = points["x1"].read_float_array(None, limit=100 * MAX_COORDINATE)
    if len(x1) > MAX_POINTS:
        raise points.create_error(tr("A scene holds at most {limit:,} points.", limit=MAX_POINTS))
    return np.stack([x1, points["x2"].read_float_array(len(x1), limit=100 * MAX_COORDINATE)]), None


def _read_complete_settings(field: ValidatedValue) -> Settings:
    return Settings().with_changes(**read_settings(field))


def _shift_origin(checkpoint: Checkpoint, origin: Origin) -> Checkpoint:
    """Return `checkpoint` with its centered layer, if it has one, for features about `origin`."""
    model = checkpoint.model
    if model.centered is None or model.origin == origin:
        return checkpoint
    weights = model.get_layers(origin)[0].clip(-MAX_WEIGHT, MAX_WEIGHT)
    return checkpoint._replace(model=replace(model, centered=CenteredLayer(origin, weights)))


def _serialize_checkpoint(checkpoint: Checkpoint) -> dict[str, Any]:
    step, model, optimizer = checkpoint
    return {
        "step": step,
        "layers": list(model.layers),
        "centered": model.centered
        and {"origin": model.centered.origin, "weights": model.centered.weights},
        "taking_part": model.active_classes.tolist(),
        "set_by_hand": model.manual_mask.nonzero()[0].tolist(),
        "optimizer": serialize_optimizer(optimizer),
    }


def _read_checkpoint(
    field: ValidatedValue, problem: TrainingProblem, class_count: int
) -> Checkpoint:
    shapes = problem.get_layer_shapes(class_count)

    def read_class_mask(labels: ValidatedValue) -> BoolArray:
        mask = np.zeros(class_count, bool)
        mask[[label.read_integer(0, class_count - 1) for label in labels.read_list()]] = True
        return mask

    entries = zip(field["layers"].read_list(len(shapes), len(shapes)), shapes, strict=True)
    layers = tuple(layer.read_float_array(*shape, limit=MAX_WEIGHT) for layer, shape in entries)
    centered = field["centered"].read_optional(
        lambda entry: _read_centered_layer(entry, shapes[0]), None
    )
    model = Model(
        layers,
        read_class_mask(field["taking_part"]),
        read_class_mask(field["set_by_hand"]),
        problem.settings.degree,
        centered=centered,
    )
    optimizer = read_optimizer(field["optimizer"], sum(layer.size for layer in model.active_layers))
    return Checkpoint(field["step"].read_integer(0, MAX_STEP), model, optimizer)


def _read_centered_layer(field: ValidatedValue, shape: tuple[int, int]) -> CenteredLayer:
    return CenteredLayer(
        origin=read_pair(field["origin"], 100 * MAX_COORDINATE),
        weights=field["weights"].read_float_array(*shape, limit=MAX_WEIGHT),
    )


def _read_history(
    field: ValidatedValue, problem: TrainingProblem, class_count: int
) -> TrainingHistory:
    table = field["curve"]
    curve_steps = _read_steps(table["step"])
    curve = np.empty((len(curve_steps), 1 + len(CURVE_COLUMNS)))
    curve[:, STEP_COLUMN] = curve_steps
    for name, column in CURVE_COLUMNS.items():
        curve[:, column] = read_non_negative(
            table[name], len(curve), allow_null=column == TEST_LOSS_COLUMN
        )
    checkpoints = tuple(
        _read_checkpoint(entry, problem, class_count) for entry in field["checkpoints"].read_list(1)
    )
    steps = [checkpoint.step for checkpoint in checkpoints]
    if (np.diff(steps) <= 0).any() or (curve_steps[0], curve_steps[-1]) != (steps[0], steps[-1]):
        raise field.create_error(tr("its steps are incomplete or out of order."))
    edit_steps = tuple(field["edits"].read_integer_array(None, steps[-1]).tolist())
    first_known_step = field["points_known_from"].read_integer(0, steps[-1])
    changes = _read_point_changes(field["point_changes"], class_count, steps[-1])
    if len(changes) and problem.points.are_images:
        raise field["point_changes"].create_error(tr("An image dataset is read-only."))
    point_log = PointLog(problem.points, changes, first_known_step)
    return TrainingHistory(
        checkpoints,
        curve,
        point_log,
        None,
        edit_steps,
        field["last_edit"].read_integer(0, steps[-1]),
    )


def _read_point_changes(field: ValidatedValue, class_count: int, last_step: int) -> np.ndarray:
    steps = field["step"].read_integer_array(None, last_step)
    if (count := len(steps)) > MAX_CHANGES or (np.diff(steps) < 0).any():
        raise field.create_error(tr("its steps are incomplete or out of order."))
    changes = allocate_changes(count)
    changes["step"] = steps
    changes["point_id"] = field["point"].read_integer_array(count, MAX_POINT_ID)
    changes["label"] = field["was_class"].read_integer_array(
        count, class_count - 1, low=ABSENT_LABEL
    )
    changes["is_test"] = field["was_held_out"].read_integer_array(count, 1)
    for axis, name in enumerate(("was_x1", "was_x2")):
        changes["x"][:, axis] = field[name].read_float_array(count, limit=100 * MAX_COORDINATE)
    return changes


def _read_dataset(root: ValidatedValue, version: int) -> Dataset:
    classes = tuple(
        PointClass(
            entry["name"].read_text(".+"),
            entry["colour"].read_text("#[0-9a-fA-F]{6}"),
            entry["marker"].read_choice(MARKERS),
        )
        for entry in root["classes"].read_list(MIN_CLASSES, MAX_CLASSES)
    )
    if len({point_class.name for point_class in classes}) < len(classes):
        raise root["classes"].create_error(tr("two classes have the same name."))
    points = root["points"]
    xy, image_shape = _read_inputs(points)
    count = xy.shape[1]
    labels = points["class"].read_integer_array(count, len(classes) - 1).astype(np.uint8)
    point_ids = points["serial"].read_integer_array(count, MAX_POINT_ID).astype(np.int32)
    if (np.diff(point_ids) <= 0).any():
        raise points["serial"].create_error(tr("the numbers must rise."))
    x1_title, x2_title = (title.read_text() for title in root["axes"]["titles"].read_list(2, 2))
    if version < 3:
        split_keys = extend_split_keys(np.empty(0, np.int64), labels)
        legacy_split = None
    else:
        split_keys = points["split_key"].read_integer_array(count, MAX_SPLIT_KEY)
        legacy_split = points["legacy_split"].read_optional(_read_legacy_split, None)
    equal_axes = root["axes"]["equal"].read_bool()
    return Dataset(
        classes,
        xy,
        labels,
        point_ids,
        (x1_title, x2_title),
        equal_axes,
        split_keys=split_keys,
        legacy_split=legacy_split,
        image_shape=image_shape,
    )


def _read_legacy_split(field: ValidatedValue) -> LegacySplit:
    return LegacySplit(field["test_fraction"].read_number(0, 1), field["seed"].read_integer())


def _read_reference_curve(field: ValidatedValue) -> ReferenceCurve:
    steps = _read_steps(field["step"])
    return ReferenceCurve(
        steps,
        read_non_negative(field["loss"], len(steps)),
        _read_complete_settings(field["settings"]) if field["settings"] else None,
        field["points"].read_integer(0, MAX_POINTS),
        field["name"].read_text(),
        field["colour"].read_integer(0, MAX_REFERENCE_CURVES - 1),
        field["trail"].read_float_array(None, None, None, limit=MAX_WEIGHT)
        if field["trail"]
        else None,
    )


def _read_steps(field: ValidatedValue) -> FloatArray:
    steps = field.read_integer_array(None, MAX_STEP).astype(float)
    if len(steps) == 0 or (np.diff(steps) < 0).any():
        raise field.create_error(tr("the numbers must rise."))
    return steps
