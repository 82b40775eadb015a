"""The `fit` command: trains without a window and prints the result."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from visualizer.analysis.fitting import DEFAULT_FIT_SETTINGS
from visualizer.analysis.script_export import check_reproducible, generate_verified_script
from visualizer.cli import option_types, training
from visualizer.cli.progress import show_progress
from visualizer.cli.report import format_json_report, format_text_report
from visualizer.common.errors import InputError
from visualizer.common.file_io import check_not_input_file, check_writable, open_atomic_writer
from visualizer.common.i18n import tr
from visualizer.storage.opening import get_source_path
from visualizer.storage.overwrite import (
    append_checksum,
    check_scene_overwrite,
    check_script_overwrite,
)
from visualizer.storage.scene_file import check_scene_path, save_scene


def add_options(parser: ArgumentParser) -> None:
    parser.description = tr("Train without a window and print the result.")
    parser.add_argument("source", metavar="SOURCE", help=tr(training.SOURCE_HELP))
    parser.add_argument("--json", action="store_true", help=tr("print one JSON object"))
    parser.add_argument(
        "--at",
        type=option_types.parse_point,
        action="append",
        default=[],
        metavar="X1,X2",
        help=tr("also print the probabilities at this point"),
    )
    parser.add_argument("--save", type=Path, metavar="SCENE.json", help=tr("also save the scene"))
    parser.add_argument(
        "--script",
        type=Path,
        metavar="FILE.py",
        help=tr("also write a NumPy script that reproduces the run"),
    )
    training.add_source_options(parser)
    training.add_training_options(parser)


def run_command(options: Namespace) -> None:
    if options.save:
        check_scene_path(options.save)
    if options.script:
        _check_script_path(options)
    result = training.open_configured_source(options.source, options, DEFAULT_FIT_SETTINGS)
    if options.save:
        check_scene_overwrite(options.save, result.scene)
    if options.script:
        check_reproducible(result.scene.run)
    needs_history = bool(options.save or options.script)
    training.train_document(result.document, options, needs_history)
    if options.script:
        with show_progress(tr("Checking the script…")) as progress:
            script = generate_verified_script(result.scene, progress)
        with open_atomic_writer(options.script) as file:
            file.write(append_checksum(script.encode()))
    if options.save:
        with show_progress(tr("Saving…")) as progress:
            save_scene(result.scene, options.save, progress)
    if result.warning:
        print(result.warning, file=sys.stderr)
    print((format_json_report if options.json else format_text_report)(result, options.at))


def _check_script_path(options: Namespace) -> None:
    inputs = [get_source_path(options.source), training.get_label_path(options), options.weights]
    check_not_input_file(options.script, filter(None, inputs))
    check_writable(options.script)
    if options.script.suffix.lower() != ".py":
        raise InputError(tr("A script's name must end in .py."))
    check_script_overwrite(options.script)
