"""Navigates lessons. Next and Previous alone, as on a slide clicker, cover the whole course."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from visualizer.common.errors import ProgressCallback
from visualizer.lessons.challenge import ChallengeFeedback
from visualizer.lessons.lesson import Lesson, LessonStep, load_lesson
from visualizer.scene.editing.document import Document
from visualizer.scene.editing.workspace import Workspace
from visualizer.scene.interaction_state import InteractionState, RenderState
from visualizer.scene.scene import Scene

# Takes a job that loads a lesson or builds a scene, a callback for its result, and whether to
# run it synchronously.
Runner = Callable[[Callable[[ProgressCallback], Any], Callable[[Any], None], bool], object]


class ChoiceSelection(NamedTuple):
    """The choice whose reply is displayed."""

    choice_index: int
    is_by_user: bool  # False if Next or Show Answer selected it


class Bookmark(NamedTuple):
    """The lesson step of a document, and the progress made in it."""

    lesson: Lesson
    step_index: int
    has_trained: bool
    initial_training_step: int
    initial_options: object
    is_answered: bool
    selection: ChoiceSelection | None
    interaction: InteractionState


class LessonPlayer:
    """The current lesson and step. Opening another scene pauses the lesson at its step."""

    def __init__(self, workspace: Workspace, run_job: Runner) -> None:
        self.workspace = workspace
        self._run_job = run_job
        self.lesson: Lesson | None = None
        self.step_index = 0
        self._has_trained = False
        self._initial_training_step = 0
        self._initial_options: object = None
        self._paused_document: Document | None = None
        self.is_answered = False
        self._selection: ChoiceSelection | None = None
        # The latest feedback, and the attempt that it applies to.
        self._last_feedback: tuple[ChallengeFeedback, object] | None = None
        self._initial_attempt: object = None
        self._bookmarks: WeakKeyDictionary[Document, Bookmark] = WeakKeyDictionary()
        workspace.navigator.on_replace = self._on_document_replaced

    @property
    def is_paused(self) -> bool:
        return self._paused_document is not None

    @property
    def step(self) -> LessonStep | None:
        return self.lesson.steps[self.step_index] if self.lesson and not self.is_paused else None

    @property
    def is_question_open(self) -> bool:
        """Whether the step displays its `before` question, as it does again after Reset Weights."""
        if not (self.step and str(self.step.pre_training_text)):
            return False
        scene = self.workspace.scene
        is_untrained = scene.run.step <= self._initial_training_step
        if not self.step.choices:
            return is_untrained
        if self.step.scene_config.is_training_deferred and scene.run.can_train:
            return is_untrained and not scene.is_playing
        return self._selection is None

    @property
    def displayed_choice_index(self) -> int | None:
        """The index of the choice whose reply is shown, or None while the question is open."""
        if not (self.step and self.step.choices) or self.is_question_open:
            return None
        return self._selection.choice_index if self._selection else self.step.correct_choice_index

    @property
    def next_explained_choice_index(self) -> int | None:
        """The index of the incorrect choice whose reply Next shows in a presentation, if any.

        A clicker cannot select a choice, so Next visits each one unless the user has selected any.
        """
        displayed_index = self.displayed_choice_index
        if not self.step or displayed_index is None:
            return None
        if self._selection and self._selection.is_by_user:
            return None
        choices = self.step.choices
        start = 0 if choices[displayed_index].is_correct else displayed_index + 1
        return next(
            (
                index
                for index in range(start, len(choices))
                if not choices[index].is_correct and str(choices[index].reply)
            ),
            None,
        )

    @property
    def should_reveal_on_next(self) -> bool:
        """Whether Next reveals the correct choice instead of moving to the next step."""
        return bool(
            self.step and self.step.choices and self.is_question_open and not self._selection
        )

    @property
    def should_train_on_next(self) -> bool:
        """Whether Next trains instead of moving to the next step."""
        if self.step is None or self._has_trained or self.workspace.scene.is_playing:
            return False
        if self.step.choices and not self.should_reveal_on_next:
            return False
        training_mode = self.step.scene_config.training_mode
        return training_mode == "next" or (
            training_mode == "next_step" and self.workspace.scene.run.can_train
        )

    @property
    def should_step_on_next(self) -> bool:
        return self.step is not None and self.step.scene_config.training_mode == "next_step"

    @property
    def has_next(self) -> bool:
        if self.lesson is None:
            return False
        is_last = self.step_index == len(self.lesson.steps) - 1
        return (
            self.is_paused
            or self.should_train_on_next
            or self.should_reveal_on_next
            or not is_last
            or bool(self.lesson.next_lesson_name)
        )

    def open(self, lesson: Lesson, index: int = 0) -> None:
        def on_result(state: RenderState) -> None:
            self._save_bookmark(self.workspace.document)
            self.lesson = lesson
            self.step_index = index % len(lesson.steps)
            self._has_trained = False
            self._initial_training_step = state.scene.run.step
            self.is_answered = False
            self._selection = None
            self._last_feedback = None
            self._show_step(lesson, state)
            self._initial_attempt = self._attempt, state.interaction.panels.staged_ids

        step = lesson.steps[index]
        self._run_job(step.create_render_state, on_result, step.scene_config.can_load_synchronously)

    def reload_for_language(self) -> None:
        """Reopen the step to translate its class names, unless that would discard the user's
        work.
        """
        self._last_feedback = None
        is_untouched = self._initial_attempt == (
            self._attempt,
            self.workspace.interaction.panels.staged_ids,
        )
        if self.lesson and is_untouched and not (self.is_answered or self._selection):
            self.open(self.lesson, self.step_index)

    @property
    def _attempt(self) -> object:
        """The state that a check depends on.

        It excludes the step while training runs, so that feedback stays long enough to be read.
        """
        workspace = self.workspace
        scene = self.workspace.scene
        step = None if scene.is_playing else scene.run.step
        return (
            workspace.edit_count,
            workspace.interaction.calculator,
            scene.display.query_point,
            step,
        )

    def _get_options(self, scene: Scene) -> object:
        """Return the state that can change without an edit. Training counts only in a challenge."""
        step = scene.run.step if self.step and self.step.challenge else None
        return (
            scene.settings,
            self.workspace.interaction.calculator,
            scene.display.query_point,
            step,
        )

    def _show_step(self, lesson: Lesson, state: RenderState) -> None:
        document = Document(state.current_scene)
        self._paused_document = None
        document.lesson_step = lesson.name or lesson, self.step_index
        self.workspace.navigator.show_lesson_step(document, state.interaction)
        self._initial_options = self._get_options(document.scene)
        self._save_bookmark(document)

    def _save_bookmark(self, document: Document) -> None:
        if self.lesson and not self.is_paused:
            self._bookmarks[document] = Bookmark(
                self.lesson,
                self.step_index,
                self._has_trained,
                self._initial_training_step,
                self._initial_options,
                self.is_answered,
                self._selection,
                self.workspace.interaction,
            )
            is_changed = self._get_options(document.scene) != self._initial_options
            document.is_attempt = is_changed or bool(document.undo_stack)

    def _on_document_replaced(self, previous_document: Document) -> None:
        """Pause or resume the lesson, because a step's text and challenge fit only its own
        scene.
        """
        self._save_bookmark(previous_document)
        if self.lesson and (bookmark := self._bookmarks.get(self.workspace.document)):
            self._restore_bookmark(bookmark)
        elif self.step:
            self._paused_document = previous_document
            self._last_feedback = None
            self.workspace.replace_interaction(InteractionState())

    def _restore_bookmark(self, bookmark: Bookmark) -> None:
        self.lesson = bookmark.lesson
        self.step_index = bookmark.step_index
        self.is_answered = bookmark.is_answered
        self._selection = bookmark.selection
        self._has_trained = bookmark.has_trained
        self._initial_training_step = bookmark.initial_training_step
        self._initial_options = bookmark.initial_options
        self._paused_document = None
        self._last_feedback = None
        self.workspace.replace_interaction(bookmark.interaction)

    def _resume(self, document: Document) -> None:
        self._restore_bookmark(self._bookmarks[document])
        self.workspace.navigator.show_lesson_step(document, self.workspace.interaction)

    @property
    def feedback(self) -> ChallengeFeedback | None:
        """The latest check result, hint or answer. A change invalidates a result, but not a
        hint.
        """
        if self.step and (index := self.displayed_choice_index) is not None:
            choice = self.step.choices[index]
            reply = self.step.format_text(choice.reply, self.workspace.render_state)
            return ChallengeFeedback(choice.is_correct, reply) if reply else None
        if self._last_feedback:
            feedback, attempt = self._last_feedback
            if feedback.is_correct is None or attempt == self._attempt:
                return feedback
        if self.is_answered and self.step and self.step.challenge:
            challenge = self.step.challenge
            state = self.workspace.render_state
            breakdown = self.step.compute_breakdown(state)
            is_correct = not challenge.get_solution_error(state.scene, breakdown)
            return ChallengeFeedback(is_correct, challenge.format_answer(state.scene, breakdown))
        return None

    def select_choice(self, index: int, is_by_user: bool = True) -> None:
        """Show the reply to the choice at `index`. If the question is open, reveal the result."""
        if not (self.step and 0 <= index < len(self.step.choices)):
            return
        is_trainable = (
            self.step.scene_config.is_training_deferred and self.workspace.scene.run.can_train
        )
        if self.is_question_open and is_trainable:
            self._start_deferred_training()
        self._selection = ChoiceSelection(index, is_by_user)
        self.workspace.on_change()

    def _start_deferred_training(self) -> None:
        self._has_trained = True
        if self.should_step_on_next:
            run = self.workspace.scene.run
            self.workspace.model_editor.advance_run(run, run.take_step())
        else:
            self.workspace.model_editor.start_training()

    def check_answer(self, reply: str = "") -> None:
        if self.step and self.step.challenge:
            state = self.workspace.render_state
            self._set_feedback(
                self.step.challenge.check_answer(
                    state.scene, self.step.compute_breakdown(state), reply
                )
            )

    def show_hint(self) -> None:
        if self.step and self.step.challenge:
            self._set_feedback(
                ChallengeFeedback(
                    None,
                    self.step.format_text(self.step.challenge.hint, self.workspace.render_state),
                )
            )

    def show_answer(self) -> None:
        def on_result(state: RenderState | None) -> None:
            self._save_bookmark(self.workspace.document)
            self.is_answered = True
            self._last_feedback = None
            if state and self.lesson:
                self._show_step(self.lesson, state)
            self.workspace.update_interaction(locks=frozenset())

        if self.step and self.step.choices:
            self.select_choice(self.step.correct_choice_index, is_by_user=False)
        elif self.step and (solution := self.step.solution):
            self._run_job(solution.create_render_state, on_result, solution.can_load_synchronously)
        else:
            on_result(None)

    def _set_feedback(self, feedback: ChallengeFeedback) -> None:
        self._last_feedback = feedback, self._attempt
        self.workspace.on_change()

    @property
    def has_answer(self) -> bool:
        """Whether the step has an answer to show. For a goal it is optional."""
        if self.step and self.step.choices:
            return True
        if not (self.step and (challenge := self.step.challenge)):
            return False
        return (
            challenge.expected_answer is not None
            or challenge.has_solution
            or bool(str(challenge.explanation))
        )

    @property
    def has_hidden_answer(self) -> bool:
        """Whether Next has an answer or a reply to show in a presentation."""
        if self.step and self.step.choices:
            return self.should_reveal_on_next or self.next_explained_choice_index is not None
        return self.has_answer and not self.is_answered

    def move_to_next(self, reveal_answers: bool = False) -> None:
        """Resume, train or advance. With `reveal_answers`, show answers and replies first."""
        if self._paused_document:
            self._resume(self._paused_document)
        elif self.should_reveal_on_next:
            self.show_answer()
        elif self.should_train_on_next:
            self._start_deferred_training()
        elif reveal_answers and (index := self.next_explained_choice_index) is not None:
            self.select_choice(index, is_by_user=False)
        elif reveal_answers and self.has_hidden_answer:
            self.show_answer()
        elif self.lesson and self.step_index + 1 < len(self.lesson.steps):
            self.open(self.lesson, self.step_index + 1)
        elif self.lesson and self.lesson.next_lesson_name:
            self._open_builtin_lesson(self.lesson.next_lesson_name, 0)

    def move_to_previous(self) -> None:
        if self._paused_document:
            self._resume(self._paused_document)
        elif self.lesson and self.step_index == 0 and self.lesson.previous_lesson_name:
            self._open_builtin_lesson(self.lesson.previous_lesson_name, -1)
        elif self.lesson:
            self.open(self.lesson, max(self.step_index - 1, 0))

    def _open_builtin_lesson(self, name: str, index: int) -> None:
        """Open the lesson `name` at `index`, in the background: loading typesets every formula."""
        self._run_job(partial(load_lesson, name), partial(self.open, index=index), False)

    def exit_lesson(self, replacement: Document | None = None) -> None:
        """End the lesson or, if `replacement` is given, pause it and open that document."""
        if replacement:
            self.workspace.navigator.open_document(replacement)
        elif self.lesson:
            was_paused = self.is_paused
            self.lesson = None
            self._paused_document = None
            self.workspace.navigator.exit_lesson(keep_current=was_paused)
