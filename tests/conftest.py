"""Configure Qt and Hypothesis, and define the fixtures that all tests share."""

import gc
import os
import sys

import pytest

if sys.platform == "linux":
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["OPENBLAS_NUM_THREADS"] = "1"
# Without a bytecode cache, each of the many subprocesses would compile the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

from hypothesis import settings
from PySide6.QtCore import QCoreApplication, Qt

from visualizer.common.i18n import set_language

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
QCoreApplication.setAttribute(Qt.AA_DontUseNativeDialogs)  # tests cannot drive native ones


def pytest_configure(config):
    # The offscreen platform logs this warning whenever a menu or a dialog opens.
    config.addinivalue_line("qt_log_ignore", "^This plugin does not support")


def pytest_collection_modifyitems(items):
    """Start the fuzzer first, so that other pytest-xdist workers run the remaining tests meanwhile.

    It is the slowest test, and cannot be split: it asserts the coverage of one long session.
    """
    items.sort(key=lambda item: item.path.name != "test_window_fuzzer.py")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Redirect preferences, recovery files and logs of the test and its subprocesses."""
    monkeypatch.setenv("SOFTMAX_VISUALIZER_HOME", str(tmp_path / "home"))
    yield tmp_path / "home"
    set_language("en")
    # The command line calls gc.freeze(), which hides referrers from gc.get_referrers and makes
    # Hypothesis warn in register_random.
    gc.unfreeze()


@pytest.fixture
def create_driver(qtbot, monkeypatch, tmp_path):
    """Return a factory that opens a window and returns its `WindowDriver`."""
    # Not `lazy import`: pytest reads every module attribute when it searches for fixtures.
    from window_driver import WindowDriver

    from visualizer.ui.preferences import Preferences

    drivers = []
    # Dialogs would otherwise start in the real Documents directory.
    Preferences().last_directory = tmp_path

    def open_window(*arguments, **options):
        drivers.append(WindowDriver(qtbot, monkeypatch, *arguments, **options))
        return drivers[-1]

    yield open_window
    for driver in drivers:
        driver.close()
