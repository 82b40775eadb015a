"""Drive training in the window, with a frame timer and background jobs."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer

from visualizer.analysis.softmax_breakdown import StepBreakdown
from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.i18n import tr
from visualizer.model.training.run import TrainingRun
from visualizer.model.training.settings import Settings
from visualizer.scene.cost_estimation import is_expensive_to_solve, is_expensive_to_step
from visualizer.scene.editing.changes import SettingsChanges
from visualizer.scene.editing.undo import EditScope
from visualizer.scene.editing.workspace import Workspace
from visualizer.scene.reference_curves import ReferenceCurve
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import get_steps_per_second, train_run
from visualizer.ui.workers import Job, JobQueue, JobScheduler

FRAMES_PER_SECOND = 60
FRAME_INTERVAL_MS = 1000 // FRAMES_PER_SECOND
STEP_BUDGET_SECONDS = 0.008  # of each frame; the rest is for drawing and for the user's input
MAX_SYNCHRONOUS_STEPS = 10
MAX_CATCH_UP_FRAMES = 6  # limits the burst of steps after a stall


class TrainingController(QObject):
    """Advance training by wall-clock time, and compute expensive values in the background."""

    def __init__(self, parent: QObject, workspace: Workspace, jobs: JobScheduler) -> None:
        super().__init__(parent)
        self.workspace = workspace
        self._jobs = jobs
        self.timer = QTimer(self, interval=FRAME_INTERVAL_MS, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self._on_timer)
        self._is_step_requested = False  # apply the step even though training is paused
        self._foreground_job: Job[TrainingRun] | None = None
        self._background_jobs: dict[str, Job[Any]] = {}
        self._metrics_key: object = None
        self._cached_breakdown: tuple[TrainingRun, StepBreakdown] | None = None
        self._last_tick_time = 0.0
        self._steps_due = 0.0

    def sync_with_scene(self) -> None:
        """Submit any missing metrics, and run the timer only while the scene is training."""
        state = self.workspace.render_state
        metrics_key = self.workspace.document.id, state.current_scene.display.baseline
        if metrics_key != self._metrics_key and (job := self._background_jobs.get("metrics")):
            job.cancel()  # an obsolete baseline fit would delay the new metrics
        self._metrics_key = metrics_key
        if not state.is_complete:
            self._submit_unless_active("metrics", state.compute_metrics)
        if not self.workspace.scene.is_training:
            self.timer.stop()
        elif not self.timer.isActive():
            self._last_tick_time = time.perf_counter()
            self._steps_due = 0.5
            self.timer.start()

    def advance_clock(self, seconds: float) -> None:
        """Take the steps that are due after `seconds`, within `STEP_BUDGET_SECONDS`."""
        scene = self.workspace.scene
        if not scene.is_training or self._has_foreground_job:
            return
        self._steps_due += seconds * get_steps_per_second(scene)
        if self._steps_due < 1:
            return
        run = scene.run
        deadline = time.perf_counter() + STEP_BUDGET_SECONDS
        while self._steps_due >= 1 and run.stop_reason is None and time.perf_counter() < deadline:
            if is_expensive_to_step(run):
                self._step_in_background(run)
                break
            run = run.take_step()
            self._steps_due -= 1
        if run is not scene.run:
            self.workspace.model_editor.advance_run(scene.run, run)
        if self._steps_due >= 1:
            self._steps_due = 0  # drop the steps that did not fit in the budget

    def toggle_training(self) -> None:
        """Pause a run that is taking steps, and otherwise train, as the Train button does."""
        scene = self.workspace.scene
        if scene.is_training or (scene.is_playing and not scene.run.can_train):
            self.workspace.model_editor.pause_training()
        elif scene.run.can_train:
            self.start_training()
        else:  # training starts when the dataset has two classes
            self.workspace.model_editor.start_training()

    def start_training(self) -> None:
        """Continue the run or, if it has stopped, train again from its initial weights."""
        if self._require_trainable_run().stop_reason is None:
            self.workspace.model_editor.start_training()
        else:
            self._restart_training(self.workspace.scene)

    def set_learning_rate(self, learning_rate: float | None) -> None:
        """Select a fixed `learning_rate`, or the automatic optimizer if it is None.

        A number selects gradient descent, unless the optimizer already has a fixed rate. If the run
        has taken steps, its loss curve becomes a reference curve and training restarts.
        """
        previous_run = self.workspace.scene.run
        settings = previous_run.settings
        changes = SettingsChanges(optimizer="auto", lr=Settings().lr)
        if learning_rate is not None:
            optimizer = settings.optimizer if settings.has_fixed_learning_rate else "gd"
            changes = SettingsChanges(optimizer=optimizer, lr=learning_rate)
        self.workspace.model_editor.update_settings(**changes)
        scene = self.workspace.scene
        if previous_run.last_step and scene.settings != settings:
            self._restart_training(
                scene.with_reference_curve(ReferenceCurve.from_run(previous_run))
            )

    def take_step(self) -> None:
        """Pause and take one step. Initialization is a separate step, so that it is visible."""
        self.workspace.model_editor.pause_training()
        run = self._require_trainable_run()
        if run.needs_initialization:
            self.workspace.model_editor.advance_run(run, run.initialize_weights())
        elif is_expensive_to_step(run):
            self._is_step_requested = True
            self._step_in_background(run)
        else:
            self.workspace.model_editor.advance_run(run, run.take_step())

    def get_step_breakdown(self) -> StepBreakdown | None:
        """Return the breakdown of the next step, or None if it is unavailable.

        An expensive breakdown is computed in the background. Until it is ready, return the previous
        breakdown of the same problem.
        """

        def cache_breakdown(breakdown: StepBreakdown) -> None:
            self._cached_breakdown = run, breakdown

        run = self.workspace.scene.run
        if run.needs_initialization or not run.can_train:
            return None
        if not (self._cached_breakdown and self._cached_breakdown[0] is run):
            if is_expensive_to_step(run):
                self._submit_unless_active(
                    "next step", partial(StepBreakdown.from_run, run), cache_breakdown
                )
            else:
                self._cached_breakdown = run, StepBreakdown.from_run(run)
        cached = self._cached_breakdown
        return cached[1] if cached and cached[0].problem is run.problem else None

    def solve(self) -> None:
        """Replace the run with its optimum, in the background if that is expensive."""
        self.workspace.check_unlocked("solve")
        run = self._require_trainable_run()
        self._submit_training_job(
            run,
            run.solve_to_optimum,
            tr("Fitting…"),
            run_synchronously=not is_expensive_to_solve(run),
            continue_playing=True,
        )

    def take_steps(self, count: int) -> None:
        """Pause and take exactly `count` steps. Training stays paused afterward."""
        self.workspace.model_editor.pause_training()
        run = self._require_trainable_run()
        run_synchronously = count <= MAX_SYNCHRONOUS_STEPS and not is_expensive_to_step(run)
        self._submit_training_job(
            run,
            partial(train_run, run, count),
            tr("Training…"),
            run_synchronously,
            continue_playing=False,
        )

    def _restart_training(self, scene: Scene) -> None:
        """Train `scene` from step 0, as an undoable edit. Typed initial weights are reused."""
        self.workspace.check_unlocked("training")
        run = scene.run
        initial_model = run.history.get_checkpoint(0).model
        has_same_shape = initial_model.output_layer.shape == run.model.output_layer.shape
        if initial_model.is_linear and has_same_shape and initial_model.manual_mask.any():
            scene = scene.with_initial_weights(
                initial_model.output_layer, initial_model.active_mask
            )
        else:
            class_count = len(scene.dataset.classes)
            scene = replace(scene, run=TrainingRun.from_problem(run.problem, class_count))
        self.workspace.apply_edit(scene.start_training(), EditScope.RUN, is_manual=False)

    def _submit_training_job(
        self,
        run: TrainingRun,
        work: Callable[[ProgressCallback], TrainingRun],
        description: str,
        run_synchronously: bool,
        continue_playing: bool,
    ) -> None:
        def compute_result(progress: ProgressCallback) -> TrainingRun:
            result_run = work(progress)
            result_run.metrics.compute_metrics()
            return result_run

        def apply_result(result_run: TrainingRun) -> None:
            if not self.workspace.model_editor.apply_training_result(
                run, result_run, continue_playing
            ):
                raise InputError(
                    tr("The scene changed during training, so the result was discarded.")
                )

        if not self._has_foreground_job:
            self._foreground_job = self._jobs.submit(
                compute_result,
                apply_result,
                owner=self,
                description=description,
                run_synchronously=run_synchronously,
            )

    @property
    def _has_foreground_job(self) -> bool:
        return self._foreground_job is not None and self._foreground_job.is_active

    def _require_trainable_run(self) -> TrainingRun:
        self.workspace.check_unlocked("training")
        if not self.workspace.scene.run.can_train:
            raise InputError(tr("Training needs points of at least two classes."))
        return self.workspace.scene.run

    def _on_timer(self) -> None:
        previous_time = self._last_tick_time
        self._last_tick_time = time.perf_counter()
        # In whole frames, so that 60 steps a second is one step in every frame, with none missed.
        frame_count = round((self._last_tick_time - previous_time) * 1000 / FRAME_INTERVAL_MS)
        self.advance_clock(min(max(frame_count, 1), MAX_CATCH_UP_FRAMES) / FRAMES_PER_SECOND)

    def _step_in_background(self, run: TrainingRun) -> None:
        def compute_step(progress: ProgressCallback) -> TrainingRun:
            next_run = run.take_step(progress)
            next_run.metrics.compute_metrics()
            return next_run

        def apply_step(next_run: TrainingRun) -> None:
            was_requested = self._is_step_requested
            self._is_step_requested = False
            if (was_requested or self.workspace.scene.is_playing) and not self._has_foreground_job:
                self.workspace.model_editor.advance_run(run, next_run)
                if self.timer.isActive():  # compute the next step while this one is painted
                    self._on_timer()

        self._submit_unless_active("step", compute_step, apply_step)

    def _submit_unless_active[T](
        self,
        key: str,
        work: Callable[[ProgressCallback], T],
        on_result: Callable[[T], None] | None = None,
    ) -> None:
        """Submit a background job unless one with `key` is active, so a drag builds no backlog."""
        job = self._background_jobs.get(key)
        if job is None or not job.is_active:
            self._background_jobs[key] = self._jobs.submit(
                work, on_result, owner=self, queue=JobQueue.METRICS
            )
