"""A lesson being edited. It is stored as TOML tables, so that editing preserves every key."""

import json
import re
from collections.abc import Callable
from copy import deepcopy
from hashlib import sha256
from pathlib import Path
from typing import Self

import tomli_w

from visualizer.common.errors import InputError, ProgressCallback, ignore_progress
from visualizer.common.file_io import is_same_file, open_atomic_writer, read_file
from visualizer.common.i18n import tr
from visualizer.lessons.lesson import (
    LESSON_VERSION,
    MAX_STEPS,
    OPTIONAL_STEP_KEYS,
    Lesson,
    LessonStep,
    load_lesson,
    read_step,
)
from visualizer.lessons.localized_text import LocalizedText
from visualizer.lessons.placeholders import escape_braces
from visualizer.lessons.scene_config import (
    CONTENT_KEYS,
    INTERACTION_KEYS,
    SCENE_KEYS,
    StepSceneConfig,
)
from visualizer.lessons.snapshot import TomlTable, serialize_step_scene
from visualizer.storage.scene_file import FileChangedError
from visualizer.storage.validation import ValidatedValue

SNAPSHOT_KEYS = (*CONTENT_KEYS, *INTERACTION_KEYS, "version")  # what a new snapshot replaces


class LessonDraft:
    """A lesson's title and steps, its file, and an undo stack for deletions and replacements."""

    def __init__(self, table: TomlTable | None = None) -> None:
        self.table: TomlTable = table or {"title": "", "step": []}
        self.path: Path | None = None
        self.digest = ""  # of the file, to detect external changes
        self.saved_table: TomlTable | None = deepcopy(self.table)
        self._undo_stack: list[Callable[[], int]] = []

    @classmethod
    def from_lesson(cls, lesson: Lesson) -> Self:
        titles = {code: escape_braces(title) for code, title in lesson.title.by_language.items()}
        return cls(
            {
                "title": titles.get("", titles),
                "step": list(map(_create_editable_table, lesson.steps)),
            }
        )

    @classmethod
    def from_file(cls, path: Path, progress: ProgressCallback = ignore_progress) -> Self:
        """Load a draft from `path`.

        A handwritten file does not become the draft's `path`, since saving would drop its
        comments.
        """
        content = read_file(path)
        draft = cls.from_lesson(load_lesson(str(path.absolute()), progress))
        if _get_tokens(content) == _get_tokens(draft.serialize()):
            draft.path = path.absolute()
            draft.digest = sha256(content).hexdigest()
        return draft

    @classmethod
    def from_recovery_file(cls, file: Path) -> Self:
        content = read_file(file)
        try:
            recovery_data = json.loads(content)
            draft = cls({key: recovery_data["lesson"][key] for key in ("title", "step")})
            if recovery_data["version"] == 2:  # release 1.1, whose steps use the old test split
                draft.table["step"] = [{"version": 2} | step for step in draft.steps]
            draft.path = recovery_data["path"] and Path(recovery_data["path"])
            draft.digest = recovery_data["digest"]
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(
                tr("That unsaved work is damaged. It is kept as {path}.", path=file)
            ) from error
        draft.saved_table = None
        return draft

    def create_recovery_data(self) -> TomlTable | None:
        if not self.is_modified:
            return None
        file_info = {"path": self.path and str(self.path), "digest": self.digest}
        return file_info | {"title": self.title, "lesson": deepcopy(self.table)}

    def copy(self) -> LessonDraft:
        """Return a copy for another thread to use while this draft is being edited."""
        draft = LessonDraft(deepcopy(self.table))
        draft.path = self.path
        draft.digest = self.digest
        return draft

    @property
    def title(self) -> str:
        return str(LocalizedText.from_field(ValidatedValue(self.table["title"])))

    @property
    def steps(self) -> list[TomlTable]:
        steps: list[TomlTable] = self.table["step"]
        return steps

    @property
    def is_modified(self) -> bool:
        """Whether there are unsaved changes. A draft without steps has nothing to save."""
        return bool(self.steps) and self.table != self.saved_table

    @property
    def can_undo(self) -> bool:
        return bool(self._undo_stack)

    def insert_step(self, index: int, step: TomlTable) -> int:
        """Insert `step` at `index`. Like the other edits, return the index of the step to
        select.
        """
        if len(self.steps) >= MAX_STEPS:
            raise InputError(tr("A lesson holds at most {limit} steps.", limit=MAX_STEPS))
        parse_draft_step(step)
        self.steps.insert(index, step)
        return min(index, len(self.steps) - 1)

    def move_step(self, index: int, new_index: int) -> int:
        self.steps.insert(new_index, self.steps.pop(index))
        return new_index

    def delete_step(self, index: int) -> int:
        step = self.steps.pop(index)
        self._undo_stack.append(lambda: self.insert_step(index, step))
        return min(index, len(self.steps) - 1)

    def replace_snapshot(self, index: int, snapshot: TomlTable) -> int:
        """Replace the scene of the step at `index` with `snapshot`, keeping its text and
        challenge.
        """
        step = self.steps[index]

        def swap_snapshot(new_keys: TomlTable) -> TomlTable:
            old_keys = {key: step.pop(key) for key in SNAPSHOT_KEYS if key in step}
            step.update(new_keys)
            return old_keys

        def undo_replacement() -> int:
            swap_snapshot(old_keys)
            return next(
                step_index for step_index, candidate in enumerate(self.steps) if candidate is step
            )

        _parse_step(snapshot | {"text": ""})
        old_keys = swap_snapshot(snapshot)
        if step.get("train") == "solve":  # it would replace the snapshot's weights
            old_keys["train"] = step.pop("train")
        self._undo_stack.append(undo_replacement)
        return index

    def undo(self) -> int:
        index = self._undo_stack[-1]()
        self._undo_stack.pop()
        return index

    def to_lesson(self) -> Lesson:
        steps = tuple(map(parse_draft_step, self.steps))
        return Lesson(LocalizedText.from_field(ValidatedValue(self.table["title"])), steps)

    def serialize(self) -> bytes:
        steps = [split_unfinished_keys(step)[0] for step in self.steps]
        # The long scene goes after the text, to keep the file readable.
        steps = [dict(sorted(step.items(), key=lambda item: item[0] == "scene")) for step in steps]
        return tomli_w.dumps({"version": LESSON_VERSION, **self.table, "step": steps}).encode()

    def save(self, path: Path, force: bool = False) -> None:
        """Write the draft to `path`. Unless `force`, raise `FileChangedError` if it changed on
        disk.
        """
        if not self.steps:
            raise InputError(tr("Add a step first."))
        is_checked = self.path and is_same_file(path, self.path) and not force
        if is_checked and sha256(read_file(path)).hexdigest() != self.digest:
            raise FileChangedError
        content = self.serialize()
        with open_atomic_writer(path) as file:
            file.write(content)
        self.path = path.absolute()
        self.digest = sha256(content).hexdigest()
        self.saved_table = deepcopy(self.table)


def split_unfinished_keys(step: TomlTable) -> tuple[TomlTable, dict[str, str]]:
    """Return `step` with its invalid optional keys moved to `unfinished`, and each key's error."""
    if not _get_step_error(step):
        return step, {}
    valid_keys = {key: value for key, value in step.items() if key not in OPTIONAL_STEP_KEYS}
    unfinished = {}
    reasons = {}
    question_keys: TomlTable = {key: step[key] for key in ("before", "choice") if key in step}
    # Without training, a question and its choices are valid only together.
    if not _get_step_error(valid_keys | question_keys):
        valid_keys |= question_keys
    for key in filter(step.__contains__, OPTIONAL_STEP_KEYS):
        if reason := _get_step_error(valid_keys | {key: step[key]}):
            unfinished[key] = step[key]
            reasons[key] = reason.partition(": ")[2]  # without the key path
        else:
            valid_keys[key] = step[key]
    return valid_keys | {"unfinished": unfinished}, reasons


def parse_draft_step(step: TomlTable) -> LessonStep:
    return _parse_step(split_unfinished_keys(step)[0])


def create_scene_config(step: TomlTable) -> StepSceneConfig:
    return StepSceneConfig(ValidatedValue(step), Path(), LESSON_VERSION)


def _get_tokens(content: bytes) -> list[bytes]:
    """Return the sorted tokens of `content` without its `version` lines, which opening updates."""
    return sorted(re.sub(rb"(?m)^version = \d+", b"", content).split())


def _parse_step(step: TomlTable) -> LessonStep:
    return read_step(ValidatedValue(step), Path(), LESSON_VERSION)


def _get_step_error(step: TomlTable) -> str:
    try:
        _parse_step(step)
    except InputError as error:
        return str(error)
    return ""


def _create_editable_table(step: LessonStep) -> TomlTable:
    """Return the table of `step` with its data files embedded, so that the lesson is portable."""
    keys: TomlTable = deepcopy(_embed_data_file(step.scene_config))
    if step.solution and keys["challenge"]["solution"].get("data") and step.solution.uses_data_file:
        solution_keys = _embed_data_file(step.solution)
        keys["challenge"]["solution"] = {
            key: solution_keys[key] for key in solution_keys if key in SCENE_KEYS
        }
    if step.scene_config.version != LESSON_VERSION:
        keys["version"] = step.scene_config.version
    unfinished: TomlTable = keys.pop("unfinished", {})
    return keys | {key: value for key, value in unfinished.items() if key not in keys}


def _embed_data_file(scene_config: StepSceneConfig) -> TomlTable:
    keys = dict(scene_config.field.value)
    if scene_config.uses_data_file:
        del keys["data"]
        keys["scene"] = serialize_step_scene(scene_config.load_base_scene())
        if "select" in keys and "probe" not in keys.get(
            "display", {}
        ):  # `select` does not pin it in a scene
            query_point = scene_config.create_render_state(
                skip_training=True
            ).scene.display.query_point
            keys["display"] = keys.get("display", {}) | {"probe": list(query_point or ())}
    return keys
