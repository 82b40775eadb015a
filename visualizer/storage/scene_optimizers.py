"""The file keys of each optimizer's state. A missing key takes the optimizer's initial value."""

from collections.abc import Callable
from typing import Any, NamedTuple

from visualizer.model.array_types import FloatArray
from visualizer.model.optimizer import Optimizer
from visualizer.model.optimizers import (
    Adam,
    AutoOptimizer,
    GradientDescent,
    Newton,
    StochasticGradientDescent,
)
from visualizer.storage.validation import MAX_LOSS, MAX_STEP, ValidatedValue, read_non_negative


class OptimizerFormat[T: Optimizer](NamedTuple):
    """The conversions between one type of optimizer and its keys."""

    serialize: Callable[[T], dict[str, Any]]
    read: Callable[[ValidatedValue, int], T]  # takes the table and the number of weights


def serialize_optimizer(optimizer: Optimizer) -> dict[str, Any]:
    """Return the `optimizer` table of a checkpoint."""
    return {"name": optimizer.name} | OPTIMIZER_FORMATS[optimizer.name].serialize(optimizer)


def read_optimizer(field: ValidatedValue, weight_count: int) -> Optimizer:
    """Return the optimizer in `field`, whose vectors must have `weight_count` entries."""
    name = field["name"].read_choice(OPTIMIZER_FORMATS)
    optimizer: Optimizer = OPTIMIZER_FORMATS[name].read(field, weight_count)
    return optimizer


def _serialize_auto(auto: AutoOptimizer) -> dict[str, Any]:
    return {
        "steps": auto.step_count,
        "rate": auto.learning_rate,
        "gain": auto.objective_decrease,
        "used_curvature": auto.used_curvature,
    }


def _read_auto(field: ValidatedValue, weight_count: int) -> AutoOptimizer:
    return AutoOptimizer(
        step_count=field["steps"].read_optional(_read_step_count, 0),
        learning_rate=field["rate"].read_optional(_read_scalar, 0.0),
        objective_decrease=field["gain"].read_optional(_read_scalar, 0.0),
        used_curvature=field["used_curvature"].read_optional(ValidatedValue.read_bool, False),
    )


def _serialize_adam(adam: Adam) -> dict[str, Any]:
    return {"steps": adam.step_count, "mean": adam.first_moment, "mean_square": adam.second_moment}


def _read_adam(field: ValidatedValue, weight_count: int) -> Adam:
    def read_moment(entry: ValidatedValue, is_signed: bool) -> FloatArray | float:
        if not entry or isinstance(entry.value, int | float):  # before the first step
            return entry.read_optional(_read_scalar, 0.0)
        if is_signed:
            return entry.read_float_array(weight_count, limit=MAX_LOSS)
        return read_non_negative(entry, weight_count)

    return Adam(
        step_count=field["steps"].read_optional(_read_step_count, 0),
        first_moment=read_moment(field["mean"], is_signed=True),
        second_moment=read_moment(field["mean_square"], is_signed=False),
    )


def _serialize_newton(newton: Newton) -> dict[str, Any]:
    return {"share": newton.step_fraction}


def _read_newton(field: ValidatedValue, weight_count: int) -> Newton:
    return Newton(step_fraction=field["share"].read_optional(_read_scalar, 1.0))


def _read_step_count(field: ValidatedValue) -> int:
    return field.read_integer(0, MAX_STEP)


def _read_scalar(field: ValidatedValue) -> float:
    return field.read_number(0, MAX_LOSS)


OPTIMIZER_FORMATS: dict[str, OptimizerFormat[Any]] = {
    "auto": OptimizerFormat(_serialize_auto, _read_auto),
    "gd": OptimizerFormat(lambda _: {}, lambda *_: GradientDescent()),
    "sgd": OptimizerFormat(lambda _: {}, lambda *_: StochasticGradientDescent()),
    "adam": OptimizerFormat(_serialize_adam, _read_adam),
    "newton": OptimizerFormat(_serialize_newton, _read_newton),
}
