"""The whole window's frame with each chart panel open, at 1920 × 1080."""

from pathlib import Path

import numpy as np
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.frames import measure_frame_rate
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
from visualizer.model.training.settings import TWO_UNIT_HIDDEN_SIZES
from visualizer.rendering.panels.logit_planes.floor import MAX_FLOOR_POINTS
from visualizer.rendering.panels.logit_planes.surfaces import ANIMATED_CELL_COUNT
from visualizer.scene.view_range import ViewRange

# The title, the panel, the settings, and whether the planes show probabilities.
CASES = (
    ("no panel", None, {}, False),
    ("no panel, degree 2", None, {"degree": 2}, False),
    ("network", "network", {}, False),
    ("network, hidden layers", "network", {"hidden": TWO_UNIT_HIDDEN_SIZES}, False),
    ("planes", "planes", {}, False),
    ("planes, probabilities", "planes", {}, True),
    ("planes, degree 2", "planes", {"degree": 2}, False),
    ("landscape", "landscape", {}, False),
    ("inside, degree 2", "inside", {"degree": 2}, False),
    ("inside, hidden layers", "inside", {"hidden": TWO_UNIT_HIDDEN_SIZES}, False),
    ("simplex", "simplex", {}, False),
    ("simplex, hidden layers", "simplex", {"hidden": TWO_UNIT_HIDDEN_SIZES}, False),
    ("calibration", "calibration", {}, False),
    ("calibration, hidden layers", "calibration", {"hidden": TWO_UNIT_HIDDEN_SIZES}, False),
)
CONTOUR_GRID = 60


def main(output_directory: Path) -> None:
    for point_count in (600, 100_000):
        print_heading(
            f"A step and the window's frame with a panel open: {point_count:,} points, 6 classes"
        )
        for title, panel, settings, surfaces in CASES:
            with open_benchmark_window(create_clusters(point_count, 6), **settings) as driver:
                driver.workspace.set_display_options(show_probability_surfaces=surfaces)
                driver.workspace.open_panel(panel)
                run_event_loop(1)  # for the landscape to be computed
                measure_panel(title, panel, driver)


def measure_panel(title: str, panel: str | None, driver: BenchmarkWindow) -> None:
    driver.workspace.model_editor.start_training()
    driver.session.training_controller.timer.blockSignals(True)  # the benchmark takes the steps
    if peer_class := {"planes": Surface, "landscape": Contours}.get(panel):
        peer = peer_class(driver)
        repaint_panel = peer.view.viewport().repaint
        frame_seconds, panel_seconds, peer_seconds = measure_interleaved(
            driver.advance_frame, repaint_panel, peer.advance_frame, rounds=8, burst=4
        )
        print_comparison(title, frame_seconds, "matplotlib", peer_seconds)
        print_comparison("  the panel alone", panel_seconds, "matplotlib", peer_seconds)
        peer.widget.close()
    else:
        print_result(title, format_milliseconds(measure_median_seconds(driver.advance_frame, 0.7)))
    driver.session.training_controller.timer.blockSignals(False)
    print_result("  playing", measure_frame_rate(driver))


class Peer:
    """The panel alone in matplotlib, at the same size. It takes no step and draws no plane."""

    projection: str | None = None

    def __init__(self, driver: BenchmarkWindow) -> None:
        self.workspace = driver.workspace
        self.view = driver.window.central_widget.panel_area.get_view(
            driver.workspace.interaction.panels.selected_id
        )
        self.widget = FigureCanvasQTAgg(Figure())
        self.axes = self.widget.figure.add_subplot(projection=self.projection)
        self.widget.resize(self.view.size())
        self.widget.move(WINDOW_SIZE[0], 0)  # side by side, so that both are really on the screen
        self.widget.show()
        QTest.qWaitForWindowExposed(self.widget)

    def advance_frame(self) -> None:
        self.axes.clear()
        self.plot()
        self.widget.draw()
        QApplication.processEvents()

    def plot(self) -> None:
        raise NotImplementedError


class Surface(Peer):
    """The top logit surface, with as many mesh cells and floor points as the product draws."""

    projection = "3d"

    def plot(self) -> None:
        scene = self.workspace.scene
        grid = _create_grid(scene.display.view, ANIMATED_CELL_COUNT + 1)
        z = scene.run.model.compute_logits(grid.reshape(2, -1)).reshape(-1, *grid.shape[1:])
        max_heights = self.view.chart.height_scale.compute_heights(z).max(axis=0)
        colors = np.array([point_class.color for point_class in scene.dataset.classes])
        self.axes.plot_surface(*grid, max_heights, facecolors=colors[z.argmax(axis=0)])
        xy = scene.dataset.xy[:, :MAX_FLOOR_POINTS]
        labels = scene.dataset.labels[:MAX_FLOOR_POINTS]
        self.axes.scatter(*xy, max_heights.min(), c=labels, s=9)


class Contours(Peer):
    """The same contour levels and trajectory. The losses are computed once, outside the timing."""

    def __init__(self, driver: BenchmarkWindow) -> None:
        super().__init__(driver)
        landscape = self.view.chart.landscape
        self.grid = _create_grid(self.view.chart.transform.view, CONTOUR_GRID)
        self.heights = [landscape.evaluate(row)[0] for row in self.grid.swapaxes(0, 1)]
        self.levels = sorted(level.value for level in landscape.contour_levels)

    def plot(self) -> None:
        self.axes.contourf(*self.grid, self.heights, self.levels)
        self.axes.clabel(self.axes.contour(*self.grid, self.heights, self.levels))
        self.axes.plot(*self.view.chart.trajectory, marker=".")


def _create_grid(view: ViewRange, side: int) -> np.ndarray:
    return np.array(np.meshgrid(*np.linspace(view.low, view.high, side).T))
