"""The command line. Only the commands that draw import Qt."""

import errno
import io
import os
import sys
from collections.abc import Sequence

from visualizer.cli.startup import (
    EXIT_BAD_INPUT,
    EXIT_CLOSED_PIPE,
    EXIT_INTERRUPTED,
    pause_garbage_collection,
)
from visualizer.common.errors import InputError
lazy from visualizer.cli.parser import parse_arguments
lazy from visualizer.cli.window_command import show_error_in_window


def main_from_desktop() -> int:
    """Run `main` without a console, so that errors are also shown in the window."""
    return main(has_console=False)


def main(arguments: Sequence[str] | None = None, has_console: bool = True) -> int:
    """Run the command that `arguments` select, and return the exit status."""
    # The matrices are so narrow that BLAS threads cost more than they gain, and they spin while
    # idle. This must be set before numpy is first imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        with pause_garbage_collection():  # the first use of the parser imports numpy
            command, options = parse_arguments(sys.argv[1:] if arguments is None else arguments)
        status = command.run(options) or 0
        print(end="", flush=True)  # so that a closed pipe raises here, not at exit
        return status
    except InputError as error:
        status = _report_error(str(error))
        return status if has_console else show_error_in_window(error)
    except OSError as error:  # files have their own messages, so this is the standard output
        _discard_stdout()
        # The reader, such as `head`, closed the pipe. Windows reports that as EINVAL.
        return (
            EXIT_CLOSED_PIPE
            if error.errno in (errno.EPIPE, errno.EINVAL)
            else _report_error(str(error))
        )
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED


def _report_error(message: str) -> int:
    print("softmax-visualizer:", " ".join(message.splitlines()), file=sys.stderr)
    return EXIT_BAD_INPUT


def _discard_stdout() -> None:
    """Redirect stdout to the null device, or Python's flush at exit would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
