"""Test the round trip of a problem: entered in the window, run as a script, and pasted back."""

import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

PROBLEM = [(1, 2, "A"), (2, 3, "A"), (-1, 0.5, "B"), (-2, 1, "B"), (0, -2, "C"), (1.5, -1, "C")]


def enter_problem(create_driver, rows=PROBLEM, **settings):
    driver = create_driver(size=(1600, 1000))
    driver.press_keys("Ctrl+N")
    table = driver.open_tab("points").table
    driver.click_widget(table.viewport(), table.visualRect(table.model().index(0, 0)).center())
    for row in rows:
        for cell in row:
            for key in str(cell):  # the first one moves the focus to an editor
                driver.type_text(key)
            driver.press_keys("Return")
    assert driver.points == [[x1, x2] for x1, x2, _ in rows]
    driver.configure(**settings)
    driver.trigger_action("reset")
    return driver


def run_copied_script(driver):
    """Run the exported script, and return its two output tables: the losses and the weights."""
    driver.trigger_action("copy_script")
    assert "on the clipboard" in driver.status_text
    command = [sys.executable, "-I", "-c", QApplication.clipboard().text()]
    return subprocess.check_output(command, text=True, timeout=60).split("\n\n")


def run_with_clipboard(driver, command, text):
    QApplication.clipboard().setText(text)
    driver.trigger_action(command)


def grade_pasted_text(driver, text):
    run_with_clipboard(driver, "paste", text)
    message = driver.dialog.message_label.text()
    driver.click_dialog_button("Close")
    return message


def check_round_trip(driver, step):
    weights = driver.weights.copy()
    loss = driver.scene.run.train_evaluation.loss
    printed_losses, printed_weights = run_copied_script(driver)
    message = grade_pasted_text(driver, f"{printed_losses}\n\n{printed_weights}")
    assert message.startswith(f"The losses match the key up to step {step}. The weights match")
    run_with_clipboard(driver, "paste_weights", printed_weights)
    assert driver.scene.run.step == 0
    np.testing.assert_allclose(driver.weights, weights, rtol=0, atol=1e-8)
    assert driver.scene.run.train_evaluation.loss == pytest.approx(loss, abs=1e-8)


@pytest.mark.parametrize("optimizer", ["gd", "sgd", "adam"])
def test_six_point_problem_round_trips(create_driver, optimizer):
    driver = enter_problem(create_driver, optimizer=optimizer, lr="1/2")
    driver.take_steps(25)
    check_round_trip(driver, 25)
    driver.take_steps(3)  # starts from the pasted weights
    check_round_trip(driver, 3)


def test_script_of_rewound_run_stops_at_displayed_step(create_driver):
    driver = enter_problem(create_driver, optimizer="gd")
    driver.take_steps(10)
    driver.trigger_action("back")
    check_round_trip(driver, 9)


def test_inactive_class_keeps_its_weight_row(create_driver):
    driver = enter_problem(create_driver, [row for row in PROBLEM if row[2] != "B"], optimizer="gd")
    driver.take_steps(5)
    weights = driver.weights
    losses, printed_weights = run_copied_script(driver)
    assert np.loadtxt(printed_weights.splitlines()[1:], delimiter=",") == pytest.approx(weights)
    assert grade_pasted_text(driver, losses) == "The losses match the key up to step 5."


@pytest.mark.parametrize(
    "change",
    [
        lambda driver: driver.click_plot(3, -3),
        lambda driver: driver.configure(lr=0.3),
        lambda driver: driver.trigger_action("solve"),
    ],
)
def test_script_export_rejects_run_edited_during_training(create_driver, change):
    driver = enter_problem(create_driver, optimizer="gd")
    driver.take_steps(4)
    change(driver)
    driver.take_steps(4)
    run_with_clipboard(driver, "copy_script", "unchanged")
    assert "cannot reproduce" in driver.status_text
    assert QApplication.clipboard().text() == "unchanged"
