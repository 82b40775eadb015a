"""Build actions, menus, shortcuts and tooltips from `Command` objects, and keep them current."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from visualizer.common.i18n import tr
from visualizer.scene.dataset import Dataset, DatasetKind
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import escape_mnemonics, format_tooltip, is_text_field
from visualizer.ui.widgets.ui_style import UiStyle

StandardKey = QKeySequence.StandardKey


@dataclass(frozen=True)
class Command:
    """An operation that a menu item, a button or a shortcut triggers."""

    name: str
    text: str
    callback: Callable[[], Any]
    keys: Sequence[str | StandardKey] = ()
    description: str = ""
    icon: str = ""
    short_text: str = ""  # for a button
    auto_repeat: bool = False  # while its key is held
    is_checked: Callable[[], bool] | None = None
    get_disabled_reason: Callable[[], str] | None = None  # why it cannot be used now, or ""
    is_in_menu: bool = True  # if False, only its keys, controls and the command palette reach it
    edits_dataset: bool = False  # disabled while the dataset is read-only
    dataset_kinds: DatasetKind = DatasetKind.ALL  # disabled for the other kinds

    @cached_property
    def shortcuts(self) -> list[QKeySequence]:
        """The distinct key sequences of `keys`, with every platform binding of a standard key."""
        sequences: list[QKeySequence] = []
        for key in self.keys:
            if isinstance(key, str):
                sequences.append(QKeySequence(key))
            else:
                sequences.extend(QKeySequence.keyBindings(key))
        return list({sequence.toString(): sequence for sequence in sequences}.values())

    def get_unsupported_reason(self, dataset: Dataset) -> str:
        """Return why the command does not apply to `dataset`, or "" if it does."""
        if self.edits_dataset and dataset.read_only_reason:
            return dataset.read_only_reason
        if dataset.kind in self.dataset_kinds:
            return ""
        if dataset.kind is DatasetKind.IMAGES:
            return tr("This requires 2D points, and the dataset contains images.")
        return tr("This requires an image dataset.")

    @property
    def disabled_reason(self) -> str:
        return self.get_disabled_reason() if self.get_disabled_reason else ""

    @property
    def shortcut_text(self) -> str:
        if not self.shortcuts:
            return ""
        return self.shortcuts[0].toString(QKeySequence.SequenceFormat.NativeText)


def require_condition(condition: Callable[[], object], reason: str) -> Callable[[], str]:
    """Return a `get_disabled_reason` callback that gives `reason` unless `condition()` is true."""
    return lambda: "" if condition() else reason


@dataclass(frozen=True)
class Menu:
    """A titled list of commands."""

    title: str
    # None is a separator. A function gives entries that change, each time the menu opens.
    entries: Sequence[Command | Menu | None] | Callable[[], Sequence[Command]]

    @property
    def plain_title(self) -> str:
        """The title without its mnemonic."""
        return self.title.partition("(&")[0].replace("&", "")

    def with_keys(self, key_overrides: Mapping[str, str]) -> Menu:
        """Return a copy of the menu with its shortcuts remapped by `key_overrides`."""

        def replace_keys(command: Command) -> Command:
            keys = [
                key_overrides.get(key, key) if isinstance(key, str) else key for key in command.keys
            ]
            return replace(command, keys=keys)

        return self.map_commands(replace_keys)

    def map_commands(self, transform: Callable[[Command], Command]) -> Menu:
        """Return a copy of the menu with `transform` applied to all but the dynamic entries."""

        def map_entry(entry: Command | Menu | None) -> Command | Menu | None:
            if entry is None:
                return None
            return entry.map_commands(transform) if isinstance(entry, Menu) else transform(entry)

        if callable(self.entries):
            return self
        return Menu(self.title, [map_entry(entry) for entry in self.entries])

    def iter_commands(self) -> Iterator[Command]:
        """Yield the commands of this menu and its submenus, except the dynamic entries."""
        for entry in () if callable(self.entries) else self.entries:
            if isinstance(entry, Menu):
                yield from entry.iter_commands()
            elif entry:
                yield entry


class ActionRegistry(QObject):
    """The `QAction` of each command in `menus`, indexed by command name."""

    def __init__(
        self, window: QWidget, ui_style: UiStyle, session: Session, menus: Sequence[Menu]
    ) -> None:
        super().__init__(window)
        self._window = window
        self.ui_style = ui_style
        self._session = session
        self.menus = [menu.map_commands(self._add_dataset_check) for menu in menus]
        self.commands = {
            command.name: command for menu in self.menus for command in menu.iter_commands()
        }
        self._actions = {
            name: self._create_action(command, self) for name, command in self.commands.items()
        }
        self._disabled_reasons = dict.fromkeys(self.commands, "")

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def list_actions(self) -> list[QAction]:
        return list(self._actions.values())

    def populate_menu(self, widget: QMenu, menu: Menu) -> None:
        widget.setToolTipsVisible(True)
        if callable(entries := menu.entries):
            widget.aboutToShow.connect(lambda: self._repopulate_menu(widget, entries()))
            return
        for entry in entries:
            if isinstance(entry, Menu):
                self.populate_menu(widget.addMenu(entry.title), entry)
            elif entry is None:
                widget.addSeparator()
            elif entry.is_in_menu:
                widget.addAction(self[entry.name])

    def refresh(self) -> None:
        """Update the checked state, enabled state and tooltip of every action."""
        for name, command in self.commands.items():
            if command.is_checked:
                self[name].setChecked(command.is_checked())
            if (
                command.get_disabled_reason
                and (reason := command.get_disabled_reason()) != self._disabled_reasons[name]
            ):
                self._disabled_reasons[name] = reason
                self[name].setEnabled(not reason)
                self[name].setToolTip(format_tooltip(reason or _describe_command(command)))

    def _add_dataset_check(self, command: Command) -> Command:
        """Return `command`, disabled also while it does not apply to the open dataset."""
        if not command.edits_dataset and command.dataset_kinds is DatasetKind.ALL:
            return command

        def get_disabled_reason() -> str:
            dataset = self._session.workspace.scene.dataset
            return command.get_unsupported_reason(dataset) or command.disabled_reason

        return replace(command, get_disabled_reason=get_disabled_reason)

    def _repopulate_menu(self, widget: QMenu, commands: Sequence[Command]) -> None:
        widget.clear()
        for command in commands:
            action = self._create_action(command, widget)
            action.setEnabled(not command.disabled_reason)
            action.setChecked(bool(command.is_checked and command.is_checked()))
            widget.addAction(action)

    def _create_action(self, command: Command, owner: QObject) -> QAction:
        action = QAction(escape_mnemonics(command.text), owner)
        action.setIconText(command.short_text or command.text.removesuffix("…"))
        action.setToolTip(format_tooltip(_describe_command(command)))
        action.setShortcuts(command.shortcuts)
        action.setAutoRepeat(command.auto_repeat)
        action.setCheckable(command.is_checked is not None)
        action.setIconVisibleInMenu(False)
        if command.icon:
            action.setIcon(self.ui_style.create_icon(command.icon))
        action.triggered.connect(lambda: self.run_command(command))
        return action

    def run_command(self, command: Command) -> None:
        """Run `command` if it is enabled, and display any `InputError` that it raises."""
        if is_text_field(self._window.focusWidget()):
            self._window.setFocus()  # commit the pending text before the command changes the scene
        # The action's enabled state may be stale, so check the command itself.
        if not command.disabled_reason:
            with self._session.handle_input_errors():
                command.callback()
        self.refresh()


def _describe_command(command: Command) -> str:
    description = command.description or command.text.removesuffix("…")
    return f"{description} ({command.shortcut_text})" if command.shortcut_text else description
