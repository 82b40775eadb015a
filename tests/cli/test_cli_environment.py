"""Test the command line's imports and its handling of inherited environment variables."""

import subprocess
import sys

from cli_runner import spawn_cli


def test_export_ignores_pyqtgraph_binding_variable(tmp_path, monkeypatch):
    monkeypatch.setenv("PYQTGRAPH_QT_LIB", "PyQt5")
    path = tmp_path / "figure.png"
    process = spawn_cli(
        "export", "blobs2", "--panels=planes,landscape", "--size=400x200", "-o", path
    )
    assert process.returncode == 0, process.stderr
    assert path.read_bytes().startswith(b"\x89PNG")


def test_launch_ignores_pyqtgraph_binding_variable(monkeypatch):
    monkeypatch.setenv("PYQTGRAPH_QT_LIB", "PyQt5")
    code = """
from PySide6.QtWidgets import QApplication
from visualizer.cli import main
QApplication.exec = lambda *_: print(sum(w.isVisible() for w in QApplication.topLevelWidgets()))
main([])
"""
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert process.stdout == "1\n", process.stderr


def test_numpy_is_not_imported_before_main_configures_blas():
    code = "import sys; from visualizer.cli import main; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
