"""The correct and the mistaken ways to run the key's training."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from visualizer.common.i18n import tr
from visualizer.grading.results import Diagnosis
from visualizer.model.training.run import TrainingRun

FIXED_RATE_OPTIMIZERS = ("gd", "sgd", "adam")
# Tried before any estimate, which can fail for a rate at which training oscillates.
COMMON_LEARNING_RATES = (0.1, 0.5, 1.0)
LEARNING_RATE_FACTORS = (2, 0.5)
COMMON_PENALTIES = (0.01,)


@dataclass(frozen=True)
class UpdateRule:
    """The parameters that determine a run's weights. Equal rules share one replay."""

    learning_rate: float
    l2: float
    gradient_factor: float = 1
    updates_bias: bool = True
    penalizes_bias: bool = False

    def convert_from_sigmoid(self) -> Self:
        """Return the two-class softmax rule that equals this rule applied to one sigmoid."""
        return replace(self, learning_rate=self.learning_rate / 2, l2=self.l2 * 2)


class Variant(NamedTuple):
    """An update rule, and the way in which its loss is reported."""

    rule: UpdateRule
    diagnosis: Diagnosis | None = None  # None for a correct variant
    description: str = ""
    loss_factor: float = 1
    penalty_factor: float = 1
    is_sigmoid: bool = False

    def convert_from_sigmoid(self) -> Self:
        """Return this variant as it applies to one sigmoid for two classes."""
        return self._replace(rule=self.rule.convert_from_sigmoid(), is_sigmoid=True)


def list_correct_variants(run: TrainingRun) -> list[Variant]:
    """Return the key's own variant and, for two classes, that of one sigmoid."""
    return _add_sigmoid_variants([Variant(UpdateRule(run.settings.lr, run.settings.l2))], run)


def list_mistaken_variants(run: TrainingRun) -> list[Variant]:
    """Return a variant for each known mistake that applies to the settings of `run`."""
    return _add_sigmoid_variants(list(_generate_mistakes(run)), run)


def _add_sigmoid_variants(variants: list[Variant], run: TrainingRun) -> list[Variant]:
    if len(run.model.active_classes) != 2 or not run.model.is_linear:
        return variants
    return variants + [variant.convert_from_sigmoid() for variant in variants]


def create_learning_rate_variant(rule: UpdateRule, learning_rate: float) -> Variant:
    """Return the mistake of using `learning_rate` instead of that of `rule`."""
    description = tr(
        "learning rate {actual:g}; expected {expected:g}",
        actual=learning_rate,
        expected=rule.learning_rate,
    )
    return Variant(replace(rule, learning_rate=learning_rate), Diagnosis.LEARNING_RATE, description)


def create_penalty_variant(rule: UpdateRule, l2: float) -> Variant:
    """Return the mistake of using the penalty `l2` instead of that of `rule`."""
    description = tr("L2 penalty {actual:g}; expected {expected:g}", actual=l2, expected=rule.l2)
    return Variant(replace(rule, l2=l2), Diagnosis.PENALTY, description)


def _generate_mistakes(run: TrainingRun) -> Iterator[Variant]:
    settings = run.settings
    rule = UpdateRule(settings.lr, settings.l2)
    point_count = run.points.training_count
    for base in (10, 2):
        description = tr("logarithms to base {base}; expected the natural logarithm", base=base)
        yield Variant(rule, Diagnosis.LOG_BASE, description, 1 / math.log(base))
    description = tr("the sum over the points; expected the mean")
    yield Variant(rule, Diagnosis.SUM_INSTEAD_OF_MEAN, description, point_count, point_count)
    has_fixed_rate = settings.optimizer in FIXED_RATE_OPTIMIZERS
    if has_fixed_rate:
        batch_size = (
            point_count if run.batch_indices is None else min(settings.batch_size, point_count)
        )
        sum_rule = replace(rule, gradient_factor=batch_size, l2=rule.l2 / batch_size)
        for factor in (point_count, 1):
            yield Variant(sum_rule, Diagnosis.SUM_INSTEAD_OF_MEAN, description, factor, batch_size)
        description = tr("adding the gradient; expected subtracting it")
        yield Variant(replace(rule, gradient_factor=-1), Diagnosis.GRADIENT_SIGN, description)
    if has_fixed_rate and run.model.is_linear:
        description = tr("a bias that is never updated; expected an update at every step")
        yield Variant(replace(rule, updates_bias=False), Diagnosis.BIAS_NOT_UPDATED, description)
    if has_fixed_rate:
        rates = [float(f"{settings.lr * factor:.12g}") for factor in LEARNING_RATE_FACTORS]
        for rate in dict.fromkeys([*rates, *COMMON_LEARNING_RATES]):
            if rate != settings.lr:
                yield create_learning_rate_variant(rule, rate)
    penalties = [factor * rule.l2 for factor in (0, 2, 0.5, 1 / point_count)]
    for l2 in penalties if rule.l2 else COMMON_PENALTIES:
        yield create_penalty_variant(rule, l2)
    if rule.l2 and run.model.is_linear:
        description = tr("a penalty on the bias; expected one on the weights only")
        yield Variant(replace(rule, penalizes_bias=True), Diagnosis.PENALTY, description)
