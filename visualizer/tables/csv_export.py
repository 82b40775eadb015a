"""Writes a scene's points, weights or loss history as a CSV file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from visualizer import tables
from visualizer.common.errors import ProgressCallback
from visualizer.model.training.history import (
    ACCURACY_COLUMN,
    LOSS_COLUMN,
    STEP_COLUMN,
    TEST_LOSS_COLUMN,
)
from visualizer.scene.scene import Scene

CsvWriter = Callable[[Scene, Path, ProgressCallback], None]


def write_points(scene: Scene, path: Path, progress: ProgressCallback) -> None:
    tables.write_points(path, scene.dataset, progress)


def write_weights(scene: Scene, path: Path, progress: ProgressCallback) -> None:
    """Write one row per active class to `path`, after one per hidden unit ("hidden 1.2")."""
    model = scene.run.model
    layers = model.active_layers
    names = [
        f"hidden {depth}.{unit}"
        for depth, layer in enumerate(layers[:-1], 1)
        for unit in range(1, len(layer) + 1)
    ] + [scene.dataset.class_names[label] for label in model.active_classes]
    max_input_count = max(layer.shape[1] for layer in layers) - 1
    weights = np.concatenate(
        [
            np.pad(
                layer[:, :-1],
                ((0, 0), (0, max_input_count + 1 - layer.shape[1])),
                constant_values=np.nan,
            )
            for layer in layers
        ]
    )
    biases = np.concatenate([layer[:, -1] for layer in layers])
    header = [
        "class" if model.is_linear else "unit",
        *(f"w{index + 1}" for index in range(max_input_count)),
        "b",
    ]
    tables.write_table(path, header, [names, *weights.T, biases], progress)


def write_losses(scene: Scene, path: Path, progress: ProgressCallback) -> None:
    curve = scene.run.history.curve
    columns = [
        curve[:, STEP_COLUMN].astype(int),
        *curve[:, [LOSS_COLUMN, ACCURACY_COLUMN, TEST_LOSS_COLUMN]].T,
    ]
    tables.write_table(path, ["step", "loss", "accuracy", "test_loss"], columns, progress)
