"""Test that the panel registries agree, and that one entry in each adds a panel."""

import subprocess
import sys
from typing import override

import pytest
from PIL import Image
from PySide6.QtGui import QColor
from window_driver import to_rgb_array

from visualizer.cli import main
from visualizer.rendering.chart import Chart
from visualizer.rendering.panels import RENDERERS, ChartRenderer, TableRenderer
from visualizer.rendering.table_content.blocks import Cell, Row, TableBlock
from visualizer.scene.panels import PANELS, Panel, Placement
from visualizer.ui.panel_registry import VIEW_FACTORIES, create_default_view


class GreenChart(Chart):
    @override
    def update_view(self, state):
        self.render_state = state
        self.lay_out_axes(state.scene.display.view, ("", ""), 0)

    @override
    def paint_plot_area(self, painter, state):
        painter.fillRect(self.transform.rect, QColor("#00ff00"))


def create_green_table(state):
    return [TableBlock([Row([Cell("green"), Cell(background=(1, "#00ff00"))])], [100])]


def add_entry(monkeypatch, table_name, table, entry):
    """Replace the immutable `table`, in every module that imported it, with an extended copy."""
    extended_table = table | {"green": entry}
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("visualizer.") and vars(module).get(table_name) is table:
            monkeypatch.setattr(module, table_name, extended_table)


def test_registry_tables_have_the_same_ids():
    assert list(RENDERERS) == list(PANELS)
    assert list(VIEW_FACTORIES) == [panel_id for panel_id in PANELS if panel_id != "plane"]


def test_released_panel_ids_are_registered():
    released_ids = "plane network planes landscape inside points loss probe calculator weights"
    assert {*released_ids.split(), "step", "results"} <= set(PANELS)


def test_panel_module_is_imported_on_first_use():
    script = """
import sys
from visualizer.rendering.panels import get_chart_type
import visualizer.ui.panel_registry

def is_imported(class_name):
    modules = [module for name, module in sys.modules.items() if name.startswith("visualizer.")]
    return any(isinstance(vars(module).get(class_name), type) for module in modules)

print(is_imported("NetworkChart"), is_imported("NetworkView"))
get_chart_type("network")
print(is_imported("NetworkChart"), is_imported("LandscapeChart"))
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.splitlines() == ["False False", "True False"]


@pytest.mark.parametrize("placement", [Placement.TABLE, Placement.SECONDARY])
@pytest.mark.parametrize(
    "renderer",
    [ChartRenderer(lambda: GreenChart), TableRenderer(lambda: create_green_table)],
    ids=["chart", "table"],
)
def test_registered_panel_appears_in_window_lesson_and_export(
    create_driver, tmp_path, monkeypatch, renderer, placement
):
    export_path = tmp_path / "figure.png"
    # Import every module that reads the tables, so that none keeps an extended copy afterwards.
    assert main(["export", "iris", "-o", str(tmp_path / "default.png")]) == 0
    panel = Panel(
        title="Green", placement=placement, is_model_view=placement is Placement.SECONDARY
    )
    add_entry(monkeypatch, "PANELS", PANELS, panel)
    add_entry(monkeypatch, "RENDERERS", RENDERERS, renderer)
    add_entry(monkeypatch, "VIEW_FACTORIES", VIEW_FACTORIES, create_default_view)
    driver = create_driver()

    def count_green_pixels():
        return (
            (to_rgb_array(driver.central_widget.grab().toImage()) == (0, 255, 0)).all(axis=2).sum()
        )

    assert count_green_pixels() == 0
    driver.trigger_action("panel_green" if placement is Placement.TABLE else "explain_green")
    assert count_green_pixels() > 500
    lesson_path = tmp_path / "lesson.toml"
    lesson_path.write_text('title = "T"\n[[step]]\ntext = "x"\npanel = "green"')
    driver.drop(lesson_path)
    driver.press_keys("F5")
    assert count_green_pixels() > 500
    assert main(["export", "iris", "--panels", "plane,green", "-o", str(export_path)]) == 0
    colors = Image.open(export_path).convert("RGB").getcolors(10**6)
    assert (0, 255, 0) in {color for _, color in colors}
