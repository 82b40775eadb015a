"""Test the CSV export of weights, losses and points."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from visualizer.common.errors import ignore_progress
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import Dataset
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import train_run
from visualizer.tables.csv_export import write_losses, write_points, write_weights

XY = np.random.default_rng(0).normal(size=(2, 30))
LABELS = np.arange(30) % 3


def create_trained_scene(step_count, **settings):
    dataset = Dataset.from_arrays(XY, LABELS, ["猫", "=1+1", "a,b", "no points"])
    scene = Scene.from_dataset(dataset, Settings(**settings))
    return replace(scene, run=train_run(scene.run, step_count))


@pytest.fixture
def export_rows(tmp_path):
    def write_and_read_rows(write_csv, scene):
        write_csv(scene, tmp_path / "out.csv", ignore_progress)
        text = (tmp_path / "out.csv").read_text("utf-8")
        assert text.startswith("\ufeff")  # Excel needs the byte order mark to decode UTF-8
        return list(csv.reader(text[1:].splitlines()))

    return write_and_read_rows


def compute_loss(z):
    return np.mean(np.log(np.exp(z).sum(axis=0)) - z[LABELS, np.arange(30)])


def test_weights_keep_full_precision_and_names_are_escaped(export_rows):
    scene = create_trained_scene(9)
    header, *rows = export_rows(write_weights, scene)
    assert header == ["class", "w1", "w2", "b"]
    assert [row[0] for row in rows] == ["猫", "'=1+1", "a,b"]
    assert (
        np.array([row[1:] for row in rows], float).tolist()
        == scene.run.model.output_layer[:3].tolist()
    )


def test_network_can_be_rebuilt_from_exported_weights(export_rows):
    scene = create_trained_scene(9, optimizer="adam", hidden=(4, 3))
    header, *rows = export_rows(write_weights, scene)
    assert header == ["unit", "w1", "w2", "w3", "w4", "b"]
    assert [row[0] for row in rows[3:8:2]] == ["hidden 1.4", "hidden 2.2", "猫"]
    a = XY
    for layer_rows in (rows[:4], rows[4:7], rows[7:]):
        layer = np.array([[float(cell) for cell in row[1:] if cell] for row in layer_rows])
        z = layer[:, :-1] @ a + layer[:, -1:]
        a = np.maximum(z, 0)
    assert compute_loss(z) == pytest.approx(scene.run.train_evaluation.loss)


@pytest.mark.parametrize("fraction", [0, 0.3])
def test_loss_history_has_one_row_per_step(fraction, export_rows):
    scene = create_trained_scene(9, start="zero", test_fraction=fraction)
    header, *rows = export_rows(write_losses, scene)
    assert header == ["step", "loss", "accuracy", "test_loss"]
    assert [row[0] for row in rows] == list("0123456789")
    assert float(rows[0][1]) == pytest.approx(np.log(3))
    run = scene.run
    expected_values = [
        run.train_evaluation.loss,
        run.train_evaluation.accuracy,
        run.test_evaluation.loss if fraction else "",
    ]
    assert rows[-1][1:] == list(map(str, expected_values))


def test_empty_scene_exports_only_headers(export_rows):
    scene = Scene.from_dataset(Dataset.create_empty())
    assert export_rows(write_weights, scene) == [["class", "w1", "w2", "b"]]
    assert len(export_rows(write_points, scene)) == 1
