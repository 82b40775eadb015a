"""The presentation commands of the View menu."""

from functools import partial

from PySide6.QtGui import QGuiApplication, QScreen

from visualizer.common.i18n import tr
from visualizer.ui.presentation.controller import PresentationController
from visualizer.ui.widgets.action_registry import Command, Menu, require_condition

# A presentation remote sends one of these keys to blank the screen, so their default commands
# require Shift during a presentation.
PRESENTATION_KEY_OVERRIDES = frozendict({"B": "Shift+B", ".": ">"})


def create_presentation_entries(presentation: PresentationController) -> list[Command | Menu]:
    def create_screen_command(text: str, screen: QScreen | None) -> Command:
        select_screen = partial(presentation.select_screen, screen.name() if screen else "")
        return Command(
            "screen", text, select_screen, is_checked=lambda: presentation.screen is screen
        )

    def create_screen_commands() -> list[Command]:
        return [
            create_screen_command(tr("The Window's Screen"), None),
            *(
                create_screen_command(_format_screen_title(screen), screen)
                for screen in QGuiApplication.screens()
            ),
        ]

    return [
        Command(
            "present",
            tr("Present"),
            presentation.toggle,
            ["F5", "Shift+F5"],
            tr("Enter or leave presentation mode"),
            "close" if presentation.is_active else "present",
        ),
        Menu(tr("Present On"), create_screen_commands),
        Command(
            "blank",
            tr("Blank the Screen"),
            presentation.blank_screen.activate,
            list(PRESENTATION_KEY_OVERRIDES) if presentation.is_active else [],
            tr("Any key or click restores the screen"),
            get_disabled_reason=require_condition(
                lambda: presentation.is_active, tr("Only while presenting.")
            ),
            is_in_menu=False,
        ),
    ]


def _format_screen_title(screen: QScreen) -> str:
    size = screen.size() * screen.devicePixelRatio()
    return f"{screen.name()}  {size.width()} × {size.height()}".strip()
