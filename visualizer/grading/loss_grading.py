"""Comparison of a loss log with the key's run and with each known mistake."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from visualizer.common.i18n import tr
from visualizer.grading.answer_key import MAX_RELATIVE_TOLERANCE, MIN_RELATIVE_DIFFERENCE, AnswerKey
from visualizer.grading.estimation import estimate_variants
from visualizer.grading.parsing.submission import LossLog
from visualizer.grading.results import Diagnosis, Grade, Status
from visualizer.grading.variants import UpdateRule, Variant
from visualizer.grading.weight_grading import grade_snapshots
from visualizer.model.array_types import FloatArray, IntArray

FLOAT32_RELATIVE_ERROR = 3e-6
FLOAT32_ABSOLUTE_ERROR = 2e-7
MAX_STEP = 10**12
CHUNK_GROWTH = 8
EARLY_LOSS_COUNT = 2


class _Alignment(NamedTuple):
    """An assignment of the key's steps to the submitted losses."""

    steps: IntArray
    submitted_steps: IntArray
    notes: tuple[str, ...]


class _Comparison(NamedTuple):
    """A log compared with one variant under one alignment."""

    variant: Variant
    alignment: _Alignment
    includes_penalty: bool
    expected: FloatArray  # NaN where the key has no value
    match_count: int  # the number of values before the first mismatch


def grade_losses(log: LossLog, key: AnswerKey, is_only_result: bool) -> Grade:
    """Grade `log` against `key`. Unless `is_only_result`, an initial loss alone is complete."""
    alignments = list(_enumerate_alignments(log, key.final_step))
    count = len(log.values)
    best = _find_best_comparison(log, key, alignments)
    is_precise = np.median(log.tolerances) <= MAX_RELATIVE_TOLERANCE * key.loss_scale
    if best.match_count == count:
        if not is_only_result and (log.steps == -np.inf).all():
            return Grade(Status.CORRECT, tr("The initial loss matches the key."))
        grade = _grade_agreeing_log(log, key, best, alignments, bool(is_precise))
        if log.weight_snapshots:
            grade = grade_snapshots(log.weight_snapshots, best.alignment.steps, key, grade)
    else:
        mistake = None
        if is_precise and np.isfinite(log.values).all():
            mistakes = chain(
                _find_mistakes(log, key, alignments), _estimate_mistakes(log, key, alignments)
            )
            mistake = next(mistakes, None)
        if mistake:
            best = _find_best_comparison(log, key, [mistake.alignment])
        grade = _grade_mismatch(log, best, mistake)
    curve = np.column_stack([best.alignment.steps, log.values])
    curve = curve[np.isfinite(log.values)]
    return replace(grade, curve=curve[curve[:, 0].argsort(kind="stable")])


def _find_best_comparison(
    log: LossLog, key: AnswerKey, alignments: Sequence[_Alignment]
) -> _Comparison:
    """Return the first correct form that matches every value, or else the one that matches most."""
    comparisons = []
    for comparison in _compare_variants(log, key, key.correct_variants, alignments):
        if _is_full_match(comparison):
            return comparison
        comparisons.append(comparison)
    # A value that the key lacks is no evidence for a form.
    return max(
        comparisons,
        key=lambda comparison: np.isfinite(comparison.expected[: comparison.match_count]).sum(),
    )


def _is_full_match(comparison: _Comparison) -> bool:
    expected = comparison.expected
    return comparison.match_count == len(expected) and not np.isnan(expected).any()


def _enumerate_alignments(log: LossLog, final_step: int) -> Iterator[_Alignment]:
    """Yield each alignment of `log`, in which initial and final losses have fixed steps."""
    is_initial = log.steps == -np.inf
    is_final = log.steps == np.inf
    if np.isfinite(log.steps).any():
        # Among stated steps, a loss without one is initial if it comes first, and otherwise final.
        is_leading = np.cumsum(np.isfinite(log.steps)) == 0
        is_initial |= np.isnan(log.steps) & is_leading
        is_final |= np.isnan(log.steps) & ~is_leading
    is_sequence = ~is_initial & ~is_final
    for sequence in _align_sequence(log.steps[is_sequence], final_step):
        steps = is_final * final_step
        submitted_steps = steps.copy()
        steps[is_sequence] = sequence.steps
        submitted_steps[is_sequence] = sequence.submitted_steps
        yield _Alignment(steps, submitted_steps, sequence.notes)
        if final_step and is_final.any():  # the loss that the last update was computed from
            yield _Alignment(steps - is_final, submitted_steps, sequence.notes)


def _align_sequence(stated_steps: FloatArray, final_step: int) -> Iterator[_Alignment]:
    """Yield each alignment of `stated_steps`, which are either all numbers or all NaN."""
    count = len(stated_steps)
    if not count:
        yield _Alignment(np.empty(0, int), np.empty(0, int), ())
        return
    after_update = tr("loss after each update")
    if np.isnan(stated_steps[0]):
        if count == 1:
            for step in (final_step, max(final_step - 1, 0), 0):
                yield _Alignment(np.array([step]), np.array([step]), ())
            return
        intervals = [final_step // n for n in (count - 1, count) if final_step % n == 0]
        for interval in dict.fromkeys([1, *filter(None, intervals)]):
            steps = np.arange(count) * interval
            notes = (tr("one value every {count:,} steps", count=interval),) if interval > 1 else ()
            yield _Alignment(steps, steps, notes)
            yield _Alignment(steps + 1, steps, (*notes, after_update))
            if interval > 1:
                yield _Alignment(steps + interval - 1, steps + interval, notes)
                yield _Alignment(steps + interval, steps + interval, (*notes, after_update))
        return
    submitted_steps = stated_steps.clip(0, MAX_STEP).astype(int)
    for shift, notes in ((0, ()), (-1, (tr("steps counted from 1"),)), (1, (after_update,))):
        if submitted_steps.min() + shift >= 0:
            yield _Alignment(submitted_steps + shift, submitted_steps, notes)


def _compare_variants(
    log: LossLog, key: AnswerKey, variants: Sequence[Variant], alignments: Sequence[_Alignment]
) -> Iterator[_Comparison]:
    for variant in variants:
        for includes_penalty in (False, True) if variant.rule.l2 else (False,):
            for alignment in alignments:
                yield _compare_log(log, key, variant, alignment, includes_penalty)


def _compare_log(
    log: LossLog, key: AnswerKey, variant: Variant, alignment: _Alignment, includes_penalty: bool
) -> _Comparison:
    """Compare in growing chunks, so that a replay stops soon after its first mismatch."""
    count = len(log.values)
    expected = np.full(count, np.nan)
    start = 0
    while start < count:
        chunk = slice(start, max(2, start * CHUNK_GROWTH))
        steps = alignment.steps[chunk]
        is_in_range = steps <= key.max_step
        losses = key.get_losses(variant.rule, steps * is_in_range)
        values = variant.loss_factor * losses[:, 0]
        if includes_penalty:
            values += variant.penalty_factor * losses[:, 1]
        expected[chunk] = values = np.where(is_in_range, values, np.nan)
        tolerances = (
            log.tolerances[chunk] + FLOAT32_RELATIVE_ERROR * values + FLOAT32_ABSOLUTE_ERROR
        )
        is_mismatch = np.abs(log.values[chunk] - values) > tolerances
        is_mismatch |= np.isinf(values) | ~np.isfinite(log.values[chunk])
        if is_mismatch.any():
            count = start + int(is_mismatch.argmax())
        start = chunk.stop
    return _Comparison(variant, alignment, includes_penalty, expected, count)


def _find_mistakes(
    log: LossLog, key: AnswerKey, alignments: Sequence[_Alignment]
) -> Iterator[_Comparison]:
    return filter(_is_full_match, _compare_variants(log, key, key.mistaken_variants, alignments))


def _estimate_mistakes(
    log: LossLog, key: AnswerKey, alignments: Sequence[_Alignment]
) -> Iterator[_Comparison]:
    """Yield the comparisons in which an estimated learning rate or penalty reproduces `log`."""

    def compute_residuals(
        steps: IntArray, values: FloatArray, includes_penalty: bool, rule: UpdateRule
    ) -> FloatArray:
        losses = key.get_losses(rule, steps)
        residuals: FloatArray = losses[:, 0] + includes_penalty * losses[:, 1] - values
        return residuals

    for correct_variant, alignment in product(key.correct_variants, alignments):
        steps = alignment.steps
        if (
            steps[0] == 0
            and not _compare_log(log, key, correct_variant, alignment, False).match_count
        ):
            continue  # no update rule changes the initial loss
        indices = np.flatnonzero((steps > 0) & (steps <= key.final_step + 1))
        # Any one loss is reproduced by some value, so each digit needs a loss as its evidence.
        max_digits = len(np.unique(log.values[indices]))
        # The early losses are cheap to replay, and monotonic even at a rate that oscillates later.
        for subset in (indices[:EARLY_LOSS_COUNT], indices) if max_digits else ():
            for includes_penalty in (False, True):
                residuals = partial(
                    compute_residuals, steps[subset], log.values[subset], includes_penalty
                )
                for variant in estimate_variants(
                    key, correct_variant.is_sigmoid, residuals, max_digits
                ):
                    yield from filter(
                        _is_full_match, _compare_variants(log, key, [variant], [alignment])
                    )


def _grade_agreeing_log(
    log: LossLog,
    key: AnswerKey,
    match: _Comparison,
    alignments: Sequence[_Alignment],
    is_precise: bool,
) -> Grade:
    steps = np.unique(match.alignment.steps)
    submitted_steps = match.alignment.submitted_steps
    if (is_unknown := np.isnan(match.expected)).any():
        message = tr(
            "The key has no loss for step {step:,}, so {count:,} of the losses were not compared.",
            step=int(submitted_steps[is_unknown.argmax()]),
            count=int(is_unknown.sum()),
        )
        return Grade(Status.INCOMPLETE, message)
    interval = steps[-1] - steps[-2] if len(steps) > 1 else 1
    if steps[-1] + interval < key.final_step:
        message = tr(
            "The losses agree with the key but stop at step {step:,}; expected {expected:,} steps.",
            step=int(submitted_steps.max()),
            expected=key.final_step,
        )
        return Grade(Status.INCOMPLETE, message)
    min_difference = MIN_RELATIVE_DIFFERENCE * key.loss_scale
    if not is_precise or (
        2 * log.tolerances.max() > min_difference
        and any(
            np.abs(mistake.expected - match.expected).max() > min_difference
            for mistake in _find_mistakes(log, key, alignments)
        )
    ):
        message = tr("The losses have too few digits to rule out a mistake; print more digits.")
        return Grade(Status.INCOMPLETE, message)
    notes = list(match.alignment.notes)
    if match.includes_penalty:
        notes.append(tr("L2 penalty included"))
    if match.variant.is_sigmoid:
        notes.append(tr("one sigmoid at the key's learning rate"))
    message = tr(
        "The losses match the key up to step {step:,}{notes}.",
        step=int(submitted_steps.max()),
        notes=f" ({'; '.join(notes)})" if notes else "",
    )
    return Grade(Status.CORRECT, message)


def _grade_mismatch(log: LossLog, best: _Comparison, mistake: _Comparison | None) -> Grade:
    index = best.match_count
    step = int(best.alignment.submitted_steps[index])
    if mistake:
        message = tr("The result matches {mistake}.", mistake=mistake.variant.description)
        return Grade(Status.INCORRECT, message, mistake.variant.diagnosis, step)
    if not (is_finite := np.isfinite(log.values)).all():
        message = tr(
            "The loss at step {step:,} is {actual}; expected a finite number.",
            step=int(best.alignment.submitted_steps[is_finite.argmin()]),
            actual=float(log.values[is_finite.argmin()]),
        )
        return Grade(Status.INCORRECT, message, Diagnosis.NOT_FINITE, step)
    message = tr(
        "The first mismatch is at step {step:,}: loss {actual:.7g}; expected {expected:.7g}.",
        step=step,
        actual=log.values[index],
        expected=best.expected[index],
    )
    return Grade(Status.INCORRECT, message, None, step)
