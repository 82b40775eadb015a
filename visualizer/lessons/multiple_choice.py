"""The choices of a step's question, from which a student picks before the result is shown."""

from typing import NamedTuple

from visualizer.common.i18n import tr
from visualizer.lessons.localized_text import LocalizedText
from visualizer.storage.validation import ValidatedValue

MIN_CHOICES = 2
MAX_CHOICES = 4
MAX_CHOICE_LENGTH = 60  # characters; the choices share one row


class Choice(NamedTuple):
    """One answer to a step's question."""

    text: LocalizedText
    reply: LocalizedText  # explains why the choice is incorrect; optional for the correct one
    is_correct: bool


def read_choices(field: ValidatedValue) -> tuple[Choice, ...]:
    """Return the choices in the list `field`. Raise `InputError` unless exactly one is correct."""
    choices = tuple(map(_read_choice, field.read_list(MIN_CHOICES, MAX_CHOICES)))
    if (correct_count := sum(choice.is_correct for choice in choices)) != 1:
        raise field.create_error(
            tr("exactly one choice must be correct, not {count}.", count=correct_count)
        )
    return choices


def _read_choice(field: ValidatedValue) -> Choice:
    field.read_keys(("text", "reply", "correct"))
    text = LocalizedText.from_field(field["text"], MAX_CHOICE_LENGTH)
    if not any(text.by_language.values()):
        raise field["text"].create_error(tr("a choice cannot be empty."))
    return Choice(
        text,
        LocalizedText.from_optional_field(field["reply"]),
        field["correct"].read_optional(ValidatedValue.read_bool, False),
    )
