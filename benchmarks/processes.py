"""Whole processes, from launch to exit: fit, export, the first picture, rest and memory."""

import compileall
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import visualizer
from benchmarks.timing import (
    format_milliseconds,
    measure_interleaved,
    measure_median_seconds,
    print_comparison,
    print_heading,
    print_result,
)
from benchmarks.window import create_clusters
from visualizer import tables

BENCHMARK_DIRECTORY = Path(__file__).parent
PRODUCT = ("-m", "visualizer")
# A child's peak memory starts from its parent's, so a small process stands in between.
MEMORY_PROBE = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Usage(NamedTuple):
    output: list[str]
    megabytes: float


def main(output_directory: Path) -> None:
    compileall.compile_dir(Path(visualizer.__file__).parent, quiet=1)  # as an install would
    files = {
        row_count: write_csv(output_directory, row_count, class_count)
        for row_count, class_count in ((600, 6), (20_000, 12), (100_000, 10), (1_000_000, 10))
    }

    print_heading("Whole processes")
    for row_count, rounds in ((600, 5), (100_000, 5), (1_000_000, 2)):
        fits = (
            create_process_runner(*PRODUCT, "fit", files[row_count]),
            create_process_runner(BENCHMARK_DIRECTORY / "peers/fit.py", files[row_count]),
        )
        seconds, peer_seconds = measure_interleaved(*fits, rounds=rounds)
        print_comparison(
            f"fit, {row_count:,} rows", seconds, "numpy and scikit-learn", peer_seconds
        )
    compare_with_numpy_loop(files[600], "gd")
    compare_with_numpy_loop(files[20_000], "sgd")
    picture = output_directory / "figure.png"
    for row_count, optimizer, rounds in (
        (600, "auto", 7),
        (100_000, "auto", 2),
        (100_000, "newton", 2),
        (1_000_000, "auto", 1),
    ):
        seconds, peer_seconds = measure_interleaved(
            create_process_runner(
                *PRODUCT, "export", files[row_count], "-o", picture, "--optimizer", optimizer
            ),
            create_process_runner(
                BENCHMARK_DIRECTORY / "peers/export.py", files[row_count], picture
            ),
            rounds=rounds,
        )
        print_comparison(
            f"export to PNG, {row_count:,} rows, {optimizer}",
            seconds,
            "scikit-learn and matplotlib",
            peer_seconds,
        )
    compare_with_mlp(files[100_000])
    gif = picture.with_suffix(".gif")
    seconds, peer_seconds = measure_interleaved(
        create_process_runner(*PRODUCT, "export", files[600], "-o", gif),
        create_process_runner(BENCHMARK_DIRECTORY / "peers/animation.py", files[600], gif),
        rounds=3,
    )
    print_comparison("export to GIF, 600 rows", seconds, "matplotlib's FuncAnimation", peer_seconds)
    for kind in ("svg", "pdf"):
        run_export = create_process_runner(
            *PRODUCT, "export", files[600], "-o", picture.with_suffix(f".{kind}")
        )
        print_result(
            f"export to {kind.upper()}, 600 rows",
            format_milliseconds(measure_median_seconds(run_export)),
        )

    print_heading("Launch, rest and memory")
    pairs = [(measure_launch("product"), measure_launch("empty")) for _ in range(9)]
    seconds, peer_seconds = map(statistics.median, zip(*pairs, strict=True))
    print_result(
        "launch to first picture",
        format_time_ratio(seconds, "an empty pyqtgraph window", peer_seconds),
    )
    for work, arguments in (
        ("an empty pyqtgraph window", ("empty", 1)),
        ("the product at rest, after its first demonstration", ("product", 14)),
        ("the product training on a million points", ("product", 5, files[1_000_000])),
    ):
        usage = measure_usage(BENCHMARK_DIRECTORY / "first_picture.py", *arguments)
        print_result(
            work, f"{usage.megabytes:9.0f} MB at most, {float(usage.output[-1]):.2%} of a core"
        )

    print_heading("Reading a million rows")
    path = files[1_000_000]
    loadtxt = partial(np.loadtxt, path, delimiter=",", skiprows=1)
    seconds, peer_seconds = measure_interleaved(partial(read_points, path), loadtxt, rounds=3)
    print_result("time", format_time_ratio(seconds, "numpy.loadtxt", peer_seconds))
    print_result(
        "memory of the whole fit",
        f"{measure_usage(*PRODUCT, 'fit', path).megabytes:9.0f} MB at most",
    )


def compare_with_numpy_loop(path: Path, optimizer: str) -> None:
    steps = 10_000
    options = ("--optimizer", optimizer, "--steps", steps)
    seconds, peer_seconds = measure_interleaved(
        create_process_runner(*PRODUCT, "fit", path, *options, "--lr", 0.1),
        create_process_runner(BENCHMARK_DIRECTORY / f"peers/{optimizer}.py", path, steps),
        rounds=5,
    )
    work = f"fit, {steps:,} steps of {optimizer}, {int(path.stem):,} rows"
    print_comparison(work, seconds, "a numpy loop", peer_seconds)


def compare_with_mlp(path: Path) -> None:
    fits = (
        create_process_runner(*PRODUCT, "fit", path, "--hidden", "25,25", "--json"),
        create_process_runner(BENCHMARK_DIRECTORY / "peers/network.py", path),
    )
    seconds, peer_seconds = measure_interleaved(*fits, rounds=1)
    print_comparison("fit --hidden 25,25, 100,000 rows", seconds, "MLPClassifier", peer_seconds)
    accuracy, peer_accuracy = (json.loads(fit().stdout)["accuracy"] for fit in fits)
    print_result("  accuracy", f"{accuracy:12.2%}  beside {peer_accuracy:.2%}")


def format_time_ratio(seconds: float, peer: str, peer_seconds: float) -> str:
    peer_time = format_milliseconds(peer_seconds).strip()
    ratio = seconds / peer_seconds
    return f"{format_milliseconds(seconds)}  {ratio:6.2f}× the time of {peer} ({peer_time})"


def write_csv(directory: Path, row_count: int, class_count: int) -> Path:
    dataset = create_clusters(row_count, class_count)
    path = directory / f"{row_count}.csv"
    np.savetxt(
        path,
        np.vstack([dataset.xy, dataset.labels]).T,
        "%.6f,%.6f,%d",
        header="x,y,label",
        comments="",
    )
    return path


def read_points(path: Path) -> None:
    table = tables.read_table(path)
    tables.extract_points(table, tables.select_columns(table))


def build_python_command(*arguments: object) -> list[str]:
    return [sys.executable, *map(str, arguments)]


def create_process_runner(*arguments: object) -> Callable[[], subprocess.CompletedProcess]:
    return partial(
        subprocess.run, build_python_command(*arguments), check=True, capture_output=True
    )


def measure_usage(*arguments: object) -> Usage:
    command = build_python_command("-c", MEMORY_PROBE, *build_python_command(*arguments))
    *output, peak = subprocess.run(
        command, check=True, capture_output=True, text=True
    ).stdout.split()
    return Usage(output, int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6)


def measure_launch(window_kind: str) -> float:
    start = time.perf_counter()
    with subprocess.Popen(
        build_python_command(BENCHMARK_DIRECTORY / "first_picture.py", window_kind, 0),
        stdout=subprocess.PIPE,
    ) as child:
        child.stdout.readline()
        duration = time.perf_counter() - start
        child.communicate()
    return duration
