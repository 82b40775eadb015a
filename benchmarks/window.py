"""The real window, driven by the benchmarks."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.timing import limit_blas_threads
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import DEFAULT_CLASS_NAMES, Dataset
from visualizer.scene.editing.document import Document
from visualizer.scene.scene import Scene
from visualizer.storage.opening import OpenResult
from visualizer.ui.launch import create_main_window

WINDOW_SIZE = (1920, 1080)
LEFT = Qt.MouseButton.LeftButton
RIGHT = Qt.MouseButton.RightButton
NO_BUTTON = Qt.MouseButton.NoButton


def create_clusters(point_count: int, class_count: int, seed: int = 0) -> Dataset:
    """Return overlapping Gaussian clusters on a circle, for the product and its peers alike."""
    random = np.random.default_rng(seed)
    labels = np.arange(point_count) % class_count
    angles = 2 * np.pi * labels / class_count
    xy = 3.5 * np.array([np.cos(angles), np.sin(angles)]) + random.normal(0, 0.9, (2, point_count))
    return Dataset.from_arrays(xy, labels, DEFAULT_CLASS_NAMES[:class_count])


def run_event_loop(duration: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(duration * 1000), loop.quit)
    loop.exec()


class BenchmarkWindow:
    def __init__(self, dataset: Dataset, **settings: object) -> None:
        scene = Scene.from_dataset(dataset, Settings().with_changes(**settings))
        self.window = create_main_window(
            lambda: OpenResult.from_document(Document(scene)), language="en", theme="light"
        )
        self.session, self.workspace = self.window.session, self.window.session.workspace
        self.window.resize(*WINDOW_SIZE)
        self.window.show()
        QTest.qWaitForWindowExposed(self.window)
        self.workspace.set_display_options(query_point=(1.0, 0.5))  # gives Prediction a query point
        run_event_loop(0.2)

    def draw(self, full_repaint: bool = False) -> None:
        """Process events until the picture is painted. By default only changed regions repaint."""
        if full_repaint:
            self.window.update()
        for _ in range(2):  # the views take the frame, and then Qt paints
            QApplication.processEvents()

    def advance_frame(self, full_repaint: bool = False) -> None:
        run = self.workspace.scene.run
        self.workspace.model_editor.advance_run(run, run.take_step().clear_stop_reason())
        self.draw(full_repaint)

    def send_mouse_event(
        self, event_type: QEvent.Type, x1: float, x2: float, button: Qt.MouseButton = LEFT
    ) -> None:
        plot_view = self.window.central_widget.plot_view
        position = QPointF(
            plot_view.chart.transform.map_to_pixel((x1, x2)) + plot_view.chart.plot_rect.topLeft()
        )
        changed = NO_BUTTON if event_type == QEvent.Type.MouseMove else button
        held = NO_BUTTON if event_type == QEvent.Type.MouseButtonRelease else button
        event = QMouseEvent(
            event_type, position, position, changed, held, Qt.KeyboardModifier.NoModifier
        )
        QApplication.sendEvent(plot_view.viewport(), event)

    def click(self, x1: float, x2: float, button: Qt.MouseButton = LEFT) -> None:
        self.send_mouse_event(QEvent.Type.MouseButtonPress, x1, x2, button)
        self.send_mouse_event(QEvent.Type.MouseButtonRelease, x1, x2, button)


@contextmanager
def open_benchmark_window(dataset: Dataset, **settings: object) -> Iterator[BenchmarkWindow]:
    with limit_blas_threads():
        driver = BenchmarkWindow(dataset, **settings)
        yield driver
        driver.window.force_close()
        run_event_loop(0.1)
        driver.window.deleteLater()
        run_event_loop(0.05)
