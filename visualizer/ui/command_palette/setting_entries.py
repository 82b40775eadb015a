"""Palette entries for the training settings: suggested values, and a value in the query."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.model.training.settings import (
    SETTING_SPECS,
    Settings,
    SettingSpec,
    translate_choice,
)
from visualizer.scene.scene import SPEEDS
from visualizer.ui.command_palette.search import (
    PaletteEntry,
    contains_all_words,
    get_search_translations,
    normalize_search_text,
)
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import Command


def iter_suggested_entries(session: Session) -> Iterator[PaletteEntry]:
    for setting in SETTING_SPECS.values():
        values = [*setting.choices, *setting.suggested_values]
        default = setting.format_value(Settings())
        current = setting.format_value(session.workspace.scene.settings)
        for value in dict.fromkeys([*values, default, current]):
            yield _create_setting_entry(session, setting, value)
    for speed in SPEEDS:
        yield _create_speed_entry(session, speed)


def iter_query_entries(session: Session, query: str) -> Iterator[PaletteEntry]:
    """Yield the entries for a `query` such as "lr 0.25", "rate 0.25" or "学习率0.25"."""
    for setting in SETTING_SPECS.values():
        if value := _extract_value(setting, query):
            yield _create_setting_entry(session, setting, value)


def _get_search_names(setting: SettingSpec) -> list[str]:
    return [
        name
        for name in (normalize_search_text(setting.name), *get_search_translations(setting.title))
        if name
    ]


def _extract_value(setting: SettingSpec, query: str) -> str:
    names = _get_search_names(setting)
    if name := max(filter(query.startswith, names), key=len, default=""):
        value = query.removeprefix(name).strip()
    else:
        name_query, _, value = query.rpartition(" ")
        if not (name_query and contains_all_words(" ".join(names), name_query)):
            return ""
    # An alphabetic value is left to `search_entries`, which matches prefixes.
    return "" if value[:1].isalpha() else value


def _create_setting_entry(session: Session, setting: SettingSpec, value: str) -> PaletteEntry:
    workspace = session.workspace
    text = tr("{setting}: {value}", setting=tr(setting.title), value=translate_choice(value))

    def get_changes() -> dict[str, Any]:
        changes = {setting.name: setting.parse(value)}
        if setting.name == "lr" and workspace.scene.settings.optimizer == "auto":
            changes["optimizer"] = "gd"  # the automatic optimizer would adapt the rate
        return changes

    def apply_setting() -> None:
        workspace.model_editor.update_settings(**get_changes())
        session.show_status(text)

    def get_disabled_reason() -> str:
        try:
            workspace.scene.settings.with_changes(**get_changes())
        except InputError as error:
            return str(error)
        return setting.get_unused_reason(workspace.scene.settings)

    def is_checked() -> bool:
        settings = workspace.scene.settings
        is_used = setting.name != "lr" or settings.has_fixed_learning_rate
        return is_used and setting.format_value(settings) == value

    value_names = get_search_translations("none") if value == tr("none") else [value]
    command = Command(
        " ".join([*_get_search_names(setting), *value_names]),
        text,
        apply_setting,
        description=tr(setting.description),
        is_checked=is_checked,
        get_disabled_reason=get_disabled_reason,
    )
    return PaletteEntry(command, tr("Setting"))


def _create_speed_entry(session: Session, speed: float) -> PaletteEntry:
    workspace = session.workspace
    value = tr("fastest") if speed == math.inf else tr("{speed:g} / s", speed=speed)
    command = Command(
        " ".join(get_search_translations("Speed")),
        tr("{setting}: {value}", setting=tr("Speed"), value=value),
        partial(workspace.set_display_options, speed=speed),
        description=tr("Training steps a second"),
        is_checked=lambda: workspace.scene.display.speed == speed,
    )
    return PaletteEntry(command, tr("Setting"))
