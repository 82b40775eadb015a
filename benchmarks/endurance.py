"""Simulates a three-hour class at 60 frames a second. Frame time and memory must stay flat.

Every step and edit is performed, but only one frame in `PAINT_INTERVAL` is painted.
"""

import resource
import statistics
from pathlib import Path

import numpy as np

from benchmarks.timing import (
    format_milliseconds,
    measure_median_seconds,
    measure_seconds,
    print_heading,
    print_result,
)
from benchmarks.window import RIGHT, create_clusters, open_benchmark_window
from visualizer.scene.panels import get_table_ids

FRAMES_PER_HALF_HOUR = 30 * 60 * 60
EDIT_INTERVAL = 300
PAINT_INTERVAL = 20


def main(output_directory: Path) -> None:
    print_heading("Three hours: 600 points, 6 classes, an edit every five seconds")
    random = np.random.default_rng(0)
    with open_benchmark_window(create_clusters(600, 6)) as driver:
        workspace = driver.workspace

        def take_step() -> None:
            run = workspace.scene.run
            workspace.model_editor.advance_run(run, run.take_step().clear_stop_reason())

        for half_hour in range(1, 7):
            times = []
            for frame in range(FRAMES_PER_HALF_HOUR):
                if frame % EDIT_INTERVAL == 0:
                    position = random.uniform(-5, 5, 2).tolist()
                    driver.click(*position)
                    driver.click(*position, RIGHT)
                    workspace.open_panel(
                        get_table_ids()[frame // EDIT_INTERVAL % len(get_table_ids())]
                    )
                if frame % PAINT_INTERVAL:
                    take_step()
                else:
                    times.append(measure_seconds(driver.advance_frame))
            megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
            print_result(
                f"after {half_hour / 2:g} h",
                f"{format_milliseconds(statistics.median(times))} a frame, "
                f"{megabytes:.0f} MB at most",
            )

        while workspace.scene.run.step < 1_000_000:
            take_step()
        steps = iter(random.integers(1_000_000, size=300).tolist())
        rewind_seconds = measure_median_seconds(
            lambda: (workspace.model_editor.rewind_to_step(next(steps)), driver.draw())
        )
        print_result("scrubbing after a million steps", format_milliseconds(rewind_seconds))
