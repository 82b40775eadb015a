"""The thumbnails of the built-in datasets, and the controls that regenerate the selected one."""

from dataclasses import astuple, replace
from functools import cache
from typing import Any

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QGridLayout, QToolButton, QWidget

from visualizer.common.i18n import tr
from visualizer.common.number_formatting import MISSING_VALUE_TEXT
from visualizer.rendering.chart import ViewTransform
from visualizer.rendering.drawing import fill_rounded_rect
from visualizer.rendering.panels.images.thumbnails import paint_dataset_thumbnail
from visualizer.rendering.theme import Theme
from visualizer.scene.dataset import Dataset, DatasetKind
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.view_range import ViewRange
from visualizer.storage.builtin_datasets import BLOB_DATASETS, DATASETS, MAX_NOISE, make_dataset
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import ActionRegistry
from visualizer.ui.widgets.controls import (
    STRETCH,
    DiscreteSlider,
    create_button,
    create_column_layout,
    create_container,
    create_label,
    create_row_layout,
    create_separator,
    set_description,
)
from visualizer.ui.widgets.ui_style import UiStyle

COLUMN_COUNT = 4
THUMBNAIL_SIZE = (64, 48)
BUTTON_SIZE = (82, 76)
VALUE_LABEL_WIDTH = 64
POINT_COUNTS = (10, 20, 30, 60, 90, 120, 150, 200, 300, 600, 1000, 3000, 10_000, 100_000, 1_000_000)
NOISE_LEVELS = tuple(tenth / 10 for tenth in range(round(MAX_NOISE * 10) + 1))
MAX_SYNCHRONOUS_POINTS = 20_000


class DatasetGallery(QWidget):
    """The content of the Datasets popup: a grid of thumbnails above the parameter sliders."""

    def __init__(self, ui_style: UiStyle, session: Session, actions: ActionRegistry) -> None:
        super().__init__()
        self.ui_style = ui_style
        self.session = session
        self.workspace = session.workspace
        self._display_key: object = None
        self.buttons = {
            name: self._create_thumbnail_button(name, actions)
            for name in DATASETS
            if _get_thumbnail_name(name) == name
        }
        grid = QGridLayout()
        grid.setSpacing(0)
        for index, thumbnail in enumerate(self.buttons.values()):
            grid.addWidget(thumbnail, *divmod(index, COLUMN_COUNT))
        self.count_label = create_label()
        self.noise_label = create_label()
        self.class_count_label = create_label()
        self.parameter_controls = create_container(self._create_parameter_layout())
        self.setLayout(
            create_column_layout(
                ui_style, grid, create_separator(ui_style), self.parameter_controls, spacing=10
            )
        )

    def update_view(self, state: RenderState) -> None:
        parameters = state.scene.dataset_parameters
        point_count = len(state.scene.dataset)
        class_count = len(state.current_scene.dataset.classes)
        for name, thumbnail in self.buttons.items():
            thumbnail.setChecked(
                parameters is not None and _get_thumbnail_name(parameters.name) == name
            )
        if self._display_key == (parameters, point_count, class_count):
            return
        self._display_key = parameters, point_count, class_count
        is_synthetic = parameters is not None and DATASETS[parameters.name].is_synthetic
        self.parameter_controls.setEnabled(is_synthetic)
        self.hint_label.setText("" if is_synthetic else tr("For generated datasets only"))
        has_class_count = parameters is not None and parameters.name in BLOB_DATASETS.values()
        self.class_count_slider.setEnabled(has_class_count)
        set_description(
            self.class_count_slider,
            tr("Number of clusters")
            if has_class_count
            else tr("This dataset has a fixed number of classes."),
        )
        self.class_count_slider.select_value(class_count)
        self.class_count_label.setText(str(class_count))
        self.count_slider.select_value(point_count)
        self.count_label.setText(f"{point_count:,}")
        if parameters and is_synthetic:
            self.noise_slider.select_value(parameters.noise)
            self.noise_slider.setTracking(point_count <= MAX_SYNCHRONOUS_POINTS)
            self.noise_label.setText(f"{parameters.noise:.1f}")
        else:
            self.noise_label.setText(MISSING_VALUE_TEXT)

    def _create_parameter_layout(self) -> QGridLayout:
        ui_style = self.ui_style
        self.class_count_slider = DiscreteSlider(
            tr("Classes"),
            "",
            list(BLOB_DATASETS),
            lambda count: self._regenerate_dataset(name=BLOB_DATASETS[count]),
        )
        self.count_slider = DiscreteSlider(
            tr("Points"),
            tr("Total number of points"),
            POINT_COUNTS,
            lambda count: self._regenerate_dataset(count=count),
        )
        self.count_slider.setTracking(False)
        self.count_slider.sliderMoved.connect(
            lambda index: self.count_label.setText(f"{POINT_COUNTS[index]:,}")
        )
        self.noise_slider = DiscreteSlider(
            tr("Noise"),
            tr("Spread of the points, relative to the default"),
            NOISE_LEVELS,
            lambda noise: self._regenerate_dataset(noise=noise),
        )
        self.noise_slider.sliderPressed.connect(self.workspace.start_gesture)
        self.noise_slider.sliderReleased.connect(self.workspace.end_gesture)
        self.shuffle_button = create_button(
            ui_style,
            tr("Resample"),
            tr("Generate the points with a new random seed"),
            self._increment_seed,
            "shuffle",
        )
        self.hint_label = create_label(role="caption")
        layout = QGridLayout()
        layout.setContentsMargins(ui_style.scale_length(8), 0, ui_style.scale_length(8), 0)
        layout.setHorizontalSpacing(ui_style.scale_length(12))
        layout.setColumnMinimumWidth(2, ui_style.scale_length(VALUE_LABEL_WIDTH))
        layout.setColumnStretch(1, 1)
        for row, (slider, value_label) in enumerate(
            (
                (self.class_count_slider, self.class_count_label),
                (self.count_slider, self.count_label),
                (self.noise_slider, self.noise_label),
            )
        ):
            layout.addWidget(create_label(slider.accessibleName()), row, 0)
            layout.addWidget(slider, row, 1)
            layout.addWidget(value_label, row, 2, Qt.AlignmentFlag.AlignRight)
        footer = create_row_layout(ui_style, self.hint_label, STRETCH, self.shuffle_button)
        layout.addLayout(footer, layout.rowCount(), 0, 1, 3)
        return layout

    def _create_thumbnail_button(self, name: str, actions: ActionRegistry) -> QToolButton:
        def open_dataset() -> None:
            self.window().hide()  # the popup covers the plot
            actions[f"data_{name}"].trigger()

        ui_style = self.ui_style
        description = tr(DATASETS[name].description)
        thumbnail = create_button(ui_style, _get_caption(name), description, open_dataset)
        thumbnail.setObjectName("thumbnail")
        thumbnail.setCheckable(True)
        thumbnail.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        resolution = ui_style.scale * self.devicePixelRatioF()
        thumbnail.setIcon(QIcon(_render_thumbnail(name, ui_style.theme, resolution)))
        thumbnail.setIconSize(QSize(*map(ui_style.scale_length, THUMBNAIL_SIZE)))
        thumbnail.setFixedSize(*map(ui_style.scale_length, BUTTON_SIZE))
        return thumbnail

    def _increment_seed(self) -> None:
        if parameters := self.workspace.scene.dataset_parameters:
            self._regenerate_dataset(seed=parameters.seed + 1)

    def _regenerate_dataset(self, **changes: Any) -> None:
        if not (previous_parameters := self.workspace.scene.dataset_parameters):
            return
        parameters = replace(previous_parameters, **changes)
        title = tr(DATASETS[parameters.name].title)

        def apply_dataset(dataset: Dataset) -> None:
            current_parameters = self.workspace.scene.dataset_parameters
            if not current_parameters or current_parameters.name != previous_parameters.name:
                return
            if self.workspace.dataset_editor.regenerate_points(dataset, parameters, title):
                self.session.show_status(
                    tr("The points were regenerated. Undo restores your edits.")
                )

        self.session.jobs.submit(
            lambda _: make_dataset(*astuple(parameters)),
            apply_dataset,
            owner=self.session,  # the result must survive a rebuild of the widgets
            description=tr("Generating points…"),
            run_synchronously=(parameters.count or 0) <= MAX_SYNCHRONOUS_POINTS,
        )


def _get_thumbnail_name(name: str) -> str:
    """Return the dataset whose thumbnail represents `name`. The blob datasets use one."""
    return BLOB_DATASETS[3] if name in BLOB_DATASETS.values() else name


def _get_caption(name: str) -> str:
    return tr("Clusters") if name in BLOB_DATASETS.values() else tr(DATASETS[name].title)


@cache
def _render_thumbnail(name: str, theme: Theme, resolution: float) -> QPixmap:
    dataset = make_dataset(name)
    width, height = THUMBNAIL_SIZE
    pixmap = QPixmap(round(width * resolution), round(height * resolution))
    pixmap.fill(QColor(0, 0, 0, 0))
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(resolution, resolution)
        fill_rounded_rect(painter, QRectF(0, 0, width, height), QColor(theme.border), 5)
        fill_rounded_rect(painter, QRectF(1, 1, width - 2, height - 2), QColor(theme.background), 4)
        if dataset.kind is DatasetKind.IMAGES:
            paint_dataset_thumbnail(painter, QRectF(3, 3, width - 6, height - 6), dataset, theme)
        else:
            _paint_points(painter, dataset)
    return pixmap


def _paint_points(painter: QPainter, dataset: Dataset) -> None:
    view = ViewRange.from_dataset(dataset)
    if dataset.equal_axes:
        view = view.expand_to_aspect_ratio(*THUMBNAIL_SIZE)
    transform = ViewTransform(view, *THUMBNAIL_SIZE)
    for label, point_class in enumerate(dataset.classes):
        painter.setBrush(QColor(point_class.color))
        for x, y in transform.to_pixels(dataset.xy[:, dataset.labels == label]).T.tolist():
            painter.drawEllipse(QRectF(x - 1.2, y - 1.2, 2.4, 2.4))
