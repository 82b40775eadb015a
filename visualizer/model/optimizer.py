"""The optimizer interface: an immutable value that holds the optimizer's state.

A step returns the new weights and the optimizer for the next step, so a rewound run replays
exactly.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

from visualizer.common.i18n import mark_for_translation
from visualizer.model.array_types import FloatArray
from visualizer.model.objective import Evaluation, Objective


class StepResult(NamedTuple):
    """The result of one optimizer step."""

    evaluation: Evaluation
    optimizer: Optimizer  # the state for the next step


@dataclass(frozen=True, eq=False)
class Optimizer(ABC):
    """An update rule. A subclass's fields are its state, and are saved with a scene."""

    name: ClassVar[str]
    description: ClassVar[str]  # a short phrase for the list of optimizers
    # None if the optimizer has no learning rate.
    learning_rate_title: ClassVar[str | None] = mark_for_translation("Learning rate")
    uses_batches: ClassVar[bool] = False
    uses_standardize_setting: ClassVar[bool] = True  # otherwise it always scales its inputs
    supports_hidden_layers: ClassVar[bool] = True
    is_non_monotonic: ClassVar[bool] = False  # whether small increases of the objective are normal
    relative_step_size: ClassVar[int] = 1  # in gradient descent steps; sets the animation speed

    @abstractmethod
    def take_step(self, objective: Objective, current: Evaluation, lr: float) -> StepResult:
        """Take one step on `objective` from the weights of `current`, at learning rate `lr`.

        With `uses_batches`, `current` is the evaluation on this step's batch.
        """

    @abstractmethod
    def describe_step(self, lr: float) -> str:
        """Return the formula of the step that produced this state, at learning rate `lr`."""

    @classmethod
    def get_stride(cls, point_count: int) -> int:
        """Return how many usual steps one step replaces, in a linear model of `point_count` points.

        Steps on many points are slow, so an optimizer may take fewer and longer ones.
        """
        return 1

    def get_state_vectors(self) -> dict[str, FloatArray]:
        """Return the vectors that `describe_step` names, each with the layout of θ."""
        return {}

    def reset_after_edit(self) -> Self:
        """Return the state to continue from after the points or the settings change."""
        return self

    def reset_after_convergence(self) -> Self:
        """Return the state to continue from when training resumes at the optimum."""
        return self

    @property
    def tolerance(self) -> float | None:
        """The distance from the minimum value at which to stop, or None to stop when J stalls."""
        return None

    @property
    def needs_float64(self) -> bool:
        return False
