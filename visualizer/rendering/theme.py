"""The colors and the font of the window and of every figure."""

import sys
import threading
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontInfo, QFontMetricsF, QPen

from visualizer.common.i18n import tr

# By default, English Windows would draw Chinese in a Japanese font.
CHINESE_FAMILIES = ("Microsoft YaHei UI",) if sys.platform == "win32" else ()
# If the desktop names no concrete font, the first installed one of these is used.
FALLBACK_FAMILIES = ("Inter", "Noto Sans", "Liberation Sans", "DejaVu Sans")
TEXT_SIZE = 13
SMALL_TEXT_SIZE = 12


@dataclass(frozen=True)
class Theme:
    """Colors, named by role."""

    background: str  # behind the plot and the tables
    panel: str  # behind the controls
    control: str
    hover: str
    border: str  # borders and separators
    grid: str
    foreground: str
    muted: str
    disabled: str  # disabled controls; never for text that must be read
    accent: str
    on_accent: str
    selection: str  # behind whatever is selected
    warning: str
    success: str  # for a correct answer
    region_opacity_range: tuple[float, float]  # at the model's lowest and highest confidence
    transparent: bool = False
    monochrome: bool = False


LIGHT_THEME = Theme(
    background="#ffffff",
    panel="#f5f6f8",
    control="#ffffff",
    hover="#e9ebf0",
    border="#d9dce3",
    grid="#12202a40",
    foreground="#1b2230",
    muted="#5a6375",
    disabled="#b0b6c3",
    accent="#4152d8",
    on_accent="#ffffff",
    selection="#e3e7fc",
    warning="#b3261e",
    success="#0b7a4b",
    region_opacity_range=(0.05, 0.27),
)
DARK_THEME = Theme(
    background="#14171c",
    panel="#1c2027",
    control="#272c35",
    hover="#30363f",
    border="#39404b",
    grid="#12ffffff",
    foreground="#e9ecf2",
    muted="#a3acbc",
    disabled="#5b6474",
    accent="#93a1ff",
    on_accent="#11142b",
    selection="#2c3357",
    warning="#ffb4ab",
    success="#6fdba6",
    region_opacity_range=(0.04, 0.25),
)
THEMES = {"light": LIGHT_THEME, "dark": DARK_THEME}
BACKGROUNDS = THEMES | {"transparent": replace(LIGHT_THEME, transparent=True)}


@cache
def create_monochrome_theme(theme: Theme) -> Theme:
    """Return `theme` in black, white and grays that stay distinct in a photocopy."""
    is_dark = theme.background == DARK_THEME.background

    def format_gray(level: int) -> str:
        return "#" + f"{255 - level if is_dark else level:02x}" * 3

    return replace(
        theme,
        background=format_gray(255),
        control=format_gray(255),
        selection=format_gray(230),
        border=format_gray(170),
        disabled=format_gray(140),
        muted=format_gray(70),
        grid="#2a" + format_gray(0)[1:],
        foreground=format_gray(0),
        accent=format_gray(0),
        monochrome=True,
    )


def get_font(size: int = TEXT_SIZE, bold: bool = False) -> QFont:
    return _font_cache.get(size, bold)


def _create_font(size: int, bold: bool) -> QFont:
    """Create an unhinted font of `size` pixels, so that text metrics are equal at every scale."""
    font = QFont([_get_font_family(), *CHINESE_FAMILIES])
    font.setPixelSize(size)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    font.setFeature(QFont.Tag("tnum"), 1)  # tabular digits do not jitter
    return font


class _FontCache(threading.local):
    """A per-thread font cache, because a QFont retains glyphs that belong to one thread."""

    def __init__(self) -> None:
        self.get = cache(_create_font)


_font_cache = _FontCache()


@cache
def get_pen(color: str, width: float = 1, dashed: bool = False, opacity: float = 1) -> QPen:
    """Return a cached, non-cosmetic pen. pyqtgraph's cosmetic pens would not scale in an export."""
    pen = QPen(apply_opacity(color, opacity), width)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    if dashed:
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        pen.setDashPattern([5 / width, 4 / width])
    return pen


def apply_opacity(color: str, opacity: float) -> QColor:
    result = QColor(color)
    result.setAlphaF(result.alphaF() * opacity)
    return result


@lru_cache(maxsize=4096)
def has_glyph(character: str) -> bool:
    """Return whether an installed font has `character`. Spaces and controls need no glyph."""
    return unicodedata.category(character)[0] in "CZ" or QFontMetricsF(get_font()).inFontUcs4(
        ord(character)
    )


def get_missing_font_warning(texts: Iterable[str]) -> str:
    """Return a message naming the font to install if `texts` has a missing glyph, or ""."""
    missing = next(
        (
            character
            for character in "".join(texts)
            if not (character.isascii() or has_glyph(character))
        ),
        None,
    )
    if missing is None:
        return ""
    name = unicodedata.name(missing, "").title()
    if name.startswith("Cjk"):  # in English, since a translation could not be drawn either
        return "No font here can draw Chinese. Install Noto Sans CJK (on Linux, fonts-noto-cjk)."
    return tr(
        "No font here can draw {name} (U+{code:04X}). "
        "Install a font that has it, such as one from Noto.",
        name=name,
        code=ord(missing),
    )


@cache
def _get_font_family() -> str:
    """Return a concrete font family, since browsers draw Qt's alias "Sans Serif" with serifs."""
    system_font = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
    if system_font.family() == "Sans Serif":
        for family in FALLBACK_FAMILIES:
            if QFontDatabase.hasFamily(family):
                return family
    return QFontInfo(system_font).family()
