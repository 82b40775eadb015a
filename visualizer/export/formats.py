"""Writes figures as PNG, SVG, PDF and GIF, for both the window and the command line."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QImage, QPainter

from visualizer.common.errors import InputError, ProgressCallback, ignore_progress
from visualizer.common.file_io import check_writable, open_atomic_writer
from visualizer.common.i18n import get_language, tr, use_language
from visualizer.common.limits import MAX_IMAGE_SIDE
from visualizer.export.animation import GIF_SIZE, MAX_GIF_PIXELS, write_gif
from visualizer.export.hidden_parts import check_hidden_parts
from visualizer.export.monochrome import convert_image_to_grayscale
from visualizer.export.page import PageOptions, compute_grid_size, paint_page
from visualizer.export.page_values import serialize_page
from visualizer.export.png import create_out_of_memory_error, encode_png
from visualizer.export.vector_formats import render_pdf, render_svg
from visualizer.rendering.theme import get_missing_font_warning
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.panels import PANELS, adapt_panel_ids, get_exportable_ids
from visualizer.scene.scene import Scene
from visualizer.storage import embedded_scenes

FORMATS = ("png", "svg", "pdf", "gif")
MIN_IMAGE_SIDE = 16


def create_default_page(
    path: Path,
    scene_count: int,
    panels: Sequence[str],
    hide: tuple[str, ...],
    has_query_point: bool,
    kind: DatasetKind = DatasetKind.POINTS,
) -> PageOptions:
    """Return the default page options for `scene_count` scenes of `kind`, written to `path`.

    If `panels` is empty and `hide` hides the answer, the loss curve is omitted: it would reveal
    it.
    """
    omits_loss = scene_count > 1 or PageOptions(hidden_parts=hide).plot_style.is_answer_hidden
    if not panels:
        panels = ("plane",) if omits_loss else PageOptions.panels
        if has_query_point:
            panels = (*panels, "probe")
        panels = adapt_panel_ids(panels, kind)
    width, height = PageOptions.size if scene_count == 1 else compute_grid_size(scene_count, panels)
    divisor = PageOptions.size[0] // GIF_SIZE[0] if path.suffix.lower() == ".gif" else 1
    return PageOptions((width // divisor, height // divisor), tuple(panels))


def check_export(path: Path, page: PageOptions, scene_count: int) -> str:
    """Return the format of `path`. Raise `InputError` for any error detectable before rendering."""
    file_format = path.suffix.lower().removeprefix(".")
    width, height = page.size
    if file_format not in FORMATS:
        raise InputError(
            tr(
                "Cannot tell the format of {name}. End it in .png, .svg, .pdf or .gif.",
                name=path.name,
            )
        )
    if not all(MIN_IMAGE_SIDE <= side <= MAX_IMAGE_SIDE for side in page.size):
        raise InputError(
            tr(
                "An image's sides must be {low} to {high:,} pixels, not {width} × {height}.",
                low=MIN_IMAGE_SIDE,
                high=MAX_IMAGE_SIDE,
                width=width,
                height=height,
            )
        )
    if file_format == "gif" and width * height > MAX_GIF_PIXELS:
        raise InputError(
            tr(
                "A GIF can be at most 3840 × 2160 pixels, not {width} × {height}.",
                width=width,
                height=height,
            )
        )
    if file_format == "gif" and page.theme.transparent:
        raise InputError(tr("A GIF cannot have a transparent background. Choose light or dark."))
    if page.embed_scenes and file_format not in embedded_scenes.EMBEDDING_FORMATS:
        raise InputError(
            tr("Only a PNG or an SVG can embed the scene, not {name}.", name=path.name)
        )
    check_hidden_parts(page.plot_style, page.panels, page.embed_scenes)
    if scene_count > (limit := 1 if page.plot_only else embedded_scenes.MAX_SCENES):
        raise InputError(
            tr(
                "Too many sources ({count}): this figure holds at most {limit}.",
                count=scene_count,
                limit=limit,
            )
        )
    check_writable(path)
    return file_format


def check_dataset_kinds(scenes: Sequence[Scene], page: PageOptions) -> None:
    """Raise `InputError` if a panel or an option of `page` does not support one of `scenes`."""
    for kind in dict.fromkeys(scene.dataset.kind for scene in scenes):
        supported_ids = [
            panel_id for panel_id in get_exportable_ids() if PANELS[panel_id].supports_dataset(kind)
        ]
        samples = tr("images") if kind is DatasetKind.IMAGES else tr("2D points")
        for panel_id in page.panels:
            if not PANELS[panel_id].supports_dataset(kind):
                raise InputError(
                    tr(
                        "The panel “{panel}” cannot show {samples}. Use any of: {names}.",
                        panel=panel_id,
                        samples=samples,
                        names=", ".join(supported_ids),
                    )
                )
        if kind is DatasetKind.IMAGES and (page.plot_only or page.hidden_parts):
            raise InputError(
                tr(
                    "The option “{option}” applies to the plot of 2D points, not to images.",
                    option="bare" if page.plot_only else "hide",
                )
            )


def check_fonts(scenes: Sequence[Scene], page: PageOptions) -> None:
    """Raise `InputError` if no installed font can draw some text of `scenes` or `page`."""
    texts = [page.title, tr("step")]
    for scene in scenes:
        texts += scene.user_texts
        if len(scenes) > 1:
            texts.append(scene.title)
    if not page.plot_only and (warning := get_missing_font_warning(texts)):
        raise InputError(warning)


def export_figure(
    scenes: Sequence[Scene],
    page: PageOptions,
    path: Path,
    progress: ProgressCallback = ignore_progress,
) -> None:
    """Write `scenes` atomically to `path`, in the format given by its suffix."""
    file_format = check_export(path, page, len(scenes))
    check_dataset_kinds(scenes, page)
    with use_language(get_language()), open_atomic_writer(path) as file:
        if file_format == "gif":
            frame_page = replace(page, is_animated=True)
            write_gif(
                file,
                scenes,
                page.theme,
                lambda frame_scenes: render_image(frame_scenes, frame_page),
                progress,
            )
        elif file_format == "pdf":
            file.write(render_pdf(scenes, page))
        else:
            content = (
                encode_png(render_image(scenes, page))
                if file_format == "png"
                else render_svg(scenes, page)
            )
            progress(0.3)
            if page.embed_scenes:
                content = embedded_scenes.embed_scenes(
                    content, scenes, serialize_page(page), progress
                )
            file.write(content)
        progress(1)  # the last chance to cancel before the file is replaced


def render_image(scenes: Sequence[Scene], page: PageOptions) -> QImage:
    check_dataset_kinds(scenes, page)
    formats = QImage.Format
    image_format = (
        formats.Format_ARGB32_Premultiplied if page.theme.transparent else formats.Format_RGB32
    )
    image = QImage(*page.size, image_format)
    if image.isNull():
        raise create_out_of_memory_error()
    image.setDotsPerMeterX(round(page.dpi / 0.0254))
    image.setDotsPerMeterY(round(page.dpi / 0.0254))
    np.frombuffer(image.bits(), np.uint32).fill(0)  # unlike Qt, numpy lets other threads run
    with QPainter(image) as painter:
        paint_page(painter, scenes, page)
    return convert_image_to_grayscale(image) if page.monochrome else image


def render_preview(scenes: Sequence[Scene], page: PageOptions, max_size: QSize) -> QImage:
    """Render the layout of `page`, scaled to fit `max_size`."""
    width, height = page.size
    scale = min(max_size.width() / width, max_size.height() / height)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return render_image(scenes, replace(page, size=size, scale=page.scale and page.scale * scale))
