"""Every other feature, through the window: how long it takes, and how long the window stalls."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QDialog

from benchmarks.timing import format_milliseconds, print_heading, print_result
from benchmarks.window import (
    LEFT,
    NO_BUTTON,
    RIGHT,
    BenchmarkWindow,
    create_clusters,
    open_benchmark_window,
    run_event_loop,
)
from visualizer.export.animation import GIF_SIZE
from visualizer.export.page import PageOptions
from visualizer.scene.editing.document import SceneFile
from visualizer.scene.panels import get_secondary_view_ids, get_table_ids
from visualizer.scene.training_speed import train_run
from visualizer.tables import csv_export

CASES = ((450, 5), (2_500, 32), (80_000, 7), (999_000, 4), (999_000, 32))

Operation = tuple[str, Callable[[], object]]


def main(output_directory: Path) -> None:
    for point_count, class_count in CASES:
        print_heading(
            f"{point_count:,} points, {class_count} classes: the longest stall, then the whole time"
        )
        with open_benchmark_window(create_clusters(point_count, class_count, seed=7)) as driver:
            run = driver.workspace.scene.run
            driver.workspace.model_editor.advance_run(run, train_run(run, 12))
            for name, operation in iter_operations(
                driver, output_directory / f"{point_count}-{class_count}"
            ):
                stall, total = measure_stall(driver, operation)
                print_result(name, f"{format_milliseconds(stall)}{format_milliseconds(total)}")


def measure_stall(driver: BenchmarkWindow, operation: Callable[[], object]) -> tuple[float, float]:
    """Run `operation`, and return the longest gap between timer ticks and the total time."""
    run_event_loop(0.05)
    tick_times = [time.perf_counter()]
    timer = QTimer(interval=2)
    timer.timeout.connect(lambda: tick_times.append(time.perf_counter()))
    timer.start()
    operation()
    driver.session.jobs.wait_for_foreground_jobs()
    while not driver.workspace.render_state.is_complete:
        run_event_loop(0.002)
    driver.draw()
    tick_times.append(time.perf_counter())
    timer.stop()
    return float(np.diff(tick_times).max()), tick_times[-1] - tick_times[0]


def iter_operations(driver: BenchmarkWindow, stem: Path) -> Iterator[Operation]:
    window = driver.window
    workspace = driver.workspace
    jobs = driver.session.jobs

    def get_trigger(name: str) -> Callable[[], None]:
        return lambda: window.action_registry[name].trigger()

    def drag_mouse(button, x2: float) -> None:
        driver.send_mouse_event(QEvent.Type.MouseButtonPress, -7.2, x2, button)
        for x1 in np.linspace(-6, 0, 10).tolist():
            driver.send_mouse_event(QEvent.Type.MouseMove, x1, x2, button)
            run_event_loop(0.003)
        driver.send_mouse_event(QEvent.Type.MouseButtonRelease, 0, x2, button)

    def create_export_operation(
        suffix: str, size: tuple[int, int] = PageOptions.size
    ) -> Callable[[], None]:
        return lambda: window.image_export_controller.export_figure(
            [workspace.scene], PageOptions(size), stem.with_suffix(suffix)
        )

    def save_points() -> None:
        write_points = partial(csv_export.write_points, workspace.scene, stem.with_suffix(".csv"))
        jobs.submit(write_points, owner=window, description="Exporting")

    def save_scene() -> None:
        workspace.document.file = SceneFile(stem.with_suffix(".json"), "", None)
        window.action_registry["save"].trigger()

    def train_for_one_second() -> None:
        workspace.model_editor.start_training()
        run_event_loop(1)
        workspace.model_editor.pause_training()

    def open_export_dialog() -> None:
        window.action_registry["export"].trigger()
        run_event_loop(0.5)
        window.findChild(QDialog).reject()

    yield "play for a second", train_for_one_second
    run_event_loop(1)
    yield "hover", lambda: driver.send_mouse_event(QEvent.Type.MouseMove, 1, 2, NO_BUTTON)
    yield "click", partial(driver.click, 0.3, 0.2)
    yield "autosave", partial(run_event_loop, 1.2)
    yield "spray, ten moves", partial(drag_mouse, LEFT, 5.5)
    yield "erase, ten moves", partial(drag_mouse, RIGHT, 1)
    for name in ("undo", "redo", "zoom_in", "fit", "back"):
        yield name.replace("_", " "), get_trigger(name)
    for panel in reversed(get_table_ids()):
        yield f"open the {panel} tab", partial(workspace.open_panel, panel)
    for panel in get_secondary_view_ids():
        yield f"open the {panel} view", partial(workspace.open_panel, panel)
    workspace.close_selected_panel()
    run_event_loop(1)
    yield "type a weight", partial(workspace.model_editor.set_weight, 0, 0, 1.5)
    yield "hold out test points", partial(workspace.model_editor.update_settings, test_fraction=0.2)
    yield "hidden layers", partial(workspace.model_editor.update_settings, hidden=(25, 25))
    yield "play them for a second", train_for_one_second
    run_event_loop(1)
    yield (
        "the direct model again",
        partial(workspace.model_editor.update_settings, hidden=(), test_fraction=0.0),
    )
    yield "solve", get_trigger("solve")
    yield "open the export dialog", open_export_dialog
    yield "copy the figure", get_trigger("copy")
    yield "export PNG", create_export_operation(".png")
    yield "export PNG, 8000 × 4500", create_export_operation(".png", (8000, 4500))
    yield "export SVG", create_export_operation(".svg")
    yield "export PDF", create_export_operation(".pdf")
    yield "export GIF", create_export_operation(".gif", GIF_SIZE)
    yield "export the points", save_points
    yield "save", save_scene
    yield "open the scene", partial(window.open_controller.open_file, stem.with_suffix(".json"))
    yield "remove a class", get_trigger("remove_class")
    yield "add a class", get_trigger("add_class")
    yield "reset", get_trigger("reset")
    yield "dark theme", get_trigger("theme_dark")
    yield "Chinese", partial(window.appearance.set_language, "zh")
    yield "English", partial(window.appearance.set_language, "en")
    yield "open the table", partial(window.open_controller.open_file, stem.with_suffix(".csv"))
    yield "open a lesson", get_trigger("lesson_rates")
