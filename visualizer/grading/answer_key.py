"""The answer key: a trained scene, and the replays that a whole class shares."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.grading.limits import MIN_REPLAY_LIMIT, REPLAY_FACTOR
from visualizer.grading.parsing.keywords import KeyNames
from visualizer.grading.replay import Replay, get_weight_matrix
from visualizer.grading.variants import (
    UpdateRule,
    Variant,
    list_correct_variants,
    list_mistaken_variants,
)
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.training.history import LOSS_COLUMN, OBJECTIVE_COLUMN, STEP_COLUMN
from visualizer.scene.scene import Scene

MAX_HISTORY_NUMBERS = 2_000_000  # weights kept per replay to diagnose a wrong step count
# Thresholds as fractions of the scale: the range of the key's losses, or its largest weight.
MAX_RELATIVE_TOLERANCE = 0.025  # above this, a submission has too few digits to grade
MIN_RELATIVE_DIFFERENCE = 1e-3  # below this, a mistake does not change the answer


class AnswerKey:
    """The expected results for `scene` at its current step. Use it from one thread at a time."""

    def __init__(self, scene: Scene) -> None:
        """Raise `InputError` if `scene` is untrained. No replay starts before it is needed."""
        run = scene.run
        if run.is_untrained or not run.can_train:
            raise InputError(
                tr("The key is untrained. Train it on two or more classes, or add --steps.")
            )
        self.scene = scene
        self.names = KeyNames.from_scene(scene)
        self.final_step = run.step
        self.max_step = max(REPLAY_FACTOR * run.step, MIN_REPLAY_LIMIT)
        self.weights = get_weight_matrix(run.model)
        self.poll: Callable[[], None] = lambda: None  # called during replays; may cancel
        self._correct_variants = list_correct_variants(run)
        self._replays: dict[UpdateRule, Replay] = {}
        self._weight_histories: dict[UpdateRule, FloatArray] = {}

    @cached_property
    def correct_variants(self) -> list[Variant]:
        """The variants that count as correct, the key's own first."""
        has_sigmoid = len(self._correct_variants) > 1 and (
            self.scene.settings.optimizer == "newton" or self.is_reproducible
        )
        return self._correct_variants if has_sigmoid else self._correct_variants[:1]

    @cached_property
    def mistaken_variants(self) -> list[Variant]:
        """The known mistakes, the cheapest to check first."""
        return list_mistaken_variants(self.scene.run)

    @cached_property
    def loss_scale(self) -> float:
        """How far the key's loss moves or, if it has no steps, the loss itself."""
        run = self.scene.run
        return (
            abs(float(run.history.curve[0, LOSS_COLUMN]) - run.train_evaluation.loss)
            or run.train_evaluation.loss
        )

    @cached_property
    def weight_scale(self) -> float:
        """The largest magnitude among the key's weights, without their common shift."""
        return float(np.abs(self.weights - self.weights.mean(axis=0)).max())

    def get_losses(self, rule: UpdateRule, steps: IntArray) -> FloatArray:
        """Return the loss and the penalty at each of `steps` (n × 2), or NaN where unknown."""
        if rule != self._correct_variants[0].rule or self.is_reproducible:
            return self._get_replay(rule).get_losses(steps)
        curve = self.scene.run.history.curve
        rows = curve[np.searchsorted(curve[:, STEP_COLUMN], steps, side="right") - 1]
        losses = np.column_stack(
            [rows[:, LOSS_COLUMN], rows[:, OBJECTIVE_COLUMN] - rows[:, LOSS_COLUMN]]
        )
        return np.where((rows[:, STEP_COLUMN] == steps)[:, None], losses, np.nan)

    def get_final_weights(self, rule: UpdateRule) -> FloatArray | None:
        """Return [W b] at the key's last step under `rule`, or None after an overflow."""
        if rule == self._correct_variants[0].rule:
            return self.weights
        return self._get_replay(rule).get_final_weights()

    def get_weight_history(self, rule: UpdateRule) -> FloatArray:
        """Return [W b] at each step from 0 to beyond the key's last, under a correct `rule`."""
        if rule not in self._weight_histories:
            self._weight_histories[rule] = self._get_replay(rule).get_weight_history()
        return self._weight_histories[rule]

    @cached_property
    def is_reproducible(self) -> bool:
        """Whether a replay reaches the key, which it does not after an edit during training."""
        replay = self._get_replay(self._correct_variants[0].rule)
        loss = replay.get_losses(np.array([self.final_step]))[0, 0]
        return bool(np.isclose(loss, self.scene.run.train_evaluation.loss, rtol=1e-6, atol=0))

    def _call_poll(self) -> None:
        self.poll()

    def _get_replay(self, rule: UpdateRule) -> Replay:
        if rule not in self._replays:
            history_length = 0
            if self.weights.size and any(
                rule == variant.rule for variant in self._correct_variants
            ):
                last_step = max(2 * self.final_step, min(REPLAY_FACTOR * self.final_step, 2_000))
                history_length = min(last_step, MAX_HISTORY_NUMBERS // self.weights.size) + 1
            self._replays[rule] = Replay(self.scene.run, rule, self._call_poll, history_length)
        return self._replays[rule]
