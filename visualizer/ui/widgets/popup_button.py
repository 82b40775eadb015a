"""A button that opens a popup of controls."""

from collections.abc import Callable
from typing import Protocol, cast, override

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtWidgets import QFrame, QToolButton, QWidget

from visualizer.scene.interaction_state import RenderState
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import create_column_layout, describe_widget
from visualizer.ui.widgets.ui_style import UiStyle


class PopupContent(Protocol):
    """The interface of the `QWidget` inside a popup."""

    def update_view(self, state: RenderState) -> None:
        """Update the controls from `state`."""


class PopupButton[Content: PopupContent](QToolButton):
    """A button whose popup contains the result of `create_content`, which runs on first use."""

    def __init__(
        self,
        ui_style: UiStyle,
        session: Session,
        name: str,
        description: str,
        icon: str,
        create_content: Callable[[], Content],
    ) -> None:
        super().__init__()
        self._ui_style = ui_style
        self._session = session
        self._create_content = create_content
        self.content: Content | None = None
        self.setText(name)
        self.setIcon(ui_style.create_icon(icon))
        self.setIconSize(ui_style.icon_size)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        describe_widget(self, name, description)
        self.clicked.connect(self.open_popup)

    @property
    def is_open(self) -> bool:
        return self.content is not None and cast(QWidget, self.content).isVisible()

    def open_popup(self) -> None:
        """Show the popup below the button, inside the window's width and the screen."""
        if self.content is None:
            self.content = self._create_content()
            self._create_frame(cast(QWidget, self.content))
        self.content.update_view(self._session.render_state)
        frame = cast(QWidget, self.content).window()
        frame.adjustSize()
        position = self.mapToGlobal(QPoint(0, self.height() + self._ui_style.scale_length(3)))
        screen_rect = self.screen().availableGeometry()
        right = min(self.window().geometry().right(), screen_rect.right())
        frame.move(
            min(position.x(), right - frame.width() - self._ui_style.scale_length(8)),
            min(position.y(), screen_rect.bottom() - frame.height()),
        )
        frame.show()
        if self.hasFocus():  # only the keyboard can focus the button
            frame.focusNextChild()
        else:
            frame.setFocus()
        self.setDown(True)

    def update_view(self, state: RenderState) -> None:
        if self.content and self.is_open:
            self.content.update_view(state)

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Close:
            cast(QWidget, watched).setFocus()  # commit the text of a focused field
        elif event.type() == QEvent.Type.Hide:
            self.setDown(False)
        return False

    def _create_frame(self, content: QWidget) -> None:
        frame = QFrame(self, Qt.WindowType.Popup)
        frame.setObjectName("popup")
        frame.setAccessibleName(self.accessibleName())
        # The click that closes the popup must not reopen it, or add a point to the plot.
        frame.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)
        frame.setLayout(create_column_layout(self._ui_style, content, margins=(14, 12)))
        frame.installEventFilter(self)
