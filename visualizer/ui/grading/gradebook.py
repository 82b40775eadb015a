"""The submissions of the grading window and their grades, all against one answer key."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.i18n import get_language, tr
from visualizer.grading.answer_key import AnswerKey
from visualizer.grading.grader import find_submissions, grade_files, grade_text
from visualizer.grading.results import Grade
from visualizer.ui.session import Session
from visualizer.ui.workers import Job


class PastedText(NamedTuple):
    """A submission from the clipboard."""

    name: str
    text: str


type Source = Path | PastedText


class Gradebook(QObject):
    """Grades on a worker thread, against the scene as it is when a submission is added."""

    graded = Signal(str)  # the `Grade.file` to select
    failed = Signal(str)

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self.key: AnswerKey | None = None
        self.grades: dict[str, Grade] = {}
        self._session = session
        self._language = get_language()  # of the messages
        self._job: Job[list[Grade]] | None = None
        self._pending_sources: list[Source] = []
        self._pasted_texts: dict[str, PastedText] = {}

    @property
    def active_job(self) -> Job[list[Grade]] | None:
        job = self._job
        return job if job and not job.is_finished and not job.token.is_canceled else None

    @property
    def is_key_outdated(self) -> bool:
        """Whether the scene's run or the language has changed since the last grading."""
        return self.key is not None and (
            self.key.scene.run is not self._session.workspace.scene.run
            or self._language != get_language()
        )

    def add_text(self, text: str) -> None:
        """Grade `text` as one new submission."""
        name = tr("Pasted text {number}", number=len(self._pasted_texts) + 1)
        self._pasted_texts[name] = PastedText(name, text)
        self.add_sources([self._pasted_texts[name]])

    def add_sources(self, sources: Sequence[Source]) -> None:
        """Grade `sources` and, if the key is outdated, all earlier submissions again."""
        workspace = self._session.workspace
        try:
            key = self.key if self.key and not self.is_key_outdated else AnswerKey(workspace.scene)
        except InputError:
            self.failed.emit(tr("The scene is the answer key. Train it before grading."))
            return
        sources = [*(self._pending_sources if self.active_job else ()), *sources]
        self.cancel_job()
        self._pending_sources = sources
        earlier_sources = [
            self._pasted_texts.get(file) or Path(file)
            for file in self.grades
            if key is not self.key
        ]
        key_paths = [path] if (path := workspace.document.path) else []

        def grade_sources(progress: ProgressCallback) -> list[Grade]:
            grades = _grade_sources(key, sources, key_paths, progress)
            if sources and not grades:
                raise InputError(tr("{path} contains no submissions.", path=sources[0]))
            return grades + _grade_sources(key, earlier_sources, key_paths, progress)

        def store_grades(grades: list[Grade]) -> None:
            if key is not self.key:
                self.grades.clear()
            self.key = key
            self._language = get_language()
            self.grades |= {grade.file: grade for grade in grades}
            self.graded.emit(grades[0].file if grades else "")

        self._job = self._session.jobs.submit(
            grade_sources,
            store_grades,
            owner=self,
            description=tr("Grading…"),
            on_input_error=lambda error: self.failed.emit(str(error)),
        )

    def cancel_job(self) -> None:
        """Stop grading, and keep the earlier grades."""
        if job := self.active_job:
            job.cancel()


def _grade_sources(
    key: AnswerKey, sources: Sequence[Source], key_paths: list[Path], progress: ProgressCallback
) -> list[Grade]:
    paths = find_submissions([path for path in sources if isinstance(path, Path)], key_paths)
    return [
        replace(grade_text(key, source.text, progress), file=source.name)
        for source in sources
        if isinstance(source, PastedText)
    ] + grade_files(key, paths, progress)
