"""Creates the QApplication, with or without a display."""

import locale
import os
import subprocess
import sys
from functools import cache

from PySide6.QtWidgets import QApplication

APPLICATION_NAME = "Softmax Visualizer"


def has_display() -> bool:
    is_configured = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))
    return is_configured or sys.platform in ("win32", "darwin")


@cache
def can_connect_to_display() -> bool:
    """Return whether Qt can connect to the display.

    A failed connection aborts the process, which may be a notebook kernel, so a subprocess
    tries.
    """
    if not has_display() or sys.platform != "linux" or QApplication.instance():
        return has_display()
    script = (
        "import os, PySide6.QtCore as core, PySide6.QtGui as gui\n"
        "fatal = core.QtMsgType.QtFatalMsg\n"  # exit on this message, with no crash report
        "core.qInstallMessageHandler(lambda kind, *_: kind == fatal and os._exit(1))\n"
        "gui.QGuiApplication([])"
    )
    return subprocess.run([sys.executable, "-P", "-c", script], capture_output=True).returncode == 0


def get_application(headless: bool = False) -> QApplication:
    """Return the QApplication, creating it if needed. `headless` selects offscreen on Linux."""
    if isinstance(existing_app := QApplication.instance(), QApplication):
        return existing_app
    # Only on Linux: elsewhere there always is a display, and the offscreen platform lacks fonts.
    offscreen = headless and sys.platform == "linux"
    previous_locale = locale.setlocale(locale.LC_ALL)
    app = QApplication(["softmax-visualizer", *(["-platform", "offscreen"] if offscreen else [])])
    locale.setlocale(locale.LC_ALL, previous_locale)  # Qt changes it for the whole process
    app.setApplicationName(APPLICATION_NAME)
    return app
