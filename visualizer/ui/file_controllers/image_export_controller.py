"""Image output from the window: the clipboard, screenshots and the export dialog."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QWidget

from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.file_io import open_atomic_writer
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_IMAGE_SIDE
from visualizer.export import formats
from visualizer.export.page import PageOptions
from visualizer.export.panel_layout import PLOT_WIDTH_FRACTION
from visualizer.export.png import encode_png
from visualizer.rendering.application import get_application
from visualizer.rendering.table_content.blocks import TableContent, format_as_tsv
from visualizer.rendering.table_content.layout import TableContentLayout
from visualizer.rendering.theme import LIGHT_THEME
from visualizer.scene.panels import adapt_panel_ids, get_exportable_ids
from visualizer.scene.scene import Scene
from visualizer.ui.dialogs.export_dialog import ExportDialog
from visualizer.ui.file_controllers.save_controller import SaveController
from visualizer.ui.session import Session
from visualizer.ui.widgets.ui_style import UiStyle
from visualizer.ui.workers import JobQueue

COPY_PIXEL_RATIO = 2
TABLE_WIDTH = 400
TABLE_MARGIN = 10


@dataclass(frozen=True)
class ImageExportController:
    """Implements the commands that copy or export an image."""

    window: QWidget
    ui_style: UiStyle
    session: Session
    save_controller: SaveController
    get_plot_view: Callable[[], QWidget]
    get_table_content: Callable[[], TableContent]  # returns the content of the open tab

    def copy_figure(self) -> None:
        """Copy the plot and loss curve to the clipboard, at twice the screen resolution."""
        scene = self.session.workspace.scene
        source_widget = self.get_plot_view()
        has_loss_curve = scene.run.last_step > 0
        panels = PageOptions.panels if has_loss_curve else ("plane",)
        if source_widget.isHidden():  # an image dataset, or presented panels without the plot
            exportable_ids = get_exportable_ids()
            panels = tuple(
                panel_id
                for panel_id in self.session.presented_panels or panels
                if panel_id in exportable_ids
            )
            source_widget = self.window
            has_loss_curve = False
        if not panels:
            raise InputError(tr("No figure is visible. Copy the table instead."))
        width = source_widget.width() / (PLOT_WIDTH_FRACTION if has_loss_curve else 1)
        height = source_widget.height()
        width = max(width, 1.2 * height) if has_loss_curve else width
        pixel_ratio = min(
            COPY_PIXEL_RATIO * source_widget.devicePixelRatioF(), MAX_IMAGE_SIDE / width
        )
        size = round(width * pixel_ratio), round(height * pixel_ratio)
        page = PageOptions(size, adapt_panel_ids(panels, scene.dataset.kind))
        self.copy_image(partial(formats.render_image, [scene], page))

    def copy_image(self, render: Callable[[], QImage]) -> None:
        """Call `render` on the export queue, and copy its result to the clipboard."""

        def copy_to_clipboard(image: QImage) -> None:
            get_application().clipboard().setImage(image)
            self.session.show_status(tr("The image is on the clipboard."))

        self.session.jobs.submit(
            lambda _: render(),
            copy_to_clipboard,
            owner=self.session,
            queue=JobQueue.EXPORT,
            description=tr("Exporting…"),
            must_finish=True,
        )

    def copy_table(self) -> None:
        """Copy the open tab's table to the clipboard as an image."""
        layout = TableContentLayout(self.get_table_content(), TABLE_WIDTH, LIGHT_THEME)
        pixel_ratio = COPY_PIXEL_RATIO * self.window.devicePixelRatioF()
        sides = (layout.width, layout.height)
        width, height = (math.ceil((side + 2 * TABLE_MARGIN) * pixel_ratio) for side in sides)
        image = QImage(width, height, QImage.Format.Format_RGB32)
        image.fill(QColor(LIGHT_THEME.background))
        with QPainter(image) as painter:
            painter.scale(pixel_ratio, pixel_ratio)
            painter.translate(TABLE_MARGIN, TABLE_MARGIN)
            layout.paint(painter)
        get_application().clipboard().setImage(image)
        self.session.show_status(tr("The table is on the clipboard."))

    def copy_table_text(self) -> None:
        """Copy the open tab's table to the clipboard as tab-separated text."""
        get_application().clipboard().setText(format_as_tsv(self.get_table_content()))
        self.session.show_status(tr("The table is on the clipboard."))

    def show_export_dialog(self, select_screenshot: bool = False) -> None:
        dialog = ExportDialog(self.window, self.ui_style, self.session, self)
        if select_screenshot:
            dialog.select_screenshot()
        dialog.open()

    def export_screenshot(self, image: QImage, path: Path) -> None:
        """Write `image` to `path` as a PNG file, on the export queue."""

        def write_png(output_path: Path, progress: ProgressCallback) -> None:
            with open_atomic_writer(output_path) as file:
                file.write(encode_png(image))

        self.save_controller.export(write_png, path)

    def export_figure(self, scenes: Sequence[Scene], page: PageOptions, path: Path) -> None:
        """Write `scenes` to `path` with the `page` options, on the export queue."""
        self.save_controller.export(partial(formats.export_figure, scenes, page), path)
