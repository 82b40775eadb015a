"""The page of the column dialog that previews a table's rows as images."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.model.array_types import FloatArray
from visualizer.tables import ImageColumns, Table, extract_points
from visualizer.ui.widgets.controls import create_check_box, create_column_layout, create_label
from visualizer.ui.widgets.ui_style import UiStyle

GRID_ROWS = 3
GRID_COLUMNS = 6
THUMBNAIL_SIDE = 72
MAX_PREVIEW_CELLS = 50_000


class ImageImportPage(QWidget):
    """Thumbnails of sampled rows with their labels, and a check box for the pixel order."""

    def __init__(
        self, ui_style: UiStyle, columns: ImageColumns, on_change: Callable[[], None]
    ) -> None:
        super().__init__()
        self._columns = columns
        self._thumbnail_side = ui_style.scale_length(THUMBNAIL_SIDE)
        self.column_major_box = create_check_box(
            tr("Column-major order (MATLAB)"),
            tr("Select this if the images appear mirrored and rotated."),
            lambda _: on_change(),
        )
        self.summary_label = create_label(role="caption")
        self.thumbnails = [QLabel() for _ in range(GRID_ROWS * GRID_COLUMNS)]
        self.captions = [create_label() for _ in self.thumbnails]
        grid = QGridLayout()
        for index, (thumbnail, caption) in enumerate(
            zip(self.thumbnails, self.captions, strict=True)
        ):
            row, column = divmod(index, GRID_COLUMNS)
            thumbnail.setFixedSize(self._thumbnail_side, self._thumbnail_side)
            caption.setFixedWidth(self._thumbnail_side)
            caption.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
            grid.addWidget(thumbnail, 2 * row, column)
            grid.addWidget(caption, 2 * row + 1, column)
        self.setLayout(
            create_column_layout(
                ui_style, self.summary_label, grid, self.column_major_box, spacing=10
            )
        )

    @property
    def columns(self) -> ImageColumns:
        return self._columns._replace(is_column_major=self.column_major_box.isChecked())

    def show_table(self, table: Table) -> str:
        """Show a sample of the rows of `table`. Return the error that prevents it, or ""."""
        label_name = table.column_names[self._columns.label]
        self.summary_label.setText(tr("Label column: {name}", name=label_name))
        row_limit = min(len(self.thumbnails), MAX_PREVIEW_CELLS // len(self._columns.pixels))
        try:
            dataset = extract_points(table, self.columns, limit=row_limit).dataset
        except InputError as error:
            return str(error)
        low, high = dataset.value_range
        for thumbnail, caption, image, label in zip(
            self.thumbnails, self.captions, dataset.images, dataset.labels, strict=False
        ):
            thumbnail.setPixmap(self._create_pixmap((image - low) / (high - low or 1)))
            caption.setText(
                caption.fontMetrics().elidedText(
                    dataset.class_names[label], Qt.TextElideMode.ElideRight, self._thumbnail_side
                )
            )
        return ""

    def _create_pixmap(self, image: FloatArray) -> QPixmap:
        """Return a thumbnail of `image`, whose values are from 0 to 1."""
        height, width = image.shape[:2]
        rgb = np.broadcast_to(np.atleast_3d(np.rint(255 * image)), (height, width, 3))
        data = rgb.astype(np.uint8).tobytes()
        qt_image = QImage(data, width, height, 3 * width, QImage.Format.Format_RGB888)
        side = self._thumbnail_side
        return QPixmap.fromImage(qt_image.scaled(side, side, Qt.AspectRatioMode.KeepAspectRatio))
