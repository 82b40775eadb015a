"""The entry points: grade pasted text, or files and directories."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from visualizer.common.errors import InputError, ProgressCallback, ignore_progress
from visualizer.common.i18n import tr
from visualizer.grading.answer_key import AnswerKey
from visualizer.grading.loss_grading import grade_losses
from visualizer.grading.parsing.submission import Submission, parse_submission, read_submission
from visualizer.grading.results import Grade, Status, is_report
from visualizer.grading.weight_grading import grade_weights


def find_submissions(paths: Iterable[Path], excluded_paths: Collection[Path] = ()) -> list[Path]:
    """Return `paths` sorted, with each directory replaced by the files below it.

    The search skips hidden files and directories, earlier reports and `excluded_paths`.
    """
    excluded = {path.resolve() for path in excluded_paths}
    files = set()
    for path in paths:
        if not path.is_dir():
            files.add(path)
            continue
        # A directory that cannot be listed is reported as an unreadable submission.
        for directory, subdirectories, names in path.walk(
            on_error=lambda error: files.add(Path(error.filename))
        ):
            subdirectories[:] = [name for name in subdirectories if not name.startswith(".")]
            children = (directory / name for name in names if not name.startswith("."))
            files.update(
                child
                for child in children
                if (child.is_file() or child.is_symlink())
                and child.resolve() not in excluded
                and not is_report(child)
            )
    return sorted(files, key=str)


def grade_files(
    key: AnswerKey, paths: Sequence[Path], progress: ProgressCallback = ignore_progress
) -> list[Grade]:
    """Return a grade for each of `paths`. `progress` may raise `CanceledError`."""
    grades = []
    for index, path in enumerate(paths):
        key.poll = partial(progress, index / len(paths))
        grade = _grade_source(key, partial(read_submission, path, key.scene, key.names))
        grades.append(replace(grade, file=str(path)))
    progress(1)
    return grades


def grade_text(key: AnswerKey, text: str, progress: ProgressCallback = ignore_progress) -> Grade:
    """Return the grade of the pasted `text`. `progress` may raise `CanceledError`."""
    key.poll = partial(progress, 0)
    return _grade_source(key, partial(parse_submission, text, key.scene, key.names))


def _grade_source(key: AnswerKey, read_interpretations: Callable[[], list[Submission]]) -> Grade:
    key.poll()
    with np.errstate(all="ignore"):  # submitted values may be huge, inf or nan
        try:
            submissions = read_interpretations()
        except InputError as error:
            return Grade(Status.UNREADABLE, str(error))
        grades = []
        for submission in submissions:
            grades.append(_grade_submission(submission, key))
            if grades[-1].status is Status.CORRECT:
                break
    return min(grades, key=_rank_grade)


def _rank_grade(grade: Grade) -> tuple[int, bool]:
    return list(Status).index(grade.status), grade.diagnosis is None


def _grade_submission(submission: Submission, key: AnswerKey) -> Grade:
    """Return the worst grade of the losses and the weights, with the numbers of both."""
    parts = []
    is_only_result = not submission.weight_layouts and all(
        (log.steps == -np.inf).all() for log in submission.loss_logs
    )
    for log in submission.loss_logs:
        key.poll()
        parts.append(grade_losses(log, key, is_only_result))
        if parts[-1].status is Status.INCORRECT:
            break
    if submission.weight_layouts:
        parts.append(grade_weights(submission.weight_layouts, key))
    worst_status = max(parts, key=_rank_grade).status
    worst_parts = [part for part in parts if part.status is worst_status]
    worst = min(worst_parts, key=_rank_grade)
    shown_parts = worst_parts if worst_status is Status.CORRECT else [worst]
    sentences = list(dict.fromkeys(part.message for part in shown_parts))
    if submission.ignored_lines:
        line = min(submission.ignored_lines)
        sentences.append(tr("Other numbers, first on line {line}, were not compared.", line=line))
    return replace(
        worst,
        message=" ".join(sentences),
        first_mismatch_step=worst_parts[0].first_mismatch_step,
        curve=next((part.curve for part in (worst, *parts) if part.curve is not None), None),
        weights=next((part.weights for part in parts[::-1] if part.weights is not None), None),
    )
