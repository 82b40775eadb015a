"""Opening, closing and toggling panels in the window, a lesson and a presentation."""

from dataclasses import replace

import pytest

from visualizer.scene.open_panels import OpenPanels


def create_lesson_panels(*panel_ids):
    return OpenPanels(lesson_ids=panel_ids).with_staged(panel_ids)


def toggle_panels(panels, *panel_ids):
    for panel_id in panel_ids:
        panels = panels.toggle(panel_id, is_querying=False)
    return panels


@pytest.mark.parametrize(
    ("toggled_ids", "expected_ids"),
    [
        ((), ("probe",)),
        (("step", "step"), ("probe",)),
        (("plane", "loss"), ("probe",)),
        (("network", "weights"), ("weights",)),
        (("network", "points"), ("points",)),
        (("network", "network"), ("probe",)),
    ],
)
def test_window_has_one_selected_panel(toggled_ids, expected_ids):
    panels = toggle_panels(OpenPanels(), *toggled_ids)
    assert panels.get_visible_ids(is_querying=False) == ("plane", "loss", *expected_ids)


@pytest.mark.parametrize(
    ("toggled_ids", "expected_ids"),
    [
        (("step",), ("plane", "planes", "step")),
        (("step", "loss"), ("plane", "planes", "loss")),
        (("plane",), ("planes",)),
        (("plane", "planes"), ("plane",)),
        (("network",), ("plane", "network")),
        (("step", "network", "network"), ("plane", "planes", "step")),
        (("step", "network", "planes"), ("plane", "planes", "step")),
        (("planes", "step", "planes"), ("plane", "step", "planes")),
    ],
)
def test_toggle_changes_staged_panels_or_opens_overlay(toggled_ids, expected_ids):
    panels = toggle_panels(create_lesson_panels("plane", "planes"), *toggled_ids)
    assert panels.get_visible_ids(is_querying=False) == expected_ids


def test_closing_overlay_restores_lesson_panels():
    panels = create_lesson_panels("calculator", "network")
    assert panels.open("inside").overlay_id == "inside"
    assert panels.open("inside").close_selected() == panels


def test_presentation_defaults_follow_query_point_until_panels_are_staged():
    panels = OpenPanels(is_presenting=True)
    assert panels.get_visible_ids(is_querying=False) == ("plane", "loss")
    assert panels.get_visible_ids(is_querying=True) == ("plane", "probe")
    panels = toggle_panels(panels, "weights")
    assert panels.get_visible_ids(is_querying=True) == ("plane", "loss", "weights")
    assert replace(panels, is_presenting=False).selected_id == "weights"
