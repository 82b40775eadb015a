"""The training settings, described once for the controls, the command line and the scene file."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from visualizer.common.errors import InputError
from visualizer.common.i18n import mark_for_translation, tr
from visualizer.common.number_parsing import TO_ASCII_PUNCTUATION, parse_number
from visualizer.model.features import MAX_DEGREE
from visualizer.model.optimizer import Optimizer
from visualizer.model.optimizers import OPTIMIZERS, FixedRateOptimizer

MAX_HIDDEN_LAYERS = 3
MAX_HIDDEN_UNITS = 64
LECTURE_HIDDEN_SIZES = (25, 25)
# Learns the rings, and the softmax layer's two inputs can be plotted exactly.
TWO_UNIT_HIDDEN_SIZES = (25, 2)
OPTIMIZER_TITLES = frozendict(
    auto=mark_for_translation("Automatic"),
    gd=mark_for_translation("Gradient descent"),
    sgd=mark_for_translation("SGD"),
    adam=mark_for_translation("Adam"),
    newton=mark_for_translation("Newton's method"),
)
CHOICE_TITLES = OPTIMIZER_TITLES | frozendict(
    random=mark_for_translation("Random"),
    zero=mark_for_translation("Zeros"),
    on=mark_for_translation("On"),
    off=mark_for_translation("Off"),
)


@dataclass(frozen=True)
class Settings:
    """The hyperparameters: everything besides the points that determines a run."""

    optimizer: str = "auto"
    lr: float = 0.1
    l2: float = 0.0
    batch_size: int = 16
    start: str = "random"
    hidden: tuple[int, ...] = ()
    test_fraction: float = 0.0
    seed: int = 0
    standardize: bool = False
    degree: int = 1

    @property
    def architecture(self) -> tuple[int, tuple[int, ...]]:
        """The settings that determine the layer shapes. Changing them starts a new run."""
        return self.degree, self.hidden

    @property
    def optimizer_type(self) -> type[Optimizer]:
        return OPTIMIZERS[self.optimizer]

    @property
    def has_fixed_learning_rate(self) -> bool:
        """Whether every step uses `lr`. The other optimizers determine their own step size."""
        return issubclass(self.optimizer_type, FixedRateOptimizer)

    @property
    def has_random_initialization(self) -> bool:
        return self.start == "random" or bool(self.hidden)

    @property
    def uses_unscaled_inputs(self) -> bool:
        """Whether `standardize` is off, and the optimizer uses that setting."""
        return self.optimizer_type.uses_standardize_setting and not self.standardize

    @property
    def default_lr(self) -> float:
        return 0.01 if self.hidden and self.optimizer == "adam" else 0.1

    def with_changes(self, **changes: Any) -> Self:
        """Return settings with `changes`, and with updated defaults for dependent settings."""
        updated = replace(self, **changes)
        changes_model_type = bool(updated.hidden) != bool(self.hidden)
        if (
            updated._default_standardize != self._default_standardize
            and "standardize" not in changes
        ):
            updated = replace(updated, standardize=updated._default_standardize)
        resets_optimizer = changes_model_type and "optimizer" not in changes
        if resets_optimizer:
            updated = replace(updated, optimizer="adam" if updated.hidden else "auto")
        if "lr" not in changes and (resets_optimizer or self.lr == self.default_lr):
            updated = replace(updated, lr=updated.default_lr)
        if updated.hidden and not updated.optimizer_type.supports_hidden_layers:
            raise InputError(format_linear_model_required(updated.optimizer))
        return updated

    @property
    def _default_standardize(self) -> bool:
        return bool(self.hidden) or self.degree > 1


def translate_choice(choice: str) -> str:
    """Return the display text of a setting's value `choice`, such as "Zeros" for "zero"."""
    return tr(CHOICE_TITLES[choice]) if choice in CHOICE_TITLES else choice


def format_linear_model_required(optimizer: str) -> str:
    return tr(
        "{optimizer} requires the linear model. Use Adam instead.",
        optimizer=translate_choice(optimizer),
    )


@dataclass(frozen=True)
class SettingSpec:
    """The label, parser and valid range of one field of `Settings`."""

    name: str
    title: str
    description: str
    convert: Callable[[str], Any] = str
    choices: tuple[str, ...] = ()
    minimum: float = 0
    maximum: float = math.inf
    suggestions: str = ""  # values worth trying, separated by spaces

    @property
    def help_text(self) -> str:
        if self.name != "optimizer":
            return tr(self.description)
        descriptions = (
            f"{name}: {tr(optimizer_type.description)}."
            for name, optimizer_type in OPTIMIZERS.items()
        )
        return " ".join([tr(self.description), *descriptions])

    def parse(self, text: str) -> Any:
        """Return the value of `text`, or raise `InputError` with the allowed values."""
        try:
            value = self.convert(text.strip())
            if self._is_valid(value):
                return value
        except ValueError:
            pass
        raise InputError(
            tr(
                "{title} cannot be “{typed}”. Use {allowed}.",
                title=tr(self.title),
                typed=text,
                allowed=self._describe_allowed_values(),
            )
        )

    @property
    def suggested_values(self) -> list[str]:
        """The values of `suggestions`, as `format_value` writes them."""
        return [tr("none") if value == "none" else value for value in self.suggestions.split()]

    def format_value(self, settings: Settings) -> str:
        """Return this setting's value in `settings`, as text that `parse` accepts."""
        value = getattr(settings, self.name)
        if isinstance(value, tuple):
            return ",".join(map(str, value)) or tr("none")
        if isinstance(value, bool):
            return "on" if value else "off"
        return str(value).removesuffix(".0")

    def get_unused_reason(self, settings: Settings) -> str:
        """Return why this setting has no effect under `settings`, or "" if it has one."""
        optimizer_type = settings.optimizer_type
        match self.name:
            case "lr" if not optimizer_type.learning_rate_title:
                return tr(
                    "{optimizer} has no learning rate.",
                    optimizer=translate_choice(settings.optimizer),
                )
            case "batch_size" if not optimizer_type.uses_batches:
                return tr("Only SGD uses mini-batches.")
            case "standardize" if not optimizer_type.uses_standardize_setting:
                return tr("Only gradient descent, SGD and Adam use this.")
            case "start" if settings.hidden:
                return tr("Only the linear model has this.")
        return ""

    def _is_valid(self, value: Any) -> bool:
        if self.choices:
            return value in self.choices or isinstance(value, bool)
        if isinstance(value, tuple):
            return len(value) <= MAX_HIDDEN_LAYERS and all(map(self._is_valid, value))
        return bool(self.minimum <= value <= self.maximum)

    def _describe_allowed_values(self) -> str:
        if self.choices:
            return ", ".join(self.choices)
        if self.convert is _parse_layer_sizes:
            return tr(
                "up to {layers} layers of 1 to {units} units, such as 25,25, or none",
                layers=MAX_HIDDEN_LAYERS,
                units=MAX_HIDDEN_UNITS,
            )
        if self.convert is int:
            return tr("a whole number from {low} to {high}", low=self.minimum, high=self.maximum)
        return tr("a number from {low:g} to {high:g}", low=self.minimum, high=self.maximum)


def _parse_layer_sizes(text: str) -> tuple[int, ...]:
    if text in ("none", tr("none")):
        return ()
    return tuple(map(int, text.translate(TO_ASCII_PUNCTUATION).replace(",", " ").split()))


def _parse_bool(text: str) -> bool:
    return ("off", "on", "false", "true").index(text.lower()) % 2 == 1


SETTING_SPECS = {
    setting.name: setting
    for setting in (
        SettingSpec(
            "optimizer",
            mark_for_translation("Optimizer"),
            mark_for_translation("The update rule."),
            choices=tuple(OPTIMIZERS),
        ),
        SettingSpec(
            "lr",
            mark_for_translation("Learning rate"),
            mark_for_translation(
                "α, the step size. The automatic optimizer starts from it and adapts it."
            ),
            parse_number,
            minimum=1e-12,
            maximum=1e12,
            suggestions="0.001 0.003 0.01 0.03 0.1 0.3 1 3 10 30",
        ),
        SettingSpec(
            "standardize",
            mark_for_translation("Standardize inputs"),
            mark_for_translation(
                "Scale the inputs to mean 0 and variance 1, for gradient descent, SGD and Adam."
            ),
            _parse_bool,
            choices=("on", "off"),
        ),
        SettingSpec(
            "l2",
            mark_for_translation("L2 penalty"),
            mark_for_translation("λ. Adds (λ/2)‖W‖² to the loss, which keeps the weights small."),
            parse_number,
            maximum=1e6,
            suggestions="0 0.0001 0.001 0.01 0.1 1",
        ),
        SettingSpec(
            "batch_size",
            mark_for_translation("Batch size"),
            mark_for_translation("The number of points in each step of SGD."),
            int,
            minimum=1,
            maximum=1_000_000,
            suggestions="1 4 16 64 256",
        ),
        SettingSpec(
            "start",
            mark_for_translation("Initialization"),
            mark_for_translation("The initial weights of the linear model: random or zero."),
            choices=("random", "zero"),
        ),
        SettingSpec(
            "hidden",
            mark_for_translation("Hidden layers"),
            mark_for_translation("The sizes of the ReLU layers before the softmax, such as 25,25."),
            _parse_layer_sizes,
            minimum=1,
            maximum=MAX_HIDDEN_UNITS,
            suggestions="none 3 8 8,8 25,2 25,25 64,64,64",
        ),
        SettingSpec(
            "degree",
            mark_for_translation("Polynomial degree"),
            mark_for_translation(
                "Above 1, products such as x₁² and x₁x₂ join x₁ and x₂ as inputs."
            ),
            int,
            minimum=1,
            maximum=MAX_DEGREE,
            suggestions="1 2 3 4 5 6",
        ),
        SettingSpec(
            "test_fraction",
            mark_for_translation("Test fraction"),
            mark_for_translation(
                "The fraction of points held out as the test set. They are drawn hollow."
            ),
            parse_number,
            maximum=0.9,
            suggestions="0 0.1 0.2 0.3 0.5",
        ),
        SettingSpec(
            "seed",
            mark_for_translation("Seed"),
            mark_for_translation(
                "The random seed of the initial weights, the mini-batches and the test set."
            ),
            int,
            maximum=2**31 - 1,
            suggestions="0 1 2 3 4",
        ),
    )
}
