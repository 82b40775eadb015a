"""Drive the real main window with synthetic mouse and key events."""

import warnings

import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import (
    QDragEnterEvent,
    QDropEvent,
    QImage,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QWheelEvent,
)
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QLineEdit

from visualizer.common.i18n import tr
from visualizer.model.training.settings import Settings, translate_choice
from visualizer.rendering.table_content.blocks import TableBlock, TextBlock
from visualizer.scene.panels import PANELS, exclude_primary_panel
from visualizer.storage.opening import ColumnSelection, open_source
from visualizer.ui.launch import create_main_window

LEFT = Qt.LeftButton
RIGHT = Qt.RightButton
MIDDLE = Qt.MiddleButton
TABLE_PANEL_IDS = ("probe", "calculator", "weights", "step", "results")


def to_rgb_array(image):
    """Convert the QImage `image` to an integer array of shape (height, width, 3)."""
    image = image.convertToFormat(QImage.Format_RGBX8888)
    channels = np.frombuffer(image.constBits(), np.uint8)
    return channels.reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def parse_displayed_number(text):
    """Parse `text` in the window's number format, such as "−1.5×10⁻³" or "98%", as a float."""
    mantissa, _, power = text.replace("−", "-").replace(",", "").removesuffix("%").partition("×10")
    exponent = power.translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")) or 0
    return float(f"{mantissa.replace('<0.001', '0')}e{exponent}")


def softmax(z):
    """Compute the softmax of `z` along axis 0, independently of the code under test."""
    t = np.exp(z - np.max(z, axis=0))
    return t / t.sum(axis=0)


class WindowDriver:
    """Open a main window on `source`, untrained and paused, and send input events to it."""

    def __init__(
        self, qtbot, monkeypatch, source="blobs3", size=(1280, 800), language="en", theme="light"
    ):
        self.qtbot = qtbot
        self.window = create_main_window(
            lambda: open_source(str(source), Settings(), ColumnSelection()), None, language, theme
        )
        self.session = self.window.session
        self.workspace = self.session.workspace
        self.window.resize(*size)
        self.window.show()
        self.activate()

    @property
    def scene(self):
        return self.workspace.scene

    @property
    def central_widget(self):
        return self.window.central_widget

    @property
    def status_text(self):
        return self.central_widget.status_bar.text

    @property
    def dialog(self):
        """The topmost open dialog."""
        dialogs = [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]
        return dialogs[-1] if dialogs else None

    @property
    def weights(self):
        return self.scene.run.model.output_layer

    @property
    def points(self):
        return self.scene.dataset.xy.T.tolist()

    def activate(self):
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)
        self.wait_until_idle()

    def activate_top_window(self):
        """Activate the topmost window after a menu or dialog closes, as a window manager does."""
        self.wait_until_idle()
        if QApplication.activePopupWidget():
            return
        if (top_window := self.dialog or self.window).isVisible():
            top_window.activateWindow()
            self.wait_until_idle()

    def wait_until_idle(self):
        """Wait for the foreground jobs, then process the pending paint and delete events."""
        for _ in range(3):
            self.session.jobs.wait_for_foreground_jobs()
            QApplication.processEvents()
            QCoreApplication.sendPostedEvents(None, QEvent.DeferredDelete)

    def press_keys(self, *keys):
        """Send `keys`, such as "Space" or "Ctrl+Z", to the focused widget."""
        for key in keys:
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(key))
            self.wait_until_idle()

    def type_text(self, text):
        """Type `text` into the focused widget, as one key event unless it is printable ASCII."""
        if text.isascii() and text.isprintable():
            QTest.keyClicks(QApplication.focusWidget(), text)
        else:
            event = QKeyEvent(QEvent.KeyPress, 0, Qt.NoModifier, text)
            QApplication.sendEvent(QApplication.focusWidget(), event)

    def fill_field(self, field, text):
        """Click `field` and replace its content with `text`."""
        self.click_widget(field)
        self.press_keys("Ctrl+A", "Backspace")
        self.type_text(text)
        self.wait_until_idle()

    def trigger_action(self, action):
        """Trigger the command whose name in the action registry is `action`."""
        self.window.action_registry[action].trigger()
        self.wait_until_idle()

    def advance_training(self, seconds):
        """Advance the training clock by `seconds` of simulated time, at 60 ticks per second."""
        for _ in range(round(seconds * 60)):
            self.session.training_controller.advance_clock(1 / 60)
        self.wait_until_idle()

    def take_steps(self, count):
        self.press_keys("Ctrl+R")
        self.activate_top_window()
        self.type_text(str(count))
        self.click_dialog_button("Ok")

    def map_to_widget(self, x1, x2):
        """Map the data coordinates (`x1`, `x2`) to a pixel position in the plot view."""
        plot_view = self.central_widget.plot_view
        pixel = (
            plot_view.chart.transform.map_to_pixel((x1, x2)) + plot_view.chart.plot_rect.topLeft()
        )
        return pixel * plot_view.ui_style.scale

    def send_event(self, receiver, event):
        QApplication.sendEvent(receiver, event)

    def send_mouse_event(
        self, event_type, widget, position, button=LEFT, buttons=None, modifiers=Qt.NoModifier
    ):
        buttons = button if buttons is None else buttons
        position = QPointF(position)
        self.send_event(
            widget,
            QMouseEvent(
                event_type, position, widget.mapToGlobal(position), button, buttons, modifiers
            ),
        )

    def drag_mouse(self, widget, positions, button=LEFT, modifiers=Qt.NoModifier):
        """Press `button` at the first of `positions`, move through the others, and release."""
        self.send_mouse_event(
            QEvent.MouseButtonPress, widget, positions[0], button, modifiers=modifiers
        )
        for position in positions[1:]:
            self.send_mouse_event(
                QEvent.MouseMove, widget, position, Qt.NoButton, button, modifiers
            )
            QApplication.processEvents()
        self.send_mouse_event(
            QEvent.MouseButtonRelease, widget, positions[-1], button, Qt.NoButton, modifiers
        )
        self.wait_until_idle()

    def click_plot(self, x1, x2, button=LEFT):
        self.drag_mouse(
            self.central_widget.plot_view.viewport(), [self.map_to_widget(x1, x2)], button
        )

    def drag_plot(self, start, end, button=LEFT, modifiers=Qt.NoModifier):
        positions = [self.map_to_widget(*point) for point in np.linspace(start, end, 8).tolist()]
        self.drag_mouse(self.central_widget.plot_view.viewport(), positions, button, modifiers)

    def hover_plot(self, x1, x2):
        self.send_mouse_event(
            QEvent.MouseMove,
            self.central_widget.plot_view.viewport(),
            self.map_to_widget(x1, x2),
            Qt.NoButton,
        )
        self.wait_until_idle()

    def scroll_plot(self, x1, x2, notches):
        position = self.map_to_widget(x1, x2)
        angle_delta = QPoint(0, 120 * notches)
        event = QWheelEvent(
            position,
            position,
            QPoint(),
            angle_delta,
            Qt.NoButton,
            Qt.NoModifier,
            Qt.NoScrollPhase,
            False,
        )
        QApplication.sendEvent(self.central_widget.plot_view.viewport(), event)
        self.wait_until_idle()

    def click_widget(self, widget, position=None, button=LEFT, click=QTest.mouseClick):
        """Click `widget` at `position` (default: center), via its window so that focus moves."""
        top_window = widget.window()
        position = widget.rect().center() if position is None else QPointF(position).toPoint()
        assert widget.isVisible()
        click(top_window.windowHandle(), button, pos=widget.mapTo(top_window, position))
        self.wait_until_idle()

    def drag_slider(self, slider, *values):
        """Drag the handle of `slider` through `values` in order."""
        fractions = [slider.values.index(value) / slider.maximum() for value in values]
        self.drag_mouse(
            slider, [QPointF(7 + fraction * (slider.width() - 14), 10) for fraction in fractions]
        )

    def select_option(self, combo_box, text):
        """Open the popup of `combo_box` and select the item labeled `text`."""
        assert combo_box.isVisible()
        assert combo_box.findText(text) >= 0
        combo_box.showPopup()
        combo_box.view().setCurrentIndex(combo_box.model().index(combo_box.findText(text), 0))
        QTest.keyClick(combo_box.view(), Qt.Key_Return)
        combo_box.hidePopup()
        self.activate_top_window()

    def select_menu_item(self, *texts):
        """Activate the items labeled `texts` in the open menu, one per submenu level."""
        selected_actions = []  # older PySide deletes a submenu when its action is garbage-collected
        for text in texts:
            menu = QApplication.activePopupWidget()
            selected_actions.append(
                action := next(item for item in menu.actions() if item.text() == text)
            )
            menu.setActiveAction(action)
            QTest.keyClick(menu, Qt.Key_Right if action.menu() else Qt.Key_Return)
        self.activate_top_window()

    def open_popup(self, button):
        """Click the `PopupButton` `button` unless its popup is open, and return its content."""
        if not button.is_open:
            self.click_widget(button)
        return button.content

    def open_settings(self):
        return self.open_popup(self.central_widget.training_controls.settings_button)

    def open_gallery(self):
        return self.open_popup(self.central_widget.toolbar.datasets_button)

    def close_popup(self):
        if popup := QApplication.activePopupWidget():
            QTest.keyClick(popup, Qt.Key_Escape)
        self.activate_top_window()

    def enter_learning_rate(self, text):
        """Type `text` into the learning rate field, which restarts a run that has steps."""
        self.fill_field(self.central_widget.training_controls.rate_field, str(text))
        self.press_keys("Return")

    def configure(self, **texts):
        """Enter `texts`, keyed by setting name, in the Settings popup, and continue the run.

        A choice is given by its value, such as "gd", or its text. Ctrl+K sets a fixed rate.
        """
        for name, text in texts.items():
            if name == "lr" and self.scene.settings.has_fixed_learning_rate:
                self.close_popup()
                self.press_keys("Ctrl+K")
                self.type_text(f"lr {text}")
                self.press_keys("Return")
                if self.session.status_message and not self.session.status_message.is_warning:
                    self.session.clear_status()  # the confirmation would hide the run's status
                continue
            field = self.open_settings().fields[name]
            if field.isEditable():
                self.fill_field(field, str(text))
                self.press_keys("Return")
            else:
                self.select_option(field, translate_choice(text))
        self.close_popup()

    def click_dialog_button(self, name):
        """Click the standard button `name`, such as "Save", of the topmost dialog."""
        button_box = self.dialog.findChild(QDialogButtonBox)
        button_box.button(QDialogButtonBox.StandardButton[name]).click()
        self.activate_top_window()

    def enter_file_name(self, path, button="Save"):
        """Enter `path` in the open file dialog and click `button`."""
        self.dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        self.click_dialog_button(button)

    def drop(self, *paths, text=""):
        mime_data = QMimeData()
        mime_data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        if text:
            mime_data.setText(text)
        position = self.window.rect().center()
        drop_actions = Qt.CopyAction | Qt.MoveAction
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            enter_event = QDragEnterEvent(
                position, drop_actions, mime_data, LEFT, Qt.NoModifier
            )  # Qt 6.8 overload
        for event in (
            enter_event,
            QDropEvent(position, drop_actions, mime_data, LEFT, Qt.NoModifier),
        ):
            self.send_event(self.window.windowHandle(), event)
        self.wait_until_idle()

    @property
    def table_view(self):
        """The table view of the selected panel, or of the last staged table."""
        if presented_ids := self.session.presented_panels:
            panel_ids = exclude_primary_panel(reversed(presented_ids))
            views = map(self.central_widget.presentation_panels.get_panel, panel_ids)
            return next(view.table_view for view in views if hasattr(view, "table_view"))
        panel_id = self.session.render_state.selected_panel_id
        return self.central_widget.panel_area.get_view(panel_id).table_view

    def click_cell(self, key):
        self.click_widget(self.table_view.viewport(), self.table_view.get_cell_rect(key).center())

    def type_in_cell(self, key, text):
        self.click_cell(key)
        self.type_text(text)
        self.press_keys("Return")

    def drag_cell(self, key, pixels):
        start = self.table_view.get_cell_rect(key).center()
        positions = [start + QPointF(offset, 0) for offset in np.linspace(0, pixels, 5)]
        self.drag_mouse(self.table_view.viewport(), positions)

    def open_tab(self, panel_id):
        """Select `panel_id` in the panel chooser, and return its view."""
        panel_area = self.central_widget.panel_area
        self.select_option(panel_area.chooser, tr(PANELS[panel_id].title))
        return panel_area.get_view(panel_id)

    def read_table(self):
        """Return the current tab's content: a string per text block and a list per table row."""
        lines = []
        for block in self.table_view.content:
            if isinstance(block, TextBlock):
                lines.append(block.text)
            elif isinstance(block, TableBlock):
                lines += [[cell.text for cell in row.cells] for row in block.rows]
        return lines

    def read_column(self, title):
        """Return the numbers in column `title` of the current tab's table, without the sum."""
        header, *rows = (line for line in self.read_table() if isinstance(line, list))
        return [parse_displayed_number(row[header.index(title)]) for row in rows if row[0] != "Σ"]

    def grab_plot(self):
        return to_rgb_array(self.central_widget.plot_view.grab().toImage())

    def get_color_at(self, x1, x2):
        position = self.map_to_widget(x1, x2)
        return self.grab_plot()[int(position.y()), int(position.x())]

    def close(self):
        for dialog in self.window.findChildren(QDialog):
            dialog.reject()
        if self.window.isVisible():
            self.window.force_close()
            self.qtbot.waitUntil(self.window.isHidden)
        self.window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.DeferredDelete)
