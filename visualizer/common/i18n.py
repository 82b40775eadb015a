"""Translation lookup. The English string is the key into each language's catalog."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from visualizer.common.resources import get_asset

LANGUAGES = {"en": "English", "zh": "简体中文"}

_language = "en"
_language_override: ContextVar[str] = ContextVar("language")


def get_language() -> str:
    return _language_override.get(_language)


def set_language(code: str) -> None:
    global _language
    _language = code


@contextmanager
def use_language(code: str) -> Iterator[None]:
    """Use language `code` in this context, even if the global language changes meanwhile."""
    token = _language_override.set(code)
    try:
        yield
    finally:
        _language_override.reset(token)


def tr(english: str, /, **values: object) -> str:
    """Return `english` in the current language, with its {fields} filled from `values`."""
    return _load_catalog(get_language()).get(english, english).format(**values)


def mark_for_translation(english: str) -> str:
    """Mark the constant `english` for the catalog. Pass it to `tr` when it is displayed."""
    return english


@cache
def _load_catalog(code: str) -> dict[str, str]:
    if code == "en":
        return {}
    catalog: dict[str, str] = json.loads(get_asset("translations", f"{code}.json").read_bytes())
    return catalog
