"""The keywords that `fit` and `show` share with the command line, and their validation."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Literal, TypedDict

from numpy.typing import ArrayLike

from visualizer.analysis.fitting import configure_scene
from visualizer.api.validation import apply_initial_weights
from visualizer.common.errors import InputError
from visualizer.model.baselines import BASELINE_METHODS
from visualizer.model.training.settings import SETTING_SPECS, Settings
from visualizer.scene.dataset import Dataset
from visualizer.scene.scene import Scene


class Options(TypedDict, total=False):
    """The keywords that `fit` and `show` share. One that is None keeps its default."""

    optimizer: Literal["auto", "gd", "sgd", "adam", "newton"]
    lr: float
    l2: float
    batch_size: int
    start: Literal["random", "zero"]
    hidden: int | Sequence[int]
    test_fraction: float
    seed: int
    standardize: bool
    degree: int
    weights: ArrayLike | None
    bias: ArrayLike | None
    compare: Literal["least-squares", "one-vs-rest"] | None
    steps: int | None
    image_shape: Sequence[int] | str | None


@contextmanager
def convert_input_errors() -> Iterator[None]:
    """Raise each `InputError` from the block as `ValueError`."""
    try:
        yield
    except InputError as error:
        raise ValueError(str(error)) from None


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in tuple(choices):
        raise ValueError(f"{name} cannot be {value!r}. Use one of: {', '.join(choices)}.")


def check_keywords(names: Iterable[str], allowed_names: Collection[str]) -> None:
    for name in names:
        if name not in allowed_names:
            raise ValueError(
                f"There is no option {name!r}. Use any of: {', '.join(allowed_names)}."
            )


def create_scene(dataset: Dataset, defaults: Settings, options: Options) -> Scene:
    """Return an untrained scene of `dataset`, with `options` applied to the `defaults`."""
    check_keywords(options, Options.__annotations__)
    steps = options.get("steps")
    baseline = options.get("compare")
    if steps is not None and not (isinstance(steps, Integral) and steps >= 0):
        raise ValueError(f"steps must be a whole number from 0 up, not {steps!r}.")
    if baseline is not None:
        check_choice("compare", baseline, BASELINE_METHODS)
    changes = {
        name: SETTING_SPECS[name].parse(_format_as_argument(value))
        for name, value in options.items()
        if name in SETTING_SPECS and value is not None
    }
    scene = configure_scene(Scene.from_dataset(dataset, defaults), changes)
    return apply_initial_weights(
        scene, options.get("weights"), options.get("bias")
    ).with_display_options(baseline=baseline)


def _format_as_argument(value: object) -> str:
    """Format `value` as a command-line argument, so that one parser validates both."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(str, value))
    return str(value)
