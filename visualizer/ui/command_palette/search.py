"""Match and rank commands against a query in English or Chinese."""

import json
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from visualizer.common.resources import get_asset
from visualizer.ui.command_palette.synonyms import SYNONYMS
from visualizer.ui.widgets.action_registry import Command, Menu

SEPARATORS = str.maketrans("_=:", "   ")


class PaletteEntry(NamedTuple):
    """A command and the title of its menu."""

    command: Command
    menu_title: str


def iter_menu_entries(menus: Sequence[Menu]) -> Iterator[PaletteEntry]:
    for menu in menus:
        for entry in menu.entries() if callable(menu.entries) else menu.entries:
            if isinstance(entry, Menu):
                yield from iter_menu_entries([entry])
            elif entry:
                yield PaletteEntry(entry, menu.plain_title)


def normalize_search_text(text: str) -> str:
    """Casefold `text`, and normalize its separators and its full-width characters."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().translate(SEPARATORS).split())


def get_search_translations(text: str) -> list[str]:
    """Return `text` and its English or Chinese translation (or ""), both normalized."""
    return [
        normalize_search_text(text),
        normalize_search_text(_load_bidirectional_translations().get(text, "")),
    ]


def contains_all_words(text: str, query: str) -> bool:
    return all(word in text for word in query.split())


def search_entries(entries: Iterable[PaletteEntry], query: str) -> list[PaletteEntry]:
    """Return the `entries` that match the normalized `query`, best first.

    Within a rank, enabled commands come first, and then the input order applies.
    """
    ranked = [(rank, entry) for entry in entries if (rank := _rank_entry(entry, query)) is not None]
    ranked.sort(key=lambda pair: (pair[0], bool(pair[1].command.disabled_reason)))
    return [entry for _, entry in ranked]


def _rank_entry(entry: PaletteEntry, query: str) -> int | None:
    """Return the index of the strictest criterion that `entry` meets, or None."""
    command = entry.command
    titles = get_search_translations(command.text)
    names = " ".join(
        [*titles, normalize_search_text(command.name), *get_search_translations(entry.menu_title)]
    )
    synonyms = " ".join(get_search_translations(SYNONYMS.get(command.name, "")))
    criteria = (
        not query or query in titles,
        any(title.startswith(query) for title in titles),
        all(f" {word}" in f" {names}" for word in query.split()),
        contains_all_words(names, query),
        contains_all_words(f"{names} {synonyms}", query),
        contains_all_words(f"{names} {normalize_search_text(command.description)}", query),
    )
    return criteria.index(True) if any(criteria) else None


@cache
def _load_bidirectional_translations() -> dict[str, str]:
    chinese: dict[str, str] = json.loads(get_asset("translations", "zh.json").read_bytes())
    return chinese | {translation: english for english, translation in chinese.items()}
