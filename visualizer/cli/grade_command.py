"""The `grade` command: compares submitted weights and losses with an answer key."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from visualizer.analysis.fitting import DEFAULT_FIT_SETTINGS
from visualizer.analysis.report import get_convergence_warning, get_run_status
from visualizer.cli import training
from visualizer.cli.progress import show_progress
from visualizer.common.errors import InputError
from visualizer.common.file_io import check_not_input_file, check_writable
from visualizer.common.i18n import tr
from visualizer.model.training.convergence import StopReason
from visualizer.storage.opening import get_source_path
lazy from visualizer.grading.answer_key import AnswerKey
lazy from visualizer.grading.grader import find_submissions, grade_files
lazy from visualizer.grading.results import Grade, count_diagnoses, write_report


def add_options(parser: ArgumentParser) -> None:
    """Add the arguments of `grade` to `parser`."""
    parser.description = tr("Grade submitted weights and losses against an answer key.")
    parser.add_argument("source", metavar="KEY", help=tr(training.SOURCE_HELP))
    parser.add_argument(
        "submissions",
        nargs="+",
        type=Path,
        metavar="SUBMISSION",
        help=tr("a file of weights or losses, a scene, or a directory to search recursively"),
    )
    parser.add_argument("--json", action="store_true", help=tr("print a JSON list"))
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE.csv", help=tr("also write the results as CSV")
    )
    training.add_source_options(parser)
    training.add_training_options(parser)


def run_command(options: Namespace) -> None:
    """Train the key that `options` describe, and print the grade of each submission."""
    inputs = [get_source_path(options.source), training.get_label_path(options), options.weights]
    key_paths = [path for path in inputs if path]
    paths = find_submissions(options.submissions, key_paths)
    if not paths:
        raise InputError(tr("{path} contains no submissions.", path=options.submissions[0]))
    if options.output:
        check_not_input_file(options.output, [*key_paths, *paths])
        check_writable(options.output)
        if options.output.suffix.lower() != ".csv":
            raise InputError(tr("--output must end in .csv, unlike {name}.", name=options.output))
    result = training.open_configured_source(options.source, options, DEFAULT_FIT_SETTINGS)
    training.train_document(result.document, options)
    key = AnswerKey(result.scene)
    if result.warning:
        print(result.warning, file=sys.stderr)
    if get_run_status(result.scene.run) is StopReason.DIVERGED:
        print(get_convergence_warning(result.scene.run), file=sys.stderr)
    with show_progress(tr("Grading…")) as progress:
        grades = grade_files(key, paths, progress)
    if options.output:
        write_report(grades, options.output)
    if options.json:
        print(json.dumps([grade.to_record() for grade in grades], ensure_ascii=False))
    else:
        print(_format_grades(grades))


def _format_grades(grades: Sequence[Grade]) -> str:
    lines = [f"{grade.status:<10}  {grade.file}: {grade.message}" for grade in grades]
    lines.append("")
    for counts in (Counter(grade.status for grade in grades), count_diagnoses(grades)):
        if counts:
            lines.append(", ".join(f"{name}: {count}" for name, count in counts.most_common()))
    # A file name must not inject line breaks or terminal escape sequences.
    return "\n".join(
        "".join(character if character.isprintable() else " " for character in line)
        for line in lines
    )
