"""Tests run.py on a minimal project, with a real venv and pip, no network and a fake apt."""

import ast
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import PySide6
import pytest

SCRIPT = Path(__file__).parents[1] / "run.py"

PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
BACKEND = r"""
from pathlib import Path
from zipfile import ZipFile

def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    name, info = "tiny-1-py3-none-any.whl", "tiny-1.dist-info"
    with ZipFile(Path(wheel_directory, name), "w") as wheel:
        wheel.writestr("tiny.pth", str(Path.cwd()))
        wheel.writestr(
            f"{info}/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\nProvides-Extra: dev"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", "")
    return name
"""
REPORTER = """
import json, os, sys
print(json.dumps([__spec__.name, sys.argv[1:], os.getcwd(), sys.prefix]))
sys.exit(7)
"""
MISSING = {"libxcb-icccm.so.4": "libxcb-icccm4", "Xvfb": "xvfb"}

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="system packages are for Linux")


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """An empty directory that is the whole PATH, so that the real apt cannot run."""
    directory = tmp_path / "programs"
    directory.mkdir()
    monkeypatch.setenv("PATH", str(directory))
    return directory


@pytest.fixture
def checkout(tmp_path, programs):
    directory = tmp_path / "my checkout"
    directory.mkdir()
    shutil.copy(SCRIPT, directory)
    (directory / "pyproject.toml").write_text(PYPROJECT)
    (directory / "backend.py").write_text(BACKEND)
    (directory / "visualizer.py").write_text(REPORTER)
    (directory / "pytest.py").write_text(REPORTER)
    return directory


@pytest.fixture
def script():
    spec = importlib.util.spec_from_file_location("run", SCRIPT)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def run_script(checkout, *arguments):
    return subprocess.run(
        [sys.executable, checkout / "run.py", *arguments],
        cwd=checkout.parent,
        env=os.environ | {"PIP_NO_INDEX": "1"},
        capture_output=True,
        text=True,
    )


def has_installed(result):
    return "Installing Python packages" in result.stderr


def create_fake_program(program, status=0):
    program.write_text(f'#!/bin/sh\necho "{program.name} $*"\nexit {status}\n')
    program.chmod(0o755)


def test_it_installs_only_when_it_must_and_passes_everything_through(checkout):
    environment = str(checkout / ".venv")
    arguments = ["fit", "my points.csv", "--at", "-1,2"]

    (checkout / "pyproject.toml").write_text("not a project")
    broken = run_script(checkout)
    assert (broken.returncode, broken.stdout) == (1, "")
    assert broken.stderr.splitlines()[-1].startswith("The install failed.")

    (checkout / "pyproject.toml").write_text(PYPROJECT)
    first = run_script(checkout, *arguments)
    assert has_installed(first)
    assert first.returncode == 7
    assert json.loads(first.stdout) == ["visualizer", arguments, str(checkout.parent), environment]
    assert not has_installed(run_script(checkout))

    tests = run_script(checkout, "--test", "-k", "a or b")
    assert has_installed(tests)
    assert json.loads(tests.stdout) == ["pytest", ["-k", "a or b"], str(checkout), environment]
    assert not has_installed(run_script(checkout))
    assert not has_installed(run_script(checkout, "--test"))

    (checkout / "pyproject.toml").write_text(PYPROJECT + "# changed\n")
    assert has_installed(run_script(checkout))


def test_an_environment_from_an_older_python_is_rebuilt(checkout):
    environment = checkout / ".venv"
    venv.create(environment, symlinks=os.name != "nt")
    configuration = environment / "pyvenv.cfg"
    configuration.write_text(re.sub("version = .*", "version = 3.11.2", configuration.read_text()))
    (environment / "installed-from.txt").write_text(f"{checkout}\n{PYPROJECT}")
    (environment / "stale.txt").touch()
    result = run_script(checkout)
    assert has_installed(result) and result.returncode == 7
    assert not (environment / "stale.txt").exists()


def test_an_older_python_is_told_how_to_upgrade(script, monkeypatch):
    ast.parse(SCRIPT.read_text("utf-8"), feature_version=(3, 7))
    with monkeypatch.context() as patch, pytest.raises(SystemExit) as raised:
        patch.setattr(sys, "version_info", (3, 14, 2))
        script.main([])
    [line] = str(raised.value).splitlines()
    assert "Python 3.15" in line and "python.org" in line


@linux_only
def test_the_library_list_covers_what_qt_links_to(script):
    qt = Path(PySide6.__file__).parent / "Qt"
    modules = ["Core", "DBus", "Gui", "Svg", "Widgets", "XcbQpa"]
    files = [qt / "plugins/platforms/libqxcb.so", *(qt / f"lib/libQt6{m}.so.6" for m in modules)]
    named = {
        name.decode()
        for file in files
        for name in re.findall(rb"\0(lib[\w+.-]+\.so\.\d+)(?=\0)", file.read_bytes())
    }
    base_system = r"lib(Qt6|icu|gthread|stdc|gcc|zstd|(c|m|z|dl|rt|pthread)\.)"
    needed = {name for name in named if not re.match(base_system, name)}
    assert "libxcb-cursor.so.0" in needed
    assert needed <= set(script.QT_LIBRARIES)


@linux_only
def test_it_finds_what_is_missing(script, programs, tmp_path, monkeypatch):
    script.QT_LIBRARIES = {"libm.so.6": "libc6", "libabsent.so.1": "libabsent1"}
    script.TEST_PROGRAMS = {"Xvfb": "xvfb", "xdotool": "xdotool"}
    script.FONT_DIRECTORY = tmp_path
    script.ENVIRONMENT = tmp_path / "no environment"
    create_fake_program(programs / "xdotool")
    (tmp_path / "DejaVuSans.ttf").touch()
    monkeypatch.setitem(sys.modules, "ensurepip", None)  # as on Debian without python3-venv

    for_app = ["libabsent1", f"python3.{sys.version_info.minor}-venv"]
    for_tests = [*for_app, "xvfb", "fonts-noto-cjk"]
    assert list(script.find_missing_packages(include_test_tools=False).values()) == for_app
    assert list(script.find_missing_packages(include_test_tools=True).values()) == for_tests


@linux_only
@pytest.mark.parametrize(("as_root", "apt"), [(True, "apt-get"), (False, "sudo apt-get")])
def test_it_says_so_before_it_runs_apt(script, programs, capfd, as_root, apt):
    create_fake_program(programs / "apt-get")
    create_fake_program(programs / "sudo")
    script.install_system_packages(MISSING, as_root)
    assert capfd.readouterr().err.splitlines() == [
        "Installing missing system packages with apt: libxcb-icccm4 xvfb",
        f"{apt} -q update",
        f"{apt} -q install -y --no-install-recommends libxcb-icccm4 xvfb",
    ]


@linux_only
@pytest.mark.parametrize("as_root", [True, False], ids=["apt fails", "no sudo"])
def test_it_gives_the_command_when_it_cannot_install(script, programs, capfd, as_root):
    create_fake_program(programs / "apt-get", status=100)
    script.install_system_packages(MISSING, as_root)
    assert capfd.readouterr().err.endswith("run: apt-get install libxcb-icccm4 xvfb\n")


def test_without_apt_it_names_the_libraries(script, programs, capfd):
    script.install_system_packages(MISSING, as_root=True)
    assert capfd.readouterr().err.endswith("package manager: libxcb-icccm.so.4, Xvfb\n")
