"""The Help menu: the command palette, the shortcut reference and the About box."""

from collections.abc import Callable, Sequence
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QMessageBox, QTextBrowser, QWidget

from visualizer import __version__
from visualizer.common.i18n import tr
from visualizer.rendering.application import APPLICATION_NAME
from visualizer.ui.actions.edit_menu import IS_MAC
from visualizer.ui.widgets.action_registry import Command, Menu
from visualizer.ui.widgets.controls import create_column_layout
from visualizer.ui.widgets.ui_style import UiStyle, render_svg_icon

COLUMN_COUNT = 3


def create_help_menu(
    parent: QWidget,
    ui_style: UiStyle,
    other_menus: Sequence[Menu],
    open_palette: Callable[[], object],
) -> Menu:
    palette_command = Command(
        "palette",
        tr("Find a Command…"),
        open_palette,
        ["Ctrl+K"],
        tr("Find any command, dataset, lesson or setting"),
        "search",
    )
    shortcuts_command = Command(
        "shortcuts",
        tr("Keyboard and Mouse Shortcuts"),
        lambda: show_shortcuts(parent, ui_style, [*other_menus, help_menu]),
        ["F1"],
    )
    about_command = Command(
        "about", tr("About Softmax Visualizer"), lambda: show_about(parent, ui_style)
    )
    help_menu = Menu(tr("&Help"), [palette_command, shortcuts_command, about_command])
    return help_menu


def build_shortcut_sections(menus: Sequence[Menu]) -> list[tuple[str, list[tuple[str, str]]]]:
    """Return a title and (shortcut, description) rows for the plot and for each of `menus`."""
    gestures = [
        (tr("Click"), tr("Add a point")),
        (tr("Drag a point"), tr("Move it")),
        (tr("Drag a boundary"), tr("Move or rotate it")),
        (tr("Drag elsewhere"), tr("Spray points")),
        (tr("{key}-click", key="⌘" if IS_MAC else "Ctrl"), tr("Pin Query Point")),
        (tr("Right button"), tr("Erase")),
        (tr("Wheel"), tr("Zoom")),
        (tr("Shift-drag"), tr("Pan")),
        (tr("Shift-arrows"), tr("Move a cursor")),
        (tr("Enter, Delete"), tr("Add or erase there")),
        (tr("Drag the loss curve"), tr("Rewind")),
        ("Esc", tr("Cancel, or stop presenting")),
    ]
    sections = [(tr("Decision Regions"), gestures)]
    for menu in menus:
        rows = []
        digits = []
        for command in menu.iter_commands():
            if command.shortcut_text.isdigit():
                digits.append(command.shortcut_text)
            elif command.shortcut_text:
                rows.append((command.shortcut_text, command.text.removesuffix("…")))
        if digits:
            rows.append((f"{digits[0]} … {digits[-2]}, {digits[-1]}", tr("Select Class")))
        sections.append((menu.plain_title, rows))
    return sections


def show_shortcuts(parent: QWidget, ui_style: UiStyle, menus: Sequence[Menu]) -> None:
    sections = build_shortcut_sections(menus)
    theme = ui_style.theme
    rows_per_column = sum(len(rows) + 2 for _, rows in sections) / COLUMN_COUNT
    row_offset = 0
    columns = [""] * COLUMN_COUNT
    for title, rows in sections:
        index = min(int((row_offset + len(rows) / 2) / rows_per_column), COLUMN_COUNT - 1)
        row_offset += len(rows) + 2
        columns[index] += f'<tr><td colspan="2"><br><b>{escape(title)}</b></td></tr>' + "".join(
            f'<tr><td style="color: {theme.accent}; white-space: nowrap">{escape(key)}&nbsp;</td>'
            f"<td>{escape(text)}</td></tr>"
            for key, text in rows
        )
    cells = "".join(f'<td><table cellpadding="2">{rows}</table></td>' for rows in columns)
    browser = QTextBrowser()
    browser.setFrameShape(browser.Shape.NoFrame)
    browser.setAccessibleName(tr("Keyboard and Mouse Shortcuts"))
    browser.document().setDocumentMargin(ui_style.scale_length(14))
    browser.setHtml(f'<table width="100%"><tr>{cells}</tr></table>')
    dialog = QDialog(parent)
    dialog.setWindowTitle(tr("Keyboard and Mouse Shortcuts"))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setLayout(create_column_layout(ui_style, browser))
    dialog.resize(
        min(ui_style.scale_length(900), parent.width()),
        min(ui_style.scale_length(660), parent.height()),
    )
    dialog.show()


def show_about(parent: QWidget, ui_style: UiStyle) -> None:
    message_box = QMessageBox(parent)
    message_box.setWindowTitle(tr("About Softmax Visualizer"))
    message_box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    message_box.setIconPixmap(
        render_svg_icon("app", ui_style.theme.foreground, ui_style.scale_length(72))
    )
    message_box.setText(f"<b>{APPLICATION_NAME} {__version__}</b>")
    message_box.setInformativeText(
        tr(
            "Click points and watch softmax learn. Free software under the MIT license, built on "
            "Qt (LGPL), pyqtgraph and numpy.\n\nIris data: Anderson and Fisher. Penguin data: "
            "Gorman and Palmer Station LTER, packaged by Horst, Hill and Gorman."
        )
    )
    message_box.show()
