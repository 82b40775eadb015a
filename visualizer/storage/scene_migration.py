"""Migrations that keep the meaning of scenes and lessons from earlier format versions."""

from dataclasses import replace
from typing import Any

import numpy as np

from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import Dataset
from visualizer.scene.split import LegacySplit
from visualizer.storage.validation import ValidatedValue

POINT_CHANGE_KEYS = ("step", "point", "was_class", "was_x1", "was_x2", "was_held_out")


def is_standardized_in_version_1(optimizer: str) -> bool:
    """Return whether release 1.0, which had no such setting, standardized for `optimizer`."""
    return optimizer in ("sgd", "adam")


def pin_legacy_split(dataset: Dataset, settings: Settings) -> Dataset:
    """Return `dataset` with the test split that format versions 1 and 2 gave under `settings`."""
    if settings.test_fraction == 0:
        return dataset
    return replace(dataset, legacy_split=LegacySplit(settings.test_fraction, settings.seed))


def migrate_version_1(root: ValidatedValue) -> ValidatedValue:
    """Convert `root` to version 2. Invalid values are preserved, for its reader to report."""
    settings = root["settings"]
    history = root["history"]
    default_optimizer = "adam" if settings["hidden"].value else "auto"
    name = settings["optimizer"].value or default_optimizer
    last_edit = history["last_edit"].read_integer()

    def migrate_checkpoint(field: ValidatedValue) -> dict[str, Any]:
        steps_since_edit = max(field["step"].read_integer() - last_edit, 0)
        return {
            **field.value,
            "optimizer": _migrate_optimizer(name, field["optimizer"], steps_since_edit),
        }

    # An edit left a marker, or two rows for one step. Solve set `last_edit` but moved no point.
    has_edits = bool(
        history["edits"].read_list()
        or 0 in np.diff(history["curve"]["step"].read_float_array(None))
    )
    is_standardized = is_standardized_in_version_1(name) or (
        name == "auto" and bool(settings["hidden"].value)
    )
    migrated = {
        "settings": settings.value | {"standardize": is_standardized},
        "model": migrate_checkpoint(root["model"]),
        "ghosts": [
            {"name": curve["label"].read_text(), "colour": index, "points": 0}
            | {key: curve[key].value for key in ("step", "loss")}
            for index, curve in enumerate(root["ghosts"].read_list())
        ],
        "history": history.value
        | {
            "checkpoints": [
                migrate_checkpoint(entry) for entry in history["checkpoints"].read_list(1)
            ],
            "points_known_from": last_edit if has_edits else 0,
            "point_changes": {key: [] for key in POINT_CHANGE_KEYS},
        },
    }
    return ValidatedValue(root.value | migrated)


def _migrate_optimizer(
    name: str, old_state: ValidatedValue, steps_since_edit: int
) -> dict[str, Any]:
    """Return the version 2 table of the optimizer `name`. Its reader ignores unused keys."""
    state = {"name": name, "share": old_state["rate"].value}
    if name == "auto":
        return state | {"steps": steps_since_edit, "rate": old_state["rate"].value}
    if old_state["averages"]:
        mean, mean_square = old_state["averages"].read_float_array(2, None, limit=1e300)
        state |= {"steps": old_state["seen"].value, "mean": mean, "mean_square": mean_square}
    return state
