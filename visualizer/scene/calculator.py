"""The state of the softmax calculator, whose logits are independent of the dataset."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_CLASSES
from visualizer.model.softmax import softmax
from visualizer.scene.dataset import DEFAULT_CLASS_NAMES, Dataset, PointClass

MAX_LOGITS = MAX_CLASSES
LOGIT_SHIFTS = (0, 1, 10, 100, 1000, -10, -1000)
MIN_PROBABILITY = 1e-300


class ImageInput(NamedTuple):
    """A small grayscale image as the input x, and the rows of [W b] that map it to logits."""

    pixels: tuple[float, ...]
    weights: tuple[tuple[float, ...], ...]

    @property
    def logits(self) -> tuple[float, ...]:
        return tuple((np.array(self.weights) @ (*self.pixels, 1)).tolist())


@dataclass(frozen=True)
class CalculatorState:
    """The calculator's input values and options."""

    z: tuple[float, ...] = (5, 2, -1, 3)
    true_class: int | None = None
    is_probability_input: bool = False  # the user enters probabilities, and z = ln a
    show_sigmoids: bool = False
    shift: float = 0  # added to every logit
    image: ImageInput | None = None  # the source of `z`; cleared when `z` is edited
    dataset_classes: tuple[PointClass, ...] = ()  # if empty, the lecture's classes are used

    @property
    def classes(self) -> tuple[PointClass, ...]:
        """One class per logit: `dataset_classes` or the lecture's animals, then default classes."""
        if self.dataset_classes:
            dataset = replace(Dataset.create_empty(), classes=self.dataset_classes)
        else:
            animals = [tr("other"), tr("cat"), tr("dog"), tr("chick")]
            dataset = Dataset.create_empty(
                [*animals, *DEFAULT_CLASS_NAMES[len(animals) :]][: len(self.z)]
            )
        while len(dataset.classes) < len(self.z):
            dataset = dataset.with_new_class()
        return dataset.classes[: len(self.z)]

    def with_entry(self, row: int, value: float) -> Self:
        """Return a copy with the logit of `row`, or its probability, set to `value`."""
        if self.is_probability_input:
            if not 0 < value <= 1:
                raise InputError(
                    tr(
                        "A probability must be above 0 and at most 1. Got {value:g}.",
                        value=value,
                    )
                )
            value = math.log(value)
        return replace(self, z=(*self.z[:row], value, *self.z[row + 1 :]), image=None)

    def with_entry_mode(self, is_probability_input: bool) -> Self:
        """Return a copy that takes probabilities if `is_probability_input`, or else logits."""
        if not is_probability_input:
            return replace(self, is_probability_input=False)
        a = np.maximum(softmax(np.array(self.z, float)), MIN_PROBABILITY)
        return replace(self, z=tuple(np.log(a).tolist()), is_probability_input=True, image=None)

    def with_class_count(self, class_count: int) -> Self:
        """Return a copy with `z` truncated or padded to `class_count` logits."""
        default_logit = math.log(0.1) if self.is_probability_input else 0.0
        z = (*self.z, *[default_logit] * class_count)[:class_count]
        true_class = self.true_class if self.true_class in range(class_count) else None
        return replace(self, z=z, true_class=true_class, image=None)
