"""Exports a run as a Python script, after verifying that the script reproduces its results."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from visualizer.analysis.script_generation import (
    SCRIPT_OPTIMIZERS,
    ScriptSections,
    generate_script_sections,
)
from visualizer.common.errors import InputError, ProgressCallback, ignore_progress
from visualizer.common.i18n import tr
from visualizer.model.chunked_points import FLOAT32_MIN_POINTS
from visualizer.model.training.history import LOSS_COLUMN, STEP_COLUMN
from visualizer.model.training.run import TrainingRun
from visualizer.scene.scene import Scene

MAX_SCRIPT_POINTS = 100_000  # the script contains every point
TOLERANCE = 1e-8  # much stricter than the comparison of imported losses


def generate_verified_script(scene: Scene, progress: ProgressCallback = ignore_progress) -> str:
    """Return a script that reproduces the run of `scene` from step 0 to the displayed step.

    The script defines `W`, `b` and `losses`. Raise `InputError` if its results differ.
    """
    check_reproducible(scene.run)
    script = generate_script_sections(scene)
    _check_results(_execute_script(script, progress), scene.run)
    return "\n".join(script)


def check_reproducible(run: TrainingRun) -> None:
    """Raise `InputError` if `run` fails a check that does not require executing the script."""
    if run.points.are_images:
        raise InputError(tr("A script needs 2D points, since it contains every sample as text."))
    if not run.can_train:
        raise InputError(tr("A script needs points of at least two classes."))
    if not run.model.is_linear:
        raise InputError(tr("A script can reproduce only a model without hidden layers."))
    if run.settings.optimizer not in SCRIPT_OPTIMIZERS:
        raise InputError(
            tr(
                "A script cannot reproduce {optimizer}, which selects its own step sizes. "
                "Train with the optimizer gd, sgd or adam.",
                optimizer=run.settings.optimizer,
            )
        )
    if run.history.last_edit_step:
        raise InputError(
            tr(
                "A script cannot reproduce the edit, change of settings or Fit to Convergence "
                "at step {step:,}. Train again from the start.",
                step=run.history.last_edit_step,
            )
        )
    if run.points.training_count > MAX_SCRIPT_POINTS:
        raise InputError(tr("A script holds at most {limit:,} points.", limit=MAX_SCRIPT_POINTS))
    if run.settings.standardize and run.points.training_count >= FLOAT32_MIN_POINTS:
        raise InputError(
            tr(
                "From {count:,} points, standardized inputs are trained in single precision, and "
                "a script's digits would differ. Turn standardization off, or use fewer points.",
                count=FLOAT32_MIN_POINTS,
            )
        )


def _execute_script(script: ScriptSections, progress: ProgressCallback) -> dict[str, Any]:
    """Execute `script` and return its globals. It contains user text only in a comment."""

    def iter_with_progress(count: int) -> Iterator[int]:
        for index in range(count):
            progress(index / count)
            yield index

    variables: dict[str, Any] = {"range": iter_with_progress}
    exec(script.setup, variables)
    # Rounding varies between machines, so the results must tolerate a change in the last digit.
    variables["alpha"] = np.nextafter(variables["alpha"], 0)
    with np.errstate(all="ignore"):
        exec(script.training, variables)
    return variables


def _check_results(variables: dict[str, Any], run: TrainingRun) -> None:
    """Raise `InputError` if the losses or weights in `variables` differ from those of `run`."""
    curve = run.history.curve[run.history.curve[:, STEP_COLUMN] <= run.step]
    steps = curve[:, STEP_COLUMN].astype(int)
    weights = run.model.output_layer
    loss_matches = np.isclose(
        np.take(variables["losses"], steps), curve[:, LOSS_COLUMN], TOLERANCE, 1e-15
    )
    weight_errors = np.abs(np.column_stack([variables["W"], variables["b"]]) - weights)
    if not (
        loss_matches.all()
        and (weight_errors <= TOLERANCE * np.abs(weights).max(axis=0) + 1e-9).all()
    ):
        raise InputError(
            tr(
                "This run magnifies rounding errors, so a script would give other numbers by step "
                "{step:,}. Take fewer steps, or lower the learning rate.",
                step=run.step if loss_matches.all() else int(steps[loss_matches.argmin()]),
            )
        )
