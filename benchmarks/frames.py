"""Times a live frame, and the latency from a click to the picture, at 1920 × 1080."""

import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent

from benchmarks.peers.live import Matplotlib, PlainPyqtgraph
from benchmarks.timing import (
    format_milliseconds,
    measure_interleaved,
    measure_median_seconds,
    print_comparison,
    print_heading,
    print_result,
)
from benchmarks.window import (
    WINDOW_SIZE,
    BenchmarkWindow,
    create_clusters,
    open_benchmark_window,
    run_event_loop,
)
from visualizer.rendering.chart import Chart
from visualizer.scene.panels import get_table_ids
from visualizer.scene.training_speed import RAMP_STEPS, SLOW_START_STEPS
from visualizer.storage.builtin_datasets import make_dataset

PEERS = (("plain pyqtgraph", PlainPyqtgraph, 20), ("scikit-learn in matplotlib", Matplotlib, 15))
OVERLAYS = {
    "show_weight_vectors": True,
    "show_extended_lines": True,
    "show_contours": True,
    "heatmap_class": 0,
}


def main(output_directory: Path) -> None:
    for point_count, class_count in ((600, 6), (100_000, 10)):
        compare_with_peers(point_count, class_count)
    for point_count, class_count in ((600, 6), (600, 32), (100_000, 10)):
        print_heading(
            f"A live frame with each tab and overlay: {point_count:,} points, {class_count} classes"
        )
        with open_benchmark_window(create_clusters(point_count, class_count)) as driver:
            for panel in get_table_ids():
                driver.workspace.open_panel(panel)
                print_result(
                    panel, format_milliseconds(measure_median_seconds(driver.advance_frame, 0.7))
                )
            driver.workspace.open_panel(get_table_ids()[0])
            for name, value in OVERLAYS.items():
                previous_value = getattr(driver.workspace.scene.display, name)
                driver.workspace.set_display_options(**{name: value})
                print_result(
                    name, format_milliseconds(measure_median_seconds(driver.advance_frame, 0.7))
                )
                driver.workspace.set_display_options(**{name: previous_value})
    print_heading("Hidden layers of 25 and 25: 600 points, 6 classes")
    with open_benchmark_window(create_clusters(600, 6), hidden=(25, 25)) as driver:
        print_result("playing", measure_frame_rate(driver))
    measure_digits()
    print_heading("At 2× scale: 600 points, 6 classes, 3840 × 2160")
    with open_benchmark_window(create_clusters(600, 6)) as driver:
        for _ in range(5):
            driver.window.appearance.step_scale(1)
        driver.window.resize(3840, 2160)
        run_event_loop(0.5)
        print_result(
            "a live frame", format_milliseconds(measure_median_seconds(driver.advance_frame))
        )


def measure_digits() -> None:
    """Time the training of `digits` with the weight images and each image panel visible."""
    for hidden in ((), (25, 25)):
        print_heading(f"digits with the weight images, hidden layers: {hidden or 'none'}")
        settings = {"l2": 0.001, "test_fraction": 0.2, "hidden": hidden}
        with open_benchmark_window(make_dataset("digits"), **settings) as driver:
            view = driver.window.central_widget.primary_area.get_view("weight-images")
            print_result("playing", measure_frame_rate(driver, view.chart))
            for panel in ("probe", "samples", "inside"):
                driver.workspace.model_editor.reset_weights()
                driver.workspace.open_panel(panel)
                frame_seconds = measure_median_seconds(driver.advance_frame, max_repeats=40)
                print_result(panel, format_milliseconds(frame_seconds))


def compare_with_peers(point_count: int, class_count: int) -> None:
    print_heading(f"{point_count:,} points, {class_count} classes, soft shading")
    dataset = create_clusters(point_count, class_count)
    with open_benchmark_window(dataset) as driver:
        rate = measure_frame_rate(driver)
        for name, peer_class, rounds in PEERS:
            peer = peer_class(dataset)
            peer.widget.move(WINDOW_SIZE[0], 0)  # side by side, so that both are visible
            rounds = rounds if point_count < 10_000 else rounds // 5
            measure_in_turn = partial(measure_interleaved, rounds=rounds, burst=4)
            frame_seconds, peer_seconds = measure_in_turn(
                partial(driver.advance_frame, full_repaint=True), peer.advance_frame
            )
            print_comparison(
                "a step and the whole window repainted", frame_seconds, name, peer_seconds
            )
            with drag_point(driver) as move:
                drag, peer_seconds = measure_in_turn(
                    lambda: (move(), driver.advance_frame()), peer.edit
                )
            print_comparison("a dragged point, a step and the picture", drag, name, peer_seconds)
            peer.widget.close()
        with drag_point(driver) as move:
            drag = measure_median_seconds(lambda: (move(), driver.draw()))
        live = measure_median_seconds(driver.advance_frame)
        click = measure_click_latency(driver)
    print_result("a step and what has changed repainted, as live", format_milliseconds(live))
    print_result("from a dragged point to the picture", format_milliseconds(drag))
    print_result("from a click to the picture", format_milliseconds(click))
    print_result("playing", rate)


def measure_click_latency(driver: BenchmarkWindow) -> float:
    positions = iter(np.random.default_rng(0).uniform(-5, 5, (100, 2)).tolist())
    return measure_median_seconds(
        lambda: (driver.click(*next(positions)), driver.draw()), max_repeats=40
    )


@contextmanager
def drag_point(driver: BenchmarkWindow) -> Iterator[Callable[[], object]]:
    path = itertools.cycle(np.linspace(-4, 4, 50).tolist())
    driver.send_mouse_event(QEvent.Type.MouseButtonPress, *driver.workspace.scene.dataset.xy[:, -1])
    yield lambda: driver.send_mouse_event(QEvent.Type.MouseMove, next(path), 1)
    driver.send_mouse_event(QEvent.Type.MouseButtonRelease, 0, 1)


def measure_frame_rate(driver: BenchmarkWindow, chart: Chart | None = None) -> str:
    """Train on the window's own timer for two seconds at the default speed, and format the rate.

    Frames are counted on `chart`, by default the decision plot.
    """
    # Skip the opening steps, which are paced slowly on purpose.
    while driver.workspace.scene.run.step < SLOW_START_STEPS + RAMP_STEPS:
        driver.advance_frame()
    paint_times = []
    chart = chart or driver.window.central_widget.plot_view.chart
    paint_plot_area = chart.paint_plot_area
    chart.paint_plot_area = lambda *arguments: (
        paint_plot_area(*arguments),
        paint_times.append(time.perf_counter()),
    )
    driver.workspace.model_editor.start_training()
    run_event_loop(1.9)
    driver.workspace.model_editor.pause_training()
    del chart.paint_plot_area
    gaps = np.diff(paint_times)
    longest_gap = format_milliseconds(gaps.max()).strip()
    return f"{1 / gaps.mean():9.1f} frames a second, longest gap {longest_gap}"
