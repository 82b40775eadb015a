"""A splitter of two panes whose proportions are saved in the preferences."""

from collections.abc import Callable
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter

from visualizer.ui.preferences import Preferences


class PersistentSplitter(QSplitter):
    """A splitter that gives the pane at `pane_index` a fraction of its length.

    The fraction is stored under `preference_key`. Until the user drags the handle, the pane's
    length in pixels is `get_default_length()`.
    """

    def __init__(
        self,
        orientation: Qt.Orientation,
        preferences: Preferences,
        preference_key: str,
        pane_index: int,
        get_default_length: Callable[[], int],
    ) -> None:
        super().__init__(orientation, childrenCollapsible=False, handleWidth=1)
        self._preferences = preferences
        self._preference_key = preference_key
        self._pane_index = pane_index
        self._get_default_length = get_default_length
        self.splitterMoved.connect(self._save_fraction)

    def apply_sizes(self) -> None:
        """Resize both panes from the saved fraction, or else from the default length."""
        is_horizontal = self.orientation() == Qt.Orientation.Horizontal
        total_length = (self.width() if is_horizontal else self.height()) - self.handleWidth()
        fraction = self._preferences.get(self._preference_key, 0.0)
        length = round(fraction * total_length) if 0 < fraction < 1 else self._get_default_length()
        sizes = [max(total_length - length, 1)]
        sizes.insert(self._pane_index, length)
        self.setSizes(sizes)

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.apply_sizes()

    def _save_fraction(self) -> None:
        sizes = self.sizes()
        self._preferences.set(self._preference_key, sizes[self._pane_index] / sum(sizes))
