"""Test the installed command on a private X display, with real pointer and keyboard input."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from scene_loading import open_scene

from visualizer.storage.recovery_file import load_recovery

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not (shutil.which("Xvfb") and shutil.which("xdotool")),
    reason="needs Linux, with Xvfb and xdotool",
)


def wait_until(get_value):
    for _ in range(600):
        if value := get_value():
            return value
        time.sleep(0.05)
    raise TimeoutError("get_value returned no truthy value within 30 seconds")


class Desktop:
    def __init__(self):
        server_command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-noreset"]
        self.processes = [subprocess.Popen(server_command, stdout=subprocess.PIPE, text=True)]
        with self.processes[0].stdout as server_output:
            display = f":{server_output.readline().strip()}"
        self.environment = os.environ | {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb"}

    def start_app(self, *arguments, program="softmax-visualizer"):
        command = [Path(sys.executable).with_name(program), "--lang", "en", *arguments]
        self.processes.append(subprocess.Popen(command, env=self.environment))
        return self.processes[-1]

    def run_xdotool(self, script):
        command = ["xdotool", *script.split()]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True).stdout

    def focus_window(self, title):
        """Focus the window matching `title` and return its ID; no window manager is running."""
        window = wait_until(
            lambda: self.run_xdotool(f"search --onlyvisible --name {title}")
        ).split()[0]
        self.run_xdotool(f"windowfocus --sync {window} sleep 0.3")
        return window


@pytest.fixture
def desktop():
    desktop = Desktop()
    yield desktop
    for process in reversed(desktop.processes):
        process.terminate()
        process.wait()


def test_clicked_points_survive_kill_and_can_be_saved(desktop, home, tmp_path):
    app = desktop.start_app()
    window = desktop.focus_window("^3.clusters")
    desktop.run_xdotool("key ctrl+n")
    desktop.focus_window("^Untitled")
    desktop.run_xdotool(f"mousemove --window {window} 400 400 click --repeat 3 --delay 20 1 key 2")
    desktop.run_xdotool(f"mousemove --window {window} 700 300 click 1 key s")

    def is_autosaved():
        files = home.glob("recovery/*.recovery")
        return any(load_recovery(path).scene.run.step > 0 for path in files)

    wait_until(is_autosaved)
    app.kill()
    app.wait()

    app = desktop.start_app()
    desktop.focus_window(r"^Untitled\*")
    desktop.run_xdotool("key ctrl+s")
    desktop.focus_window("^Save$")
    desktop.run_xdotool(f"type {tmp_path / 'mine'}")
    desktop.run_xdotool("key Return")
    desktop.focus_window("^mine.json.[^*]*$")
    desktop.run_xdotool("key ctrl+q")
    assert app.wait(30) == 0

    scene = open_scene(tmp_path / "mine.json").scene
    *class_a_points, (x, y) = scene.dataset.xy.T.tolist()
    assert scene.dataset.labels.tolist() == [0, 0, 0, 1]
    assert class_a_points == [class_a_points[0]] * 3
    assert (x - class_a_points[0][0]) / (y - class_a_points[0][1]) == pytest.approx(3, rel=0.03)
    assert scene.run.train_evaluation.accuracy == 1
    assert list(home.glob("recovery/*.recovery")) == []
    assert not (home / "errors.log").exists()


def test_invalid_file_exits_console_command_but_opens_gui_command(desktop, tmp_path):
    (invalid_path := tmp_path / "slide.csv").write_bytes(b"%PDF-1.7")
    assert desktop.start_app(invalid_path).wait(30) == 2
    app = desktop.start_app(invalid_path, program="softmax-visualizer-gui")
    desktop.focus_window("^Untitled")
    desktop.run_xdotool("key ctrl+q")
    assert app.wait(30) == 0
