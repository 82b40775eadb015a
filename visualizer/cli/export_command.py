"""The `export` command: writes a figure, or a lesson as a PDF."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from pathlib import Path

from visualizer.cli import option_types, training
from visualizer.cli.startup import pause_garbage_collection
from visualizer.common.i18n import tr
from visualizer.scene.panels import PLOT_PARTS, get_exportable_ids
from visualizer.scene.scene import SHADINGS
lazy from visualizer.cli import figure_export, lesson_export

LESSON_OPTIONS = ("lesson", "answers", "output", "lang", "background", "monochrome")


def add_options(parser: ArgumentParser) -> None:
    parser.description = tr("Write a figure. Several sources make one lettered grid.")
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help=tr(training.SOURCE_HELP))
    parser.add_argument(
        "--lesson", metavar="NAME", help=tr("in place of a SOURCE: a lesson, as a PDF")
    )
    parser.add_argument("--answers", action="store_true", help=tr("with its challenges' answers"))
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="FILE",
        help=tr(".png, .svg, .pdf or .gif"),
    )
    parser.add_argument(
        "--size", type=option_types.parse_size, metavar="WxH", help=tr("in pixels, or A4 or Letter")
    )
    parser.add_argument(
        "--panels",
        type=option_types.parse_panels,
        metavar="A,B,...",
        help=tr("in order, of: {names}", names=", ".join(get_exportable_ids())),
    )
    parser.add_argument(
        "--hide",
        type=option_types.parse_hidden_parts,
        metavar="A,B,...",
        help=tr("none, or any of: {names}", names=", ".join(PLOT_PARTS)),
    )
    parser.add_argument(
        "--monochrome", action=BooleanOptionalAction, help=tr("black and white, for print")
    )
    parser.add_argument(
        "--origin-axes", action=BooleanOptionalAction, help=tr("draw axes through the origin")
    )
    parser.add_argument(
        "--editable",
        action="store_true",
        help=tr("keep the scene, data and all, inside a PNG or SVG"),
    )
    parser.add_argument("--shading", choices=SHADINGS)
    parser.add_argument("--view", type=option_types.parse_view, metavar="X1MIN,X1MAX,X2MIN,X2MAX")
    parser.add_argument(
        "--at",
        type=option_types.parse_point,
        metavar="X1,X2",
        help=tr("the query point of the Prediction panel"),
    )
    parser.add_argument(
        "--bare", action="store_true", help=tr("only regions, boundaries and points")
    )
    parser.add_argument("--title", type=option_types.parse_text, metavar="TEXT")
    parser.add_argument("--no-legend", action="store_true", help=tr("leave out the classes' names"))
    parser.add_argument("--background", choices=("light", "dark", "transparent"))
    training.add_source_options(parser)
    training.add_training_options(parser)


def check_options(options: Namespace, parser: ArgumentParser) -> None:
    sources = options.sources
    if len(sources) == 1 and sources[0].lower().endswith(".toml") and not options.lesson:
        options.lesson = sources.pop()
    if bool(sources) == bool(options.lesson) or (options.answers and sources):
        parser.error(tr("give either a SOURCE, or --lesson with or without --answers"))
    # A lesson brings its own scenes and layout, so any other option would be ignored.
    for name, value in vars(options).items() if options.lesson else ():
        if name not in LESSON_OPTIONS and value not in ([], parser.get_default(name)):
            flag = f"--{name.replace('_', '-')}"
            parser.error(tr("{option} does not apply to a lesson", option=flag))


def run_command(options: Namespace) -> None:
    with pause_garbage_collection():
        export = lesson_export.export_lesson if options.lesson else figure_export.export_figures
    export(options)
