"""Exports a lesson as a PDF with one page per step, laid out as in presentation mode."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF
from PySide6.QtGui import QColor, QPainter, QPdfWriter

from visualizer.common import number_formatting
from visualizer.common.errors import InputError, ProgressCallback, ignore_progress
from visualizer.common.file_io import check_writable, open_atomic_writer
from visualizer.common.i18n import tr
from visualizer.export.monochrome import convert_scene_to_grayscale
from visualizer.export.page import PageOptions, pin_default_query_point
from visualizer.export.table_painting import paint_table_content
from visualizer.export.vector_formats import PdfPainter, create_pdf_writer, finalize_pdf
from visualizer.lessons.lesson import Lesson, LessonStep
from visualizer.lessons.slides import Slide, create_slide
from visualizer.rendering.code_listing import measure_listings_height, paint_listings
from visualizer.rendering.drawing import ALIGN_RIGHT, draw_text, elide_text, preserve_painter_state
from visualizer.rendering.formula import measure_formula, paint_formula
from visualizer.rendering.legend import Legend, create_point_entries, get_active_classes
from visualizer.rendering.panels import build_panel_table, get_chart_type
from visualizer.rendering.panels.decision_regions import DecisionRegionsChart
from visualizer.rendering.panels.metrics import has_results
from visualizer.rendering.table_content.layout import wrap_text
from visualizer.rendering.theme import TEXT_SIZE, Theme, get_missing_font_warning
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.panels import (
    LOSS_PANEL_ID,
    PRIMARY_PANEL_ID,
    exclude_primary_panel,
    get_primary_id,
    has_primary_panel,
)

PAGE_RECT = QRectF(0, 0, 842, 595)  # A4 landscape, in points
MARGIN = 28
GAP = 12
TEXT_SIZES = (16, 14, 12, 10, 8)
MAX_TEXT_HEIGHT_FRACTION = 0.35  # of the available height
HEADLINE_SIZE = 20
LINE_SPACING = 1.45
PLOT_WIDTH_FRACTION = 0.45
MAX_TABLE_SCALE = 1.8


def export_handout(
    lesson: Lesson,
    path: Path,
    progress: ProgressCallback = ignore_progress,
    answers: bool = False,
    background: str = "light",
    monochrome: bool = False,
) -> None:
    """Write `lesson` to the PDF file `path`, with the questions answered if `answers` is set."""
    if path.suffix.lower() != ".pdf":
        raise InputError(tr("A lesson is exported as a PDF. End {name} in .pdf.", name=path.name))
    check_writable(path)
    buffer = QBuffer()
    title = str(lesson.title)
    step_count = len(lesson.steps)
    theme = PageOptions(background=background, monochrome=monochrome).theme
    writer = create_pdf_writer(buffer, title, PAGE_RECT.size(), dpi=72)
    if monochrome:
        writer.setColorModel(QPdfWriter.ColorModel.Grayscale)
    with PdfPainter(writer) as painter:
        for index, step in enumerate(lesson.steps):

            def report_progress(fraction: float, completed_count: int = index) -> None:
                progress((completed_count + fraction) / step_count)

            report_progress(0)
            slide = create_slide(step, answers, report_progress)
            texts = [text for text, _ in _list_paragraphs(slide, theme)]
            texts += [slide.headline, *step.listings]
            if warning := get_missing_font_warning(
                [title, tr("step"), *texts, *slide.render_state.scene.user_texts]
            ):
                raise InputError(warning)
            if index:
                writer.newPage()
            with preserve_painter_state(painter):
                _paint_page(painter, slide, step, (title, f"{index + 1} / {step_count}"), theme)
    with open_atomic_writer(path) as file:
        file.write(finalize_pdf(buffer))
        progress(1)


def _paint_page(
    painter: QPainter, slide: Slide, step: LessonStep, footer: tuple[str, str], theme: Theme
) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
    if not theme.transparent:
        painter.fillRect(PAGE_RECT, QColor(theme.background))
    area = PAGE_RECT - QMarginsF(MARGIN, MARGIN, MARGIN, MARGIN)
    title, page_number = footer
    draw_text(
        painter, area.left(), area.bottom(), elide_text(title, area.width() - 80), theme.muted
    )
    draw_text(painter, area.right(), area.bottom(), page_number, theme.muted, ALIGN_RIGHT)
    area.setBottom(area.bottom() - GAP)
    if slide.headline:
        y = _take_top_strip(area, HEADLINE_SIZE + GAP).top() + HEADLINE_SIZE / 2
        size = min(
            HEADLINE_SIZE, int(area.width() / len(slide.headline))
        )  # a CJK glyph is 1 em wide
        draw_text(painter, area.left(), y, slide.headline, theme.foreground, size=size, bold=True)
    _paint_text(painter, slide, area, theme)
    formula = step.formula
    panel_ids = slide.render_state.interaction.panels.staged_ids
    scene = pin_default_query_point(slide.render_state.current_scene, panel_ids)
    state = replace(
        slide.render_state,
        current_scene=convert_scene_to_grayscale(scene, theme) if theme.monochrome else scene,
    )
    secondary_ids = exclude_primary_panel(panel_ids)
    if has_primary_panel(panel_ids):
        if secondary_ids:
            fraction = PLOT_WIDTH_FRACTION
        elif formula:
            fraction = 0.6
        else:
            fraction = 1
        plot_rect = QRectF(area.topLeft(), QSizeF(area.width() * fraction, area.height()))
        primary_id = get_primary_id(state.dataset_kind)
        if primary_id == PRIMARY_PANEL_ID:
            _paint_decision_regions(painter, state, plot_rect, theme)
        else:
            _paint_panel(painter, primary_id, state, plot_rect, theme)
        area.setLeft(plot_rect.right() + GAP)
    if formula:
        height = measure_formula(formula, area.width()).height() if secondary_ids else area.height()
        paint_formula(painter, formula, _take_top_strip(area, height), theme)
        _take_top_strip(area, GAP)
    if step.listings:
        height = measure_listings_height(step.listings, area.width())
        paint_listings(painter, step.listings, _take_top_strip(area, height + GAP), theme)
    for panel_id, cell in zip(
        secondary_ids,
        _split_into_cells(area, len(secondary_ids), has_primary_panel(panel_ids)),
        strict=True,
    ):
        if panel_id == LOSS_PANEL_ID and not slide.is_question:
            _paint_metrics(painter, state, _take_top_strip(cell, 22), theme)
        _paint_panel(painter, panel_id, state, cell, theme)


def _paint_panel(
    painter: QPainter, panel_id: str, state: RenderState, area: QRectF, theme: Theme
) -> None:
    if chart_type := get_chart_type(panel_id, state.dataset_kind):
        chart_type(theme, False).paint_with_axes(painter, state, area)
    else:
        content = build_panel_table(panel_id, state)
        paint_table_content(painter, content, area, theme, MAX_TABLE_SCALE)


def _list_paragraphs(slide: Slide, theme: Theme) -> list[tuple[str, str]]:
    """Return the text and the color of each paragraph of `slide`. A text may be empty."""
    choice_colors = {None: theme.foreground, True: theme.success, False: theme.muted}
    return [
        (slide.pre_training_text, theme.muted if slide.text else theme.foreground),
        *((choice.text, choice_colors[choice.is_correct]) for choice in slide.choices),
        (slide.text, theme.foreground),
        (slide.suggestion and tr("Try: {suggestion}", suggestion=slide.suggestion), theme.accent),
        (slide.answer, theme.warning if slide.has_invalid_solution else theme.success),
    ]


def _paint_text(painter: QPainter, slide: Slide, area: QRectF, theme: Theme) -> None:
    """Paint the text of `slide` at the bottom of `area`, and shrink `area` in place by its
    height.
    """
    paragraphs = _list_paragraphs(slide, theme)
    for size in TEXT_SIZES:
        lines = [
            (line, color)
            for text, color in paragraphs
            if text
            for line in wrap_text(text, area.width(), size)
        ]
        if (height := len(lines) * size * LINE_SPACING) <= MAX_TEXT_HEIGHT_FRACTION * area.height():
            break
    top = area.bottom() - height - GAP / 2
    for row, (line, color) in enumerate(lines):
        draw_text(
            painter, area.left(), top + (row + 0.5) * size * LINE_SPACING, line, color, size=size
        )
    painter.fillRect(QRectF(area.left(), top - GAP / 2, area.width(), 0.7), QColor(theme.border))
    area.setBottom(top - 1.5 * GAP)


def _take_top_strip(area: QRectF, height: float) -> QRectF:
    """Remove a strip of `height` from the top of `area` in place, and return the strip."""
    strip = QRectF(area.topLeft(), QSizeF(area.width(), height))
    area.setTop(strip.bottom())
    return strip


def _split_into_cells(area: QRectF, count: int, stacked: bool) -> list[QRectF]:
    if count < 2:
        return [area] * count
    x_offset = 0 if stacked else (area.width() + GAP) / 2
    y_offset = (area.height() + GAP) / 2 if stacked else 0
    return [area.adjusted(0, 0, -x_offset, -y_offset), area.adjusted(x_offset, y_offset, 0, 0)]


def _paint_decision_regions(
    painter: QPainter, state: RenderState, area: QRectF, theme: Theme
) -> None:
    chart = DecisionRegionsChart(theme, False)
    scenes = [state.scene]
    area = QRectF(area)
    chart.size = area.size()
    chart.update_view(state)
    entries = create_point_entries(
        get_active_classes(scenes), scenes, [chart.get_symbol_style()], theme, False
    )
    legend = Legend(entries, area.width(), TEXT_SIZE, theme)
    legend.paint(painter, _take_top_strip(area, legend.height).topLeft())
    chart.paint_with_axes(painter, state, area)


def _paint_metrics(painter: QPainter, state: RenderState, area: QRectF, theme: Theme) -> None:
    run = state.scene.run
    parts = [f"{tr('step')} {run.step:,}"]
    if run.points.training_count and not run.needs_initialization:
        parts.append(f"{tr('Loss')} J = {number_formatting.format_loss(run.train_evaluation.loss)}")
    if has_results(run):
        parts.append(
            f"{tr('accuracy')} {number_formatting.format_percent(run.train_evaluation.accuracy)}"
        )
    text = "  ·  ".join(parts)
    draw_text(
        painter,
        area.right(),
        area.center().y(),
        text,
        theme.foreground,
        ALIGN_RIGHT,
        TEXT_SIZE,
        True,
    )
