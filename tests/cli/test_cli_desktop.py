"""Test a desktop launch, which has no console for error messages."""

import signal
import sys

import pytest
from PySide6.QtCore import QEvent

from visualizer.cli import main
from visualizer.ui.main_window import MainWindow

LESSON = """
version = 2
title = "Fruit"

[[step]]
text = "Two fruits."
points = [[-2, 1, 1], [3, 0, 2]]
"""


@pytest.fixture
def launch_window(qapp, monkeypatch, tmp_path):
    """Yield a function that runs `main` up to the event loop and returns the visible window."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(qapp, "exec", lambda: 0)
    # `main` replaces these process-wide handlers.
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def get_visible_windows():
        windows = [widget for widget in qapp.topLevelWidgets() if isinstance(widget, MainWindow)]
        return [widget for widget in windows if widget.isVisible()]

    def launch_window(*arguments):
        assert main(["--lang", "en", *arguments], has_console=False) == 0
        (window,) = get_visible_windows()
        window.session.jobs.wait_for_foreground_jobs()
        qapp.processEvents()
        return window

    yield launch_window
    for window in get_visible_windows():
        window.force_close()
        window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.DeferredDelete)


def test_unknown_lesson_is_reported_in_status_bar(launch_window):
    window = launch_window("--lesson", "astrology")
    assert "astrology" in window.central_widget.status_bar.text
    assert window.session.lesson_player.lesson is None


def test_lesson_error_key_path_is_reported_in_status_bar(launch_window, tmp_path):
    (tmp_path / "fruit.toml").write_text(LESSON + "settings.lr = -1", "utf-8")
    assert (
        "step 1 > settings"
        in launch_window("--lesson", "fruit.toml").central_widget.status_bar.text
    )


def test_second_file_argument_is_reported_and_no_file_opens(launch_window, tmp_path):
    for name in ("first.csv", "second.csv"):
        (tmp_path / name).write_text("x,y,class\n0,0,a\n1,1,b\n", "utf-8")
    window = launch_window("first.csv", "second.csv")
    assert "second.csv" in window.central_widget.status_bar.text
    assert window.session.workspace.scene.dataset.labels.size == 0


@pytest.mark.parametrize("name", ["fruit.toml", "水果 1.TOML"])
def test_toml_source_opens_as_lesson(launch_window, tmp_path, name):
    (tmp_path / name).write_text(LESSON, "utf-8")
    session = launch_window(name).session
    assert session.lesson_player.lesson is not None
    assert session.workspace.scene.dataset.xy.T.tolist() == [[-2, 1], [3, 0]]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_error_without_display_is_written_to_stderr(monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert main(["--lang", "en", "--lesson", "astrology"], has_console=False) == 2
    assert "astrology" in capsys.readouterr().err
