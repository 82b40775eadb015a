"""A step's challenge: a number to compute or a goal for the scene. Checks are data, not code."""

import math
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from visualizer.analysis.softmax_breakdown import SoftmaxBreakdown
from visualizer.common import number_formatting, number_parsing
from visualizer.common.i18n import mark_for_translation, tr
from visualizer.lessons.localized_text import LocalizedText
from visualizer.lessons.metrics import (
    compute_metric_value,
    is_metric_name,
    is_percentage,
    split_metric_name,
)
from visualizer.lessons.placeholders import fill_placeholders, format_placeholder
from visualizer.model.training.settings import SETTING_SPECS
from visualizer.scene.scene import Scene
from visualizer.storage.validation import ValidatedValue

CHALLENGE_KEYS = ("ask", "tolerance", "slips", "goal", "lock", "hint", "answer", "solution")
LOCKS = ("points", "weights", "training", "solve", *SETTING_SPECS)
COMPARISONS = {
    "at_least": (
        operator.ge,
        mark_for_translation("{name} is {value}, and must be at least {limit}."),
    ),
    "at_most": (
        operator.le,
        mark_for_translation("{name} is {value}, and must be at most {limit}."),
    ),
    "above": (operator.gt, mark_for_translation("{name} is {value}, and must be above {limit}.")),
    "below": (operator.lt, mark_for_translation("{name} is {value}, and must be below {limit}.")),
}
COMPARISON_SYMBOLS = dict(zip(COMPARISONS, "≥≤><", strict=True))
# Display names of the metrics that have no symbol.
METRIC_TITLES = {
    "m": mark_for_translation("The number of points"),
    "C": mark_for_translation("The number of classes with points"),
    "step": mark_for_translation("The step"),
    "degree": mark_for_translation("The polynomial degree"),
    "accuracy": mark_for_translation("The accuracy"),
    "test_accuracy": mark_for_translation("The test accuracy"),
    "test_J": mark_for_translation("The test loss"),
    "best_accuracy": mark_for_translation("The accuracy at convergence"),
    "rival_accuracy": mark_for_translation("The baseline model's accuracy"),
    "J_gap": mark_for_translation("The gap to the minimum loss"),
    "top_a": mark_for_translation("The largest probability"),
    "W_size": mark_for_translation("The norm of the weights"),
    "lr": mark_for_translation("The learning rate"),
}
LOGARITHMIC_METRICS = ("L", "J", "total_L", "ln_C", "next_J", "test_J")
MEAN_METRICS = ("J", "dw", "next_J")
DEFAULT_TOLERANCE = 0.01  # relative to the answer, so three digits are enough
MAX_MAGNITUDE = 1e100
AMBIGUOUS_COMMA_PATTERN = re.compile(
    r"[+-]?[1-9]\d{0,2},\d{3}"
)  # 1,099 is 1099 to some and 1.099 to others


class ChallengeFeedback(NamedTuple):
    """The result of a check, or a hint."""

    is_correct: bool | None  # None for a hint
    text: str


class GoalCondition(NamedTuple):
    """One condition of a goal: a metric compared with a threshold."""

    metric_name: str
    comparison: str  # a key of `COMPARISONS`
    threshold: float
    failure_message: LocalizedText  # shown while the condition is not met

    def get_failure_message(self, scene: Scene, breakdown: SoftmaxBreakdown | None) -> str:
        """Return why `scene` does not meet this condition, or "" if it does."""
        compare, template = COMPARISONS[self.comparison]
        value = compute_metric_value(self.metric_name, scene, breakdown)
        if value is not None and compare(value, self.threshold):
            return ""
        if custom_message := fill_placeholders(str(self.failure_message), scene, breakdown):
            return custom_message
        if value is None:
            return tr("{name} has no value yet.", name=get_metric_title(self.metric_name))
        return tr(
            template,
            name=get_metric_title(self.metric_name),
            value=format_placeholder(self.metric_name, scene, breakdown),
            limit=format_threshold(self.metric_name, self.threshold),
        )

    def __str__(self) -> str:
        title = get_metric_title(self.metric_name)
        threshold = format_threshold(self.metric_name, self.threshold)
        return f"{title} {COMPARISON_SYMBOLS[self.comparison]} {threshold}"


@dataclass(frozen=True)
class Challenge:
    """A challenge with either an `expected_answer` or a `goal`."""

    expected_answer: str | float | None  # a metric name, or the answer itself
    tolerance: float | None
    common_mistakes: tuple[tuple[float, LocalizedText], ...]
    goal: tuple[GoalCondition, ...]
    locks: frozenset[str]
    hint: LocalizedText
    explanation: LocalizedText
    has_solution: bool

    @classmethod
    def from_field(cls, field: ValidatedValue) -> Self:
        field.read_keys(CHALLENGE_KEYS)
        if bool(field["ask"]) == bool(field["goal"]):
            raise field.create_error(tr("give either ask or goal."))
        if field["ask"].value == "":
            raise field.create_error(tr("give the right answer."))
        expected_answer: str | float | None = None
        if field["ask"]:
            expected_answer = _read_expected_answer(field["ask"])
        locks = {item.read_choice([*LOCKS, "settings"]) for item in _read_items(field["lock"])}
        return cls(
            expected_answer,
            field["tolerance"].read_number(0, MAX_MAGNITUDE) if field["tolerance"] else None,
            tuple(map(_read_common_mistake, _read_items(field["slips"]))),
            tuple(
                condition
                for entry in _read_items(field["goal"], 1)
                for condition in _read_conditions(entry)
            ),
            frozenset(locks | {name for name in SETTING_SPECS if "settings" in locks}),
            LocalizedText.from_optional_field(field["hint"]),
            LocalizedText.from_optional_field(field["answer"]),
            bool(field["solution"]),
        )

    def check_answer(
        self, scene: Scene, breakdown: SoftmaxBreakdown | None, reply: str = ""
    ) -> ChallengeFeedback:
        """Check `reply`, or the goal, against the current `scene`, even if it has been edited."""
        if self.expected_answer is None:
            if failure_message := self.get_failure_message(scene, breakdown):
                return ChallengeFeedback(False, f"{tr('Not yet.')} {failure_message}")
            return ChallengeFeedback(True, tr("You have done it."))
        if (submitted := parse_answer(reply)) is None:
            if "," in number_parsing.normalize_number_text(reply):
                return ChallengeFeedback(
                    False, tr("Type one number without a comma, such as 1.25 or 1250.")
                )
            return ChallengeFeedback(False, tr("Type a number, such as 0.25 or 1/4."))
        if (expected := self._compute_expected_value(scene, breakdown)) is None:
            return ChallengeFeedback(
                False, tr("That number does not exist now. Undo your changes.")
            )
        if self._is_within_tolerance(submitted, expected):
            return ChallengeFeedback(True, tr("That is right."))
        for mistaken_value, diagnosis in self._iter_common_mistakes(expected, scene, breakdown):
            if self._is_within_tolerance(submitted, mistaken_value):
                return ChallengeFeedback(False, f"{tr('Not quite.')} {diagnosis}")
        if math.isclose(submitted, expected, rel_tol=5 * DEFAULT_TOLERANCE):
            return ChallengeFeedback(False, tr("Nearly. Keep more digits as you go."))
        return ChallengeFeedback(False, tr("Not quite."))

    def get_failure_message(self, scene: Scene, breakdown: SoftmaxBreakdown | None) -> str:
        """Return the message of the first condition that `scene` does not meet, or ""."""
        return next(
            filter(
                None, (condition.get_failure_message(scene, breakdown) for condition in self.goal)
            ),
            "",
        )

    def get_solution_error(self, scene: Scene, breakdown: SoftmaxBreakdown | None) -> str:
        """Return an error message if `scene`, the lesson's own solution, misses the goal, or ""."""
        failure_message = self.get_failure_message(scene, breakdown) if self.has_solution else ""
        return f"{tr('This does not meet the goal.')} {failure_message}" if failure_message else ""

    def format_answer(self, scene: Scene, breakdown: SoftmaxBreakdown | None) -> str:
        if error_message := self.get_solution_error(scene, breakdown):
            return error_message
        explanation = fill_placeholders(str(self.explanation), scene, breakdown)
        if self.expected_answer is None and self.has_solution:
            return explanation or tr("This is one way to do it.")
        if self.expected_answer is None:
            goal = "; ".join(map(str, self.goal))
            return explanation or tr("Whatever meets this goal is right: {goal}.", goal=goal)
        value = (
            format_placeholder(self.expected_answer, scene, breakdown)
            if isinstance(self.expected_answer, str)
            else number_formatting.format_compact(self.expected_answer)
        )
        return f"{tr('The answer is {value}.', value=value)} {explanation}".strip()

    def _compute_expected_value(
        self, scene: Scene, breakdown: SoftmaxBreakdown | None
    ) -> float | None:
        return (
            compute_metric_value(self.expected_answer, scene, breakdown)
            if isinstance(self.expected_answer, str)
            else self.expected_answer
        )

    def _is_within_tolerance(self, submitted: float, value: float) -> bool:
        if self.tolerance is not None:
            return abs(submitted - value) <= self.tolerance + 1e-12
        # The answer as it is shown, with three decimals, must pass too.
        return abs(submitted - value) <= max(DEFAULT_TOLERANCE * abs(value), 0.0005)

    def _iter_common_mistakes(
        self, expected: float, scene: Scene, breakdown: SoftmaxBreakdown | None
    ) -> Iterator[tuple[float, str]]:
        """Yield the result of each common mistake, with its diagnosis."""
        for mistaken_value, message in self.common_mistakes:
            yield mistaken_value, fill_placeholders(str(message), scene, breakdown)
        name = split_metric_name(str(self.expected_answer))[0]
        m = scene.run.points.training_count
        yield -expected, tr("The size is right, but the sign is flipped.")
        if name in LOGARITHMIC_METRICS:
            yield expected / math.log(10), tr("That is with log₁₀. Use the natural logarithm, ln.")
            yield expected / math.log(2), tr("That is with log₂. Use the natural logarithm, ln.")
        if name in MEAN_METRICS:
            yield expected * m, tr("That is the sum over the points. Divide by m for the mean.")
        if name == "total_L" and m:
            yield expected / m, tr("That is the mean over the points, and not their sum.")
        if (
            name == "next_w"
            and (previous_weight := compute_metric_value("w", scene, breakdown)) is not None
        ):
            yield 2 * previous_weight - expected, tr("That step goes uphill. Subtract α·dW.")
        if name in ("a", "percent", "accuracy"):
            yield 100 * expected, tr("Write it as a decimal, or add the % sign.")


def get_metric_title(name: str) -> str:
    return tr(METRIC_TITLES[name]) if name in METRIC_TITLES else name


def format_threshold(name: str, threshold: float) -> str:
    return (
        f"{100 * threshold:g}%"
        if is_percentage(name)
        else number_formatting.format_compact(threshold)
    )


def parse_answer(text: str) -> float | None:
    """Return the number in `text`, or None. It may be a percentage or have a decimal comma."""
    text = number_parsing.normalize_number_text(text).strip().replace("％", "%")
    digits = text.removesuffix("%").strip()
    if not AMBIGUOUS_COMMA_PATTERN.fullmatch(digits):
        digits = re.sub(r"(?<=\d),(?=\d+$)", ".", digits)
    if not number_parsing.is_number(digits):
        return None
    return number_parsing.parse_number(digits) / (100 if text.endswith("%") else 1)


def strip_braces(name: str) -> str:
    """Return the metric `name` without braces, since it may be written as a placeholder: {J}."""
    return name.removeprefix("{").removesuffix("}")


def _read_items(field: ValidatedValue, min_length: int = 0) -> list[ValidatedValue]:
    return field.read_list(min_length, 20) if field else []


def _read_expected_answer(field: ValidatedValue) -> str | float:
    if isinstance(field.value, str):
        return _read_metric_name(ValidatedValue(strip_braces(field.value), field.key_path))
    return field.read_number(-MAX_MAGNITUDE, MAX_MAGNITUDE)


def _read_metric_name(field: ValidatedValue) -> str:
    if not is_metric_name(name := field.read_text()):
        raise field.create_error(
            tr("“{name}” is not the name of a number, such as J or a2.", name=name)
        )
    return name


def _read_common_mistake(field: ValidatedValue) -> tuple[float, LocalizedText]:
    field.read_keys(("value", "say"))
    return field["value"].read_number(-MAX_MAGNITUDE, MAX_MAGNITUDE), LocalizedText.from_field(
        field["say"]
    )


def _read_conditions(field: ValidatedValue) -> list[GoalCondition]:
    comparisons = [
        key for key in field.read_keys(("number", "say", *COMPARISONS)) if key in COMPARISONS
    ]
    if not comparisons:
        raise field.create_error(tr("give one of: {names}.", names=", ".join(COMPARISONS)))
    if any(isinstance(field[key].value, str) for key in comparisons):
        raise field.create_error(tr("give the number to reach."))
    name = _read_metric_name(field["number"])
    message = LocalizedText.from_optional_field(field["say"])
    return [
        GoalCondition(name, key, field[key].read_number(-MAX_MAGNITUDE, MAX_MAGNITUDE), message)
        for key in comparisons
    ]
