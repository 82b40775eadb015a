"""The source and training options that the commands share, and the code that applies them."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from visualizer.analysis.fitting import configure_scene, fit_scene, get_unused_setting_warnings
from visualizer.cli import option_types
from visualizer.cli.progress import show_progress
from visualizer.common.i18n import mark_for_translation, tr
from visualizer.model.baselines import BASELINE_METHODS
from visualizer.model.training.settings import SETTING_SPECS, Settings
from visualizer.scene.editing.document import Document
from visualizer.scene.image_shape import parse_image_shape
from visualizer.storage.builtin_datasets import DATASETS
from visualizer.storage.opening import STANDARD_INPUT, ColumnSelection, OpenResult, open_source
lazy from visualizer.grading.initial_weights import load_initial_weights

SOURCE_HELP = mark_for_translation(
    "a scene file, an image with scene data, a table, a dataset name, or - for standard input"
)


def add_source_options(parser: ArgumentParser) -> None:
    """Add the options that select the columns, label file and encoding of a table."""
    columns = parser.add_argument_group(tr("a table's columns, by name or by number from 1"))
    for name in ("x1", "x2", "label"):
        columns.add_argument(f"--{name}", metavar="COLUMN")
    columns.add_argument(
        "--image-shape",
        type=parse_image_shape,
        metavar="HxW[x3]",
        help=tr("read every numeric column but the label as a pixel, in row-major order"),
    )
    reading = parser.add_argument_group(tr("reading a table"))
    reading.add_argument(
        "--label-file",
        default="",
        metavar="FILE",
        help=tr("its labels, if they are in a second file"),
    )
    reading.add_argument(
        "--encoding",
        type=option_types.parse_encoding,
        default="",
        metavar="NAME",
        help=tr("such as gbk or shift_jis"),
    )


def add_training_options(parser: ArgumentParser) -> None:
    """Add an option for each training setting, and --weights, --compare and --steps."""
    group = parser.add_argument_group(tr("training"))
    for name, setting in SETTING_SPECS.items():
        metavar = "|".join(setting.choices) or None
        flag = f"--{name.replace('_', '-')}"
        group.add_argument(flag, type=setting.parse, metavar=metavar, help=setting.help_text)
    group.add_argument(
        "--weights",
        type=Path,
        metavar="FILE",
        help=tr("Initial weights: one row of w1, w2, …, b for each class."),
    )
    group.add_argument("--compare", choices=BASELINE_METHODS, help=tr("Also fit this baseline."))
    group.add_argument(
        "--steps", type=option_types.parse_step_count, metavar="N", help=tr("Take exactly N steps.")
    )


def get_setting_overrides(options: Namespace) -> dict[str, Any]:
    return {name: value for name in SETTING_SPECS if (value := getattr(options, name)) is not None}


def get_label_path(options: Namespace) -> Path | None:
    return None if options.label_file in ("", STANDARD_INPUT) else Path(options.label_file)


def get_display_settings(source: str) -> Settings:
    """Return the default settings of `source` in the window and in figures."""
    return DATASETS[source].default_settings if source in DATASETS else Settings()


def open_configured_source(source: str, options: Namespace, defaults: Settings) -> OpenResult:
    """Open `source`, and apply the settings and weights of `options` without training."""
    column_selection = ColumnSelection(options.x1, options.x2, options.label, options.image_shape)
    with show_progress(tr("Reading…")) as progress:
        result = open_source(
            source, defaults, column_selection, progress, options.encoding, options.label_file
        )
    for name in ("at", "view"):
        if vars(options).get(name):
            result.scene.dataset.check_has_axes(f"--{name}")
    scene = configure_scene(result.scene, get_setting_overrides(options))
    for warning in get_unused_setting_warnings(scene, get_setting_overrides(options)):
        print(warning, file=sys.stderr)
    if options.weights:
        scene, warning = load_initial_weights(options.weights, scene)
        if warning:
            print(warning, file=sys.stderr)
    result.document.scene = (
        scene.with_display_options(baseline=options.compare) if options.compare else scene
    )
    return result


def _needs_training(document: Document, options: Namespace) -> bool:
    """Return whether to train. A saved scene is trained only if an option requests it."""
    is_requested = get_setting_overrides(options) or options.weights or options.steps is not None
    return bool(is_requested or not document.path)


def train_document(document: Document, options: Namespace, needs_history: bool = True) -> None:
    if _needs_training(document, options):
        with show_progress(tr("Training…")) as progress:
            document.scene = fit_scene(document.scene, options.steps, progress, needs_history)
