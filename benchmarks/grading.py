"""Grades 300 submissions against a key of 200 points and 1,000 steps. The budget is 3 seconds."""

import time
from collections import Counter
from pathlib import Path

import numpy as np

from visualizer.analysis.fitting import DEFAULT_FIT_SETTINGS, fit_scene
from visualizer.grading.answer_key import AnswerKey
from visualizer.grading.grader import find_submissions, grade_files
from visualizer.model.training.history import LOSS_COLUMN
from visualizer.scene.scene import DatasetParameters, Scene
from visualizer.storage.opening import create_dataset_scene

SUBMISSION_COUNT = 300
STEP_COUNT = 1_000
# 0.137 is in no list of known mistakes, so those submissions cause every replay and an estimate.
LEARNING_RATES = (0.1, 0.1, 0.1, 0.2, 0.137)
LOG_INTERVALS = (None, 100, 1)  # None submits the weights


def train_scene(learning_rate: float) -> Scene:
    """Return the homework problem, trained at `learning_rate`."""
    settings = DEFAULT_FIT_SETTINGS.with_changes(optimizer="gd", lr=learning_rate)
    return fit_scene(create_dataset_scene(DatasetParameters("blobs4", 200), settings), STEP_COUNT)


def format_submission(scene: Scene, log_interval: int | None) -> str:
    """Return the weights of `scene`, or its loss at every `log_interval` steps."""
    if log_interval is None:
        return np.array2string(scene.run.model.output_layer, precision=5)
    losses = list(enumerate(scene.run.history.curve[:, LOSS_COLUMN]))[::log_interval]
    return "\n".join(f"step {step}: loss {loss:.5f}" for step, loss in losses)


def main(directory: Path) -> None:
    """Write the submissions below `directory`, and print the time to grade them."""
    scenes = {rate: train_scene(rate) for rate in set(LEARNING_RATES)}
    submissions = directory / "submissions"
    submissions.mkdir()
    for index in range(SUBMISSION_COUNT):
        scene = scenes[LEARNING_RATES[index % len(LEARNING_RATES)]]
        text = format_submission(scene, LOG_INTERVALS[index % len(LOG_INTERVALS)])
        (submissions / f"{index}.txt").write_text(text, encoding="utf-8")
    start = time.process_time()
    key = AnswerKey(train_scene(LEARNING_RATES[0]))
    grades = grade_files(key, find_submissions([submissions]))
    seconds = time.process_time() - start
    counts = dict(Counter(str(grade.diagnosis or grade.status) for grade in grades))
    print(
        f"{len(grades)} submissions, {len(key.scene.dataset)} points: {seconds:.2f} s CPU {counts}"
    )
