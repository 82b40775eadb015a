"""A lesson's text, in one language or several."""

from dataclasses import dataclass
from typing import Self

from visualizer.common.i18n import LANGUAGES, get_language, tr
from visualizer.lessons.placeholders import check_placeholders, unescape_braces
from visualizer.storage.validation import ValidatedValue

MAX_TEXT_LENGTH = 800  # characters; a longer text would leave too little space for the panels


@dataclass(frozen=True)
class LocalizedText:
    """A text and its translations, by language code."""

    by_language: dict[str, str]

    @classmethod
    def from_field(cls, field: ValidatedValue, max_length: int = MAX_TEXT_LENGTH) -> Self:
        is_translated = isinstance(field.value, dict) and field.value
        translations = (
            {code: field[code] for code in field.read_keys(LANGUAGES)}
            if is_translated
            else {"": field}
        )
        for translation in translations.values():
            if len(unescape_braces(translation.read_text())) > max_length:
                raise translation.create_error(
                    tr("keep it within {limit} characters.", limit=max_length)
                )
            check_placeholders(translation)
        return cls(
            {
                code: " ".join(unescape_braces(translation.read_text()).split())
                for code, translation in translations.items()
            }
        )

    @classmethod
    def from_optional_field(cls, field: ValidatedValue, max_length: int = MAX_TEXT_LENGTH) -> Self:
        return cls.from_field(field, max_length) if field else cls({})

    def __str__(self) -> str:
        return self.by_language.get(get_language()) or next(iter(self.by_language.values()), "")
