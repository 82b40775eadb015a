"""Convert a theme and a UI scale into a style sheet, a palette and icons."""

import re
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QWidget

from visualizer.common.resources import get_asset
from visualizer.rendering.application import get_application
from visualizer.rendering.theme import DARK_THEME, TEXT_SIZE, Theme, get_font

ICON_SIZE = 18
# Under a style sheet, widgets take their font and palette from the application, not their window.
EMBEDDED_STYLE_SHEET = f"""
* {{
    font-family: @families; font-size: {TEXT_SIZE}px; color: @ink; placeholder-text-color: @muted;
    selection-background-color: @accent; selection-color: @on_accent;
    alternate-background-color: @panel; accent-color: @accent;
}}
QMainWindow, QDialog, QScrollArea, QScrollArea > QWidget > QWidget {{ background: @panel; }}
QAbstractItemView, QHeaderView::section, QAbstractSpinBox, QLineEdit {{ background: @control; }}
QDialogButtonBox QPushButton {{ qproperty-icon: none; }}
"""


@dataclass(frozen=True)
class UiStyle:
    """A theme and a scale, which together determine a widget's appearance."""

    theme: Theme
    scale: float = 1.0
    is_presenting: bool = False
    magnification: float = 1.0  # of charts and lesson text, relative to the controls
    # The window to style inside a host program. If None, the whole application is styled.
    embedded_window: QWidget | None = field(default=None, compare=False)

    @property
    def magnified_style(self) -> UiStyle:
        return replace(self, scale=self.scale * self.magnification, magnification=1.0)

    def scale_length(self, length: float) -> int:
        """Convert an unscaled `length` to whole pixels at this scale."""
        return round(length * self.scale)

    @property
    def icon_size(self) -> QSize:
        return QSize(self.scale_length(ICON_SIZE), self.scale_length(ICON_SIZE))

    def create_icon(self, name: str, color: str | None = None) -> QIcon:
        size = round(self.scale_length(ICON_SIZE) * get_application().devicePixelRatio())
        return QIcon(render_svg_icon(name, color or self.theme.foreground, size))

    def apply(self) -> None:
        """Set the palette, font and style sheet of `embedded_window` or of the application."""
        target = self.embedded_window or get_application()
        theme = self.theme
        roles = QPalette.ColorRole
        palette = QPalette(QColor(theme.control), QColor(theme.panel))
        for color, color_roles in (
            (theme.foreground, (roles.WindowText, roles.Text, roles.ButtonText, roles.ToolTipText)),
            (theme.control, (roles.Base, roles.ToolTipBase)),
            (theme.panel, (roles.AlternateBase,)),
            (theme.accent, (roles.Highlight, roles.Accent, roles.Link)),
            (theme.on_accent, (roles.HighlightedText,)),
            (theme.muted, (roles.PlaceholderText,)),
        ):
            for role in color_roles:
                palette.setColor(role, QColor(color))
        target.setPalette(palette)
        target.setFont(get_font(self.scale_length(TEXT_SIZE)))
        check_mark_file = get_asset(
            "icons", "tick-dark.svg" if theme is DARK_THEME else "tick-light.svg"
        )
        image_files = {"tick": check_mark_file, "arrow": get_asset("styles", "arrow.svg")}
        tokens = get_color_tokens(theme) | {
            name: Path(str(file)).as_posix() for name, file in image_files.items()
        }
        style_sheet = get_asset("styles", "window.qss").read_text("utf-8")
        if self.embedded_window:
            tokens["families"] = ", ".join(f'"{name}"' for name in target.font().families())
            style_sheet = EMBEDDED_STYLE_SHEET + style_sheet
        style_sheet = re.sub(
            r"(\d+)px", lambda match: f"{self.scale_length(int(match[1]))}px", style_sheet
        )
        target.setStyleSheet(re.sub(r"@(\w+)", lambda match: tokens[match[1]], style_sheet))


def get_color_tokens(theme: Theme) -> dict[str, str]:
    """Return the color in `theme` for each `@name` token of the style sheets."""
    return {
        "paper": theme.background,
        "panel": theme.panel,
        "control": theme.control,
        "hover": theme.hover,
        "line": theme.border,
        "ink": theme.foreground,
        "muted": theme.muted,
        "faint": theme.disabled,
        "accent": theme.accent,
        "on_accent": theme.on_accent,
        "chosen": theme.selection,
        "warning": theme.warning,
        "right": theme.success,
    }


@cache
def render_svg_icon(name: str, color: str, size: int) -> QPixmap:
    """Render the icon `name` in `color` as a square pixmap of `size` pixels."""
    svg_bytes = (
        get_asset("icons", f"{name}.svg").read_bytes().replace(b"currentColor", color.encode())
    )
    pixmap = QPixmap(size, size)
    pixmap.fill(QColor(0, 0, 0, 0))
    with QPainter(pixmap) as painter:
        QSvgRenderer(svg_bytes).render(painter, QRectF(pixmap.rect()))
    return pixmap
