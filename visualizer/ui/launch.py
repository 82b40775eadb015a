"""Create the main window and run the Qt event loop."""

import signal
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt

from visualizer.lessons.lesson import Lesson
from visualizer.rendering.application import get_application
from visualizer.scene.editing.document import Document
from visualizer.storage.opening import OpenResult
from visualizer.ui.appearance import Appearance
from visualizer.ui.exception_handling import install_exception_hook
from visualizer.ui.main_window import MainWindow
from visualizer.ui.preferences import Preferences
from visualizer.ui.session import Session

# Rendering a frame releases the GIL hundreds of times. With Python's default switch interval, a
# busy worker thread would hold the GIL for 5 ms each time.
THREAD_SWITCH_INTERVAL_SECONDS = 0.0001


def create_main_window(
    load_initial_scene: Callable[[], OpenResult],
    path: Path | None = None,
    language: str | None = None,
    theme: str | None = None,
    label_path: Path | None = None,
) -> MainWindow:
    """Create the window for the result of `load_initial_scene()`, without showing it.

    `load_initial_scene` is called after the language is set. `path` and `label_path` are the files
    that it reads. `language` and `theme` override the preferences.
    """
    get_application().setStyle("Fusion")
    sys.setswitchinterval(THREAD_SWITCH_INTERVAL_SECONDS)
    preferences = Preferences()
    appearance = Appearance(preferences, language, theme)
    open_result = load_initial_scene()
    window = MainWindow(Session(open_result.document, preferences), appearance)
    if open_result.is_table:
        window.session.show_status(open_result.columns_message)  # no dialog confirmed the columns
    window.open_controller.record_opened_file(open_result, path, label_path)
    if appearance.font_warning:
        window.session.show_status(appearance.font_warning, is_warning=True)
    return window


def open_embedded_window(document: Document, language: str | None, theme: str | None) -> MainWindow:
    """Show `document` in a host program, without changing its style, hooks or settings."""
    preferences = Preferences()
    appearance = Appearance(preferences, language, theme, is_embedded=True)
    window = MainWindow(Session(document, preferences), appearance)
    if appearance.font_warning:
        window.session.show_status(appearance.font_warning, is_warning=True)
    window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    window.show()
    return window


def run_application(
    window: MainWindow, is_default_launch: bool, lesson: Lesson | None, start_presentation: bool
) -> int:
    """Show `window`, open `lesson` if given, run the event loop, and return its exit code."""
    session = window.session
    install_exception_hook(session)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Qt's loop would otherwise swallow Ctrl+C
    window.autosave.restore_at_launch(is_default_launch)
    if lesson:
        session.lesson_player.open(lesson)
    window.autosave.notify_recoverable_work()
    window.show()
    if start_presentation:
        window.toggle_presentation()
    return get_application().exec()
