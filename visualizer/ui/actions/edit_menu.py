"""The Edit menu."""

import sys
from functools import partial

from visualizer.common.i18n import tr
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.interaction_state import Tool
from visualizer.scene.panels import PANELS, QUERY_PANEL_ID
from visualizer.ui.file_controllers.image_export_controller import ImageExportController
from visualizer.ui.file_controllers.open_controller import OpenController
from visualizer.ui.plot_view.view import PlotView
from visualizer.ui.presentation.spotlight import SpotlightOverlay
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import Command, Menu, StandardKey, require_condition

# Qt gives ⌘C and ⌘V to macOS's file panels only through items with the plain titles.
IS_MAC = sys.platform == "darwin"


def create_edit_menu(
    session: Session,
    open_controller: OpenController,
    export_controller: ImageExportController,
    spotlight: SpotlightOverlay,
) -> Menu:
    workspace = session.workspace

    def select_tool(tool: Tool, description: str) -> None:
        if spotlight.is_active:
            spotlight.set_active(False)
        workspace.update_interaction(tool=tool)
        session.show_status(description)

    def create_tool_command(tool: Tool, text: str, key: str, description: str) -> Command:
        return Command(
            f"tool_{tool}",
            text,
            partial(select_tool, tool, description),
            [key],
            description,
            tool,
            is_checked=lambda: workspace.interaction.tool is tool and not spotlight.is_active,
            edits_dataset=tool is not Tool.PAN,
            dataset_kinds=DatasetKind.POINTS,
        )

    def spray_points() -> None:
        select_tool(Tool.POINT, spray_description)
        if plot_view := open_controller.parent.findChild(PlotView):
            plot_view.spray_at_pointer()

    def toggle_query_point() -> None:
        if workspace.scene.display.query_point:
            workspace.set_display_options(query_point=None)
            return
        workspace.set_display_options(query_point=workspace.render_state.prediction_point)
        # Large panels and those that list samples already follow the query point.
        panel = PANELS[workspace.render_state.selected_panel_id]
        if not (panel.is_secondary_view or panel.lists_samples):
            workspace.open_panel(QUERY_PANEL_ID)

    spray_description = tr("Drag from an empty area to spray points, or hold the Spray Points key.")
    spotlight_description = tr(
        "Move the pointer to spotlight, and drag to draw fading ink. Esc turns it off."
    )

    def toggle_spotlight() -> None:
        spotlight.set_active(not spotlight.is_active)
        if spotlight.is_active and not spotlight.ui_style.is_presenting:
            session.show_status(spotlight_description)
        else:
            session.clear_status()

    return Menu(
        tr("&Edit"),
        [
            Command(
                "undo",
                tr("Undo"),
                workspace.navigator.undo,
                [StandardKey.Undo],
                icon="undo",
                auto_repeat=True,
                get_disabled_reason=require_condition(
                    lambda: workspace.documents.can_undo, tr("Nothing to undo.")
                ),
            ),
            Command(
                "redo",
                tr("Redo"),
                workspace.navigator.redo,
                ["Ctrl+Shift+Z", "Ctrl+Y", StandardKey.Redo],
                icon="redo",
                auto_repeat=True,
                get_disabled_reason=require_condition(
                    lambda: workspace.documents.can_redo, tr("Nothing to redo.")
                ),
            ),
            None,
            Command(
                "copy",
                tr("Copy") if IS_MAC else tr("Copy Figure"),
                export_controller.copy_figure,
                [StandardKey.Copy],
                tr("Copy the figure, ready to paste into a slide"),
                "copy",
                tr("Copy"),
            ),
            Command(
                "copy_table_picture",
                tr("Copy Table as Image"),
                export_controller.copy_table,
                is_in_menu=False,
            ),
            Command(
                "copy_table_text",
                tr("Copy Table as Text"),
                export_controller.copy_table_text,
                is_in_menu=False,
            ),
            Command(
                "paste",
                tr("Paste") if IS_MAC else tr("Paste Table"),
                open_controller.paste,
                [StandardKey.Paste],
                tr("Open cells copied from a spreadsheet"),
            ),
            None,
            create_tool_command(
                Tool.POINT,
                tr("Draw"),
                "A",
                tr("Click to add a point. Drag a point to move it, or elsewhere to spray points."),
            ),
            create_tool_command(
                Tool.ERASE, tr("Erase"), "E", tr("Click or drag over points to erase them.")
            ),
            create_tool_command(
                Tool.PAN, tr("Pan"), "H", tr("Drag to move the view. The wheel zooms.")
            ),
            Command(
                "spray",
                tr("Spray Points"),
                spray_points,
                ["B"],
                spray_description,
                auto_repeat=True,
                is_in_menu=False,
                edits_dataset=True,
            ),
            Command(
                "pin",
                tr("Pin Query Point"),
                toggle_query_point,
                ["P"],
                tr("Keep the prediction at one position, which you can drag"),
                "pin",
                tr("Pin"),
                is_checked=lambda: workspace.scene.display.query_point is not None,
                dataset_kinds=DatasetKind.POINTS,
            ),
            Command(
                "pointer",
                tr("Spotlight and Ink"),
                toggle_spotlight,
                ["I", "Ctrl+L"],
                spotlight_description,
                "pointer",
                is_checked=lambda: spotlight.is_active,
            ),
        ],
    )
