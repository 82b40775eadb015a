"""Fuzz the real window: `python tests/window_fuzzer.py --actions 100000 --seed 1`.

The run fails on any exception, Qt warning or non-finite number, and whenever undo does not restore
an earlier set of points. The seed determines the actions. At the fastest training speeds, the step
count still depends on the machine.
"""

import argparse
import math
import os
import re
import sys
import tempfile
import time
import traceback
import warnings
from collections import deque
from pathlib import Path
from random import Random

import numpy as np
import pytest
from fuzz_actions import FUZZ_ACTIONS
from fuzz_actions.commands import SIZES
from fuzz_actions.dialogs import complete_dialog
from fuzz_actions.registry import register_action
from fuzz_actions.samples import FILES, INVALID_NUMBERS, NUMBERS
from PySide6.QtCore import QPoint, QPointF, Qt, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QCheckBox
from window_driver import WindowDriver

from visualizer.model.training.history import TEST_LOSS_COLUMN
from visualizer.rendering.application import get_application
from visualizer.rendering.table_content.blocks import format_as_tsv
from visualizer.scene.editing import document
from visualizer.scene.panels import PANELS
from visualizer.ui.preferences import HOME_VARIABLE, Preferences
from visualizer.ui.widgets.controls import ValueComboBox
from visualizer.ui.widgets.table_content_view import TableContentView

ACTIONS_PER_REWEIGHTING = 150
NON_FINITE_PATTERN = re.compile(r"\b(nan|inf)\b", re.IGNORECASE)


class WindowFuzzer:
    """Run random actions from `fuzz_actions`, and check the window's invariants after each."""

    def __init__(self, driver, directory, monkeypatch):
        self.driver = driver
        self.directory = directory
        self.monkeypatch = monkeypatch
        self.random = Random()
        self.errors = []
        self.action_log = deque(maxlen=15)
        self.commands_used = set()
        self.panels_shown = set()
        self.undo_states = []  # the point states that undo must restore, oldest first
        self.lesson_step = None
        for name, content in FILES.items():
            (directory / name).write_bytes(content)
        # Only fuzz actions advance the training clock.
        driver.session.training_controller.timer.blockSignals(True)

    def run(self, action_count, seed):
        previous_handler = qInstallMessageHandler(self.record_qt_message)
        try:
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                for action_index in range(action_count):
                    self.random.seed(f"{seed} {action_index}")
                    if action_index % ACTIONS_PER_REWEIGHTING == 0:
                        self.randomize_action_weights()
                    self.run_random_action(action_index)
        except BaseException as error:
            error.add_note(f"Seed {seed}. The last actions: {', '.join(self.action_log)}")
            raise
        finally:
            qInstallMessageHandler(previous_handler)

    def randomize_action_weights(self):
        """Nearly disable a random subset of actions, so that the rest reach extreme states."""
        self.action_weights = [
            weight * self.choose_random([0, 0, 1, 1, 3]) + 0.01 for weight in FUZZ_ACTIONS.values()
        ]

    def run_random_action(self, action_index):
        self.record_undo_state()
        (action,) = self.random.choices(list(FUZZ_ACTIONS), self.action_weights)
        self.action_log.append(f"{action_index} {action.__name__}")
        action(self)
        self.driver.wait_until_idle()
        self.close_popups()
        self.check_invariants()
        self.panels_shown.update(filter(self.driver.session.is_panel_visible, PANELS))

    def close_popups(self):
        """Close any open popup, then complete or reject every open dialog."""
        driver = self.driver
        while popup := QApplication.activePopupWidget():
            popup.close()
        while dialog := driver.dialog:
            driver.activate_top_window()
            if self.random.random() < 0.2:
                dialog.reject()
            else:
                complete_dialog(self, dialog)
            driver.activate_top_window()
        if not driver.window.isActiveWindow():
            driver.activate()

    def record_qt_message(self, message_type, context, message):
        is_platform_notice = message.startswith(("This plugin does not support", "DirectWrite"))
        if (
            message_type not in (QtMsgType.QtDebugMsg, QtMsgType.QtInfoMsg)
            and not is_platform_notice
        ):
            self.errors.append(message)

    def log_detail(self, detail):
        self.action_log[-1] += f" {str(detail)[:30]}"
        return detail

    # Input helpers

    def choose_random(self, choices):
        return self.random.choice(list(choices))

    def choose_position(self, widget, overshoot=0.0):
        x_fraction = self.random.uniform(-overshoot, 1 + overshoot)
        y_fraction = self.random.uniform(-overshoot, 1 + overshoot)
        return QPointF(x_fraction * (widget.width() - 1), y_fraction * (widget.height() - 1))

    def find_enabled_widgets(self, widget_type, parent=None):
        widgets = (parent or self.driver.central_widget).findChildren(widget_type)
        return [widget for widget in widgets if widget.isVisible() and widget.isEnabled()]

    def choose_file(self):
        return self.log_detail(
            self.choose_random(sorted(path for path in self.directory.iterdir() if path.is_file()))
        )

    def trigger_action(self, name):
        if self.driver.window.action_registry[self.log_detail(name)].isEnabled():
            self.commands_used.add(name)
        self.driver.trigger_action(name)
        if name in ("undo", "redo"):
            self.undo_states = []

    def type_random_text(self, texts):
        if focus_widget := QApplication.focusWidget():
            QTest.keyClick(focus_widget, Qt.Key_A, Qt.ControlModifier)
            self.driver.type_text(self.log_detail(self.choose_random(texts)))
            self.driver.press_keys(self.choose_random(["Return", "Return", "Tab", "Esc"]))

    def paste_random_text(self, texts):
        """Paste one of `texts` over the focused field's content, which is faster than typing."""
        QApplication.clipboard().setText(self.log_detail(self.choose_random(texts)))
        self.driver.press_keys("Ctrl+A", "Ctrl+V")

    def click_random_button(self, parent):
        """Click a button under `parent`, except slow ones and those with a (blocking) menu."""
        slow_actions = {self.driver.window.action_registry[name] for name in ("export", "present")}
        buttons = [
            button
            for button in self.find_enabled_widgets(QAbstractButton, parent)
            if not (
                slow_actions & set(button.actions()) or (hasattr(button, "menu") and button.menu())
            )
        ]
        if buttons:
            button = self.choose_random(buttons)
            self.log_detail(button.text())
            button.click()

    def toggle_random_check_box(self, parent):
        if check_boxes := self.find_enabled_widgets(QCheckBox, parent):
            self.choose_random(check_boxes).click()

    def edit_random_combo(self, parent):
        if combo_boxes := self.find_enabled_widgets(ValueComboBox, parent):
            combo_box = self.choose_random(combo_boxes)
            self.log_detail(combo_box.accessibleName())
            if combo_box.isEditable() and self.random.random() < 0.5:
                combo_box.setFocus()
                self.type_random_text(NUMBERS + INVALID_NUMBERS)
            else:
                self.driver.select_option(
                    combo_box,
                    self.log_detail(combo_box.itemText(self.random.randrange(combo_box.count()))),
                )

    def scroll(self, widget):
        """Send `widget` a trackpad scroll sequence: pixel deltas, including a momentum phase."""
        position = self.choose_position(widget)
        pixel_delta = QPoint(0, self.choose_random([0, 3, -40, 900, -900]))
        for phase in (Qt.ScrollBegin, Qt.ScrollUpdate, Qt.ScrollMomentum, Qt.ScrollEnd):
            event = QWheelEvent(
                position,
                position,
                pixel_delta,
                2 * pixel_delta,
                Qt.NoButton,
                Qt.NoModifier,
                phase,
                False,
            )
            self.driver.send_event(widget, event)

    # Invariants

    def check_invariants(self):
        assert not self.errors, "\n".join(self.errors)
        driver = self.driver
        central_widget = self.driver.central_widget
        run = driver.scene.run
        # The test loss is NaN when there are no test points.
        curve = np.delete(run.history.curve, TEST_LOSS_COLUMN, axis=1)
        arrays = [driver.scene.dataset.xy, driver.scene.display.view, curve, *run.model.layers]
        assert all(np.isfinite(values).all() for values in arrays)
        assert math.isfinite(run.train_evaluation.loss)
        assert not run.test_evaluation or math.isfinite(run.test_evaluation.loss)
        labels = (
            central_widget.metrics_bar.loss_label,
            central_widget.metrics_bar.accuracy_label,
            central_widget.status_bar.message_label,
        )
        charts = central_widget.plot_view.chart, central_widget.loss_view.chart
        displayed_texts = [label.text() for label in labels] + [
            format_as_tsv(view.content) for view in self.find_enabled_widgets(TableContentView)
        ]
        displayed_texts += [
            tick.label
            for chart in charts
            for tick in chart.left_axis.ticks + chart.bottom_axis.ticks
        ]
        assert not NON_FINITE_PATTERN.search(" ".join(displayed_texts)), displayed_texts
        assert driver.session.training_controller.timer.isActive() == driver.scene.is_training
        step = driver.session.lesson_player.step
        assert list(driver.workspace.interaction.panels.lesson_ids) == (
            step.scene_config.panels if step else []
        )
        assert not driver.workspace.is_in_gesture
        assert driver.window.isVisible()

    def get_point_state(self):
        dataset = self.driver.scene.dataset
        return dataset.xy.tobytes(), dataset.labels.tobytes(), dataset.classes

    def record_undo_state(self):
        # Every lesson step, and every revealed answer, has its own scene and undo history.
        lesson_player = self.driver.session.lesson_player
        step = (
            lesson_player.step,
            lesson_player.is_answered,
            self.driver.workspace.documents.user_document,
        )
        if self.lesson_step != step:
            if step[0] or self.lesson_step is None or self.lesson_step[0]:
                self.undo_states = []
            self.lesson_step = step
        if self.get_point_state() not in self.undo_states[-1:]:
            self.undo_states.append(self.get_point_state())

    @register_action(3)
    def undo_and_redo(self):
        self.driver.window.setFocus()  # commits a cell editor that is still open
        self.driver.wait_until_idle()
        self.record_undo_state()
        commands = self.driver.window.action_registry
        latest_state = self.get_point_state()
        undo_count = 0
        documents = self.driver.workspace.documents
        may_have_evicted = (
            sum(entry.nbytes for entry in documents.all_documents) > document.MAX_UNDO_BYTES / 2
        )
        for expected in reversed(self.undo_states[-20:]):
            while self.get_point_state() != expected and documents.can_undo:
                commands["undo"].trigger()
                undo_count += 1
            assert self.get_point_state() == expected or may_have_evicted, (
                "undo skipped a set of points"
            )
        self.driver.wait_until_idle()
        self.check_invariants()
        for _ in range(undo_count):
            commands["redo"].trigger()
            self.commands_used.add("redo")
        assert self.get_point_state() == latest_state, "redo did not restore the latest points"
        self.undo_states = []


class QtBotStub:
    """Implement `waitUntil`, the only pytest-qt method that `WindowDriver` uses."""

    @staticmethod
    def waitUntil(condition):
        while not condition():
            time.sleep(0.005)  # QTest.qWait would block the worker threads
            QApplication.processEvents()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=2_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    get_application(headless=True)
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as monkeypatch:
        directory = Path(name)
        errors = []
        os.environ[HOME_VARIABLE] = str(directory / "home")
        Preferences().last_directory = directory
        monkeypatch.setattr(
            sys,
            "excepthook",
            lambda *error: errors.append("".join(traceback.format_exception(*error))),
        )
        driver = WindowDriver(QtBotStub, monkeypatch, size=SIZES[1])
        fuzzer = WindowFuzzer(driver, directory, monkeypatch)
        fuzzer.errors = errors
        start_time = time.perf_counter()
        try:
            fuzzer.run(options.actions, options.seed)
        finally:
            driver.close()
    actions_per_second = options.actions / (time.perf_counter() - start_time)
    unused_commands = set(driver.window.action_registry.commands) - fuzzer.commands_used - {"quit"}
    print(f"{options.actions:,} actions, {actions_per_second:.0f} per second, no errors.")
    for category, names in (
        ("Commands", unused_commands),
        ("Panels", set(PANELS) - fuzzer.panels_shown),
    ):
        print(f"{category} never reached: {', '.join(sorted(names)) or 'none'}.")


if __name__ == "__main__":
    main()
