"""An error in the drawing code raises a Python exception and never crashes the process."""

import pytest

from visualizer.cli import main
from visualizer.rendering.panels import decision_regions


@pytest.fixture
def inject_drawing_error(monkeypatch):
    return lambda: monkeypatch.setattr(decision_regions, "paint_regions", lambda *_: 1 / 0)


@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_export_propagates_error_and_writes_no_file(qapp, inject_drawing_error, tmp_path, suffix):
    inject_drawing_error()
    with pytest.raises(ZeroDivisionError):
        main(["export", "blobs3", "--steps", "1", "-o", str(tmp_path / f"figure.{suffix}")])
    assert not list(tmp_path.iterdir())


def test_window_reports_error_and_stays_usable(
    create_driver, qtbot, inject_drawing_error, monkeypatch
):
    driver = create_driver()
    inject_drawing_error()
    with qtbot.captureExceptions() as exceptions:
        driver.press_keys("Right")
        driver.click_plot(5, 5)
    monkeypatch.undo()
    assert {exception_type for exception_type, _, _ in exceptions} == {ZeroDivisionError}
    assert len(driver.scene.dataset) == 91
