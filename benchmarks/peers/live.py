"""What one would write without this product, in plain pyqtgraph or in matplotlib."""

import numpy as np
import pyqtgraph as pg
from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.figure import Figure
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.linear_model import LogisticRegression

from benchmarks.window import WINDOW_SIZE
from visualizer.scene.dataset import Dataset

GRID = 300


class PlainPyqtgraph:
    """A gradient step, a 300 × 300 image of the predicted class, a scatter and a loss curve."""

    def __init__(self, dataset: Dataset) -> None:
        class_count = len(dataset.classes)
        self.x = np.column_stack([dataset.xy.T, np.ones(len(dataset))])
        self.y = np.eye(class_count)[dataset.labels]
        self.weights = np.random.default_rng(0).normal(0, 0.3, (3, class_count))
        axis = np.linspace(-6, 6, GRID)
        self.grid = np.column_stack([np.repeat(axis, GRID), np.tile(axis, GRID), np.ones(GRID**2)])
        self.colors = np.array(
            [pg.intColor(k, class_count).getRgb() for k in range(class_count)], np.uint8
        )
        self.brushes = np.array([pg.mkBrush(*color) for color in self.colors])[dataset.labels]
        self.losses: list[float] = []
        self.widget = pg.GraphicsLayoutWidget()
        plot = self.widget.addPlot()
        self.image = pg.ImageItem()
        self.scatter = pg.ScatterPlotItem(
            *dataset.xy, brush=self.brushes, size=9 if len(dataset) < 3000 else 3, pen=None
        )
        plot.addItem(self.image)
        plot.addItem(self.scatter)
        plot.setRange(xRange=(-6, 6), yRange=(-6, 6))
        self.curve = self.widget.addPlot().plot()
        self.widget.ci.layout.setColumnStretchFactor(0, 3)
        _show_widget(self.widget)

    def advance_frame(self) -> None:
        a = softmax(self.x @ self.weights)
        self.losses.append(-np.log((a * self.y).sum(axis=1)).mean())
        self.weights -= 0.1 * self.x.T @ (a - self.y) / len(a)
        a = softmax(self.grid @ self.weights)
        pixels = self.colors[a.argmax(axis=1)]
        pixels[:, 3] = 110 * a.max(axis=1)
        self.image.setImage(pixels.reshape(GRID, GRID, 4), rect=(-6, -6, 12, 12))
        self.curve.setData(self.losses)
        self.widget.viewport().repaint()
        QApplication.processEvents()

    def edit(self) -> None:
        self.x[0, 0] += 0.01
        self.scatter.setData(*self.x[:, :2].T, brush=self.brushes)
        self.advance_frame()


class Matplotlib:
    """scikit-learn's DecisionBoundaryDisplay and a scatter, redrawn. It takes no training step."""

    def __init__(self, dataset: Dataset) -> None:
        self.x = dataset.xy.T
        self.y = dataset.labels
        self.model = LogisticRegression().fit(self.x, self.y)
        self.widget = FigureCanvasQTAgg(Figure())
        self.axes = self.widget.figure.subplots()
        _show_widget(self.widget)

    def advance_frame(self) -> None:
        self.axes.clear()
        DecisionBoundaryDisplay.from_estimator(
            self.model, self.x, ax=self.axes, response_method="predict", alpha=0.3
        )
        self.axes.scatter(*self.x.T, c=self.y, s=36 if len(self.y) < 3000 else 4)
        self.widget.draw()
        QApplication.processEvents()

    def edit(self) -> None:
        self.model.fit(self.x, self.y)
        self.advance_frame()


def softmax(z: np.ndarray) -> np.ndarray:
    t = np.exp(z - z.max(axis=1, keepdims=True))
    return t / t.sum(axis=1, keepdims=True)


def _show_widget(widget) -> None:
    widget.resize(*WINDOW_SIZE)
    widget.show()
    QTest.qWaitForWindowExposed(widget)
