"""The playback speed of animated training, and training without animation."""

from visualizer.common.errors import ProgressCallback, ignore_progress
from visualizer.model.training.convergence import STALL_WINDOW_STEPS, StopReason
from visualizer.model.training.run import TrainingRun
from visualizer.scene.scene import DEFAULT_SPEED, Scene

# A linear model changes most in its first steps, so those play slowly.
INITIAL_SPEED = 13
SLOW_START_STEPS = 40
RAMP_STEPS = 60
MAX_HEADLESS_STEPS = 10_000


def get_steps_per_second(scene: Scene) -> float:
    """Return the playback speed at the current step of `scene`, including the slow start."""
    speed = scene.display.speed
    run = scene.run
    if not run.model.is_linear:
        return speed
    optimizer_type = scene.settings.optimizer_type
    stride = optimizer_type.get_stride(run.points.training_count)
    initial_speed = INITIAL_SPEED / optimizer_type.relative_step_size / stride
    slow_fraction = min(max(1 - (run.step * stride - SLOW_START_STEPS) / RAMP_STEPS, 0), 1)
    ramped_speed: float = speed * (initial_speed / DEFAULT_SPEED) ** slow_fraction
    return max(ramped_speed, min(speed, initial_speed))


def train_run(
    run: TrainingRun, steps: int | None = None, progress: ProgressCallback = ignore_progress
) -> TrainingRun:
    """Return `run` after `steps` more steps or, if `steps` is None, once it has a stop reason.

    Divergence ends training early. Without `steps`, the limit is `MAX_HEADLESS_STEPS`.
    """
    run = run.initialize_weights().clear_stop_reason()
    max_steps = MAX_HEADLESS_STEPS if steps is None else steps
    completed_steps = 0

    def report_progress(_: float = 0) -> None:
        progress(completed_steps / max_steps)

    while run.points.training_count and completed_steps < max_steps:
        run = run.take_step(report_progress)
        if run.stop_reason is StopReason.DIVERGED or (run.stop_reason and steps is None):
            break
        report_progress()
        completed_steps += 1
    return run


def train_without_history(
    run: TrainingRun, steps: int, progress: ProgressCallback = ignore_progress
) -> TrainingRun:
    """Return the weights and status of `train_run`, but record as few `steps` as possible."""
    run = run.initialize_weights().clear_stop_reason()
    # A network's status depends on the loss curve of its last steps.
    recorded_count = 0 if run.model.is_linear else 2 * STALL_WINDOW_STEPS + 1
    skipped_run = run.skip_steps(steps - recorded_count, progress)
    return train_run(skipped_run, steps - (skipped_run.step - run.step), progress)
