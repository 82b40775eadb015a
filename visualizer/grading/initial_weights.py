"""Reading of the weights that start a run, in any form that grading accepts."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from visualizer.common import number_formatting
from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.grading.limits import MAX_WEIGHT
from visualizer.grading.parsing.keywords import KeyNames
from visualizer.grading.parsing.submission import parse_submission, read_submission
from visualizer.grading.parsing.weight_layouts import WeightLayout
from visualizer.model.array_types import BoolArray, FloatArray
from visualizer.scene.scene import Scene

MIN_ACCURACY_GAIN = 0.15  # for another layout to be named in the notice
MAX_SAMPLE_SIZE = 5_000


class InitialWeights(NamedTuple):
    """The arguments of `Scene.with_initial_weights`, and a notice on how they were read."""

    values: FloatArray
    row_mask: BoolArray
    notice: str  # empty if labels determine the layout


def load_initial_weights(path: Path, scene: Scene) -> tuple[Scene, str]:
    """Return `scene` restarted from the weights in `path`, and a notice on how they were read."""
    weights = read_initial_weights(path, scene)
    return scene.with_initial_weights(weights.values, weights.row_mask), weights.notice


def read_initial_weights(source: Path | str, scene: Scene) -> InitialWeights:
    """Return the weights for `scene` in `source`, which is a file or pasted text."""
    names = KeyNames.from_scene(scene)
    if isinstance(source, Path):
        submissions = read_submission(source, scene, names, requires_weights=True)
    else:
        submissions = parse_submission(source, scene, names, requires_weights=True)
    layouts = submissions[0].weight_layouts
    if not layouts:
        name = source.name if isinstance(source, Path) else tr("The pasted text")
        raise InputError(tr("{name} contains losses but no weights.", name=name))
    layouts = [layout for layout in layouts if layout.has_bias]
    if not layouts:
        raise InputError(tr("The weights contain W but not b. Add a bias for each class."))
    layout = layouts[0]
    if not (np.abs(layout.values) <= MAX_WEIGHT).all():
        raise InputError(tr("Every weight must be a number within ±{limit:g}.", limit=MAX_WEIGHT))
    restarted = _apply_layout(layout, scene)
    notices = []
    if scene.run.points.training_count:
        alternatives = [*layouts[1:], *_reorder_rows(layout, scene)]
        accuracies = [
            _apply_layout(alternative, scene).run.train_evaluation.accuracy
            for alternative in alternatives
        ]
        if (
            max(accuracies, default=0)
            >= restarted.run.train_evaluation.accuracy + MIN_ACCURACY_GAIN
        ):
            notices.append(
                tr(
                    "The accuracy is {actual}, but {best} in another layout: {layout}.",
                    actual=number_formatting.format_percent(
                        restarted.run.train_evaluation.accuracy
                    ),
                    best=number_formatting.format_percent(max(accuracies)),
                    layout=alternatives[int(np.argmax(accuracies))].description,
                )
            )
    if len(layouts) > 1 or not layout.has_class_names or layout.base_class is not None:
        class_order = ", ".join(np.array(scene.dataset.class_names)[layout.row_mask])
        notes = [layout.description, tr("class order {names}", names=class_order)]
        if layout.base_class is not None:
            notes.append(
                tr("relative to class {name}", name=scene.dataset.class_names[layout.base_class])
            )
        notices.append(tr("Layout of the weights: {layout}.", layout="; ".join(notes)))
    return InitialWeights(layout.values, layout.row_mask, " ".join(notices))


def _apply_layout(layout: WeightLayout, scene: Scene) -> Scene:
    return scene.with_initial_weights(layout.values, layout.row_mask)


def _reorder_rows(layout: WeightLayout, scene: Scene) -> Iterator[WeightLayout]:
    """Yield `layout` with each unnamed row assigned to the class whose points it wins most."""
    model = _apply_layout(layout, scene).run.model
    if layout.has_class_names:
        return
    inputs, labels = scene.run.points.training_data
    stride = 1 + len(labels) // MAX_SAMPLE_SIZE
    predictions = model.active_classes[model.compute_logits(inputs[:, ::stride]).argmax(axis=0)]
    class_count = len(layout.values)
    counts = np.zeros((class_count, class_count))
    np.add.at(counts, (labels[::stride], predictions), 1)
    counts[~layout.row_mask] = counts[:, ~layout.row_mask] = -1
    rows = np.arange(class_count)
    for _ in range(layout.row_mask.sum()):
        class_index, row = divmod(int(counts.argmax()), class_count)
        rows[class_index] = row
        counts[class_index] = counts[:, row] = -1
    names = ", ".join(np.array(scene.dataset.class_names)[rows.argsort()][layout.row_mask])
    yield layout._replace(
        values=layout.values[rows], description=tr("class order {names}", names=names)
    )
