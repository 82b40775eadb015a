"""The immutable scene: everything that a scene file stores and that a figure draws."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, Unpack

import numpy as np

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.model.array_types import BoolArray, FloatArray
from visualizer.model.features import get_max_input
from visualizer.model.training.problem import LabeledPoints, TrainingProblem
from visualizer.model.training.run import TrainingRun
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import Dataset
from visualizer.scene.display_changes import DisplayChanges
from visualizer.scene.image_query import ImageQuery
from visualizer.scene.reference_curves import MAX_REFERENCE_CURVES, ReferenceCurve
from visualizer.scene.split import extend_split_keys
from visualizer.scene.view_range import Point, ViewRange

SHADINGS = ("soft", "flat")
SPEEDS = (1, 2, 5, 10, 20, 60, 150, 400, 1000, math.inf)  # steps per second
DEFAULT_SPEED = 60
TEMPERATURES = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.5, 2, 3, 4, 5, 7, 10, 20)


@dataclass(frozen=True)
class DisplayOptions:
    """The rendering options of a scene. None of them affects training."""

    view: ViewRange = field(default_factory=ViewRange)
    exact_view: bool = False  # the user entered `view`, so it is not expanded to fill the plot
    shading: str = "soft"
    temperature: float = 1.0
    show_weight_vectors: bool = False
    show_extended_lines: bool = False
    show_contours: bool = False
    show_batch: bool = False
    snap_to_grid: bool = False  # whether new points are rounded to the grid
    point_numbers: bool = False
    heatmap_class: int | None = None
    log_loss: bool = False
    query_point: Point | None = None  # the pinned query point
    speed: float = DEFAULT_SPEED
    baseline: str | None = None  # the name of a baseline model to draw beside softmax
    show_log_curve: bool = False  # whether the query point panel shows −ln p
    camera_angles: tuple[float, float] = (-30, 28)  # azimuth and elevation in degrees
    show_probability_surfaces: bool = False  # whether the 3D view shows probabilities, not logits
    # The class label and the weight column of the x axis, then those of the y axis.
    landscape_axes: tuple[int, int, int, int] | None = None
    image_query: ImageQuery = field(default_factory=ImageQuery)
    compared_classes: tuple[int, int, int] | None = None  # labels; see `Scene.compared_labels`


@dataclass(frozen=True)
class DatasetParameters:
    """The arguments that generated a built-in dataset, stored so that it can be regenerated."""

    name: str
    count: int | None = None
    noise: float = 1.0
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Scene:
    """A dataset, a training run on it, and their display options."""

    dataset: Dataset
    run: TrainingRun
    display: DisplayOptions
    is_playing: bool = False  # False only while paused; a playing run may have converged
    reference_curves: tuple[ReferenceCurve, ...] = ()
    title: str = ""
    dataset_parameters: DatasetParameters | None = None

    @classmethod
    def from_dataset(
        cls, dataset: Dataset, settings: Settings | None = None, title: str = ""
    ) -> Self:
        """Create an untrained, paused scene of `dataset`. `settings` defaults to `Settings()`."""
        run = TrainingRun.from_problem(
            create_training_problem(dataset, settings or Settings()), len(dataset.classes)
        )
        return cls(dataset, run, DisplayOptions(ViewRange.create_initial(dataset)), title=title)

    @property
    def settings(self) -> Settings:
        return self.run.settings

    @property
    def is_training(self) -> bool:
        return self.is_playing and self.run.stop_reason is None and self.run.can_train

    @property
    def compared_labels(self) -> tuple[int, ...]:
        """The three active classes that a panel compares, by default the first. May be fewer."""
        active_labels = self.run.model.active_classes.tolist()
        labels = self.display.compared_classes
        return labels if labels and {*labels} <= {*active_labels} else tuple(active_labels[:3])

    @property
    def next_point_id(self) -> int:
        return self.run.history.recorded_point_log.next_point_id

    @property
    def user_texts(self) -> list[str]:
        """The user-defined strings that a figure may display."""
        return [
            *self.dataset.class_names,
            *self.dataset.axis_titles,
            *(curve.name for curve in self.reference_curves),
        ]

    @property
    def nbytes(self) -> int:
        return 3 * self.dataset.nbytes + self.run.history.nbytes  # a run copies the points

    @cached_property
    def at_displayed_step(self) -> Scene:
        """A copy for rendering, with the points of the displayed step. `dataset` is not rewound."""
        if (run := self.run.at_displayed_step) is self.run:
            return self
        points = run.points
        # The split of that step is `points.test_mask`, so these keys only have to be well formed.
        split_keys = extend_split_keys(np.empty(0, np.int64), points.labels)
        dataset = replace(
            self.dataset,
            xy=points.x,
            labels=points.labels,
            point_ids=points.point_ids,
            split_keys=split_keys,
        )
        return replace(self, dataset=dataset, run=run)

    def start_training(self) -> Self:
        return replace(self, run=self.run.initialize_weights().clear_stop_reason(), is_playing=True)

    def with_display_options(self, **changes: Unpack[DisplayChanges]) -> Self:
        return replace(self, display=replace(self.display, **changes))

    def with_display_options_from(self, source: Scene) -> Self:
        """Return a copy with the display options of `source` that do not depend on the dataset."""
        display = replace(
            source.display,
            view=self.display.view,
            exact_view=False,
            query_point=None,
            heatmap_class=None,
            landscape_axes=None,
            image_query=ImageQuery(),
            compared_classes=None,
        )
        return replace(self, display=display)

    def with_reference_curve(self, curve: ReferenceCurve) -> Self:
        """Return a copy with `curve` in an unused color. At the limit, the oldest is dropped."""
        retained_curves = self.reference_curves[1 - MAX_REFERENCE_CURVES :]
        color_index = min(
            {*range(MAX_REFERENCE_CURVES)} - {curve.color_index for curve in retained_curves}
        )
        return replace(
            self, reference_curves=(*retained_curves, replace(curve, color_index=color_index))
        )

    def with_initial_weights(self, output: FloatArray, row_mask: BoolArray) -> Self:
        """Return a copy with a new, paused run that starts from the given [W b].

        `row_mask` selects the rows to set from `output`, of shape (C, n + 1).
        """
        run = TrainingRun.from_problem(self.run.problem, len(self.dataset.classes))
        return replace(
            self,
            run=run.apply_edit(run.problem, run.model.with_manual_weights(output, row_mask)),
            is_playing=False,
        )

    def with_dataset(
        self,
        dataset: Dataset,
        old_labels: Sequence[int | None] | None = None,
        add_marker: bool = True,
    ) -> Self:
        """Return a copy whose training continues on `dataset`.

        `old_labels[new]` is a class's previous label, or None for a new class. By default, classes
        were added or removed at the end. `add_marker` marks the edit on the loss curve.
        """
        class_count = len(dataset.classes)
        old_class_count = len(self.dataset.classes)
        has_same_points = dataset.xy is self.dataset.xy and dataset.labels is self.dataset.labels
        if (
            class_count == old_class_count
            and has_same_points
            and dataset.equal_axes == self.dataset.equal_axes
        ):
            return replace(self, dataset=dataset)  # only names, titles or styles differ
        problem = create_training_problem(dataset, self.settings)
        if class_count == old_class_count:
            scene = replace(
                self, dataset=dataset, run=self.run.apply_edit(problem, add_marker=add_marker)
            )
        else:
            labels = old_labels or [
                label if label < old_class_count else None for label in range(class_count)
            ]
            scene = replace(
                self,
                dataset=dataset,
                run=self.run.with_classes(problem, labels),
                display=_remap_display_classes(self.display, labels),
                reference_curves=tuple(
                    _remap_trajectory(curve, labels) for curve in self.reference_curves
                ),
            )
        query_point = self.display.query_point
        has_fewer_points = len(dataset) < len(self.dataset)
        was_on_point = (
            query_point and has_fewer_points and self.dataset.get_labels_at(query_point).size > 0
        )
        if query_point and was_on_point and dataset.get_labels_at(query_point).size == 0:
            # The query point would otherwise keep the erased point's coordinates in a saved file.
            scene = replace(scene, display=replace(scene.display, query_point=None))
        return scene.start_training() if self.is_playing else scene

    def with_settings(self, settings: Settings) -> Self:
        """Return a copy that trains with `settings`. A new architecture starts a new run."""
        problem = create_training_problem(self.dataset, settings)
        run = self.run
        previous = self.settings
        # Weights that were never trained or edited are reinitialized if `start` or `seed` changes.
        has_initial_weights = run.last_step == 0 and not run.model.manual_mask.any()
        has_new_initialization = (settings.start, settings.seed) != (previous.start, previous.seed)
        if settings.architecture == previous.architecture and not (
            has_initial_weights and has_new_initialization
        ):
            return replace(self, run=run.apply_edit(problem))
        scene = self.with_reference_curve(ReferenceCurve.from_run(run)) if run.last_step else self
        scene = replace(scene, run=TrainingRun.from_problem(problem, len(self.dataset.classes)))
        return scene.start_training() if self.is_playing else scene


def _remap_display_classes(
    display: DisplayOptions, old_labels: Sequence[int | None]
) -> DisplayOptions:
    """Return `display` with its class indices updated. `old_labels[new]` is a class's old index."""
    new_labels = {old: new for new, old in enumerate(old_labels) if old is not None}
    heatmap_class = None if display.heatmap_class is None else new_labels.get(display.heatmap_class)
    landscape_axes = None
    if display.landscape_axes:
        x_label, x_column, y_label, y_column = display.landscape_axes
        if x_label in new_labels and y_label in new_labels:
            landscape_axes = new_labels[x_label], x_column, new_labels[y_label], y_column
    compared_classes = None
    if display.compared_classes and {*display.compared_classes} <= new_labels.keys():
        first, second, third = display.compared_classes
        compared_classes = new_labels[first], new_labels[second], new_labels[third]
    return replace(
        display,
        heatmap_class=heatmap_class,
        landscape_axes=landscape_axes,
        compared_classes=compared_classes,
    )


def _remap_trajectory(curve: ReferenceCurve, old_labels: Sequence[int | None]) -> ReferenceCurve:
    """Return `curve` without the trajectory rows of the classes that `old_labels` omits."""
    if curve.trajectory is None:
        return curve
    row_count = curve.trajectory.shape[1]
    rows = [label for label in old_labels if label is not None and label < row_count]
    if len(rows) == row_count:
        return curve
    return replace(curve, trajectory=curve.trajectory[:, rows] if rows else None)


def create_training_problem(dataset: Dataset, settings: Settings) -> TrainingProblem:
    """Split `dataset` into training and test points, and pair them with `settings`."""
    if settings.degree > 1 and dataset.image_shape:
        raise InputError(
            tr(
                "Polynomial features need 2D points. For images the degree must be 1, "
                "not {degree}.",
                degree=settings.degree,
            )
        )
    if settings.degree > 1 and np.abs(dataset.xy).max(initial=0) > get_max_input(settings.degree):
        raise InputError(
            tr(
                "Features of degree {degree} need coordinates within ±{limit:.0e}.",
                degree=settings.degree,
                limit=get_max_input(settings.degree),
            )
        )
    test_mask = dataset.compute_test_mask(settings.test_fraction, settings.seed)
    points = LabeledPoints(dataset.xy, dataset.labels, dataset.point_ids, test_mask)
    return TrainingProblem(points, settings, min_scale=float(dataset.equal_axes))
