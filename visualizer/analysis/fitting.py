"""Trains a scene without a window, for the command line and the Python API."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from visualizer.common.errors import ProgressCallback, ignore_progress
from visualizer.common.i18n import tr
from visualizer.model.training.convergence import StopReason
from visualizer.model.training.run import TrainingRun
from visualizer.model.training.settings import SETTING_SPECS, Settings
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import train_run, train_without_history

# Without an animation, the default is the fastest way to the optimum.
DEFAULT_FIT_SETTINGS = Settings(optimizer="newton", start="zero")


def configure_scene(scene: Scene, changes: Mapping[str, Any]) -> Scene:
    """Return `scene` with `changes` applied to its settings. A "start" key begins a new run."""
    if changes:
        scene = scene.with_settings(scene.settings.with_changes(**changes))
    if "start" in changes:
        scene = replace(
            scene, run=TrainingRun.from_problem(scene.run.problem, len(scene.dataset.classes))
        )
    return scene


def get_unused_setting_warnings(scene: Scene, names: Iterable[str]) -> list[str]:
    """Return a warning for each setting in `names` that the optimizer or the model ignores."""
    return [
        tr("{title} has no effect. {reason}", title=tr(SETTING_SPECS[name].title), reason=reason)
        for name in names
        if name in SETTING_SPECS
        and (reason := SETTING_SPECS[name].get_unused_reason(scene.settings))
    ]


def fit_scene(
    scene: Scene,
    steps: int | None,
    progress: ProgressCallback = ignore_progress,
    needs_history: bool = True,
) -> Scene:
    """Return `scene` after `steps` more steps or, if `steps` is None, trained until it stops.

    Without `needs_history`, the result is the same, but its history may omit steps.
    """
    if steps is None and scene.settings.optimizer == "newton" and scene.run.can_train:
        run = scene.run.solve_to_optimum(progress)
    elif steps is not None and not needs_history:
        run = train_without_history(scene.run, steps, progress)
    else:
        run = train_run(scene.run, steps, progress)
    # A finished run stays playing, so that it retrains after edits in the window.
    has_finished = steps is None and run.stop_reason not in (None, StopReason.DIVERGED)
    return replace(scene, run=run, is_playing=has_finished)
