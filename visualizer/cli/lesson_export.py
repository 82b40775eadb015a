"""Writes a lesson as a PDF handout, for `export --lesson`."""

from argparse import Namespace
from pathlib import Path

from visualizer.cli.progress import show_progress
from visualizer.common.file_io import check_not_input_file
from visualizer.common.i18n import tr
from visualizer.export.handout import export_handout
from visualizer.lessons.lesson import load_lesson
from visualizer.rendering.application import get_application


def export_lesson(options: Namespace) -> None:
    check_not_input_file(options.output, [Path(options.lesson)])
    lesson = load_lesson(options.lesson)
    get_application(headless=True)
    background = options.background or "light"
    with show_progress(tr("Exporting…")) as progress:
        export_handout(
            lesson, options.output, progress, options.answers, background, bool(options.monochrome)
        )
