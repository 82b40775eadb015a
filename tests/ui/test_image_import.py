"""Test opening image arrays and tables of flattened images in the window."""

import numpy as np
import pytest
from scipy.io import savemat

import visualizer
from visualizer.scene.dataset import DatasetKind
from visualizer.storage.builtin_datasets import make_dataset

DIGITS = make_dataset("digits")
IMAGES = np.rint(255 * DIGITS.images[:60])
LABELS = DIGITS.labels[:60]


@pytest.fixture
def matlab_path(tmp_path):
    rows = IMAGES.transpose(0, 2, 1).reshape(60, 64)
    savemat(tmp_path / "digits.mat", {"X": rows, "y": LABELS[:, None]})
    return tmp_path / "digits.mat"


def test_image_array_opens_without_dialog(create_driver, tmp_path):
    np.savez(tmp_path / "digits.npz", images=IMAGES, labels=LABELS)
    driver = create_driver()
    driver.drop(tmp_path / "digits.npz")
    assert np.array_equal(driver.scene.dataset.images, IMAGES)
    assert (driver.scene.settings.l2, driver.scene.settings.test_fraction) == (70, 0.2)
    driver.press_keys("Ctrl+N")
    assert (driver.scene.settings.l2, driver.scene.settings.test_fraction) == (0, 0)


def test_dialog_offers_column_major_images(create_driver, matlab_path):
    driver = create_driver()
    driver.drop(matlab_path)
    assert driver.dialog.kind_combo.currentText() == "8 × 8 images"
    driver.dialog.image_page.column_major_box.click()
    driver.click_dialog_button("Open")
    assert np.array_equal(driver.scene.dataset.images, IMAGES)
    assert np.array_equal(driver.scene.dataset.labels, LABELS)


def test_wide_table_still_opens_as_points(create_driver, matlab_path):
    driver = create_driver()
    driver.drop(matlab_path)
    driver.select_option(driver.dialog.kind_combo, "2D points")
    driver.click_dialog_button("Open")
    assert (driver.scene.dataset.kind, len(driver.scene.dataset)) == (DatasetKind.POINTS, 60)


def test_viewer_returns_images_and_their_weights(create_driver):
    create_driver()  # provides the application
    viewer = visualizer.show(IMAGES, LABELS, l2=10, steps=3, block=False)
    expected = visualizer.fit(IMAGES, LABELS, l2=10, steps=3, optimizer="auto", start="random")
    viewer.close()
    assert np.array_equal(viewer.X, IMAGES)
    assert np.array_equal(viewer.weights, expected.weights)
