"""The File menu."""

from collections.abc import Callable
from functools import partial

from visualizer.common.i18n import tr
from visualizer.tables import csv_export
from visualizer.ui.file_controllers.image_export_controller import ImageExportController
from visualizer.ui.file_controllers.open_controller import OpenController
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import Command, Menu, StandardKey


def create_file_menu(
    session: Session,
    open_controller: OpenController,
    export_controller: ImageExportController,
    close_window: Callable[[], object],
) -> Menu:
    workspace = session.workspace
    save_controller = export_controller.save_controller

    def create_recent_file_commands() -> list[Command]:
        paths = session.preferences.recent_files
        if not paths:
            return [
                Command("", tr("No recent files"), lambda: None, get_disabled_reason=lambda: "-")
            ]
        label_files = session.preferences.label_files
        return [
            Command(
                "",
                path.name,
                partial(open_controller.open_file, path, label_files.get(path)),
                description=str(path),
            )
            for path in paths
        ]

    def create_csv_command(name: str, text: str, write_csv: csv_export.CsvWriter) -> Command:
        return Command(f"csv_{name}", text, partial(save_controller.export_csv, name, write_csv))

    return Menu(
        tr("&File"),
        [
            Command(
                "new",
                tr("New"),
                open_controller.create_document,
                [StandardKey.New],
                tr("Start with an empty plot"),
            ),
            Command(
                "open",
                tr("Open…"),
                open_controller.prompt_open_file,
                [StandardKey.Open],
                tr("Open a scene or a table"),
            ),
            Menu(tr("Open Recent"), create_recent_file_commands),
            Command("recover", tr("Recover Unsaved Work…"), open_controller.show_recovery_dialog),
            None,
            Command(
                "save",
                tr("Save"),
                lambda: save_controller.save(workspace.document),
                [StandardKey.Save],
            ),
            Command(
                "save_as",
                tr("Save As…"),
                lambda: save_controller.save_as(workspace.document),
                [StandardKey.SaveAs, "Ctrl+Shift+S"],
            ),
            None,
            Command(
                "export",
                tr("Export Image…"),
                export_controller.show_export_dialog,
                ["Ctrl+E"],
                tr("Save or copy a figure or a screenshot: PNG, SVG, PDF or GIF"),
                "export",
                tr("Export"),
            ),
            Command(
                "screenshot",
                tr("Export Screenshot…"),
                partial(export_controller.show_export_dialog, select_screenshot=True),
                ["Ctrl+Shift+E"],
                tr("Save or copy an image of the whole window"),
                is_in_menu=False,
            ),
            Menu(
                tr("Export as CSV"),
                [
                    create_csv_command("points", tr("Points…"), csv_export.write_points),
                    create_csv_command("weights", tr("Weights…"), csv_export.write_weights),
                    create_csv_command("loss", tr("Loss History…"), csv_export.write_losses),
                ],
            ),
            None,
            Command("quit", tr("Quit"), close_window, [StandardKey.Quit, "Ctrl+Q"]),
        ],
    )
