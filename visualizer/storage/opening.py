"""Opens a SOURCE argument: a scene file, an editable image, a table or a dataset name."""

import os
from dataclasses import astuple, replace
from pathlib import Path
from typing import NamedTuple

from visualizer import tables
from visualizer.common.errors import InputError, ProgressCallback, ignore_progress
from visualizer.common.file_io import read_file, read_standard_input
from visualizer.common.i18n import tr
from visualizer.model.training.settings import SETTING_SPECS, Settings
from visualizer.scene.dataset import Dataset
from visualizer.scene.editing.document import Document
from visualizer.scene.image_shape import ImageShape, format_image_shape
from visualizer.scene.scene import DatasetParameters, Scene
from visualizer.storage import embedded_scenes, scene_file
from visualizer.storage.builtin_datasets import DATASETS, make_dataset
from visualizer.storage.result_headers import has_losses_header, has_weights_header

DEFAULT_DATASET = "blobs3"
STANDARD_INPUT = "-"


class ColumnSelection(NamedTuple):
    """The columns to import, each by name or 1-based number. None infers the column."""

    x1: str | None = None
    x2: str | None = None
    label: str | None = None
    image_shape: ImageShape | None = None  # if set, the other numeric columns are pixels


class OpenResult(NamedTuple):
    """An opened document, with the columns and warnings of a table import."""

    document: Document
    columns: tuple[str, str, str]
    skipped_row_count: int = 0
    warning: str = ""
    is_table: bool = False

    @property
    def scene(self) -> Scene:
        return self.document.scene

    @property
    def columns_message(self) -> str:
        x1, x2, label = self.columns
        if shape := self.scene.dataset.image_shape:
            return tr(
                "{first} to {last} are the pixels of {shape} images, and the label is {label}.",
                first=x1,
                last=x2,
                shape=format_image_shape(shape),
                label=label,
            )
        return tr("x₁ is {x1}, x₂ is {x2} and the label is {label}.", x1=x1, x2=x2, label=label)

    @classmethod
    def from_document(cls, document: Document) -> OpenResult:
        names = document.scene.dataset.input_names
        return cls(document, (names[0], names[-1], "label"))

    @classmethod
    def from_import(cls, points: tables.ImportResult, title: str, settings: Settings) -> OpenResult:
        scene = Scene.from_dataset(points.dataset, settings, title)
        return cls(
            Document(scene), points.columns, points.skipped_row_count, points.warning, is_table=True
        )


def create_dataset_scene(parameters: DatasetParameters, settings: Settings | None = None) -> Scene:
    """Create a scene of a built-in dataset. `settings` defaults to that dataset's own."""
    dataset = make_dataset(*astuple(parameters))
    builtin = DATASETS[parameters.name]
    scene = Scene.from_dataset(dataset, settings or builtin.default_settings, tr(builtin.title))
    return replace(scene, dataset_parameters=parameters)


def get_import_settings(dataset: Dataset) -> Settings:
    """Return the settings with which the window opens an imported `dataset`.

    Images get those of `digits`, with λ scaled to their range, since unpenalized weights are noise.
    """
    if not dataset.image_shape:
        return Settings()
    settings = DATASETS["digits"].default_settings
    low, high = dataset.value_range
    l2 = float(f"{settings.l2 * (high - low) ** 2:.1g}")
    return replace(settings, l2=min(l2, SETTING_SPECS["l2"].maximum))


def get_source_path(source: str | None) -> Path | None:
    """Return the path that `source` names, or None. "./iris" is a file, and "iris" a dataset."""
    return None if not source or source in (*DATASETS, STANDARD_INPUT) else Path(source)


def try_open_scene(
    content: bytes, path: Path | None, progress: ProgressCallback
) -> OpenResult | None:
    """Open `content` as a scene file or an editable image. Return None if it is neither."""
    if embedded_scenes.detect_image_format(content):
        if not path:
            raise InputError(tr("This is an image file. Open it from its file."))
        return OpenResult.from_document(
            embedded_scenes.load_embedded_document(content, path, progress)
        )
    if not scene_file.is_scene(content):
        return None
    if not path or path.suffix.lower() != scene_file.SCENE_SUFFIX:
        raise InputError(tr("This is a scene. Open it from a file whose name ends in .json."))
    return OpenResult.from_document(scene_file.parse_document(content, path, progress))


def read_labels(source: str) -> tables.LabelFile:
    is_piped = source == STANDARD_INPUT
    content = read_standard_input() if is_piped else read_file(Path(source))
    return tables.LabelFile(tr("Standard input") if is_piped else Path(source).name, content)


def open_source(
    source: str,
    settings: Settings,
    selection: ColumnSelection,
    progress: ProgressCallback = ignore_progress,
    encoding: str = "",
    label_file: str = "",
) -> OpenResult:
    """Open `source`. `settings` apply to a table or a dataset; a scene file has its own.

    `selection`, `encoding` and `label_file` are allowed only for a table.
    """
    if source in DATASETS:
        result = OpenResult.from_document(
            Document(create_dataset_scene(DatasetParameters(source), settings))
        )
    else:
        path = get_source_path(source)
        content = _read_source(source)
        if not (scene_result := try_open_scene(content, path, progress)):
            _check_point_table(content)
            labels = read_labels(label_file) if label_file else None
            table = tables.decode_table(
                content, lambda fraction: progress(fraction / 4), encoding, labels
            )
            del content  # up to 200 MB
            points = _import_points(
                table, selection, lambda fraction: progress(0.25 + 0.75 * fraction)
            )
            return OpenResult.from_import(
                points, path.name if path else tr("Standard input"), settings
            )
        result = scene_result
    if any(selection) or encoding or label_file:
        raise InputError(
            tr(
                "{name} is not a table, and has no columns to choose. "
                "Leave out --x1, --x2, --label, --image-shape, --label-file and --encoding.",
                name=source,
            )
        )
    return result


def _check_point_table(content: bytes) -> None:
    if has_weights_header(content):
        raise InputError(tr("These are weights, not points. Give the points, and add --weights."))
    if has_losses_header(content):
        raise InputError(tr("These are losses, not points. Use the grade command to check them."))


def _read_source(source: str) -> bytes:
    if source == STANDARD_INPUT:
        return read_standard_input()
    if source == Path(source).stem and not os.path.lexists(source):
        raise InputError(
            tr(
                "“{name}” is neither a file nor a dataset. The datasets are: {names}.",
                name=source,
                names=", ".join(DATASETS),
            )
        )
    return read_file(Path(source))


def _import_points(
    table: tables.Table, selection: ColumnSelection, progress: ProgressCallback
) -> tables.ImportResult:
    """Extract the points in `selection` from `table`.

    Errors include the encoding warning, since a wrong encoding can make a column name unmatchable.
    """
    encoding_warning = tables.get_encoding_warning(table.guessed_encoding)
    try:
        points = tables.extract_points(table, _select_columns(table, selection), progress)
    except InputError as error:
        raise InputError(f"{error} {encoding_warning}".strip()) from error
    is_guess = not (points.dataset.image_shape or selection.x1 or selection.x2)
    warnings = (encoding_warning, _get_image_hint(table) if is_guess else "", points.warning)
    return replace(points, warning=" ".join(filter(None, warnings)))


def _select_columns(table: tables.Table, selection: ColumnSelection) -> tables.SelectedColumns:
    if not (shape := selection.image_shape or table.image_shape):
        return tables.select_columns(table, selection.x1, selection.x2, selection.label)
    if selection.x1 or selection.x2:
        raise InputError(tr("{option} needs 2D points, but these are images.", option="--x1, --x2"))
    return tables.select_image_columns(table, shape, selection.label)


def _get_image_hint(table: tables.Table) -> str:
    """Return the option that reads `table` as images if its width suggests them, or else ""."""
    if not (columns := tables.suggest_image_columns(table)):
        return ""
    return tr(
        "Only two of {count:,} numeric columns are used. If each row is an image, add "
        "--image-shape {shape}.",
        count=len(columns.pixels),
        shape=format_image_shape(columns.shape, "x"),
    )
