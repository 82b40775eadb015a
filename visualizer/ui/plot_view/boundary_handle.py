"""Hit-test a linear decision boundary, and compute the weights that drag it."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF

from visualizer.model.array_types import FloatArray
from visualizer.model.classifier import Model
from visualizer.model.regions.linear import LinearRegions
from visualizer.model.scaling import Scaling
from visualizer.rendering.panels.decision_regions import DecisionRegionsChart
from visualizer.scene.scene import Scene

HIT_RADIUS = 6
TRANSLATION_FRACTION = 0.5  # dragging this central part translates; the rest rotates


class BoundaryHandle(NamedTuple):
    """The point at which a boundary is dragged. `start` and `pivot` are in plot pixels."""

    class_pair: tuple[int, int]
    start: FloatArray
    pivot: FloatArray
    is_rotation: bool
    model: Model
    pixel_scaling: Scaling

    @classmethod
    def from_pixel(
        cls, chart: DecisionRegionsChart, scene: Scene, pixel: QPointF
    ) -> BoundaryHandle | None:
        """Return a handle on the linear boundary within `HIT_RADIUS` of `pixel`, or None."""
        partition = chart.get_partition(scene)
        if not (isinstance(partition, LinearRegions) and partition.boundaries):
            return None
        starts, ends = np.array([boundary.line for boundary in partition.boundaries]).swapaxes(0, 1)
        start = np.array([pixel.x(), pixel.y()])
        directions = ends - starts
        offsets = start - starts
        fractions = np.clip(
            np.vecdot(directions, offsets) / (np.vecdot(directions, directions) + 1e-12), 0, 1
        )
        distances = np.hypot(*(offsets - fractions[:, None] * directions).T)
        nearest_index = distances.argmin()
        class_pair = partition.boundaries[nearest_index].class_pair
        if distances[nearest_index] > HIT_RADIUS or not class_pair:
            return None
        midpoint = starts[nearest_index] + directions[nearest_index] / 2
        is_rotation = abs(fractions[nearest_index] - 0.5) > TRANSLATION_FRACTION / 2
        return cls(
            class_pair, start, midpoint, bool(is_rotation), scene.run.model, chart.transform.scaling
        )

    def compute_weights(self, pixel: QPointF) -> FloatArray:
        """Return the output layer [W b], shape (classes, 3), with the handle at `pixel`.

        The change is split equally between the two classes of `class_pair`.
        """
        first_class, second_class = self.class_pair
        (difference,) = self.pixel_scaling.scale_layers(
            [self.model.output_layer[[first_class]] - self.model.output_layer[[second_class]]]
        )
        normal = complex(*difference[0, :2])
        end = np.array([pixel.x(), pixel.y()])
        anchor = self.pivot if self.is_rotation else self.pivot + end - self.start
        if self.is_rotation:  # rotation is multiplication by a unit complex number
            start_angle = np.angle(complex(*(self.start - anchor)))
            end_angle = np.angle(complex(*(end - anchor)))
            normal *= np.exp(1j * (end_angle - start_angle))
        new_difference = np.array(
            [[normal.real, normal.imag, -normal.real * anchor[0] - normal.imag * anchor[1]]]
        )
        (delta,) = self.pixel_scaling.unscale_layers([new_difference - difference])
        output_layer = self.model.output_layer.copy()
        output_layer[[first_class, second_class]] += delta * [[0.5], [-0.5]]
        return output_layer
