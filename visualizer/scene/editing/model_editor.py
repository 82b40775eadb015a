"""Edits of the weights, the settings, the training run and the reference curves."""

from dataclasses import fields, replace
from typing import Unpack

import numpy as np

from visualizer.model.array_types import BoolArray, FloatArray
from visualizer.model.classifier import Model
from visualizer.model.features import AXIS_ORIGIN, compute_polynomial_features
from visualizer.model.training.convergence import StopReason
from visualizer.model.training.run import TrainingRun
from visualizer.scene.editing.changes import SettingsChanges
from visualizer.scene.editing.undo import EditScope
from visualizer.scene.editing.workspace_state import WorkspaceState
from visualizer.scene.reference_curves import ReferenceCurve
from visualizer.scene.scene import Scene


class ModelEditor:
    """Edits of the current scene's model and training run."""

    def __init__(self, state: WorkspaceState) -> None:
        self._state = state
        self._rng = np.random.default_rng(0)

    @property
    def _scene(self) -> Scene:
        return self._state.scene

    def set_weight(self, label: int, column: int, value: float) -> None:
        output = self._scene.run.model.output_layer.copy()
        output[label, column] = value
        self.set_weights(output, np.arange(len(output)) == label)

    def set_weights(self, output: FloatArray, row_mask: BoolArray) -> None:
        """Set the rows of [W b] that `row_mask` selects from `output`, of shape (C, n + 1)."""
        self._replace_model(self._scene.run.model.with_manual_weights(output, row_mask))

    def set_hidden_weight(self, layer: int, unit: int, column: int, value: float) -> None:
        model = self._scene.run.model
        layers = [weights.copy() for weights in model.layers]
        layers[layer][unit, column] = value
        self._replace_model(model.with_layers(layers))

    def set_initial_weights(self, output: FloatArray, row_mask: BoolArray) -> None:
        """Start a new, paused run whose step 0 has the rows of `output` that `row_mask` selects."""
        self._state.check_unlocked("weights")
        self._state.apply_edit(self._scene.with_initial_weights(output, row_mask), EditScope.RUN)

    def randomize_weights(self) -> None:
        """Set random weights whose boundaries lie in the view, at any scale of the data."""
        model = self._scene.run.model
        if self._scene.dataset.image_shape:
            weights = self._rng.normal(0, 1, model.output_layer.shape)
            weights /= np.sqrt(model.output_layer.shape[1])
            (output,) = self._scene.run.problem.estimate_pixel_scaling().unscale_layers([weights])
            self.set_weights(output, model.active_mask)
            return
        view = self._scene.display.view
        grid = np.array(np.meshgrid(*np.linspace(view.low, view.high, 3).T)).reshape(2, -1)
        origin = view.center if model.degree > 1 else AXIS_ORIGIN
        samples = compute_polynomial_features(grid, model.degree, origin)
        spans = np.ptp(samples, axis=1) * np.sqrt(len(samples) / 2)
        weights = self._rng.normal(0, 6, (len(model.output_layer), len(samples)))
        weights /= np.where(spans > 0, spans, 1)
        bias = self._rng.normal(0, 0.7, len(weights)) - weights @ samples.mean(axis=1)
        # Every row is replaced, so all classes are active until the weights are stored.
        randomized = replace(model, active_mask=np.ones_like(model.active_mask))
        randomized = randomized.with_active_layers([np.column_stack([weights, bias])], origin)
        randomized = replace(randomized, active_mask=model.active_mask)
        self._replace_model(
            randomized.with_manual_weights(randomized.output_layer, model.active_mask)
        )

    def update_settings(self, **changes: Unpack[SettingsChanges]) -> None:
        """Apply `changes`. Dependent settings follow, except those that a challenge locks."""
        state = self._state
        state.check_unlocked(*changes)
        previous = self._scene.settings
        locked_values = {
            field.name: getattr(previous, field.name)
            for field in fields(previous)
            if field.name in state.interaction.locks
        }
        settings = previous.with_changes(**locked_values, **changes)
        if settings == previous:
            return
        scene = self._scene.with_settings(settings)
        if settings.architecture != previous.architecture:
            state.apply_edit(scene, EditScope.RUN, is_manual=False)
        else:
            state.commit_scene(scene)

    def start_training(self) -> None:
        self._state.check_unlocked("training")
        self._state.show_scene(self._scene.start_training())

    def pause_training(self) -> None:
        self._state.show_scene(replace(self._scene, is_playing=False))

    def advance_run(self, source_run: TrainingRun, result_run: TrainingRun) -> None:
        """Show `result_run`, without an undo step, unless an edit has replaced `source_run`."""
        if self._scene.run is source_run:
            is_playing = (
                self._scene.is_playing and result_run.stop_reason is not StopReason.DIVERGED
            )
            self._state.show_scene(replace(self._scene, run=result_run, is_playing=is_playing))

    def apply_training_result(
        self, source_run: TrainingRun, result_run: TrainingRun, continue_playing: bool
    ) -> bool:
        """Replace the scene's run with `result_run` as an undoable edit.

        Return False, and change nothing, if the current checkpoint is not that of `source_run`.
        """
        if self._scene.run.checkpoint is not source_run.checkpoint:
            return False
        # A playing run follows later edits of the points.
        is_playing = continue_playing and (self._scene.is_playing or source_run.is_untrained)
        scene = replace(self._scene, run=result_run, is_playing=is_playing)
        self._state.apply_edit(scene, EditScope.RUN, is_manual=False)
        return True

    def rewind_to_step(self, step: int) -> None:
        run = self._scene.run
        if run.history.get_checkpoint(step).step != run.step:
            run = run.rewind_to_step(step)
        self._state.show_scene(replace(self._scene, run=run, is_playing=False))

    def reset_weights(self) -> None:
        """Start a new, paused run. This is undoable unless the current run is untrained."""
        self._state.check_unlocked("training")
        scene = self._scene
        run = TrainingRun.from_problem(scene.run.problem, len(scene.dataset.classes))
        reset_scene = replace(scene, run=run, is_playing=False)
        if scene.run.is_untrained and not scene.run.is_rewound:
            self._state.show_scene(reset_scene)
        else:
            self._state.apply_edit(reset_scene, EditScope.RUN, is_manual=False)

    def add_reference_curve(self) -> None:
        """Keep the current loss curve for comparison with later runs."""
        scene = self._scene.with_reference_curve(ReferenceCurve.from_run(self._scene.run))
        self._state.apply_edit(scene, EditScope.CURVES)

    def rename_curve(self, renamed_curve: ReferenceCurve, name: str) -> None:
        curves = tuple(
            replace(curve, name=name) if curve is renamed_curve else curve
            for curve in self._scene.reference_curves
        )
        self._state.apply_edit(replace(self._scene, reference_curves=curves), EditScope.CURVES)

    def remove_curves(self, *curves_to_remove: ReferenceCurve) -> None:
        curves = tuple(
            curve for curve in self._scene.reference_curves if curve not in curves_to_remove
        )
        scene = replace(self._scene, reference_curves=curves)
        self._state.apply_edit(scene, EditScope.CURVES, is_manual=False)

    def _replace_model(self, model: Model) -> None:
        """Set `model` and pause, since training would overwrite the weights at once."""
        state = self._state
        state.check_unlocked("weights")
        run = self._scene.run
        run = run.apply_edit(run.problem, model, not state.is_continuing_gesture)
        state.apply_edit(replace(self._scene, run=run, is_playing=False), EditScope.RUN)
