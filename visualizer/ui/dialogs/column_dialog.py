"""Dialog that selects a table's columns and encoding, with a preview of the resulting samples."""

from PySide6.QtWidgets import QDialog, QStackedWidget, QWidget

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.rendering.panels.decision_regions import DecisionRegionsChart
from visualizer.scene.dataset import Dataset
from visualizer.scene.image_shape import format_image_shape
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.scene import Scene
from visualizer.storage.table_files import TableFiles
from visualizer.tables import (
    ColumnIndices,
    ImageColumns,
    SelectedColumns,
    Table,
    extract_points,
    suggest_image_columns,
)
from visualizer.ui.dialogs.encoding_selector import EncodingSelector
from visualizer.ui.dialogs.image_import_page import ImageImportPage
from visualizer.ui.widgets.chart_canvas import ChartCanvas
from visualizer.ui.widgets.controls import (
    ValueComboBox,
    create_column_layout,
    create_container,
    create_dialog_buttons,
    create_label,
    create_row_layout,
)
from visualizer.ui.widgets.legend_widget import LegendWidget
from visualizer.ui.widgets.ui_style import UiStyle
from visualizer.ui.workers import JobScheduler

MAX_PREVIEW_ROWS = 1_500
MAX_PREVIEW_CELLS = 300_000


class ColumnDialog(QDialog):
    """Combo boxes for the x₁, x₂ and label columns, above a scatter plot.

    If the width of the table suggests images, it offers to read the rows as images instead.
    """

    def __init__(
        self, parent: QWidget, ui_style: UiStyle, table: Table, guessed_columns: SelectedColumns
    ) -> None:
        super().__init__(parent)
        self.ui_style = ui_style
        self.table = table
        self.encoding_selector: EncodingSelector | None = None
        titles = (tr("x₁ (horizontal)"), tr("x₂ (vertical)"), tr("Label"))
        self.column_combos = [ValueComboBox(title) for title in titles]
        for combo in self.column_combos:
            combo.value_selected.connect(self._update_preview)
        self.legend = LegendWidget(ui_style)
        self.canvas = ChartCanvas(ui_style, DecisionRegionsChart(ui_style.theme, is_live=True))
        self.canvas.setMinimumSize(ui_style.scale_length(560), ui_style.scale_length(300))
        self.legend.resize(self.canvas.minimumSize())
        legend_policy = self.legend.sizePolicy()
        legend_policy.setRetainSizeWhenHidden(True)
        self.legend.setSizePolicy(legend_policy)
        self.error_label = create_label(role="warning", word_wrap=True)
        buttons = create_dialog_buttons(self, tr("Choose the columns"), "Open", "Cancel")
        self.open_button = buttons.button(buttons.StandardButton.Open)
        column_layouts = [
            create_column_layout(ui_style, create_label(title, "caption"), combo, spacing=2)
            for title, combo in zip(titles, self.column_combos, strict=True)
        ]
        bottom_row = create_row_layout(
            ui_style, create_label(tr("{count:,} rows", count=len(table)), "caption"), buttons
        )
        self.point_page = create_container(
            create_column_layout(
                ui_style,
                create_row_layout(ui_style, *column_layouts, spacing=10),
                self.legend,
                self.canvas,
                spacing=10,
            )
        )
        self.pages = QStackedWidget()
        self.pages.addWidget(self.point_page)
        self.image_page: ImageImportPage | None = None
        self.kind_combo = ValueComboBox(tr("Sample type"))
        self.kind_combo.value_selected.connect(self._update_preview)
        kind_layouts = []
        image_columns: ImageColumns | None
        if isinstance(guessed_columns, ImageColumns):
            image_columns = guessed_columns
            x1, x2, *_ = image_columns.pixels
            guessed_columns = ColumnIndices(x1, x2, image_columns.label)
        else:
            image_columns = suggest_image_columns(table)
        if image_columns:
            self.image_page = ImageImportPage(ui_style, image_columns, self._update_preview)
            self.pages.addWidget(self.image_page)
            image_title = tr("{shape} images", shape=format_image_shape(image_columns.shape))
            self.kind_combo.set_options([(image_title, True), (tr("2D points"), False)], True)
            kind_label = create_label(tr("Sample type"), "caption")
            kind_layouts = [create_column_layout(ui_style, kind_label, self.kind_combo, spacing=2)]
        self.main_layout = create_column_layout(
            ui_style,
            *kind_layouts,
            self.pages,
            self.error_label,
            bottom_row,
            spacing=10,
            margins=(16, 14),
        )
        self.setLayout(self.main_layout)
        self._show_table(table, guessed_columns)

    @property
    def columns(self) -> SelectedColumns:
        if self.image_page and self.kind_combo.current_value:
            return self.image_page.columns
        return self._point_columns

    @property
    def _point_columns(self) -> ColumnIndices:
        return ColumnIndices(*(combo.current_value for combo in self.column_combos))

    def add_encoding_selector(self, files: TableFiles, jobs: JobScheduler) -> None:
        """Add a combo box that rereads `files` in another encoding, scheduled on `jobs`."""
        self.encoding_selector = EncodingSelector(self.ui_style, self.table, files, jobs)
        self.encoding_selector.read_started.connect(lambda: self.open_button.setEnabled(False))
        self.encoding_selector.table_read.connect(
            lambda table: self._show_table(table, self._point_columns)
        )
        self.encoding_selector.read_failed.connect(self._show_read_error)
        self.finished.connect(self.encoding_selector.stop)
        self.main_layout.insertWidget(0, self.encoding_selector)
        self.setTabOrder(self.encoding_selector.combo, self.column_combos[0])
        self.encoding_selector.combo.setFocus()
        # Shrink the preview, so that the dialog still fits a small screen.
        self.canvas.setMinimumHeight(self.ui_style.scale_length(240))
        self.setWindowTitle(tr("Choose the encoding and the columns"))

    def _show_table(self, table: Table, columns: ColumnIndices) -> None:
        self.table = table
        all_options = list(zip(table.column_names, range(len(table.column_names)), strict=True))
        numeric_options = [
            option
            for option, is_numeric in zip(all_options, table.numeric_mask, strict=True)
            if is_numeric
        ]
        for combo, options, index in zip(
            self.column_combos,
            (numeric_options, numeric_options, all_options),
            columns,
            strict=True,
        ):
            combo.set_options(options, index)
            combo.setEnabled(True)
        self._update_preview()

    def _show_read_error(self, message: str) -> None:
        for combo in self.column_combos:
            combo.setEnabled(False)
        self._show_scene(Scene.from_dataset(Dataset.create_empty()), message)

    def _update_preview(self) -> None:
        if self.image_page and self.kind_combo.current_value:
            self.pages.setCurrentWidget(self.image_page)
            message = self.image_page.show_table(self.table)
            self._show_message(message, can_open=not message)
            return
        self.pages.setCurrentWidget(self.point_page)
        # Every cell of a sampled row is split, so a wide table has fewer preview rows.
        row_limit = min(MAX_PREVIEW_ROWS, MAX_PREVIEW_CELLS // len(self.table.columns))
        try:
            points = extract_points(self.table, self._point_columns, limit=row_limit)
        except InputError as error:
            scene = Scene.from_dataset(Dataset.create_empty())
            message = str(error)
        else:
            # A sample's count of skipped rows would be misleading.
            is_complete = len(self.table) <= row_limit
            scene = Scene.from_dataset(points.dataset)
            message = points.warning if is_complete else ""
        self._show_scene(scene, message)

    def _show_message(self, message: str, can_open: bool) -> None:
        self.open_button.setEnabled(can_open)
        self.error_label.setText(message)
        self.error_label.setVisible(bool(message))

    def _show_scene(self, scene: Scene, message: str) -> None:
        self._show_message(message, can_open=len(scene.dataset) > 0)
        self.canvas.update_view(RenderState(scene))
        self.legend.update_from_chart(self.canvas.chart)
        self.legend.setVisible(len(scene.dataset) > 0)
