#!/usr/bin/env python3
"""Install what is missing into .venv beside this file, then start the app or its tests.

python3 run.py [ARGUMENTS]           the app
python3 run.py --test [ARGUMENTS]    pytest
python3 run.py --build-app           a standalone app in dist/, and its smoke test
"""

# An old Python must be able to parse and import this file, to reach the version check in `main`.
from __future__ import annotations

import ctypes
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
IS_WINDOWS = os.name == "nt"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if IS_WINDOWS else "bin/python")
INSTALL_RECORD = ENVIRONMENT / "installed-from.txt"
# For each first argument, the extra packages that it needs and the interpreter's arguments.
# -P imports nothing from the current directory.
TASKS = {
    "": ("", ["-P", "-m", "visualizer"]),
    "--test": ("[dev]", ["-P", "-m", "pytest"]),
    "--build-app": ("[app]", ["standalone/build.py"]),
}

# What Qt and its X11 plugin link to, beyond the base system, with the Debian package of each.
QT_LIBRARIES = {
    "libdbus-1.so.3": "libdbus-1-3",
    "libEGL.so.1": "libegl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libX11.so.6": "libx11-6",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb.so.1": "libxcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
TEST_PROGRAMS = {
    "Xvfb": "xvfb",
    "xauth": "xauth",
    "xdotool": "xdotool",
    "openbox": "openbox",
    "rsvg-convert": "librsvg2-bin",
    "pdftoppm": "poppler-utils",
}
TEST_FONTS = {"DejaVuSans": "fonts-dejavu-core", "NotoSansCJK": "fonts-noto-cjk"}
FONT_DIRECTORY = Path("/usr/share/fonts")


def print_status(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run_setup_command(*command: str | Path) -> bool:
    """Run `command` with its output on stderr, and return whether it succeeded."""
    return subprocess.call(command, stdout=sys.stderr) == 0


def can_load_library(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def find_missing_packages(include_test_tools: bool) -> dict[str, str]:
    """Return each missing Linux library, program or font, mapped to its Debian package."""
    missing = {
        name: package for name, package in QT_LIBRARIES.items() if not can_load_library(name)
    }
    if not is_environment_usable() and not importlib.util.find_spec("ensurepip"):
        missing["ensurepip"] = f"python3.{sys.version_info.minor}-venv"
    if include_test_tools:
        for name, package in TEST_PROGRAMS.items():
            if not shutil.which(name):
                missing[name] = package
        for name, package in TEST_FONTS.items():
            if not any(FONT_DIRECTORY.rglob(f"{name}*")):
                missing[name] = package
    return missing


def install_system_packages(missing: dict[str, str], as_root: bool) -> None:
    """Install with apt, or print what to install. Failing is not fatal: `fit` needs no Qt."""
    if not shutil.which("apt-get"):
        print_status(f"Install these with your system's package manager: {', '.join(missing)}")
        return
    packages = " ".join(missing.values())
    if as_root or shutil.which("sudo"):
        print_status(f"Installing missing system packages with apt: {packages}")
        apt = ["apt-get", "-q"] if as_root else ["sudo", "apt-get", "-q"]
        run_setup_command(*apt, "update")  # one unreachable source need not stop the install
        if run_setup_command(*apt, "install", "-y", "--no-install-recommends", *missing.values()):
            return
    print_status(f"System packages are missing. As root, run: apt-get install {packages}")


def is_environment_usable() -> bool:
    """Return whether .venv has an interpreter, and was created by this minor version of Python."""
    configuration = ENVIRONMENT / "pyvenv.cfg"
    if not (PYTHON.exists() and configuration.exists()):
        return False
    # venv writes the key `version`, and uv writes `version_info`.
    pattern = rf"^version(_info)? = {sys.version_info.major}\.{sys.version_info.minor}\b"
    return bool(re.search(pattern, configuration.read_text("utf-8"), re.MULTILINE))


def install_project(extra: str) -> None:
    """Install the checkout into its environment, unless the record shows that it is there."""
    if not is_environment_usable():
        venv.create(ENVIRONMENT, clear=True, symlinks=not IS_WINDOWS)
    target = f"{ROOT}{extra}"
    project = (ROOT / "pyproject.toml").read_text("utf-8")
    record = INSTALL_RECORD.read_text("utf-8") if INSTALL_RECORD.exists() else ""
    if record.startswith(target) and record.endswith(f"\n{project}"):
        return
    print_status(f"Installing Python packages into {ENVIRONMENT}. This takes a minute or two.")
    ensurepip = ["-m", "ensurepip", "--default-pip"]
    has_pip = any(PYTHON.parent.glob("pip*")) or run_setup_command(PYTHON, *ensurepip)
    pip = ["-m", "pip", "--quiet", "--disable-pip-version-check"]
    if not (has_pip and run_setup_command(PYTHON, *pip, "install", "--editable", target)):
        sys.exit("The install failed. Fix the cause shown above, then run this again.")
    INSTALL_RECORD.write_text(f"{target}\n{project}", "utf-8")


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 15):  # noqa: UP036
        sys.exit(
            "Softmax Visualizer needs Python 3.15 or newer: install it from "
            "https://www.python.org/downloads/, or run: uv run --no-project --python 3.15 run.py"
        )
    flag = arguments[0] if arguments and arguments[0] in TASKS else ""
    extra, python_arguments = TASKS[flag]
    if sys.platform == "linux":
        missing = find_missing_packages(include_test_tools=flag == "--test")
        if missing:
            install_system_packages(missing, as_root=os.geteuid() == 0)
    install_project(extra)
    if flag:
        os.chdir(ROOT)
        arguments = arguments[1:]
    command = [str(PYTHON), *python_arguments, *arguments]
    if IS_WINDOWS:  # where exec neither waits nor quotes its arguments
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main(sys.argv[1:])
