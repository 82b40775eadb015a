"""Runs Qt inside a host program: a script, IPython, or another Qt application."""

import signal
import sys
import threading
from functools import cache

import visualizer.rendering  # noqa: F401 (it must be the one to load Qt)

# isort: split
from PySide6.QtCore import QEventLoop, QThread, QTimer
from PySide6.QtWidgets import QWidget

from visualizer.rendering.application import can_connect_to_display, get_application

SIGNAL_CHECK_INTERVAL_MS = 200
KERNEL_YIELD_INTERVAL_MS = 250


def start_qt() -> None:
    """Create the application, on the display if there is one: the platform cannot change later."""
    if threading.current_thread() is not threading.main_thread():
        raise RuntimeError("Qt can draw only when it is called from the main thread.")
    get_application(headless=not can_connect_to_display())


def attach_to_event_loop() -> bool:
    """Enable IPython's Qt integration if present. Return whether the host runs a Qt event loop."""
    ipython = sys.modules.get("IPython")
    if not (shell := ipython and ipython.get_ipython()):
        return QThread.currentThread().loopLevel() > 0
    if not shell.active_eventloop:
        shell.enable_gui("qt")
    kernel_app = getattr(getattr(shell, "kernel", None), "app", None)
    if loop := getattr(kernel_app, "qt_event_loop", None):
        _yield_to_kernel_periodically(loop)
    return str(shell.active_eventloop).startswith("qt")


@cache
def _yield_to_kernel_periodically(loop: QEventLoop) -> None:
    """Quit `loop` on a timer, since Jupyter's kernel can enter it with a cell still queued."""
    timer = QTimer(loop)
    timer.timeout.connect(loop.quit)  # the kernel enters it again at once
    timer.start(KERNEL_YIELD_INTERVAL_MS)


def wait_until_closed(window: QWidget) -> None:
    """Block until `window` is destroyed. Ctrl+C raises KeyboardInterrupt, which Qt would ignore."""
    loop = QEventLoop()
    timer = QTimer()
    window.destroyed.connect(loop.quit)
    timer.timeout.connect(lambda: None)  # Python notices a signal only while it is running
    timer.start(SIGNAL_CHECK_INTERVAL_MS)
    if has_default_handler := signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: loop.exit(signal.SIGINT))
    try:
        if loop.exec() == signal.SIGINT:
            raise KeyboardInterrupt
    finally:
        timer.stop()
        if has_default_handler:
            signal.signal(signal.SIGINT, signal.default_int_handler)
