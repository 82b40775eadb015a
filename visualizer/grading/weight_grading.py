"""Comparison of submitted weights with the key's and with those of each known mistake."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from visualizer.common.i18n import tr
from visualizer.grading.answer_key import MAX_RELATIVE_TOLERANCE, MIN_RELATIVE_DIFFERENCE, AnswerKey
from visualizer.grading.estimation import MAX_DIGITS, estimate_variants
from visualizer.grading.limits import MAX_WEIGHT
from visualizer.grading.parsing.weight_layouts import WeightLayout
from visualizer.grading.parsing.weight_snapshots import WeightSnapshot
from visualizer.grading.results import Diagnosis, Grade, Status
from visualizer.grading.variants import UpdateRule, Variant
from visualizer.model.array_types import BoolArray, FloatArray, IntArray
from visualizer.scene.scene import Scene

FLOAT32_RELATIVE_ERROR = 1e-5  # of the largest weight of the same feature, accumulated over a run
FLOAT32_ABSOLUTE_ERROR = 1e-7


def grade_weights(layouts: Sequence[WeightLayout], key: AnswerKey) -> Grade:
    """Grade the weights, of which `layouts` are the possible readings, against `key`."""
    if not np.isfinite(layouts[0].values).all():
        message = tr("The weights contain nan or inf; expected finite numbers.")
        return Grade(Status.INCORRECT, message, Diagnosis.NOT_FINITE)
    layouts = [*layouts, *_convert_standardized(layouts, key.scene)]
    is_precise = _is_precise(layouts[0], key)
    match = next(_find_matches(layouts, key, key.correct_variants), None) or next(
        _find_matches(list(_reorder_classes(layouts, key)), key, key.correct_variants), None
    )
    if match:
        variant, layout, expected = match
        min_difference = MIN_RELATIVE_DIFFERENCE * key.weight_scale
        if not layout.has_bias:
            grade = Grade(Status.INCOMPLETE, tr("W matches the key, but b is missing."))
        elif not is_precise or (
            2 * layout.tolerances.max() > min_difference
            and any(
                np.abs(_center_columns(mistaken - expected)).max() > min_difference
                for _, _, mistaken in _find_matches(layouts, key, key.mistaken_variants)
            )
        ):
            message = tr(
                "The weights have too few digits to rule out a mistake; print more digits."
            )
            grade = Grade(Status.INCOMPLETE, message)
        else:
            grade = Grade(Status.CORRECT, _describe_match(variant, layout, expected, key))
    elif is_precise and (mistake := _diagnose_weights(layouts, key)):
        variant, layout = mistake
        message = tr("The result matches {mistake}.", mistake=variant.description)
        grade = Grade(Status.INCORRECT, message, variant.diagnosis)
    else:
        layout = min(
            layouts,
            key=lambda candidate: np.abs(_compute_differences(key.weights, candidate, key)).mean(),
        )
        grade = Grade(Status.INCORRECT, _describe_mismatch(layout, key))
    is_drawable = layout.has_bias and np.abs(layout.values).max() < MAX_WEIGHT
    return replace(grade, weights=layout.values if is_drawable else None)


def grade_snapshots(
    snapshots: Sequence[WeightSnapshot], steps: IntArray, key: AnswerKey, loss_grade: Grade
) -> Grade:
    """Return `loss_grade`, or a worse grade if the weights logged with the losses do not match.

    `steps` holds the key's step for each loss. The weights may be one update ahead or behind.
    """
    results = [
        _find_snapshot_mismatch(snapshots, steps + offset, variant.rule, key)
        for variant in key.correct_variants
        for offset in (0, 1, -1)
    ]
    index, is_compared = max(results, key=lambda result: (result[0], not result[1]))
    if index == len(snapshots):
        if all(snapshot.layouts[0].has_bias for snapshot in snapshots):
            message = f"{loss_grade.message} {tr('The logged weights match the key.')}"
            return replace(loss_grade, message=message)
        return Grade(Status.INCOMPLETE, tr("W matches the key, but b is missing."))
    line = snapshots[index].line_number
    if is_compared:
        message = tr("The losses match, but the weights on line {line} do not.", line=line)
        return Grade(Status.INCORRECT, message)
    message = tr(
        "The losses match, but the weights on line {line} could not be compared.", line=line
    )
    return Grade(Status.INCOMPLETE, message)


def _find_snapshot_mismatch(
    snapshots: Sequence[WeightSnapshot], steps: IntArray, rule: UpdateRule, key: AnswerKey
) -> tuple[int, bool]:
    """Return the index of the first snapshot that does not match, and whether it was compared."""
    active = key.scene.run.model.active_mask
    for index, snapshot in enumerate(snapshots):
        key.poll()
        if not (snapshot.layouts and key.is_reproducible):
            return index, False
        history = key.get_weight_history(rule)
        if (step := max(int(steps[snapshot.loss_index]), 0)) >= len(history):
            return index, False
        layouts = [*snapshot.layouts, *_convert_standardized(snapshot.layouts, key.scene)]
        if not any(
            _match_up_to_shift(layout.values[active], layout.tolerances[active], history[step])
            for layout in chain(layouts, _reorder_classes(layouts, key))
        ):
            return index, True
        if layouts[0].values.any() and not _is_precise(layouts[0], key):  # zeros print as 0.
            return index, False
    return len(snapshots), True


def _is_precise(layout: WeightLayout, key: AnswerKey) -> bool:
    """Return whether `layout` has enough digits to be graded."""
    tolerances = layout.tolerances[:, layout.submitted_columns]
    tolerances = tolerances[tolerances > 0]
    max_tolerance = MAX_RELATIVE_TOLERANCE * key.weight_scale
    return not tolerances.size or bool(np.median(tolerances) <= max_tolerance)


def _compute_differences(expected: FloatArray, layout: WeightLayout, key: AnswerKey) -> FloatArray:
    """Return `expected` minus the submitted columns of `layout`, without their common shift."""
    differences = expected - layout.values[key.scene.run.model.active_mask]
    return _center_columns(differences)[..., layout.submitted_columns]


def _center_columns(weights: FloatArray) -> FloatArray:
    centered: FloatArray = weights - weights.mean(axis=-2, keepdims=True)
    return centered


def _add_float32_error(tolerances: FloatArray, expected: FloatArray) -> FloatArray:
    magnitudes = np.abs(expected).max(axis=-2, keepdims=True)
    widened: FloatArray = tolerances + FLOAT32_RELATIVE_ERROR * magnitudes + FLOAT32_ABSOLUTE_ERROR
    return widened


def _match_up_to_shift(
    values: FloatArray, tolerances: FloatArray, expected: FloatArray
) -> BoolArray:
    """Return whether adding one vector to every row of `expected` gives `values`.

    The last two axes are classes and features, and leading axes broadcast.
    """
    # Subtract the first row first, or a huge common shift would round `expected` away.
    differences = values - values[..., :1, :] - expected
    tolerances = _add_float32_error(tolerances, expected)
    min_shift = (differences - tolerances).max(axis=-2)
    max_shift = (differences + tolerances).min(axis=-2)
    return np.asarray((min_shift <= max_shift).all(axis=-1))


def _select_variants(variants: Sequence[Variant], layout: WeightLayout) -> list[Variant]:
    """Return the sigmoid variants first for one weight vector, and none of them for two."""
    softmax_variants = [variant for variant in variants if not variant.is_sigmoid]
    if layout.base_class is None:
        return softmax_variants
    return [variant for variant in variants if variant.is_sigmoid] + softmax_variants


def _find_matches(
    layouts: Sequence[WeightLayout], key: AnswerKey, variants: Sequence[Variant]
) -> Iterator[tuple[Variant, WeightLayout, FloatArray]]:
    if not layouts:
        return
    active = key.scene.run.model.active_mask
    values = np.array([layout.values[active] for layout in layouts])
    tolerances = np.array([layout.tolerances[active] for layout in layouts])
    for variant in _select_variants(variants, layouts[0]):
        # The way in which the loss is reported does not affect the weights.
        expected = key.get_final_weights(variant.rule) if variant.loss_factor == 1 else None
        if expected is not None:
            for index in np.flatnonzero(_match_up_to_shift(values, tolerances, expected)):
                yield variant, layouts[int(index)], expected


def _convert_standardized(layouts: Sequence[WeightLayout], scene: Scene) -> Iterator[WeightLayout]:
    """Yield `layouts` converted to axis units, if the key trains on standardized inputs."""
    settings = scene.settings
    scaling = scene.run.problem.scaling
    is_standardized = settings.standardize and settings.optimizer_type.uses_standardize_setting
    if scaling and is_standardized and settings.degree == 1:
        [transform] = scaling.unscale_layers([np.eye(scene.run.model.output_layer.shape[1])])
        for layout in layouts:
            yield layout._replace(
                values=layout.values @ transform,
                tolerances=layout.tolerances @ np.abs(transform),
                description=f"{layout.description}; {tr('for standardized inputs')}",
            )


def _reorder_classes(layouts: Sequence[WeightLayout], key: AnswerKey) -> Iterator[WeightLayout]:
    """Yield the `layouts` without class names, with each row assigned to the nearest class.

    Swapping two classes negates the weights, as a sign error does. So it is accepted only if the
    second class comes first in the data.
    """
    scene = key.scene
    classes = scene.run.model.active_classes
    if len(classes) == 2 and scene.dataset.labels[0] == classes[0]:
        return
    expected = _center_columns(key.weights)
    for layout in layouts if not layouts[0].has_class_names else ():
        differences = expected[:, None] - _center_columns(layout.values[classes])
        order = np.abs(differences[..., layout.submitted_columns]).sum(axis=2).argmin(axis=1)
        if len(set(order.tolist())) == len(classes):
            rows = np.arange(len(layout.values))
            rows[classes] = classes[order]
            names = ", ".join(
                scene.dataset.class_names[index] for index in classes[order.argsort()]
            )
            base_class = layout.base_class
            yield layout._replace(
                values=layout.values[rows],
                tolerances=layout.tolerances[rows],
                description=f"{layout.description}; {tr('class order {names}', names=names)}",
                base_class=None if base_class is None else rows.tolist().index(base_class),
            )


def _diagnose_weights(
    layouts: Sequence[WeightLayout], key: AnswerKey
) -> tuple[Variant, WeightLayout] | None:
    for variant, layout, _ in _find_matches(layouts, key, key.mistaken_variants):
        return variant, layout
    active = key.scene.run.model.active_mask
    for variant in _select_variants(key.correct_variants, layouts[0]):
        history = key.get_weight_history(variant.rule)
        for layout in layouts:
            values = layout.values[active]
            tolerances = layout.tolerances[active]
            # The first feature alone rules out almost every step.
            steps = np.flatnonzero(
                _match_up_to_shift(values[:, :1], tolerances[:, :1], history[:, :, :1])
            )
            steps = steps[_match_up_to_shift(values, tolerances, history[steps])]
            if steps.size:
                errors = np.abs(_compute_differences(history[steps], layout, key)).sum(axis=(1, 2))
                description = tr(
                    "{actual:,} steps; expected {expected:,}",
                    actual=int(steps[errors.argmin()]),
                    expected=key.final_step,
                )
                return Variant(variant.rule, Diagnosis.STEP_COUNT, description), layout
    return _estimate_mistake(layouts, key)


def _estimate_mistake(
    layouts: Sequence[WeightLayout], key: AnswerKey
) -> tuple[Variant, WeightLayout] | None:
    """Return an estimated learning rate or penalty that reproduces one of `layouts`, or None."""

    def compute_residuals(layout: WeightLayout, rule: UpdateRule) -> FloatArray:
        expected = key.get_final_weights(rule)
        return _compute_differences(
            key.weights * np.nan if expected is None else expected, layout, key
        )

    for correct_variant in _select_variants(key.correct_variants, layouts[0]):
        for layout in layouts:
            candidates = estimate_variants(
                key, correct_variant.is_sigmoid, partial(compute_residuals, layout), MAX_DIGITS
            )
            for candidate in candidates:
                if any(_find_matches([layout], key, [candidate])):
                    return candidate, layout
    return None


def _describe_match(
    variant: Variant, layout: WeightLayout, expected: FloatArray, key: AnswerKey
) -> str:
    active = key.scene.run.model.active_mask
    tolerances = _add_float32_error(layout.tolerances[active], expected)
    notes = [layout.description]
    if layout.base_class is not None:
        notes.append(
            tr("relative to class {name}", name=key.scene.dataset.class_names[layout.base_class])
        )
    elif (np.abs(layout.values[active] - expected) > tolerances).any():
        notes.append(tr("shifted by a common vector"))
    if variant.is_sigmoid:
        notes.append(tr("one sigmoid at the key's learning rate"))
    return tr("The weights match the key ({notes}).", notes="; ".join(notes))


def _describe_mismatch(layout: WeightLayout, key: AnswerKey) -> str:
    model = key.scene.run.model
    values = layout.values[model.active_mask]
    expected = key.weights
    if layout.base_class is not None:
        expected = expected - expected[model.class_to_row[layout.base_class]]
    else:  # remove a shift that most rows share
        shift = np.median(values - expected, axis=0)
        is_shared = np.abs(values - expected - shift) <= 2 * layout.tolerances[model.active_mask]
        expected = expected + shift * (is_shared.sum(axis=0) >= 2)
    tolerances = _add_float32_error(layout.tolerances[model.active_mask], expected)
    is_mismatch = np.abs(values - expected) > tolerances
    row, column = divmod(int(is_mismatch.argmax()), values.shape[1])
    return tr(
        "The first mismatch is {parameter} of class {name}: it is {actual:.7g}; expected "
        "{expected:.7g} ({layout}).",
        parameter="b" if column == values.shape[1] - 1 else f"w{column + 1}",
        name=key.scene.dataset.class_names[model.active_classes[row]],
        actual=values[row, column] + 0.0,  # no negative zero
        expected=expected[row, column],
        layout=layout.description,
    )
