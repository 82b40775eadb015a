"""Test `visualizer.show` in a script, in another Qt application and in a Jupyter kernel."""

import base64
import io
import os
import subprocess
import sys

import pytest
from jupyter_client.manager import start_new_kernel
from PIL import Image

PRELUDE = """
import locale, signal, sys
import numpy as np, visualizer
from PySide6.QtCore import QLocale, QTimer, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
X, y = [[0, 0], [0, 1], [4, 0], [4, 1]], [7, 7, 9, 9]

def get_windows():
    widgets = QApplication.topLevelWidgets()
    return [w for w in widgets if hasattr(w, "central_widget") and w.isVisible()]

def click_plot():
    QTest.mouseClick(get_windows()[0].central_widget.plot_view.viewport(), Qt.LeftButton)

def get_process_state():
    return (signal.getsignal(signal.SIGINT), sys.excepthook, sys.getswitchinterval(),
            locale.setlocale(locale.LC_ALL), QLocale().name())
"""


def run_script(code):
    command = [sys.executable, "-c", PRELUDE + code]
    process = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert process.returncode == 0 and "Traceback" not in process.stderr, process.stderr
    return process.stdout.splitlines()


def test_blocking_show_restores_host_application_state():
    lines = run_script("""
app = QApplication([])
app.setStyle("Windows")
def get_host_state():
    return (*get_process_state(), app.style().name(), app.styleSheet(), app.palette(), app.font(),
            app.translate("QPlatformTheme", "Cancel"))
before = get_host_state()
for language in ("zh", "en"):
    timer = QTimer(interval=50, singleShot=True)
    timer.timeout.connect(lambda: (click_plot(), get_windows()[0].force_close()))
    timer.start()
    viewer = visualizer.show(X, y, weights=[[1, 2], [3, 4]], bias=[5, 6], lang=language)
    print(viewer.y.tolist(), viewer.weights.tolist(), viewer.bias.tolist(), len(get_windows()))
    assert get_host_state() == before
""")
    assert lines == ["[7, 7, 9, 9, 7] [[1.0, 2.0], [3.0, 4.0]] [5.0, 6.0] 0"] * 2


@pytest.mark.skipif(sys.platform == "darwin", reason="Accelerate's threads cannot be limited")
def test_blocking_show_limits_blas_threads_and_restores_them():
    assert run_script("""
from threadpoolctl import threadpool_info, threadpool_limits
def print_thread_count():
    print(max(library["num_threads"] for library in threadpool_info()))
threadpool_limits(2)
app = QApplication([])
timer = QTimer(interval=50, singleShot=True)
timer.timeout.connect(lambda: (print_thread_count(), get_windows()[0].force_close()))
timer.start()
visualizer.show(X, y)
print_thread_count()
""") == ["1", "2"]


def test_show_ignores_and_preserves_pyqtgraph_binding_variable(monkeypatch):
    monkeypatch.setenv("PYQTGRAPH_QT_LIB", "PyQt5")
    assert run_script("""
import os
viewer = visualizer.show(X, y, block=False)
print(len(get_windows()), os.environ["PYQTGRAPH_QT_LIB"])
viewer.close()
""") == ["1 PyQt5"]


def test_sigint_interrupts_blocking_show():
    assert run_script("""
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts by ignoring it
app = QApplication([])
before = get_process_state()
QTimer.singleShot(0, lambda: signal.raise_signal(signal.SIGINT))
try:
    visualizer.show()
except KeyboardInterrupt:
    print(get_process_state() == before)
""") == ["True"]


def test_every_argument_is_optional():
    assert run_script("""
before = get_process_state()
for arguments in ({}, {"X": X}, {"weights": np.ones((4, 2))}, {"bias": [1, 2]}):
    viewer = visualizer.show(**arguments, block=False)
    print(viewer.X.shape, viewer.y.shape, viewer.weights.shape)
assert get_process_state() == before
""") == ["(0, 2) (0,) (3, 2)", "(4, 2) (4,) (3, 2)", "(0, 2) (0,) (4, 2)", "(0, 2) (0,) (2, 2)"]


@pytest.fixture
def run_cell(tmp_path):
    """Yield a function that runs a notebook cell and returns its output by MIME type."""
    directories = {name: str(tmp_path) for name in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR")}
    manager, client = start_new_kernel(env=os.environ | directories)

    def execute_code(code):
        outputs = {}
        reply = client.execute_interactive(
            code,
            timeout=60,
            output_hook=lambda message: outputs.update(message["content"].get("data", {})),
        )
        assert reply["content"]["status"] == "ok", "\n".join(reply["content"]["traceback"])
        return outputs

    yield execute_code
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_kernel_event_loop_runs_while_window_is_open(run_cell, qtbot, tmp_path):
    run_cell(PRELUDE)
    run_cell("viewer = visualizer.show(X, y)")
    marker_path = tmp_path / "marker"
    run_cell("import asyncio, pathlib")
    run_cell(f"asyncio.get_running_loop().call_later(1, pathlib.Path({str(marker_path)!r}).touch)")
    qtbot.waitUntil(marker_path.exists, timeout=30_000)


def test_notebook_window_stays_responsive_between_cells(run_cell, qtbot):
    def is_true(code):
        return run_cell(f"bool({code})")["text/plain"] == "True"

    run_cell(PRELUDE)
    figure = run_cell("before = get_process_state(); visualizer.fit(X, y)")["image/png"]
    with Image.open(io.BytesIO(base64.b64decode(figure))) as image:
        assert image.size == (1600, 900)
    for _ in range(2):
        run_cell("viewer = visualizer.show(X, y); start = viewer.weights")
        qtbot.waitUntil(lambda: is_true("(viewer.weights != start).any()"), timeout=30_000)
        run_cell("click_plot()")
        assert is_true("viewer.X[:4].tolist() == X and viewer.y.tolist() == [*y, 7]")
        run_cell("viewer.close()")
        qtbot.waitUntil(lambda: is_true("not get_windows()"), timeout=30_000)
        assert is_true("viewer.X.shape == (5, 2) and get_process_state() == before")
