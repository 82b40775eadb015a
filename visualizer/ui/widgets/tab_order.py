"""Order the keyboard focus chain by sections of the window."""

from collections.abc import Sequence
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget


def list_focus_chain(root: QWidget) -> list[QWidget]:
    """Return the descendants of `root` that accept Tab focus, in order, including hidden ones."""
    widgets = []
    widget = root.nextInFocusChain()
    while widget and widget is not root:
        accepts_focus = widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy()
        if accepts_focus and root.isAncestorOf(widget):
            widgets.append(widget)
        widget = widget.nextInFocusChain()
    return widgets


def sort_tab_order(root: QWidget, sections: Sequence[QWidget]) -> None:
    """Make Tab visit the descendants of `root` section by section, in the order of `sections`.

    A widget belongs to the last section that contains it. The order inside a section is unchanged.
    """

    def get_section_index(widget: QWidget) -> int:
        indices = (index for index, section in enumerate(sections) if section.isAncestorOf(widget))
        return max(indices, default=len(sections))

    for widget, next_widget in pairwise(sorted(list_focus_chain(root), key=get_section_index)):
        QWidget.setTabOrder(widget, next_widget)
