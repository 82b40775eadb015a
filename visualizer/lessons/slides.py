"""Converts a lesson's steps to static slides for printing."""

from dataclasses import replace
from typing import NamedTuple

from visualizer.common.errors import ProgressCallback
from visualizer.common.i18n import tr
from visualizer.lessons.lesson import LessonStep
from visualizer.lessons.scene_config import StepSceneConfig
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.training_speed import train_run


class PrintedChoice(NamedTuple):
    """One numbered choice, with its reply if the answers are printed."""

    text: str
    is_correct: bool | None  # None if the answers are not printed


class Slide(NamedTuple):
    """The content of one page."""

    render_state: RenderState
    pre_training_text: str  # the question that was asked before training
    text: str
    suggestion: str
    answer: str
    is_question: bool  # a number is asked for, and left unanswered
    has_invalid_solution: bool = False  # the lesson's solution does not meet its own goal
    headline: str = ""
    choices: tuple[PrintedChoice, ...] = ()


def create_slide(step: LessonStep, answers: bool, progress: ProgressCallback) -> Slide:
    """Return the slide for `step`, with its challenge or choices answered if `answers` is set.

    Otherwise such a step keeps its initial state, since training could reveal the answer.
    """
    initial_state = step.create_render_state(progress)
    slide = _create_scene_slide(step, initial_state, answers, progress)
    choices = []
    for number, choice in enumerate(step.choices, 1):
        text = f"({number})  {step.format_text(choice.text, initial_state)}"
        if answers:
            verdict = tr("Correct") if choice.is_correct else ""
            explanation = step.format_text(choice.reply, slide.render_state)
            text = "  —  ".join(filter(None, (text, verdict, explanation)))
        choices.append(PrintedChoice(text, choice.is_correct if answers else None))
    return slide._replace(
        headline=step.format_text(step.headline, slide.render_state), choices=tuple(choices)
    )


def _create_scene_slide(
    step: LessonStep, state: RenderState, answers: bool, progress: ProgressCallback
) -> Slide:
    challenge = step.challenge
    if step.choices and not answers:
        return Slide(state, step.format_text(step.pre_training_text, state), "", "", "", False)
    if challenge and not answers:
        text, suggestion = step.format_text_and_suggestion(state, is_question_open=True)
        return Slide(state, "", text, suggestion, "", challenge.expected_answer is not None)
    pre_training_text = step.format_text(step.pre_training_text, state)
    if pre_training_text or not challenge:
        state = _apply_training(step.scene_config, state, step.handout_steps, progress)
    text, suggestion = step.format_text_and_suggestion(state)
    if not challenge:
        return Slide(state, pre_training_text, text, suggestion, "", False)
    if step.solution:
        state = _apply_training(
            step.solution, step.solution.create_render_state(progress), None, progress
        )
    breakdown = step.compute_breakdown(state)
    has_invalid_solution = bool(challenge.get_solution_error(state.scene, breakdown))
    answer = challenge.format_answer(state.scene, breakdown)
    return Slide(state, pre_training_text, text, suggestion, answer, False, has_invalid_solution)


def _apply_training(
    scene_config: StepSceneConfig,
    state: RenderState,
    step_count: int | None,
    progress: ProgressCallback,
) -> RenderState:
    training_mode = scene_config.training_mode
    run = state.current_scene.run
    if training_mode == "next_step":
        run = run.take_step()
    elif training_mode in ("next", "play") and run.can_train:
        run = train_run(run, step_count, progress)
    return replace(state, current_scene=replace(state.current_scene, run=run))
