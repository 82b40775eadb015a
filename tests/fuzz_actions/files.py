"""Fuzz opening, saving, pasting and grading submissions."""

import numpy as np
from PySide6.QtWidgets import QApplication

from fuzz_actions.registry import register_action
from fuzz_actions.samples import MATRICES, STRINGS, TABLES


@register_action(1.5)
def trigger_file_command(fuzzer):
    names = ["open", "save", "save_as", "screenshot", "recover", "open_weights", "grade"]
    fuzzer.trigger_action(fuzzer.choose_random([*names, "csv_points", "csv_weights", "csv_loss"]))


@register_action(1)
def export_image(fuzzer):
    fuzzer.trigger_action("export")


@register_action(0.3)
def save_over_modified_file(fuzzer):
    driver = fuzzer.driver
    if (path := driver.workspace.document.path) and path.suffix == ".json":
        path.write_bytes(path.read_bytes() + b" ")
        fuzzer.trigger_action("save")


@register_action(0.5)
def cancel_file_open(fuzzer):
    fuzzer.driver.window.open_controller.open_file(fuzzer.choose_file())
    fuzzer.driver.session.cancel_jobs()


@register_action(1.5)
def drop_file(fuzzer):
    fuzzer.driver.drop(fuzzer.choose_file())


@register_action(0.5)
def paste_text(fuzzer):
    QApplication.clipboard().setText(fuzzer.choose_random([*TABLES.values(), *MATRICES, *STRINGS]))
    fuzzer.trigger_action(fuzzer.choose_random(["paste", "paste_weights"]))


@register_action(1)
def grade_submission(fuzzer):
    """Paste weights and losses whose shapes match the scene, as in a student's submission."""
    run = fuzzer.driver.scene.run
    scale_factor = fuzzer.choose_random([1, 1, -1, 2, 1e9])
    for name, values in (
        ("paste_weights", run.model.output_layer),
        ("paste", np.linspace(1.1, 0.2, 30)),
    ):
        QApplication.clipboard().setText(str((scale_factor * values).tolist()))
        fuzzer.trigger_action(name)
