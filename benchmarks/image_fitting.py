"""Fitting images beside scikit-learn's fastest solver, and the window's stalls on many images."""

import compileall
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, QTimer
from scipy import ndimage

import visualizer
from benchmarks.processes import BENCHMARK_DIRECTORY, PRODUCT, create_process_runner
from benchmarks.solving import find_fastest_peer
from benchmarks.timing import (
    format_milliseconds,
    measure_interleaved,
    print_comparison,
    print_heading,
    print_result,
)
from benchmarks.window import open_benchmark_window, run_event_loop
from visualizer.scene.dataset import Dataset
from visualizer.storage.builtin_datasets import make_dataset

L2 = 0.001
IMAGE_COUNT = 10_000
SIDE = 28


def main(output_directory: Path) -> None:
    warnings.simplefilter("ignore")
    compileall.compile_dir(Path(visualizer.__file__).parent, quiet=1)  # as an install would
    print_heading(f"Images, λ = {L2:g}")
    compare_digits_processes()
    dataset = create_distorted_digits()
    compare_fits(dataset)
    measure_stalls(dataset)


def create_distorted_digits() -> Dataset:
    """Return enlarged, rotated, shifted and noisy digits, which stand in for MNIST."""
    random = np.random.default_rng(0)
    digits = make_dataset("digits")
    indices = random.integers(len(digits), size=IMAGE_COUNT)

    def transform_image(image: np.ndarray) -> np.ndarray:
        angle = random.normal(0, 0.2)
        rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        matrix = rotation * random.uniform(0.33, 0.45)
        offset = 3.5 - matrix @ random.normal((SIDE - 1) / 2, 1, 2)
        return ndimage.affine_transform(
            image, matrix, offset, (SIDE, SIDE), order=1, mode="grid-constant"
        )

    images = np.array([transform_image(image) for image in digits.images[indices]])
    images = np.clip(2.5 * (images * random.normal(1, 0.15, images.shape) - 0.3), 0, 1)
    return Dataset.from_images(np.rint(255 * images) / 255, digits.labels[indices], "0123456789")


def compute_optimum(dataset: Dataset) -> float:
    result = visualizer.fit(dataset.images, dataset.labels, l2=L2)
    return result.loss + L2 / 2 * (result.weights**2).sum()


def compare_digits_processes() -> None:
    dataset = make_dataset("digits")
    solver, _, fit = find_fastest_peer(dataset, compute_optimum(dataset), L2)
    seconds, peer_seconds = measure_interleaved(
        create_process_runner(*PRODUCT, "fit", "digits", "--l2", L2, "--test-fraction", 0),
        create_process_runner(BENCHMARK_DIRECTORY / "peers/digits.py", solver, fit().tol),
        rounds=5,
    )
    print_comparison("fit digits, whole processes", seconds, solver, peer_seconds)


def compare_fits(dataset: Dataset) -> None:
    # newton-cholesky would factor a matrix of 7,850 × 7,850 in every iteration.
    solver, threads, fit = find_fastest_peer(
        dataset, compute_optimum(dataset), L2, ("newton-cg", "lbfgs")
    )
    images = np.ascontiguousarray(dataset.images)
    seconds, peer_seconds = measure_interleaved(
        partial(visualizer.fit, images, dataset.labels, l2=L2),
        partial(run_in_context, threads, fit),
        rounds=2,
    )
    print_comparison(f"{IMAGE_COUNT:,} images of {SIDE} × {SIDE}", seconds, solver, peer_seconds)


def run_in_context(create_context, operation) -> None:
    with create_context():
        operation()


def measure_stalls(dataset: Dataset) -> None:
    """Print the longest gap between timer events during each operation in the window."""
    with open_benchmark_window(dataset, l2=L2, test_fraction=0.2) as driver:
        editor = driver.workspace.model_editor
        run_event_loop(2)
        ticks: list[float] = []
        timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
        timer.start()
        for name, operation, duration in (
            ("training", editor.start_training, 15),
            ("changing λ", partial(editor.update_settings, l2=10 * L2), 2),
            ("changing the split", partial(editor.update_settings, test_fraction=0.1), 2),
            ("rewinding", partial(editor.rewind_to_step, 5), 1),
            ("adding hidden layers", partial(editor.update_settings, hidden=(25, 25)), 1),
            ("training the network", editor.start_training, 3),
        ):
            ticks[:] = [time.perf_counter()]
            operation()
            run_event_loop(duration)
            print_result(f"longest stall, {name}", format_milliseconds(np.diff(ticks).max()))
        timer.stop()
