"""Builds the standalone app into dist/ and tests it. Run it with: python3 run.py --build-app"""

import sys
from pathlib import Path

from PyInstaller.__main__ import run as run_pyinstaller
from PyInstaller.depend.bindepend import get_python_library_path
from PyInstaller.exceptions import PythonLibraryNotFoundError
from smoke_test import run_smoke_test

ROOT = Path(__file__).resolve().parents[1]
NAME = "Softmax Visualizer"
EXECUTABLES = {
    "darwin": f"{NAME}.app/Contents/MacOS/{NAME}",
    "win32": f"{NAME}/{NAME}.exe",
}


def check_shared_library() -> None:
    """Exit with instructions if this Python has no shared library for PyInstaller to bundle."""
    try:
        get_python_library_path()
    except PythonLibraryNotFoundError:
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        sys.exit(
            f"Cannot build the app: the Python in {sys.base_prefix} has no shared library "
            f"(libpython{version}).\n"
            f"Install it (the package is libpython{version} on Debian and Ubuntu, and libpython "
            "on conda-forge), or delete .venv and build with uv's Python:\n"
            f"    uv run --no-project --managed-python --python {version} run.py --build-app"
        )


def main() -> None:
    check_shared_library()
    output_directory = ROOT / "dist"
    options = ["--noconfirm", f"--distpath={output_directory}", f"--workpath={ROOT / 'build'}"]
    run_pyinstaller([*options, str(ROOT / "standalone/app.spec")])
    run_smoke_test(output_directory / EXECUTABLES.get(sys.platform, f"{NAME}/{NAME}"))
    print(f"The app is in {output_directory}.")


if __name__ == "__main__":
    main()
