"""Form for the page options of an exported figure: panels, size, title, background and format."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QFormLayout, QGridLayout, QLineEdit, QSpinBox

from visualizer.common.i18n import mark_for_translation, tr
from visualizer.common.limits import MAX_IMAGE_SIDE
from visualizer.common.paper_sizes import PAPER_SIZES
from visualizer.export.animation import GIF_SIZE
from visualizer.export.formats import MIN_IMAGE_SIDE
from visualizer.export.hidden_parts import can_embed_scene
from visualizer.export.page import PageOptions
from visualizer.export.page_values import DEFAULT_PAGE, deserialize_page, serialize_page
from visualizer.rendering.plot_layers.style import PlotStyle
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.panels import PLOT_PARTS, get_exportable_ids
from visualizer.storage.embedded_scenes import EMBEDDING_FORMATS
from visualizer.ui.dialogs.export_panel_selector import PanelSelector
from visualizer.ui.preferences import Preferences
from visualizer.ui.widgets.controls import (
    STRETCH,
    ValueComboBox,
    create_check_box,
    create_container,
    create_label,
    create_row_layout,
    describe_widget,
)
from visualizer.ui.widgets.text_field import IntegerSpinBox
from visualizer.ui.widgets.ui_style import UiStyle

CHECK_BOX_COLUMN_COUNT = 2


class PagePreset(NamedTuple):
    """A named page size."""

    title: str
    page: PageOptions


PRESETS = frozendict(
    {
        "slide": PagePreset(mark_for_translation("Slide, 16:9"), PageOptions()),
        "square": PagePreset(mark_for_translation("Square"), PageOptions((1600, 1600))),
        # 3.5 inches wide, with text of about 8 points.
        "column": PagePreset(
            mark_for_translation("Paper column"), PageOptions((1050, 1400), scale=2.7, dpi=300)
        ),
        "a4": PagePreset(mark_for_translation("A4 page"), deserialize_page(PAPER_SIZES["A4"])),
        "letter": PagePreset(
            mark_for_translation("Letter page"), deserialize_page(PAPER_SIZES["Letter"])
        ),
        "custom": PagePreset(mark_for_translation("Custom"), PageOptions()),
    }
)


class ExportForm(QFormLayout):
    """Edits a `PageOptions` and the output format, and emits `changed` after every edit.

    The form holds the common rows. The others are in `advanced_widget`, which the caller lays out.
    """

    changed = Signal()

    def __init__(self, ui_style: UiStyle, dataset_kind: DatasetKind) -> None:
        super().__init__()
        self._has_plot_parts = dataset_kind is DatasetKind.POINTS
        self._base_page = PageOptions()  # supplies the options that have no field
        self._advanced_form = QFormLayout()
        self._advanced_form.setContentsMargins(0, 0, 0, 0)
        self.advanced_widget = create_container(self._advanced_form)
        for form in (self, self._advanced_form):
            form.setSpacing(ui_style.scale_length(8))
            form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

        self.panel_selector = PanelSelector(ui_style, dataset_kind)
        self.panel_selector.changed.connect(self._notify_changed)
        self.addRow(tr("Panels"), self.panel_selector)
        presets = [(tr(preset.title), name) for name, preset in PRESETS.items()]
        self.preset_combo = _add_combo_row(self, tr("Size"), presets, self._apply_preset_size)
        formats = {"PNG": "png", "SVG": "svg", "PDF": "pdf", tr("GIF of the training run"): "gif"}
        self.format_combo = _add_combo_row(
            self, tr("Format"), formats.items(), self._apply_preset_size
        )
        self._add_advanced_rows(ui_style)

        # `editable` is not persisted: one export must not make the next one reveal its answer.
        self._persisted_check_boxes = {
            "legend": self.legend_check_box,
            "origin_axes": self.origin_axes_check_box,
        }
        self._persisted_combos = {
            "preset": self.preset_combo,
            "background": self.background_combo,
            "format": self.format_combo,
        }

    @property
    def page(self) -> PageOptions:
        preset_page = (
            self._base_page
            if self.preset_combo.current_value == "custom"
            else PRESETS[self.preset_combo.current_value].page
        )
        size = self.size_fields[0].value(), self.size_fields[1].value()
        return replace(
            preset_page,
            size=size,
            scale=preset_page.scale * size[0] / preset_page.size[0]
            if preset_page.scale
            else preset_page.scale,
            panels=self.panel_selector.panel_ids,
            hidden_parts=self._hidden_parts,
            monochrome=self.color_combo.current_value,
            origin_axes=self.origin_axes_check_box.isChecked(),
            embed_scenes=self.embed_check_box.isChecked() and self._can_embed_scene,
            plot_only=self._base_page.plot_only,
            exact_view=self._base_page.exact_view,
            title=self.title_field.text().strip(),
            legend=self.legend_check_box.isChecked(),
            background=self.background_combo.current_value,
        )

    @property
    def has_advanced_options(self) -> bool:
        """Whether a field of `advanced_widget` differs from its default."""
        page = self.page
        preset_name = self.preset_combo.current_value
        default_page = replace(
            PRESETS[preset_name].page, size=page.size, scale=page.scale, panels=page.panels
        )
        return preset_name == "custom" or page != default_page

    def align_labels(self) -> None:
        """Give the labels of the common and the advanced rows one width."""
        labels = [
            label
            for form in (self, self._advanced_form)
            for row in range(form.rowCount())
            if (item := form.itemAt(row, QFormLayout.ItemRole.LabelRole))
            and (label := item.widget())
        ]
        width = max(label.sizeHint().width() for label in labels)
        for label in labels:
            label.setMinimumWidth(width)

    @property
    def _hidden_parts(self) -> tuple[str, ...]:
        return tuple(
            name for name, check_box in self.part_check_boxes.items() if not check_box.isChecked()
        )

    @property
    def _can_embed_scene(self) -> bool:
        return self.format_combo.current_value in EMBEDDING_FORMATS and can_embed_scene(
            PlotStyle(self._hidden_parts)
        )

    def set_page(self, page: PageOptions) -> None:
        """Fill the fields from `page`, and select the custom size."""
        self._base_page = page
        self.panel_selector.select_panels(page.panels)
        self._set_hidden_parts(page.hidden_parts)
        for name, check_box in (
            self._persisted_check_boxes | {"editable": self.embed_check_box}
        ).items():
            check_box.setChecked(serialize_page(page)[name])
        self.title_field.setText(page.title)
        self.color_combo.select_value(page.monochrome)
        self.background_combo.select_value(page.background)
        self._set_size(*page.size)
        self._select_custom_preset()

    def apply_preset(self, preset: str, panels: tuple[str, ...]) -> None:
        """Select the `PRESETS` entry named `preset`, and check the IDs in `panels`."""
        self._base_page = PageOptions()
        self.panel_selector.select_panels(panels)
        self._exclude_loss_if_answer_hidden()
        self.preset_combo.select_value(preset)
        self._apply_preset_size()

    def select_format(self, extension: str) -> None:
        """Select the format for the file `extension`, such as "png", and update the size."""
        self.format_combo.select_value(extension)
        self._apply_preset_size()

    def load_preferences(self, preferences: Preferences) -> None:
        """Fill the fields from the last export recorded in `preferences`."""
        get = preferences.get
        for name, combo in self._persisted_combos.items():
            combo.select_value(get(f"export/{name}", ""))
        for name, check_box in self._persisted_check_boxes.items():
            check_box.setChecked(get(f"export/{name}", serialize_page(DEFAULT_PAGE)[name]))
        self.color_combo.select_value(get("export/monochrome", False))
        # Release 1.0.0 stored a flag for each panel, and no order.
        checked_ids = [
            name
            for name in get_exportable_ids()
            if get(f"export/{name}", name in PageOptions.panels)
        ]
        self.panel_selector.select_panels(get("export/order", " ".join(checked_ids)).split())
        self._set_hidden_parts(get("export/hide", "").split())
        self.title_field.setText(get("export/title", ""))
        self._set_size(
            get("export/width", PageOptions.size[0]), get("export/height", PageOptions.size[1])
        )
        self._apply_preset_size()

    def save_preferences(self, preferences: Preferences) -> None:
        """Record the fields in `preferences` for the next export."""
        page = self.page
        values: dict[str, object] = {
            name: check_box.isChecked() for name, check_box in self._persisted_check_boxes.items()
        }
        values |= {name: combo.current_value for name, combo in self._persisted_combos.items()}
        values |= {"title": page.title, "width": page.size[0], "height": page.size[1]}
        values["monochrome"] = page.monochrome
        values |= {"order": " ".join(page.panels), "hide": " ".join(page.hidden_parts)}
        for name, value in values.items():
            preferences.set(f"export/{name}", value)

    def _add_advanced_rows(self, ui_style: UiStyle) -> None:
        form = self._advanced_form
        self.title_field = QLineEdit()
        describe_widget(self.title_field, tr("Title"))
        self.title_field.textChanged.connect(self._notify_changed)
        form.addRow(tr("Title"), self.title_field)

        self.part_check_boxes = {
            name: create_check_box(tr(title), "", partial(self._on_part_toggled, name))
            for name, title in PLOT_PARTS.items()
            if self._has_plot_parts
        }
        self._set_hidden_parts(())
        self.legend_check_box = create_check_box(tr("Legend"), "", self._notify_changed)
        self.origin_axes_check_box = create_check_box(
            tr("Axes through the origin"), "", self._notify_changed
        )
        self.embed_check_box = create_check_box(
            tr("Embed scene data"),
            tr(
                "A PNG or SVG then opens as a scene. It contains the data and the answer, "
                "so every part but the grid must be included"
            ),
            self._notify_changed,
        )
        check_boxes = [*self.part_check_boxes.values(), self.legend_check_box]
        check_boxes += [self.origin_axes_check_box] if self._has_plot_parts else []
        grid = QGridLayout()
        grid.setVerticalSpacing(form.spacing() // 2)
        for index, check_box in enumerate([*check_boxes, self.embed_check_box]):
            grid.addWidget(check_box, *divmod(index, CHECK_BOX_COLUMN_COUNT))
        form.addRow(tr("Include"), grid)

        self.color_combo = _add_combo_row(
            form,
            tr("Colors"),
            [(tr("Full color"), False), (tr("Monochrome"), True)],
            self._notify_changed,
        )
        backgrounds = {tr("Light"): "light", tr("Dark"): "dark", tr("Transparent"): "transparent"}
        self.background_combo = _add_combo_row(
            form, tr("Background"), backgrounds.items(), self._notify_changed
        )
        self.size_fields = [
            self._create_size_field(tr("Width in pixels")),
            self._create_size_field(tr("Height in pixels")),
        ]
        form.addRow(
            tr("Pixels"),
            create_row_layout(
                ui_style, self.size_fields[0], create_label("×"), self.size_fields[1], STRETCH
            ),
        )

    def _on_part_toggled(self, name: str, _: bool) -> None:
        if name in ("regions", "boundaries"):
            self._exclude_loss_if_answer_hidden()
        self._notify_changed()

    def _exclude_loss_if_answer_hidden(self) -> None:
        """Uncheck the loss curve, which would reveal a hidden answer, as the command line does.

        The user can check it again afterward.
        """
        panel_ids = self.panel_selector.panel_ids
        if self.page.plot_style.is_answer_hidden and "plane" in panel_ids:
            self.panel_selector.select_panels(name for name in panel_ids if name != "loss")

    def _set_hidden_parts(self, names: Collection[str]) -> None:
        for name, check_box in self.part_check_boxes.items():
            check_box.setChecked(name not in names)

    def _create_size_field(self, title: str) -> QSpinBox:
        field = IntegerSpinBox(title, MIN_IMAGE_SIDE, MAX_IMAGE_SIDE)
        field.valueChanged.connect(self._select_custom_preset)
        return field

    def _set_size(self, *size: int) -> None:
        for field, side in zip(self.size_fields, size, strict=True):
            with QSignalBlocker(field):
                field.setValue(side)

    def _apply_preset_size(self) -> None:
        if self.preset_combo.current_value != "custom":
            size_factor = (
                GIF_SIZE[0] / PageOptions.size[0] if self.format_combo.current_value == "gif" else 1
            )
            size = PRESETS[self.preset_combo.current_value].page.size
            self._set_size(*(round(side * size_factor) for side in size))
        self._notify_changed()

    def _select_custom_preset(self) -> None:
        self.preset_combo.select_value("custom")
        self._notify_changed()

    def _notify_changed(self, *_: object) -> None:
        if not can_embed_scene(PlotStyle(self._hidden_parts)):
            self.embed_check_box.setChecked(False)
        self.embed_check_box.setEnabled(self._can_embed_scene)
        self.changed.emit()


def _add_combo_row(
    form: QFormLayout,
    title: str,
    options: Iterable[tuple[str, object]],
    on_selected: Callable[[], None],
) -> ValueComboBox:
    combo = ValueComboBox(title)
    combo.set_options(options)
    combo.value_selected.connect(on_selected)
    form.addRow(title, combo)
    return combo
