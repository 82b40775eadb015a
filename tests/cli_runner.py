"""Run the command line in this process or in a subprocess."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout

from visualizer.cli import main

DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def run_cli(*arguments):
    """Call `main` with `arguments`. Return the status, stdout and non-progress stderr lines."""
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
        status = main(list(map(str, arguments)))
    lines = [line for line in errors.getvalue().splitlines() if not line.endswith("%")]
    return status, output.getvalue(), lines


def run_fit(*arguments):
    status, output, errors = run_cli("fit", *arguments, "--json")
    assert status == 0, errors
    return json.loads(output)


def spawn_cli(*arguments, python_options=(), **options):
    """Run `python -m visualizer` with `arguments` and no display. Return the completed process."""
    environment = {key: value for key, value in os.environ.items() if key not in DISPLAY_VARIABLES}
    command = [sys.executable, *python_options, "-m", "visualizer", *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(command, env=environment, encoding="utf-8", timeout=120, **options)
