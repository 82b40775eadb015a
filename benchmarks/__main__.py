"""python -m benchmarks [SUITE...]

Each suite runs in a fresh process. On Linux the windows open under Xvfb.
"""

import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SUITES = (
    "frames",
    "panels",
    "solving",
    "processes",
    "features",
    "grading",
    "image_fitting",
    "endurance",
)
SCREEN = "-screen 0 3840x2160x24"


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["--in-process"]:
        importlib.import_module(f"benchmarks.{arguments[1]}").main(Path(arguments[2]))
        return 0
    if unknown := set(arguments) - set(SUITES):
        sys.exit(f"Unknown suite {unknown.pop()}. Choose from: {', '.join(SUITES)}.")
    display = ["xvfb-run", "-a", "-s", SCREEN] if sys.platform == "linux" else []
    failure_count = 0
    for suite in arguments or SUITES:
        with tempfile.TemporaryDirectory() as output_directory:
            command = [
                *display,
                sys.executable,
                "-m",
                "benchmarks",
                "--in-process",
                suite,
                output_directory,
            ]
            failure_count += bool(
                subprocess.call(
                    command, env=os.environ | {"SOFTMAX_VISUALIZER_HOME": output_directory}
                )
            )
    return failure_count


sys.exit(main(sys.argv[1:]))
