"""Fuzz keyboard shortcuts, menus and the command palette."""

import re

from PySide6.QtWidgets import QMenu

from fuzz_actions.registry import register_action
from fuzz_actions.samples import STRINGS

KEYS = [*"1234567890ABEHPFKLRS+-", "Space", "Left", "Right", "Return", "Delete", "Esc", "Tab"]
KEYS += ["Shift+Left", "Shift+Up", "Shift+Tab", "PgDown", "PgUp"]
SIZES = [(800, 540), (1024, 700), (1280, 720), (800, 900)]
# Commands that rebuild the window or open a dialog are slow, so they get a lower weight.
SLOW_COMMAND_PATTERN = re.compile(
    r"theme|language|larger|smaller|usual|present|export|open|save|csv_|scr|handout"
)


def get_command_weight(name, unused_names):
    if name in unused_names:
        return 20
    return 0.3 if SLOW_COMMAND_PATTERN.match(name) else 1


@register_action(20)
def trigger_random_command(fuzzer):
    """Trigger a command, preferring unused ones so that even a short run covers most."""
    commands = fuzzer.driver.window.action_registry
    names = [name for name in commands.commands if name != "quit"]
    unused_names = {name for name in names if commands[name].isEnabled()} - fuzzer.commands_used
    weights = [get_command_weight(name, unused_names) for name in names]
    (name,) = fuzzer.random.choices(names, weights)
    fuzzer.trigger_action(name)


@register_action(6)
def trigger_common_command(fuzzer):
    fuzzer.trigger_action(
        fuzzer.choose_random(["undo", "undo", "redo", "play", "tool_point", "leave_lesson"])
    )


@register_action(14)
def press_random_key(fuzzer):
    fuzzer.driver.press_keys(fuzzer.log_detail(fuzzer.choose_random(KEYS)))


@register_action(1)
def search_command_palette(fuzzer):
    fuzzer.driver.press_keys("Ctrl+K")
    fuzzer.type_random_text(["lr 1/2", "degree 3", "l2 x", "iris", "contours", "学习率", *STRINGS])


@register_action(0.2)
def cancel_quit(fuzzer):
    if fuzzer.driver.workspace.document.is_modified:
        fuzzer.driver.trigger_action("quit")
        fuzzer.driver.click_dialog_button("Cancel")


@register_action(0.3)
def resize_window(fuzzer):
    if not fuzzer.driver.window.isFullScreen():
        fuzzer.driver.window.resize(*fuzzer.choose_random(SIZES))


@register_action(0.5)
def trigger_dynamic_menu_item(fuzzer):
    """Trigger an item of the menus that are populated on opening: recent files and screens."""
    menus = fuzzer.driver.window.menuBar().findChildren(QMenu)
    for menu in menus:
        menu.aboutToShow.emit()
    menu_items = [item for menu in menus for item in menu.actions() if item.parent() is menu]
    action = fuzzer.choose_random(item for item in menu_items if item.text() and not item.menu())
    fuzzer.log_detail(action.text())
    action.trigger()
