"""Test the menu bar's size, the commands outside it, and the commands for an image dataset."""

from PySide6.QtWidgets import QMenu

from visualizer.lessons.lesson import get_builtin_lessons
from visualizer.storage.builtin_datasets import DATASETS

MAX_MENU_COMMANDS = 90


def list_menu_actions(driver):
    menus = driver.window.menuBar().findChildren(QMenu)
    for menu in menus:
        menu.aboutToShow.emit()
    return [action for menu in menus for action in menu.actions() if action.text()]


def test_menus_stay_within_command_budget(create_driver):
    driver = create_driver()
    registry = driver.window.action_registry
    list_actions = [registry[f"lesson_{name}"] for name in get_builtin_lessons()]
    list_actions += [registry[f"data_{name}"] for name in DATASETS]
    actions = [action for action in list_menu_actions(driver) if not action.menu()]
    assert set(list_actions) <= set(actions)
    assert len(actions) - len(list_actions) <= MAX_MENU_COMMANDS


def test_command_outside_menus_keeps_its_shortcut(create_driver):
    driver = create_driver()
    assert driver.window.action_registry["class_3"] not in list_menu_actions(driver)
    driver.press_keys("3")
    assert driver.workspace.interaction.active_label == 2


def test_image_dataset_disables_point_commands_with_reason(create_driver):
    driver = create_driver("digits")
    registry = driver.window.action_registry
    for name in ("clear", "add_class", "remove_class", "tool_point", "tool_erase", "spray"):
        assert not registry[name].isEnabled(), name
        assert "read-only" in registry[name].toolTip(), name
    for name in ("tool_pan", "pin", "fit", "zoom_in", "contours", "snap", "explain_planes"):
        assert not registry[name].isEnabled(), name
        assert "requires 2D points" in registry[name].toolTip(), name
    for name in ("play", "export", "log_loss", "panel_results"):
        assert registry[name].isEnabled(), name
    driver.trigger_action("data_xor")
    assert registry["clear"].isEnabled()
    assert registry["contours"].isEnabled()


def test_panel_shortcuts_keep_their_documented_numbers(create_driver):
    driver = create_driver()
    for number, panel_id in enumerate(("network", "planes", "landscape", "inside", "points"), 1):
        driver.press_keys(f"Ctrl+{number}")
        assert driver.workspace.interaction.panels.selected_id == panel_id
