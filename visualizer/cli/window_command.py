"""The default command: opens the window."""

from argparse import SUPPRESS, ArgumentParser, Namespace

from visualizer.cli import training
from visualizer.cli.startup import EXIT_BAD_INPUT, pause_garbage_collection
from visualizer.common.errors import InputError
from visualizer.common.i18n import get_language, tr
from visualizer.scene.dataset import Dataset
from visualizer.scene.editing.document import Document
from visualizer.scene.panels import get_secondary_view_ids, get_table_ids
from visualizer.scene.scene import Scene
from visualizer.storage.opening import DEFAULT_DATASET, OpenResult, get_source_path
lazy from visualizer.lessons.lesson import LESSON_SUFFIX, load_lesson
lazy from visualizer.rendering.application import has_display
lazy from visualizer.ui import launch


def add_options(parser: ArgumentParser) -> None:
    parser.description = tr("Click points and watch softmax learn their decision regions.")
    parser.epilog = tr("Other commands: fit, export, grade and list. Each has its own --help.")
    parser.add_argument("source", nargs="?", metavar="SOURCE", help=tr(training.SOURCE_HELP))
    parser.add_argument("more_sources", nargs="*", help=SUPPRESS)
    parser.add_argument("--lesson", metavar="NAME", help=tr("a built-in lesson, or a lesson file"))
    parser.add_argument(
        "--panel",
        choices=[*get_secondary_view_ids(), *get_table_ids()],
        metavar="NAME",
        help=tr("open with this panel showing"),
    )
    parser.add_argument("--present", action="store_true", help=tr("start in presentation mode"))
    parser.add_argument("--theme", choices=("light", "dark"))
    training.add_source_options(parser)
    training.add_training_options(parser)


def run_command(options: Namespace) -> int:
    with pause_garbage_collection():
        create_window = launch.create_main_window

    def open_initial_scene() -> OpenResult:
        source = options.source or DEFAULT_DATASET
        defaults = training.get_display_settings(source)
        result = training.open_configured_source(source, options, defaults)
        if options.steps is not None:
            training.train_document(result.document, options)
        elif not (result.document.path or options.weights):
            result.document.scene = result.scene.start_training()
        return result

    if options.source and options.source.lower().endswith(LESSON_SUFFIX) and not options.lesson:
        options.lesson = options.source
        options.source = None
    lesson = load_lesson(options.lesson) if options.lesson else None
    if not has_display():
        open_initial_scene()  # report an error in the arguments first
        raise InputError(tr("There is no display to open a window on. Use fit or export instead."))
    is_default_launch = options.steps is None and not (
        options.source
        or options.weights
        or options.compare
        or training.get_setting_overrides(options)
    )
    label_path = training.get_label_path(options)
    window = create_window(
        open_initial_scene, get_source_path(options.source), options.lang, options.theme, label_path
    )
    if options.panel:
        window.session.workspace.open_panel(options.panel)
    return launch.run_application(window, is_default_launch, lesson, options.present)


def show_error_in_window(error: InputError) -> int:
    """Show `error` in an empty window, since a desktop launch has no visible stderr."""
    if not has_display():
        return EXIT_BAD_INPUT
    language = None if get_language() == "en" else get_language()  # match the language of `error`
    window = launch.create_main_window(
        lambda: OpenResult.from_document(Document(Scene.from_dataset(Dataset.create_empty()))),
        language=language,
    )
    window.session.show_input_error(error)
    return launch.run_application(
        window, is_default_launch=False, lesson=None, start_presentation=False
    )
