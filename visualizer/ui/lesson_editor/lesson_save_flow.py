"""Save the session's lesson draft."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import override

from visualizer.common.errors import ProgressCallback
from visualizer.common.i18n import tr
from visualizer.lessons.lesson import LESSON_SUFFIX
from visualizer.ui.dialogs.standard_dialogs import MAX_STEM_LENGTH, find_unused_path
from visualizer.ui.file_controllers.save_flow import SaveFlow
from visualizer.ui.lesson_editor.editor import list_step_problems


class LessonSaveFlow(SaveFlow[list[int]]):
    """The writer returns the numbers of the unfinished steps, counted from 1."""

    @property
    @override
    def current_path(self) -> Path | None:
        return self.session.draft.path

    @property
    @override
    def name_filter(self) -> str:
        return tr("Lessons (*.toml)")

    @override
    def suggest_path(self) -> Path:
        directory = self.session.preferences.last_directory
        return find_unused_path(
            directory, create_lesson_file_stem(self.session.draft.title), LESSON_SUFFIX
        )

    @override
    def create_writer(self, path: Path, force: bool) -> Callable[[ProgressCallback], list[int]]:
        draft = self.session.draft
        snapshot = draft.copy()

        def write_lesson(_: ProgressCallback) -> list[int]:
            snapshot.path = draft.path
            snapshot.digest = draft.digest
            snapshot.save(path, force)
            draft.path = snapshot.path
            draft.digest = snapshot.digest
            draft.saved_table = snapshot.saved_table
            return [
                number for number, step in enumerate(snapshot.steps, 1) if list_step_problems(step)
            ]

        return write_lesson

    @override
    def report_success(self, path: Path, result: list[int]) -> None:
        self.session.mark_draft_changed()
        text = tr("Saved {path}", path=path)
        if result:
            numbers = ", ".join(map(str, result))
            text = tr("Saved {path}. Unfinished steps: {numbers}.", path=path, numbers=numbers)
        self.session.show_status(text, is_warning=bool(result))


def create_lesson_file_stem(title: str) -> str:
    """Return a file name stem for the lesson with `title`."""
    return re.sub(r"\W+", "-", title)[:MAX_STEM_LENGTH].strip("-") or "lesson"
