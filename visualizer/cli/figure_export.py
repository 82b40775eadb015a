"""Writes the figure of the `export` command."""

import sys
from argparse import Namespace
from dataclasses import replace

from visualizer.analysis.report import get_convergence_warning
from visualizer.cli import training
from visualizer.cli.progress import show_progress
from visualizer.common.errors import InputError
from visualizer.common.file_io import check_not_input_file
from visualizer.common.i18n import tr
from visualizer.common.paper_sizes import get_page_size_fields
from visualizer.export import formats
from visualizer.export.page import PageOptions, get_answer_leak_warning
from visualizer.export.page_values import deserialize_page
from visualizer.rendering.application import get_application
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.editing.document import Document, ExportOptions
from visualizer.scene.scene import Scene
from visualizer.storage.opening import get_source_path
from visualizer.storage.overwrite import check_image_overwrite


def export_figures(options: Namespace) -> None:
    # Validate everything before training, which may take long.
    formats.check_export(options.output, _create_page_options(options), len(options.sources))
    inputs = [
        *map(get_source_path, options.sources),
        training.get_label_path(options),
        options.weights,
    ]
    check_not_input_file(options.output, filter(None, inputs))
    check_image_overwrite(options.output, options.editable)
    results = [
        training.open_configured_source(source, options, training.get_display_settings(source))
        for source in options.sources
    ]
    stored_options = results[0].document.export_options if len(results) == 1 else None
    page = _create_page_options(options, stored_options, results[0].document.scene.dataset.kind)
    formats.check_export(options.output, page, len(options.sources))
    sources = options.sources
    documents = [result.document for result in results]
    if stored_options and stored_options.grid_scenes:
        documents = [Document(cell, documents[0].file) for cell in stored_options.grid_scenes]
        sources = sources * len(documents)
        if training.get_setting_overrides(options) or options.weights or options.compare:
            raise InputError(
                tr("This image holds several scenes, so their settings cannot be changed.")
            )
    formats.check_dataset_kinds([document.scene for document in documents], page)
    get_application(headless=True)
    formats.check_fonts([document.scene for document in documents], page)

    for document in documents:
        training.train_document(document, options)
    scenes = [_apply_display_options(document.scene, options) for document in documents]
    with show_progress(tr("Exporting…")) as progress:
        formats.export_figure(scenes, page, options.output, progress)
    for source, result in zip(options.sources, results, strict=True):
        if result.is_table:
            print(f"{source}: {result.columns_message} {result.warning}".strip(), file=sys.stderr)
    for source, scene in zip(sources, scenes, strict=True):
        if warning := get_convergence_warning(scene.at_displayed_step.run):
            print(f"{source}: {warning}", file=sys.stderr)
    if warning := get_answer_leak_warning(scenes, page):
        print(warning, file=sys.stderr)


def _create_page_options(
    options: Namespace,
    stored_options: ExportOptions | None = None,
    kind: DatasetKind = DatasetKind.POINTS,
) -> PageOptions:
    """Apply `options` to the page stored in an editable picture, or else to the default page."""
    default_page = formats.create_default_page(
        options.output,
        len(options.sources),
        options.panels,
        options.hide or (),
        bool(options.at),
        kind,
    )
    page = deserialize_page(stored_options.page) if stored_options else default_page
    values = {
        "panels": options.panels,
        "title": options.title,
        "background": options.background,
        "hide": options.hide,
        "monochrome": options.monochrome,
        "origin_axes": options.origin_axes,
    }
    overrides = {key: value for key, value in values.items() if value is not None}
    if options.size:
        overrides |= get_page_size_fields(options.size)
    if (
        PageOptions(hidden_parts=options.hide or ()).plot_style.is_answer_hidden
        and not page.plot_style.is_answer_hidden
    ):
        page = replace(
            page, panels=default_page.panels
        )  # the stored panels were chosen for the answer
    return replace(
        deserialize_page(overrides, page),
        legend=page.legend and not options.no_legend,
        plot_only=page.plot_only or options.bare,
        exact_view=page.exact_view or options.view is not None,
        embed_scenes=options.editable,
    )


def _apply_display_options(scene: Scene, options: Namespace) -> Scene:
    if options.shading:  # a saved heat map would replace the shading
        scene = scene.with_display_options(shading=options.shading, heatmap_class=None)
    if options.view:
        scene = scene.with_display_options(view=options.view)
    if options.at:
        scene = scene.with_display_options(query_point=options.at)
    return scene
