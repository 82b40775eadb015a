"""The optimizers: rules that update the weights by one step.

To add one, write a class here, list it in `OPTIMIZERS`, give it file keys in
`storage/scene_optimizers.py`, and translate its strings.
"""

from abc import abstractmethod
from dataclasses import dataclass, field
from functools import lru_cache
from typing import ClassVar, Self, override

import numpy as np

from visualizer.common.i18n import mark_for_translation, tr
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.chunked_points import get_rounding_tolerance
from visualizer.model.newton import (
    ACCURATE_RESIDUAL,
    MAX_HALVINGS,
    compute_newton_direction,
    has_sufficient_decrease,
    take_newton_step,
)
from visualizer.model.objective import Evaluation, Objective
from visualizer.model.optimizer import Optimizer, StepResult


@dataclass(frozen=True, eq=False)
class FixedRateOptimizer(Optimizer):
    """An update rule that needs only the gradient, and never the objective's value."""

    @abstractmethod
    def update_theta(
        self, theta: FloatArray, gradient: FloatArray, lr: float
    ) -> tuple[FloatArray, FixedRateOptimizer]:
        """Return `theta` after one step at learning rate `lr`, and the state for the next step."""

    @override
    def take_step(self, objective: Objective, current: Evaluation, lr: float) -> StepResult:
        theta, next_state = self.update_theta(current.theta, current.gradient, lr)
        return StepResult(objective.evaluate_theta(theta), next_state)


@dataclass(frozen=True, eq=False)
class GradientDescent(FixedRateOptimizer):
    """Full-batch gradient descent with a fixed learning rate."""

    name = "gd"
    description = mark_for_translation("the textbook step")

    @override
    def update_theta(
        self, theta: FloatArray, gradient: FloatArray, lr: float
    ) -> tuple[FloatArray, Self]:
        return theta - lr * gradient, self

    @override
    def describe_step(self, lr: float) -> str:
        return f"W ← W − α·dW,  α = {lr:.12g}"


@dataclass(frozen=True, eq=False)
class StochasticGradientDescent(GradientDescent):
    """Gradient descent on one mini-batch of points at a time."""

    name = "sgd"
    description = mark_for_translation("one batch at a time")
    uses_batches = True
    is_non_monotonic = True


@dataclass(frozen=True, eq=False)
class Adam(FixedRateOptimizer):
    """Adam (Kingma and Ba): each weight moves by its mean gradient over its RMS gradient."""

    name = "adam"
    description = mark_for_translation("a rate for each weight")
    is_non_monotonic = True

    BETA_1: ClassVar[float] = 0.9
    BETA_2: ClassVar[float] = 0.999
    EPSILON: ClassVar[float] = 1e-8

    step_count: int = 0
    first_moment: FloatArray | float = 0  # the running mean of the gradients
    # The running mean of the squared gradients.
    second_moment: FloatArray | float = field(default=0, metadata={"unsigned": True})

    @override
    def update_theta(
        self, theta: FloatArray, gradient: FloatArray, lr: float
    ) -> tuple[FloatArray, Adam]:
        first_moment = self.BETA_1 * self.first_moment + (1 - self.BETA_1) * gradient
        second_moment = self.BETA_2 * self.second_moment + (1 - self.BETA_2) * gradient**2
        next_state = Adam(self.step_count + 1, first_moment, second_moment)
        m, v = next_state.compute_corrected_moments()
        return theta - lr * m / (np.sqrt(v) + self.EPSILON), next_state

    def compute_corrected_moments(self) -> tuple[FloatArray, FloatArray]:
        """Return m and v: the two running means, corrected for their initialization at zero."""
        m = np.divide(self.first_moment, 1 - self.BETA_1**self.step_count)
        v = np.divide(self.second_moment, 1 - self.BETA_2**self.step_count)
        return m, v

    @override
    def get_state_vectors(self) -> dict[str, FloatArray]:
        m, v = self.compute_corrected_moments()
        return {"m": m, "v": v}

    @override
    def describe_step(self, lr: float) -> str:
        return tr(
            "W ← W − α·m / (√v + 10⁻⁸),  α = {lr:.12g}. m and v are the bias-corrected running "
            "means of dW and dW²",
            lr=lr,
        )


@dataclass(frozen=True, eq=False)
class Newton(Optimizer):
    """Newton's method with a backtracking line search."""

    name = "newton"
    description = mark_for_translation("uses curvature")
    learning_rate_title = None
    uses_standardize_setting = False
    supports_hidden_layers = False
    relative_step_size = 5

    step_fraction: float = 1  # the latest step, as a fraction of a full Newton step

    @override
    def take_step(self, objective: Objective, current: Evaluation, lr: float) -> StepResult:
        # At the optimum, rounding error alone can reject a step, and halving it gains nothing.
        min_decrease = get_rounding_tolerance(objective.float32) * current.value
        evaluation, step_fraction = take_newton_step(
            objective, current, 1e12, min_decrease, ACCURATE_RESIDUAL
        )
        return StepResult(evaluation, Newton(step_fraction))

    @override
    def describe_step(self, lr: float) -> str:
        return tr("{share:.3g} × Newton's step, −H⁻¹·dW", share=self.step_fraction)

    @property
    @override
    def tolerance(self) -> float | None:
        return 1e-9

    @property
    @override
    def needs_float64(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class AutoOptimizer(Optimizer):
    """Gradient descent that is slow enough to follow, then damped Newton steps to converge."""

    name = "auto"
    description = mark_for_translation(
        "gradient descent that picks its own rate, then adds curvature"
    )
    learning_rate_title = mark_for_translation("Starting rate")
    uses_standardize_setting = False

    WARMUP_STEPS: ClassVar[int] = 60
    MAX_GRADIENT_DESCENT_RATE: ClassVar[float] = 100  # for a step without curvature
    MAX_RATE_GROWTH: ClassVar[float] = 8  # in one step
    POINTS_PER_STRIDE: ClassVar[int] = 20_000
    MAX_STRIDE: ClassVar[int] = 12

    step_count: int = 0  # the sum of the strides
    learning_rate: float = 0  # of the latest step
    objective_decrease: float = 0  # how far that step lowered the objective
    used_curvature: bool = False

    @classmethod
    @override
    def get_stride(cls, point_count: int) -> int:
        return min(max(point_count // cls.POINTS_PER_STRIDE, 1), cls.MAX_STRIDE)

    @override
    def take_step(self, objective: Objective, current: Evaluation, lr: float) -> StepResult:
        is_linear = len(objective.shapes) == 1
        stride = self.get_stride(len(objective.points)) if is_linear else 1
        use_curvature = is_linear and self.step_count >= self.WARMUP_STEPS
        if self.learning_rate:
            rate = self._compute_next_rate(use_curvature, stride)
        else:
            rate = min(stride * lr, self.MAX_GRADIENT_DESCENT_RATE)
        if use_curvature and current.hessian is None:
            current = objective.evaluate(current.layers, with_hessian=True)
        with_hessian = use_curvature and objective.has_cheap_hessian
        min_fraction = 0.25 if use_curvature else 0.5
        for _ in range(MAX_HALVINGS):
            if use_curvature:
                update = compute_newton_direction(objective, current, rate)
            else:
                update = -rate * current.gradient
            candidate = objective.evaluate_theta(current.theta + update, with_hessian)
            if has_sufficient_decrease(objective, current, candidate, min_fraction):
                decrease = max(current.value - candidate.value, 0)
                next_state = AutoOptimizer(self.step_count + stride, rate, decrease, use_curvature)
                return StepResult(candidate, next_state)
            rate /= 2
        return StepResult(current, AutoOptimizer())

    @override
    def describe_step(self, lr: float) -> str:
        if self.used_curvature:
            return tr(
                "a damped Newton step, −(H + I/α)⁻¹·dW, on standardized inputs,  α = {rate:.3g}",
                rate=self.learning_rate,
            )
        return tr(
            "gradient descent on standardized inputs,  α = {rate:.3g}", rate=self.learning_rate
        )

    @override
    def reset_after_edit(self) -> Self:
        return type(self)()  # small steps again, so that a dragged point is followed smoothly

    @override
    def reset_after_convergence(self) -> Self:
        return type(self)() if self.used_curvature else self  # or the probabilities saturate

    @property
    @override
    def tolerance(self) -> float | None:
        return 1e-4 if self.step_count >= self.WARMUP_STEPS else None

    @property
    @override
    def needs_float64(self) -> bool:
        return self.learning_rate > 1e4  # the step would magnify float32's rounding

    def _compute_next_rate(self, use_curvature: bool, stride: int) -> float:
        if not use_curvature:
            return min(self.learning_rate * 1.03**stride, self.MAX_GRADIENT_DESCENT_RATE)
        # Grow the rate faster while the steps make no visible difference.
        growth_factor = 1.15 if self.objective_decrease > 1e-3 else 2
        return min(self.learning_rate * min(growth_factor**stride, self.MAX_RATE_GROWTH), 1e60)


OPTIMIZERS: dict[str, type[Optimizer]] = {
    optimizer_type.name: optimizer_type
    for optimizer_type in (AutoOptimizer, GradientDescent, StochasticGradientDescent, Adam, Newton)
}


def get_batch_indices(step: int, m: int, batch_size: int, seed: int) -> IntArray:
    """Return the indices of the up to `batch_size` points in the batch that follows `step`.

    An epoch visits each of the `m` points once, in an order that depends on `seed`.
    """
    batch_count = -(-m // batch_size)  # rounded up
    epoch, batch_index = divmod(step, batch_count)
    start = batch_index * batch_size
    return np.sort(_shuffle_indices(m, seed, epoch)[start : start + batch_size])


@lru_cache(maxsize=1)
def _shuffle_indices(m: int, seed: int, epoch: int) -> IntArray:
    return np.random.default_rng([seed, epoch]).permutation(m)
