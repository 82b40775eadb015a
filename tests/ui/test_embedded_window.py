"""Test the window embedded in a host application, where it has its own style sheet."""

from visualizer.scene.dataset import Dataset
from visualizer.scene.editing.document import Document
from visualizer.scene.scene import Scene
from visualizer.ui.launch import open_embedded_window


def test_thumbnail_captions_fit_their_buttons(qtbot):
    window = open_embedded_window(
        Document(Scene.from_dataset(Dataset.create_empty())), "en", "light"
    )
    window.resize(1366, 768)
    window.show()
    qtbot.waitExposed(window)
    datasets_button = window.central_widget.toolbar.datasets_button
    datasets_button.click()
    buttons = datasets_button.content.buttons.values()
    margins = [
        button.width() - button.fontMetrics().horizontalAdvance(button.text()) for button in buttons
    ]
    with qtbot.waitSignal(window.destroyed):
        window.force_close()
    assert min(margins) >= 2
