"""Create random scenes with an edit history, and compare two scenes exactly."""

from contextlib import suppress
from dataclasses import fields, is_dataclass

import numpy as np

from visualizer.common.errors import InputError
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import Dataset
from visualizer.scene.editing.document import Document
from visualizer.scene.editing.workspace import Workspace
from visualizer.scene.scene import SPEEDS, TEMPERATURES, Scene
from visualizer.scene.training_speed import train_run
from visualizer.scene.view_range import ViewRange

OPTIMIZERS = ("auto", "gd", "sgd", "adam", "newton")
ACTIONS = (
    *["train"] * 3,
    "rewind",
    "add",
    "erase",
    "add_class",
    "remove_class",
    "set_weight",
    "add_curve",
    "solve",
)
CLASS_NAMES = ["猫", "<b>&\"'", "=1+1", "dtype", "two\nlines", "−1", "🐤"]


def train_workspace(workspace, step_count):
    run = workspace.scene.run
    workspace.model_editor.advance_run(run, train_run(run, step_count))


def create_random_scene(seed):
    """Return a scene after random edits. `seed` cycles through the optimizers and model types."""
    rng = np.random.default_rng(seed)

    def choose_value(*choices):
        return choices[rng.integers(len(choices))]

    optimizer = OPTIMIZERS[seed % 5]
    point_count = choose_value(0, 1, 12, 40, 40)
    class_count = choose_value(2, 3, 7)
    settings = Settings(
        optimizer=optimizer,
        lr=choose_value(0.1, 1 / 3, 1e9),
        l2=choose_value(0.0, 0.01),
        batch_size=choose_value(1, 16),
        start=choose_value("zero", "random"),
        hidden=(3, 4) if seed % 3 == 0 and optimizer != "newton" else (),
        test_fraction=choose_value(0.0, 0.3),
        seed=seed,
        standardize=choose_value(True, False),
    )
    scale, offset = choose_value((1, 0), (1e-4, 0), (3600, 1.7e9))
    labels = rng.integers(class_count, size=point_count)
    xy = (rng.normal(size=(2, point_count)) + labels) * scale + offset
    dataset = Dataset.from_arrays(
        xy, labels, CLASS_NAMES[:class_count], ("长度 (cm)", ""), equal_axes=scale == 1
    )
    workspace = Workspace(Document(Scene.from_dataset(dataset, settings)))
    for _ in range(rng.integers(10)):
        scene = workspace.scene
        label = int(rng.integers(len(scene.dataset.classes)))
        action = choose_value(*ACTIONS)
        if action == "train":
            train_workspace(workspace, choose_value(1, 7, 25))
        elif action == "rewind":
            workspace.model_editor.rewind_to_step(int(rng.integers(scene.run.last_step + 1)))
        elif action == "add":
            workspace.dataset_editor.select_class(label)
            workspace.dataset_editor.add_points(rng.normal(size=(2, 3)) * scale + offset)
        elif action == "erase":
            workspace.dataset_editor.erase_points(
                scene.dataset.point_ids[rng.random(len(scene.dataset)) < 0.4]
            )
        elif action == "add_class":
            workspace.dataset_editor.add_class()
        elif action == "remove_class":
            with suppress(InputError):
                workspace.dataset_editor.remove_class(label)
        elif action == "add_curve":
            workspace.model_editor.add_reference_curve()
        elif action == "set_weight" and not settings.hidden:
            workspace.model_editor.set_weight(label, choose_value(0, 1, 2), rng.normal())
        elif action == "solve" and not settings.hidden and scene.run.can_train:
            workspace.model_editor.apply_training_result(
                scene.run, scene.run.solve_to_optimum(), continue_playing=True
            )
    boolean_options = (
        "show_weight_vectors",
        "show_extended_lines",
        "show_contours",
        "show_batch",
        "log_loss",
    )
    workspace.set_display_options(
        view=ViewRange.from_dataset(workspace.scene.dataset).zoom(
            rng.uniform(0.5, 2), (offset, offset)
        ),
        shading=choose_value("soft", "flat"),
        temperature=choose_value(*TEMPERATURES),
        heatmap_class=choose_value(None, 0, 1),
        query_point=choose_value(None, (rng.normal(), 0.1)),
        speed=choose_value(*SPEEDS),
        **{name: choose_value(True, False) for name in boolean_options},
    )
    if choose_value(True, False, False):
        workspace.model_editor.start_training()
    return workspace.scene


def assert_same_scene(first, second):
    """Compare the objects field by field, which detects a field that the file format omits."""
    for name in ("dataset", "display", "settings", "is_playing", "reference_curves"):
        assert_deep_equal(getattr(first, name), getattr(second, name), name)
    assert_same_run(first.run, second.run)


def assert_same_run(first, second):
    for name in ("checkpoint", "stop_reason", "resumed_at_step"):
        assert_deep_equal(getattr(first, name), getattr(second, name), name)
    for name in ("checkpoints", "curve", "point_log", "edit_steps", "last_edit_step"):
        assert_deep_equal(getattr(first.history, name), getattr(second.history, name), name)
    for name in ("train_evaluation", "test_evaluation"):
        expected = getattr(first, name)
        actual = getattr(second, name)
        assert (actual is None) == (expected is None), name
        if expected is not None:
            assert actual.value == expected.value, name
            assert actual.gradient.tolist() == expected.gradient.tolist(), name


def assert_deep_equal(first, second, key_path):
    if is_dataclass(first):
        for name in (field.name for field in fields(first)):
            assert_deep_equal(getattr(first, name), getattr(second, name), f"{key_path}.{name}")
    elif isinstance(first, tuple):
        for index, pair in enumerate(zip(first, second, strict=True)):
            assert_deep_equal(*pair, f"{key_path}[{index}]")
    elif isinstance(first, np.ndarray):
        np.testing.assert_array_equal(first, second, key_path, strict=True)
    else:
        assert first == second, key_path
