"""A training problem: the points, the settings, and the objectives that they define."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from visualizer.common.errors import ProgressCallback, ignore_progress
from visualizer.model.array_types import BoolArray, FloatArray, IntArray
from visualizer.model.baselines import BASELINE_METHODS, BaselineModel
from visualizer.model.chunked_points import FLOAT32_MIN_POINTS, ChunkedPoints
from visualizer.model.classifier import Model
from visualizer.model.features import (
    AXIS_ORIGIN,
    Origin,
    build_shift_matrix,
    compute_polynomial_features,
    get_feature_exponents,
)
from visualizer.model.layers import (
    LayerShapes,
    append_ones_row,
    compute_layer_shapes,
    flatten_layers,
    forward,
)
from visualizer.model.objective import Objective
from visualizer.model.scaling import SAMPLE_SIZE, PixelScaling, RobustScaling, Scaling
from visualizer.model.solver import Solution, find_optimum
from visualizer.model.training.penalty_scaling import PenaltyScaling
from visualizer.model.training.settings import Settings

MIN_RELATIVE_SPREAD = 1e-100  # the solver divides by it, so it must not underflow
MAX_SCALE_RATIO = 30  # of a centered feature's scale to its range
MAX_SAMPLE_VALUES = 400_000
INITIAL_LOGIT_DEVIATION = 0.1  # for images, so that random weights do not hide the learned ones


@dataclass(frozen=True, eq=False)
class LabeledPoints:
    """Labeled points, split into training and test points."""

    x: FloatArray  # n × m: x₁ and x₂, or the pixels of images
    labels: IntArray
    point_ids: IntArray  # ascending, and stable when other points are added or removed
    test_mask: BoolArray

    @property
    def are_images(self) -> bool:
        return len(self.x) > 2

    @cached_property
    def training_count(self) -> int:
        return len(self.labels) - int(np.count_nonzero(self.test_mask))

    @property
    def has_test_points(self) -> bool:
        return self.training_count < len(self.labels)

    @cached_property
    def training_indices(self) -> IntArray:
        return np.flatnonzero(~self.test_mask)

    @cached_property
    def training_data(self) -> tuple[FloatArray, IntArray]:
        if self.has_test_points:
            return self.select_points(~self.test_mask)
        return self.x, self.labels

    @cached_property
    def first_class_samples(self) -> tuple[FloatArray, IntArray]:
        """The inputs and the label of each class's first training sample."""
        labels = self.labels[self.training_indices] if self.has_test_points else self.labels
        classes = np.flatnonzero(np.bincount(labels))
        indices = np.array([np.argmax(labels == label) for label in classes.tolist()], int)
        return self.x[
            :, self.training_indices[indices] if self.has_test_points else indices
        ], classes

    def select_points(self, mask: BoolArray) -> tuple[FloatArray, IntArray]:
        return self.x.compress(mask, axis=1), self.labels[mask]


@dataclass(frozen=True, eq=False)
class TrainingProblem:
    """The points, and the settings to train with."""

    points: LabeledPoints
    settings: Settings
    # With equal axes, this keeps a tiny spread along one axis from being magnified.
    min_scale: float = 0.0

    def get_layer_shapes(self, class_count: int) -> LayerShapes:
        degree = self.settings.degree
        feature_count = len(self.points.x) if degree == 1 else len(get_feature_exponents(degree))
        return compute_layer_shapes(feature_count, *self.settings.hidden, class_count)

    @cached_property
    def robust_origin(self) -> Origin:
        """The origin of the solver's features: each input's median, which outliers do not move."""
        if self.settings.degree == 1 or not self.points.training_count:
            return AXIS_ORIGIN
        x1, x2 = np.quantile(self.points.training_data[0], 0.5, axis=1, method="higher").tolist()
        return x1, x2

    @property
    def origin(self) -> Origin:
        """The origin of the features that the optimizer steps on."""
        return self.robust_origin if self._is_centered else AXIS_ORIGIN

    @property
    def _is_centered(self) -> bool:
        if not self.settings.optimizer_type.uses_standardize_setting:
            return True
        # On centered features, the penalty on axis-unit weights is too steep for a fixed rate.
        return self.settings.standardize and self.settings.l2 == 0

    @cached_property
    def training_data(self) -> tuple[FloatArray, IntArray]:
        """The training points' features about `origin`, and their labels."""
        x, labels = self.points.training_data
        return compute_polynomial_features(x, self.settings.degree, self.origin), labels

    def get_features(self, origin: Origin) -> FloatArray:
        """Return the training points' features about `origin`, one row each."""
        if origin == self.origin:
            return self.training_data[0]
        return compute_polynomial_features(
            self.points.training_data[0], self.settings.degree, origin
        )

    @cached_property
    def input_relative_spread(self) -> float:
        """The `relative_spread` of x₁ and x₂: far below 1 with outliers or collinear inputs."""
        return RobustScaling.from_inputs(
            self.points.training_data[0], l2=0, min_scale=0
        ).relative_spread

    @cached_property
    def axis_scaling(self) -> RobustScaling:
        """The robust scaling of the features in axis units."""
        if self.points.are_images:
            return PixelScaling.from_pixels(self.points.training_data[0], self.settings.l2)
        return RobustScaling.from_inputs(
            self.get_features(AXIS_ORIGIN), self.settings.l2, self.min_scale
        )

    @cached_property
    def robust_scaling(self) -> RobustScaling:
        """The robust scaling of the features about `robust_origin`."""
        if self.settings.degree == 1:
            return self.axis_scaling
        x = self.get_features(self.robust_origin)
        # High powers of small inputs are tiny. An unbounded floor would hide them from the solver.
        min_scale = np.minimum(self.min_scale, MAX_SCALE_RATIO * np.ptp(x, axis=1))
        scaling = RobustScaling.from_inputs(x, 0, min_scale)
        if self.settings.l2 == 0:
            # Powers of nearly collinear inputs can differ by less than rounding, which the
            # features alone would not reveal.
            relative_spread = min(
                scaling.relative_spread, self.input_relative_spread**self.settings.degree
            )
            return replace(scaling, relative_spread=max(relative_spread, MIN_RELATIVE_SPREAD))
        shift = build_shift_matrix(self.settings.degree, self.robust_origin, AXIS_ORIGIN)
        return PenaltyScaling.diagonalize(scaling, shift[:-1, :-1], self.settings.l2)

    @cached_property
    def scaling(self) -> Scaling | None:
        """The scaling of the optimizer's inputs, or None if they are unscaled."""
        if not self.settings.optimizer_type.uses_standardize_setting:
            return self.robust_scaling
        if not self.settings.standardize:
            return None
        if self.points.are_images:
            return PixelScaling.from_pixels(self.training_data[0], l2=0)
        return Scaling.from_standardization(self.training_data[0])

    def estimate_pixel_scaling(self) -> PixelScaling:
        """Return the scaling of a sample of the training images, which is quick at any size."""
        stride = 1 + self.points.training_count * len(self.points.x) // MAX_SAMPLE_VALUES
        sample = self.points.x.take(self.points.training_indices[::stride], axis=1)
        return PixelScaling.from_pixels(sample, self.settings.l2)

    def create_initial_layers(self, class_count: int) -> list[FloatArray]:
        """Return initial layers for features about `origin`, with boundaries among the points."""
        scaling: Scaling
        if self.points.are_images:
            scaling = self.estimate_pixel_scaling()
        else:
            scaling = self.robust_scaling if self._is_centered else self.axis_scaling
        *hidden_shapes, (row_count, column_count) = self.get_layer_shapes(class_count)
        rng = np.random.default_rng(self.settings.seed)
        # He initialization keeps the activations' variance constant across ReLU layers.
        hidden = [rng.normal(0, np.sqrt(2 / (shape[1] - 1)), shape) for shape in hidden_shapes]
        if hidden and len(hidden[-1]) <= 2:
            # A unit that is inactive at every point never learns, and this layer has no spare.
            # So shift each bias until its unit is active at every point.
            x = self.training_data[0][:, :: 1 + self.points.training_count // SAMPLE_SIZE]
            z, _ = forward(hidden, scaling.transform_inputs(x))
            hidden[-1][:, -1] += 1 - z.min(axis=1)
        output = np.zeros((row_count, column_count))
        if self.settings.start == "random" and not hidden:
            output = rng.normal(0, [*[1] * (column_count - 1), 0.5], output.shape)
        layers = [*hidden, output]
        if isinstance(scaling, PixelScaling):
            output *= INITIAL_LOGIT_DEVIATION / np.sqrt(column_count)
            # A constant pixel has no gradient, so it would keep its random weight.
            layers[0][:, :-1][:, scaling.is_constant] = 0
        return scaling.unscale_layers(layers)


class ObjectiveCache:
    """A problem's objectives for the active classes, each created on first use."""

    def __init__(self, problem: TrainingProblem, model: Model) -> None:
        self.problem = problem
        self._model = model
        self.cached_optimum: Solution | None = None
        self.cached_baselines: dict[str, BaselineModel] = {}
        self._test_objectives: dict[Origin, Objective] = {}

    @cached_property
    def train(self) -> Objective:
        points = self.problem.points
        scaling = self.problem.scaling
        # Unscaled inputs may be far too large for float32.
        float32 = scaling is not None and points.training_count >= FLOAT32_MIN_POINTS
        return replace(
            self._create_objective(*self.problem.training_data, scaling, self.problem.origin),
            float32=float32,
        )

    def get_test_objective(self, origin: Origin) -> Objective:
        """Return the objective on the test points, for the features about `origin`."""
        if origin not in self._test_objectives:
            x, labels = self.problem.points.select_points(self.problem.points.test_mask)
            x = compute_polynomial_features(x, self.problem.settings.degree, origin)
            self._test_objectives[origin] = self._create_objective(x, labels, None, origin)
        return self._test_objectives[origin]

    @property
    def robust(self) -> Objective:
        """The training objective, on inputs that are scaled whatever the optimizer."""
        problem = self.problem
        if problem.scaling is problem.robust_scaling:
            return self.train
        x = problem.get_features(problem.robust_origin)
        return self._create_objective(
            x, problem.points.training_data[1], problem.robust_scaling, problem.robust_origin
        )

    def get_optimum(self, progress: ProgressCallback = ignore_progress) -> Solution:
        """Return the linear model's optimum, which every convergence check compares with."""
        if self.cached_optimum is None:
            self.cached_optimum = find_optimum(self.robust, progress)
        return self.cached_optimum

    def get_baseline(
        self, name: str, progress: ProgressCallback = ignore_progress
    ) -> BaselineModel:
        """Return the baseline `name`, fitted to the same features with no hidden layers."""
        if name not in self.cached_baselines:
            problem = replace(
                self.problem, settings=replace(self.problem.settings, hidden=(), optimizer="newton")
            )
            zero_model = Model.create_zeros(
                problem.get_layer_shapes(len(self._model.active_mask)), problem.settings.degree
            )
            zero_model = zero_model.with_classes_activated(*problem.points.training_data)
            objective = ObjectiveCache(problem, zero_model).robust
            layers = [BASELINE_METHODS[name].fit(objective, progress)]
            accuracy = replace(objective, float32=False).evaluate(layers).accuracy
            model = zero_model.with_active_layers(layers, objective.origin)
            self.cached_baselines[name] = BaselineModel(name, model, accuracy)
        return self.cached_baselines[name]

    def _create_objective(
        self, x: FloatArray, labels: IntArray, scaling: Scaling | None, origin: Origin
    ) -> Objective:
        model = self._model
        shapes = self.problem.get_layer_shapes(len(model.active_classes))
        l2 = [np.full(shape, float(self.problem.settings.l2)) for shape in shapes]
        if scaling:
            l2[0][:, :-1] = scaling.scale_penalty(self.problem.settings.l2)
        for layer in l2:
            layer[:, -1] = 0  # biases are not penalized
        rows = labels if model.active_mask.all() else model.class_to_row.take(labels)
        points = ChunkedPoints(scaling.transform_inputs(x) if scaling else append_ones_row(x), rows)
        return Objective(points, shapes, flatten_layers(l2), scaling, origin=origin)
