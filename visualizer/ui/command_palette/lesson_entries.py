"""Palette entries for the steps of the built-in lessons whose text matches a query."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from visualizer.common.i18n import get_language, tr
from visualizer.lessons.lesson import get_builtin_lessons, get_lesson_title, load_lesson
from visualizer.ui.command_palette.search import PaletteEntry, normalize_search_text
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import Command
from visualizer.ui.workers import JobQueue

MIN_QUERY_BYTES = 4  # in UTF-8: four Latin letters, or two Chinese characters
TEXT_KEYS = ("headline", "before", "text", "try")
PLACEHOLDER_PATTERN = re.compile(r"\{[^{}]*\}")


class StepText(NamedTuple):
    """The searchable text of a lesson step."""

    search_text: str  # normalized, in all languages
    summaries: dict[str, str]  # the step's first text, by language code


def iter_lesson_entries(session: Session, query: str) -> Iterator[PaletteEntry]:
    """Yield an entry for the first step of each lesson that contains the normalized `query`."""
    if len(query.encode(errors="replace")) < MIN_QUERY_BYTES:
        return
    # A Latin query must start a word. Chinese has no word boundaries.
    pattern = re.compile(r"(?<![a-z])" + re.escape(query) if query.isascii() else re.escape(query))
    for name in get_builtin_lessons():
        for index, step in enumerate(read_step_texts(name)):
            if pattern.search(step.search_text):
                command = Command(
                    f"lesson_{name}_{index}",
                    tr("{lesson}, step {number}", lesson=get_lesson_title(name), number=index + 1),
                    partial(_open_lesson_step, session, name, index),
                    description=step.summaries[get_language()],
                )
                yield PaletteEntry(command, tr("Lesson text"))
                break


@cache
def read_step_texts(name: str) -> list[StepText]:
    """Return the text of each step of the built-in lesson `name`, without building its scenes."""
    step_texts = []
    for step in tomllib.loads(get_builtin_lessons()[name].read_text("utf-8"))["step"]:
        texts = [
            {language: PLACEHOLDER_PATTERN.sub("…", text) for language, text in step[key].items()}
            for key in TEXT_KEYS
            if key in step
        ]
        all_text = " ".join(text for translations in texts for text in translations.values())
        step_texts.append(StepText(normalize_search_text(all_text), texts[0]))
    return step_texts


def _open_lesson_step(session: Session, name: str, index: int) -> None:
    session.jobs.cancel_scene_jobs()
    session.jobs.submit(
        partial(load_lesson, name),
        partial(session.lesson_player.open, index=index),
        owner=session,
        queue=JobQueue.FILE_IO,
        description=tr("Reading {name}…", name=name),
    )
