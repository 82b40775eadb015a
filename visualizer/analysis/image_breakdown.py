"""The logits and losses of images, and the terms that add up to one logit."""

from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from visualizer.analysis.softmax_breakdown import SoftmaxBreakdown
from visualizer.analysis.stroke_rasterization import ImageStatistics, rasterize_strokes, shift_image
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.classifier import Model
from visualizer.model.training.run import TrainingRun
from visualizer.scene.dataset import Dataset
from visualizer.scene.scene import Scene

_statistics_cache: WeakKeyDictionary[Dataset, ImageStatistics] = WeakKeyDictionary()
_rasterize_cached = lru_cache(maxsize=4)(rasterize_strokes)


class LogitTerms(NamedTuple):
    """The terms of one logit: z = Σ inputs × weights + bias."""

    inputs: FloatArray  # the pixels, or the activations of the last hidden layer
    weights: FloatArray
    bias: float

    @classmethod
    def from_image(cls, model: Model, image: FloatArray, label: int) -> LogitTerms:
        """Return the terms of the logit that `model` gives the class `label` for `image`."""
        _, layer_inputs = model.compute_activations(image.reshape(-1, 1))
        row = model.output_layer[label]
        return cls(layer_inputs[-1][:-1, 0], row[:-1], float(row[-1]))

    @property
    def contributions(self) -> FloatArray:
        return self.inputs * self.weights


def get_image_statistics(dataset: Dataset) -> ImageStatistics:
    """Return the statistics of the images of `dataset`, which are measured once."""
    if dataset not in _statistics_cache:
        _statistics_cache[dataset] = ImageStatistics.from_images(dataset.images)
    return _statistics_cache[dataset]


def get_query_sample_index(scene: Scene) -> int | None:
    """Return the index of the queried sample of `scene`, or None if the query is a drawing."""
    query = scene.display.image_query
    return min(query.sample_index, len(scene.dataset) - 1) if query.strokes is None else None


def compute_query_image(scene: Scene) -> FloatArray:
    """Return the queried image of `scene`, shifted, with the dataset's image shape."""
    query = scene.display.image_query
    statistics = get_image_statistics(scene.dataset)
    if (index := get_query_sample_index(scene)) is None:
        image = _rasterize_cached(query.strokes or (), statistics)
    else:
        image = scene.dataset.images[index]
    return shift_image(image, query.shift, statistics.background)


def compute_query_breakdown(scene: Scene) -> SoftmaxBreakdown:
    """Return the softmax values of the queried image of `scene`."""
    model = scene.run.model
    dataset = scene.dataset
    index = get_query_sample_index(scene)
    return SoftmaxBreakdown(
        [dataset.classes[label] for label in model.active_classes],
        model.compute_logits(compute_query_image(scene).reshape(-1, 1))[:, 0],
        None if index is None else int(model.class_to_row[dataset.labels[index]]),
    )


def rank_by_loss(run: TrainingRun, indices: IntArray) -> IntArray:
    """Return the sample `indices` in order of descending loss. Ties keep their order."""
    return indices[np.argsort(-run.metrics.losses[indices], kind="stable")]
