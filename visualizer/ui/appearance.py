"""The appearance settings: theme, language, UI scale and presentation mode."""

from bisect import bisect_right
from typing import cast

from PySide6.QtCore import QLibraryInfo, QLocale, QObject, QSize, Qt, QTranslator, Signal
from PySide6.QtWidgets import QWidget

from visualizer.common.errors import InputError
from visualizer.common.i18n import LANGUAGES, set_language, tr
from visualizer.rendering.application import get_application
from visualizer.rendering.theme import SMALL_TEXT_SIZE, THEMES, get_missing_font_warning
from visualizer.ui.preferences import Preferences
from visualizer.ui.widgets.ui_style import UiStyle

SCALES = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)
# A presentation is laid out as if on a screen of this size, and magnified to fill the real one.
PRESENTATION_SIZE = (960, 540)
# Its charts are magnified further, until their smallest text is 1/36 of the screen's height.
PRESENTATION_CHART_SIZE = (48 * SMALL_TEXT_SIZE, 36 * SMALL_TEXT_SIZE)
# The UI scale is limited so that the unscaled layout area is at least this size.
MIN_LAYOUT_SIZE = (720, 450)
MIN_PRESENTATION_LAYOUT_SIZE = (640, 360)


class Appearance(QObject):
    """Hold the appearance settings, and store them in the preferences."""

    changed = Signal()

    def __init__(
        self,
        preferences: Preferences,
        language: str | None,
        theme: str | None,
        is_embedded: bool = False,
    ) -> None:
        """Load the settings from `preferences`.

        `language` and `theme` override them for this launch only. If `is_embedded` is true, the
        settings affect only this window, and not the host application.
        """
        super().__init__()
        self.preferences = preferences
        self.is_embedded = is_embedded
        self.theme_name = theme or preferences.get("theme", "system")
        self.is_presenting = False
        self.font_warning = ""  # why the requested language is unavailable
        self._scale = preferences.get("scale", 1.0)
        self._max_scale = SCALES[-1]  # the largest scale that fits the window
        self._qt_translator = QTranslator(self)
        get_application().styleHints().colorSchemeChanged.connect(self.changed)
        is_chinese = QLocale.system().uiLanguages()[0].startswith("zh")
        requested_language = language or preferences.get("language", "zh" if is_chinese else "en")
        try:
            self._apply_language(requested_language if requested_language in LANGUAGES else "en")
        except InputError as error:
            self.font_warning = str(error)
            self._apply_language("en")

    def create_style(self, window_size: QSize, screen_size: QSize) -> UiStyle:
        """Return the `UiStyle` for the current settings, `window_size` and `screen_size`."""
        if self.is_presenting:
            base_scale = _compute_fit_scale(PRESENTATION_SIZE, screen_size)
            self._max_scale = (
                _compute_fit_scale(MIN_PRESENTATION_LAYOUT_SIZE, screen_size) / base_scale + 1e-9
            )
        else:
            base_scale = 1.0
            self._max_scale = max(_compute_fit_scale(MIN_LAYOUT_SIZE, window_size), 1)
        scale = base_scale * SCALES[self._scale_index]
        theme_name = self.theme_name
        if theme_name not in THEMES:
            is_dark = get_application().styleHints().colorScheme() == Qt.ColorScheme.Dark
            # Projectors wash out a dark theme.
            theme_name = "dark" if is_dark and not self.is_presenting else "light"
        magnification = (
            _compute_fit_scale(PRESENTATION_CHART_SIZE, screen_size) / base_scale
            if self.is_presenting
            else 1.0
        )
        embedded_window = cast(QWidget, self.parent()) if self.is_embedded else None
        return UiStyle(
            THEMES[theme_name], scale, self.is_presenting, magnification, embedded_window
        )

    def set_theme(self, name: str) -> None:
        self.theme_name = name
        self.preferences.set("theme", name)
        self.changed.emit()

    def set_language(self, code: str) -> None:
        self._apply_language(code)
        self.preferences.set("language", code)
        self.changed.emit()

    def step_scale(self, direction: int) -> None:
        """Move `direction` (1 or -1) entries along `SCALES`, or reset the scale if it is 0."""
        index = min(max(self._scale_index + direction, 0), len(SCALES) - 1)
        scale = SCALES[index] if direction else 1.0
        if scale > self._max_scale:
            raise InputError(tr("The window has no room for a larger interface."))
        self._scale = scale
        self.preferences.set("scale", self._scale)
        self.changed.emit()

    @property
    def _scale_index(self) -> int:
        requested_scale = self._scale if self._scale in SCALES else 1.0
        return bisect_right(SCALES, min(requested_scale, self._max_scale)) - 1

    def _apply_language(self, code: str) -> None:
        if warning := get_missing_font_warning([LANGUAGES[code]]):
            raise InputError(warning)
        set_language(code)
        app = get_application()
        directory = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        app.removeTranslator(self._qt_translator)
        if (
            code == "zh"
            and not self.is_embedded
            and self._qt_translator.load("qtbase_zh_CN", directory)
        ):
            app.installTranslator(self._qt_translator)


def _compute_fit_scale(size: tuple[int, int], available_size: QSize) -> float:
    """Return the largest factor by which `size` can be scaled to fit `available_size`."""
    return min(available_size.width() / size[0], available_size.height() / size[1])
