"""Log and report uncaught exceptions from Qt event handlers, without closing the window."""

import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import TracebackType

from visualizer import __version__
from visualizer.common.i18n import tr
from visualizer.ui.preferences import get_data_directory
from visualizer.ui.session import Session


def get_log_path() -> Path:
    return get_data_directory() / "errors.log"


@contextmanager
def report_exceptions() -> Iterator[None]:
    """Pass any exception to `sys.excepthook`, since it could crash Qt's graphics scene."""
    try:
        yield
    except Exception:
        sys.excepthook(*sys.exc_info())


def install_exception_hook(session: Session) -> None:
    """Install a `sys.excepthook` that logs each distinct traceback and warns in `session`."""
    logged_reports: set[str] = set()

    def handle_exception(
        error_type: type[BaseException], error: BaseException, error_traceback: TracebackType | None
    ) -> None:
        report = "".join(traceback.format_exception(error_type, error, error_traceback))
        is_new = report not in logged_reports  # an exception in painting recurs on every frame
        if is_new:
            logged_reports.add(report)
            with suppress(OSError):
                get_log_path().parent.mkdir(parents=True, exist_ok=True)
                with get_log_path().open("a", encoding="utf-8") as log_file:
                    log_file.write(f"{time.ctime()}, version {__version__}\n{report}\n")
        text = tr(
            "Something went wrong, but your work is safe. Details: {path}", path=get_log_path()
        )
        if is_new or session.status_message is None:
            session.show_status(text, is_warning=True)

    sys.excepthook = handle_exception
