"""Projects the sampled points and the grid through the hidden layers or polynomial features."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from visualizer.common.i18n import tr
from visualizer.model.array_types import FloatArray
from visualizer.model.classifier import Model
from visualizer.model.projection import FeatureProjection
from visualizer.rendering.panels.feature_space.sample import PointSample, select_subset
from visualizer.scene.view_range import Point, ViewRange

MARGIN = 0.06


class ProjectedSample:
    """A sample projected by one model. A pinned `query_point` selects the classes to compare."""

    def __init__(self, sample: PointSample, model: Model, query_point: Point | None) -> None:
        preferred_classes = (
            sample.sort_classes_by_distance(query_point)
            if query_point
            else model.active_classes.tolist()
        )
        self.sample = sample
        self.projection = FeatureProjection.from_model(model, preferred_classes)
        visible_indices = np.flatnonzero(np.isin(sample.dataset.labels, self.projection.classes))
        self.indices = sample.indices[visible_indices]  # into the scene's points
        self.input_dataset = select_subset(sample.dataset, visible_indices)
        positions, logits = self.projection.project_with_logits(self.input_dataset.xy)
        self.projected_dataset = replace(self.input_dataset, xy=positions, equal_axes=False)
        predictions = model.active_classes[logits.argmax(axis=0)]
        self.misclassified = (predictions != self.input_dataset.labels) & model.has_nonzero_output

    @cached_property
    def grid(self) -> FloatArray:
        grid = self.sample.grid
        return self.projection.project_points(grid.reshape(2, -1)).reshape(grid.shape)

    @cached_property
    def axis_titles(self) -> tuple[str, str]:
        names = [self.input_dataset.class_names[label] for label in self.projection.classes]
        titles = [
            tr("Hidden unit {name}", name="h" + "₁₂"[axis])
            if self.projection.is_unit_space
            else f"z({names[axis + 1]}) − z({names[axis]})"
            for axis in range(len(self.projection.axes))
        ]
        return titles[0], titles[1] if len(titles) == 2 else self.input_dataset.axis_titles[1]

    @cached_property
    def bounds(self) -> ViewRange:
        """The range of the points and of 0, where ReLU turns off or two logits are equal."""
        view = ViewRange.from_dataset(self.projected_dataset)
        low = view.low
        high = view.high
        axis_count = len(self.projection.axes)
        if self.projection.is_unit_space:
            high[:axis_count] = np.maximum(high[:axis_count], 1)
            low[:axis_count] = -MARGIN * high[:axis_count]
        else:
            min_extent = np.maximum(2 * MARGIN * view.span[:axis_count], 2)
            low[:axis_count] = np.minimum(low[:axis_count], -min_extent)
            high[:axis_count] = np.maximum(high[:axis_count], min_extent)
        return ViewRange.from_corners(low, high)
