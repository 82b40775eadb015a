"""Regenerate docs/pictures. Run with QT_QPA_PLATFORM=offscreen."""

import io
import os
import tempfile
from pathlib import Path

from PIL import Image
from PySide6.QtTest import QTest

from visualizer.export.png import encode_png
from visualizer.scene.editing.document import Document
from visualizer.scene.scene import DatasetParameters, Scene
from visualizer.scene.training_speed import train_run
from visualizer.storage.opening import OpenResult, create_dataset_scene
from visualizer.ui.launch import create_main_window
from visualizer.ui.main_window import MainWindow

OUTPUT_DIRECTORY = Path(__file__).parent / "pictures"
WINDOW_SIZE = (1280, 720)
QUERY_POINT = (0.2, 0.3)
STEPS_BETWEEN_FRAMES = [1] * 12 + [2] * 6 + [4] * 9
FRAME_MS = 130
LAST_FRAME_MS = 2500
REDRAW_MS = 400


def open_window(scene: Scene, language: str) -> MainWindow:
    """Show `scene` in a window that trains only through `train_model`."""
    window = create_main_window(
        lambda: OpenResult.from_document(Document(scene.start_training())),
        language=language,
        theme="light",
    )
    window.session.training_controller.timer.blockSignals(True)
    window.resize(*WINDOW_SIZE)
    window.show()
    return window


def train_model(window: MainWindow, step_count: int | None = None) -> None:
    """Take `step_count` steps, or train to convergence if it is None."""
    workspace = window.session.workspace
    run = workspace.scene.run
    workspace.model_editor.advance_run(run, train_run(run, step_count))


def capture_window(window: MainWindow) -> Image.Image:
    QTest.qWait(REDRAW_MS)
    return Image.open(io.BytesIO(encode_png(window.grab().toImage()))).convert("RGB")


def reduce_colors(image: Image.Image) -> Image.Image:
    return image.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2, dither=Image.Dither.NONE)


def save_screenshot(window: MainWindow, name: str) -> None:
    reduce_colors(capture_window(window)).save(OUTPUT_DIRECTORY / f"{name}.png", optimize=True)


def record_animation(language: str) -> None:
    scene = create_dataset_scene(DatasetParameters("blobs3")).with_display_options(shading="flat")
    window = open_window(scene, language)
    frames = []
    for step_count in STEPS_BETWEEN_FRAMES:
        train_model(window, step_count)
        frames.append(capture_window(window))
    window.hide()
    palette = reduce_colors(frames[-1])
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [FRAME_MS] * len(rest) + [LAST_FRAME_MS]
    path = OUTPUT_DIRECTORY / f"window-{language}.gif"
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0)


def capture_tutorial() -> None:
    window = open_window(create_dataset_scene(DatasetParameters("blobs3")), "en")
    workspace = window.session.workspace
    train_model(window)
    save_screenshot(window, "tutorial-train")

    workspace.set_display_options(query_point=QUERY_POINT)
    workspace.update_interaction(show_math=True)
    save_screenshot(window, "tutorial-prediction")

    workspace.update_interaction(show_math=False)
    for learning_rate in (0.01, 1):
        window.session.training_controller.set_learning_rate(learning_rate)
        train_model(window, 150)
    save_screenshot(window, "tutorial-rates")

    window.open_controller.open_dataset("digits")
    train_model(window)
    save_screenshot(window, "tutorial-digits")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home_directory:
        os.environ["SOFTMAX_VISUALIZER_HOME"] = home_directory
        for language in ("zh", "en"):
            record_animation(language)
        capture_tutorial()
