"""Reads lessons: TOML files of steps, each with a scene and text. See docs/lessons.md."""

import re
import tomllib
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources.abc import Traversable
from pathlib import Path

from visualizer.analysis.image_breakdown import compute_query_breakdown
from visualizer.analysis.softmax_breakdown import SoftmaxBreakdown
from visualizer.common.errors import InputError, ProgressCallback, ignore_progress
from visualizer.common.file_io import read_file
from visualizer.common.i18n import mark_for_translation, tr
from visualizer.common.resources import get_asset
from visualizer.lessons.challenge import Challenge
from visualizer.lessons.formula import read_formula
from visualizer.lessons.localized_text import LocalizedText
from visualizer.lessons.metrics import compute_metric_value
from visualizer.lessons.multiple_choice import Choice, read_choices
from visualizer.lessons.placeholders import fill_placeholders, has_weight_placeholders
from visualizer.lessons.scene_config import CONTENT_KEYS, SCENE_KEYS, StepSceneConfig
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.panels import exclude_primary_panel
from visualizer.scene.training_speed import MAX_HEADLESS_STEPS
from visualizer.storage.validation import ValidatedValue

LESSON_SUFFIX = ".toml"
LESSON_VERSION = 3
MAX_STEPS = 200
MAX_HEADLINE_LENGTH = 60  # characters, so that it fits on one line
MAX_LISTING_LINES = 12
MAX_LISTING_LINE_LENGTH = 80
STEP_KEYS = (
    "headline",
    "text",
    "try",
    "before",
    "choice",
    "formula",
    "code",
    "challenge",
    "printed_steps",
    "unfinished",
    "version",
)
# A step can be played without these.
OPTIONAL_STEP_KEYS = ("train", "before", "choice", "formula", "challenge")
# The title of each part of the course, by the name of its first lesson.
PART_TITLES = frozendict(
    {
        "scores": mark_for_translation("The Model"),
        "cross-entropy": mark_for_translation("The Loss"),
        "derivative": mark_for_translation("Training the Model"),
        "code": mark_for_translation("In Practice"),
        "limits": mark_for_translation("Beyond the Linear Model"),
    }
)


@dataclass(frozen=True, eq=False)
class LessonStep:
    """A scene configuration, its text and an optional challenge."""

    headline: LocalizedText
    text: LocalizedText
    suggestion: LocalizedText  # the `try` key
    pre_training_text: LocalizedText  # replaces both until the result is revealed
    choices: tuple[Choice, ...]  # the answers to `pre_training_text`
    formula: str  # in LaTeX
    listings: tuple[str, ...]  # the `code` key
    scene_config: StepSceneConfig
    challenge: Challenge | None
    solution: StepSceneConfig | None  # the scene that Show Answer sets, if not this one
    handout_steps: int | None  # training steps before a PDF shows it; by default, until it stops

    @property
    def texts(self) -> list[LocalizedText]:
        """The step's own texts, and those of its choices and its challenge."""
        texts = [self.headline, self.pre_training_text, self.text, self.suggestion]
        for choice in self.choices:
            texts += [choice.text, choice.reply]
        if self.challenge:
            texts += [self.challenge.hint, self.challenge.explanation]
        return texts

    @property
    def correct_choice_index(self) -> int:
        return next(index for index, choice in enumerate(self.choices) if choice.is_correct)

    def create_render_state(self, progress: ProgressCallback = ignore_progress) -> RenderState:
        return self.apply_locks(self.scene_config.create_render_state(progress))

    def apply_locks(self, state: RenderState) -> RenderState:
        """Return `state` with the challenge's locks.

        If training is locked, the weights are initialized here, since nothing else would do it.
        """
        locks = self.challenge.locks if self.challenge else frozenset()
        if "training" in locks:
            state = replace(
                state,
                current_scene=replace(
                    state.current_scene, run=state.current_scene.run.initialize_weights()
                ),
            )
        return replace(state, interaction=replace(state.interaction, locks=locks))

    def compute_breakdown(self, state: RenderState) -> SoftmaxBreakdown | None:
        """Return the softmax values of the calculator, the queried image or the query point.

        Return None if the step has none of them.
        """
        if self.scene_config.uses_calculator:
            return SoftmaxBreakdown.from_calculator(state.interaction.calculator)
        if state.scene.dataset.kind is DatasetKind.IMAGES:
            return compute_query_breakdown(state.scene)
        return (
            SoftmaxBreakdown.from_position(state.scene, state.query_point)
            if state.query_point
            else None
        )

    def format_text(self, text: LocalizedText, state: RenderState) -> str:
        """Return `text` with its placeholders computed from `state`."""
        return fill_placeholders(str(text), state.scene, self.compute_breakdown(state))

    def format_text_and_suggestion(
        self, state: RenderState, is_question_open: bool = False
    ) -> tuple[str, str]:
        if is_question_open and str(self.pre_training_text):
            return self.format_text(self.pre_training_text, state), ""
        return self.format_text(self.text, state), self.format_text(self.suggestion, state)


@dataclass(frozen=True, eq=False)
class Lesson:
    """A title and its steps."""

    title: LocalizedText
    steps: tuple[LessonStep, ...]
    name: str | None = None  # of a built-in lesson

    @property
    def next_lesson_name(self) -> str | None:
        return self._get_adjacent_name(1)

    @property
    def previous_lesson_name(self) -> str | None:
        return self._get_adjacent_name(-1)

    def _get_adjacent_name(self, offset: int) -> str | None:
        names = list(get_builtin_lessons())
        index = names.index(self.name) + offset if self.name else -1
        return names[index] if 0 <= index < len(names) else None


@cache
def get_builtin_lessons() -> dict[str, Traversable]:
    """Return the lesson files by name, in course order. 03-boundaries.toml is "boundaries"."""
    files = sorted(get_asset("lessons").iterdir(), key=lambda file: file.name)
    return {
        match[1]: file for file in files if (match := re.fullmatch(r"\d+-(.+)\.toml", file.name))
    }


def get_course_parts() -> dict[str, list[str]]:
    """Return the built-in lessons' names in course order, by their part's translated title."""
    parts: dict[str, list[str]] = {}
    part_names: list[str] = []
    for name in get_builtin_lessons():
        if name in PART_TITLES:
            part_names = parts[tr(PART_TITLES[name])] = []
        part_names.append(name)
    return parts


def get_lesson_title(name: str) -> str:
    return str(_read_builtin_title(name))


@cache
def _read_builtin_title(name: str) -> LocalizedText:
    """Parse only the text before the first step, since the menu needs every title at startup."""
    header = get_builtin_lessons()[name].read_text("utf-8").partition("[[step]]")[0]
    return LocalizedText.from_field(ValidatedValue(tomllib.loads(header))["title"])


def load_lesson(source: str, progress: ProgressCallback = ignore_progress) -> Lesson:
    """Load and validate the lesson `source`: a built-in lesson's name or a file path."""
    path = Path(source)
    builtin_file = get_builtin_lessons().get(source)
    if not builtin_file and source == path.stem and not path.exists():
        raise InputError(
            tr(
                "“{name}” is neither a file nor a lesson. The lessons are: {names}.",
                name=source,
                names=", ".join(get_builtin_lessons()),
            )
        )
    content = builtin_file.read_bytes() if builtin_file else read_file(path)
    directory = Path(str(get_asset("lessons"))) if builtin_file else path.parent
    try:
        root = ValidatedValue(tomllib.loads(content.decode("utf-8-sig")))
        root.read_keys(("version", "title", "step"))
        version = root["version"].read_integer(1, LESSON_VERSION) if root["version"] else 1
        fields = root["step"].read_list(1, MAX_STEPS)
        steps = list[LessonStep]()
        for field in fields:
            progress(len(steps) / len(fields))
            steps.append(read_step(field, directory, version))
        return Lesson(
            LocalizedText.from_field(root["title"]), tuple(steps), source if builtin_file else None
        )
    except UnicodeDecodeError as error:
        raise InputError(tr("Save the lesson {name} as UTF-8 text.", name=path.name)) from error
    except (InputError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            tr("The lesson {name} is invalid: {reason}", name=path.name, reason=error)
        ) from error


def read_step(field: ValidatedValue, directory: Path, version: int) -> LessonStep:
    """Parse and validate the step `field` of format `version`, with paths relative to
    `directory`.
    """
    field.read_keys((*STEP_KEYS, *SCENE_KEYS))
    if field["unfinished"]:
        field["unfinished"].read_keys(OPTIONAL_STEP_KEYS)
    if field["version"]:
        version = field["version"].read_integer(1, LESSON_VERSION)
    text = LocalizedText.from_field(field["text"])
    suggestion = LocalizedText.from_optional_field(field["try"])
    pre_training_text = LocalizedText.from_optional_field(field["before"])
    scene_config = StepSceneConfig(field, directory, version)
    choices = field["choice"].read_optional(read_choices, ())
    if choices and not str(pre_training_text):
        raise field["choice"].create_error(tr("the choices need a question in before."))
    if choices and field["challenge"]:
        raise field["challenge"].create_error(tr("use either this or {other}.", other="choice"))
    if field["before"] and not (choices or scene_config.is_training_deferred):
        raise field["before"].create_error(
            tr("this needs choices, or train to be next or next_step.")
        )
    if version == 1:
        initial_texts = [pre_training_text] if field["before"] else [text, suggestion]
        initial_text = " ".join(
            translation
            for localized_text in initial_texts
            for translation in localized_text.by_language.values()
        )
        has_table = (
            scene_config.has_tab_panel
            and not scene_config.uses_calculator
            and not scene_config.is_training_deferred
        )
        shows_numbers = has_table or has_weight_placeholders(
            initial_text, scene_config.uses_calculator
        )
        scene_config = replace(scene_config, uses_zero_weight_values=shows_numbers)
    challenge = Challenge.from_field(field["challenge"]) if field["challenge"] else None
    solution = _read_solution(field, scene_config) if challenge else None
    formula = read_formula(field["formula"]) if field["formula"] else ""
    if field["code"] and (formula or not exclude_primary_panel(scene_config.panels)):
        raise field["code"].create_error(
            tr("this needs a panel ID other than “plane” in “show”, and no “formula” key.")
        )
    steps_field = field["printed_steps"]
    handout_steps = steps_field.read_integer(1, MAX_HEADLESS_STEPS) if steps_field else None
    step = LessonStep(
        LocalizedText.from_optional_field(field["headline"], MAX_HEADLINE_LENGTH),
        text,
        suggestion,
        pre_training_text,
        choices,
        formula,
        field["code"].read_optional(_read_listings, ()),
        scene_config,
        challenge,
        solution,
        handout_steps,
    )
    # Build the scene now, so that an error appears on loading instead of during a lecture.
    state = scene_config.create_render_state(skip_training=True)
    if solution:
        solution.create_render_state(skip_training=True)
    training_state = replace(state, current_scene=state.current_scene.start_training())
    expected_answer = challenge.expected_answer if challenge else None
    if (
        isinstance(expected_answer, str)
        and compute_metric_value(
            expected_answer, training_state.scene, step.compute_breakdown(training_state)
        )
        is None
    ):
        raise field["challenge"]["ask"].create_error(
            tr("this is not one number of the step's scene.")
        )
    return step


def _read_listings(field: ValidatedValue) -> tuple[str, ...]:
    """Return the one or two code listings in the list `field`."""
    listings = []
    for item in field.read_list(1, 2):
        listing = item.read_text().expandtabs(4).strip("\n")
        lines = listing.splitlines()
        if (
            not 0 < len(lines) <= MAX_LISTING_LINES
            or max(map(len, lines)) > MAX_LISTING_LINE_LENGTH
        ):
            raise item.create_error(
                tr(
                    "expected 1 to {line_count} lines of at most {length} characters.",
                    line_count=MAX_LISTING_LINES,
                    length=MAX_LISTING_LINE_LENGTH,
                )
            )
        listings.append(listing)
    return tuple(listings)


def _read_solution(field: ValidatedValue, scene_config: StepSceneConfig) -> StepSceneConfig | None:
    """Return the step's scene configuration merged with its challenge's solution, if it has one."""
    if not (changes := field["challenge"]["solution"]):
        return None
    excluded_keys = ["before", "train", *(CONTENT_KEYS if changes["scene"] else ())]
    excluded_keys += ["scene"] if changes["data"] else []
    keys = {key: value for key, value in field.value.items() if key not in excluded_keys}
    for key in changes.read_keys(SCENE_KEYS):
        old_value = keys.get(key)
        new_value = changes[key].value
        keys[key] = (
            old_value | new_value
            if isinstance(old_value, dict) and isinstance(new_value, dict)
            else new_value
        )
    return replace(scene_config, field=ValidatedValue(keys, changes.key_path))
