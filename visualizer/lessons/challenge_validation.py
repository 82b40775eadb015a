"""Finds design errors in a valid challenge, so that the editor can warn its author."""

from collections.abc import Iterator

from visualizer.common.i18n import tr
from visualizer.lessons.challenge import Challenge
from visualizer.lessons.lesson import LessonStep
from visualizer.lessons.metrics import split_metric_name
from visualizer.lessons.scene_config import StepSceneConfig
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.panels import PANELS

METRICS_BY_PANEL = {
    "loss": ("step", "J", "accuracy", "test_accuracy"),
    "results": ("J", "accuracy", "test_J", "test_accuracy"),
}
TABLE_PANEL_IDS = ("probe", "calculator")  # their columns are named after the metrics


def iter_challenge_warnings(step: LessonStep) -> Iterator[str]:
    """Yield a message for each problem in the challenge of `step`."""
    if not (challenge := step.challenge):
        return
    if "training" in challenge.locks and step.scene_config.training_mode in (
        "next",
        "next_step",
        "play",
    ):
        yield tr("This step trains, but its challenge locks training.")
    if state := _create_state_if_cheap(step.scene_config):
        yield from _iter_initial_state_warnings(step, challenge, step.apply_locks(state))
    is_static = step.solution and step.solution.training_mode in ("paused", "solve")
    state = _create_state_if_cheap(step.solution) if step.solution and is_static else None
    if state and (
        failure_message := challenge.get_failure_message(state.scene, step.compute_breakdown(state))
    ):
        yield f"{tr('The solution does not meet the goal.')} {failure_message}"


def _iter_initial_state_warnings(
    step: LessonStep, challenge: Challenge, state: RenderState
) -> Iterator[str]:
    panels = step.scene_config.panels
    model = state.scene.run.model
    if isinstance(challenge.expected_answer, str):
        for panel_id in panels:
            visible_metrics = (
                state.interaction.columns
                if panel_id in TABLE_PANEL_IDS
                else METRICS_BY_PANEL.get(panel_id, ())
            )
            if split_metric_name(challenge.expected_answer)[0] in visible_metrics:
                yield tr("The panel “{name}” shows the answer.", name=tr(PANELS[panel_id].title))
    if not challenge.goal:
        return
    if not challenge.get_failure_message(state.scene, step.compute_breakdown(state)):
        yield tr("The step already meets its goal, so there is nothing to do.")
    requires_manual_weights = "training" in challenge.locks and "weights" not in challenge.locks
    has_linear_boundaries = model.is_linear and state.scene.settings.degree == 1
    can_drag = "plane" in panels and has_linear_boundaries and model.has_nonzero_output
    if requires_manual_weights and not (can_drag or "weights" in panels):
        yield tr("There is no boundary to drag. Choose Weights under Panels.")


def _create_state_if_cheap(scene_config: StepSceneConfig) -> RenderState | None:
    """Return the render state, or None if it needs long training: this runs on every keystroke."""
    trains_first = bool(scene_config.field["steps"]) or scene_config.training_mode == "solve"
    if trains_first and not scene_config.can_load_synchronously:
        return None
    return scene_config.create_render_state(skip_training=not trains_first)
