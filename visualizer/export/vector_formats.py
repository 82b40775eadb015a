"""Renders a figure as SVG or PDF, with the same painting code as raster images."""

import base64
import html
import re
from collections.abc import Sequence
from typing import override

from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPainterPath,
    QPdfWriter,
    qGray,
)
lazy from PySide6.QtSvg import QSvgGenerator

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.export.monochrome import convert_image_to_grayscale
from visualizer.export.page import PageOptions, paint_page
from visualizer.export.png import encode_png
from visualizer.rendering.application import APPLICATION_NAME
from visualizer.rendering.drawing import preserve_painter_state
from visualizer.rendering.theme import get_font
from visualizer.scene.scene import Scene

ClipOperation = Qt.ClipOperation

SVG_IMAGE_PATTERN = rb'(href="data:image/png;base64,)[^"]*'
# Patterns and replacements applied to Qt's SVG. A pattern that stops matching only leaves
# redundant markup in the file, and fails a test.
SVG_CLEANUP_RULES = (
    (r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", ""),  # XML has no way to write these
    (r"<g [^>]*>\s*</g>\s*", ""),
    (r"(<g [^>]*)\nfont-family=[^>]*", r"\1"),  # each <text> names its font again
    (r'(<\w+) vector-effect="none"', r"\1"),
    # The reader's machine may lack our font, and a browser would then choose a serif.
    (r'(<text [^>]* font-family=")([^"]+)', r"\1'\2', Arial, sans-serif"),
)


class SvgPainter(QPainter):
    """A painter that keeps a single clip path, and sets it again after every `restore`.

    Qt's SVG writer turns nested clips into jagged outlines, and never removes the innermost one.
    """

    def __init__(self, device: QPaintDevice, is_grayscale: bool) -> None:
        super().__init__(device)
        self.is_grayscale = is_grayscale
        self.pngs: list[bytes] = []

    @override
    def drawImage(self, target: QRectF, image: QImage) -> None:  # type: ignore[override]
        """Draw a placeholder, because Qt's writer would block every thread while it compressed."""
        self.pngs.append(
            encode_png(convert_image_to_grayscale(image) if self.is_grayscale else image)
        )
        super().drawImage(target, image.copy(0, 0, 1, 1))

    @override
    def setClipPath(
        self, path: QPainterPath, op: ClipOperation = ClipOperation.ReplaceClip
    ) -> None:
        if op is ClipOperation.IntersectClip and self.hasClipping():
            path = self.clipPath().intersected(path)
        super().setClipPath(path)

    @override
    def setClipRect(self, rect: QRectF, op: ClipOperation = ClipOperation.ReplaceClip) -> None:  # type: ignore[override]
        path = QPainterPath()
        path.addRect(rect)
        self.setClipPath(path, op)

    @override
    def restore(self) -> None:
        super().restore()
        op = ClipOperation.ReplaceClip if self.hasClipping() else ClipOperation.NoClip
        super().setClipPath(self.clipPath(), op)


class PdfPainter(QPainter):
    """A painter whose text can be copied out of the PDF."""

    @override
    def drawText(self, position: QPointF, text: str) -> None:  # type: ignore[override]
        with preserve_painter_state(self):
            self.setFont(_create_plain_font(self.font(), text))
            super().drawText(position, text)


def render_svg(scenes: Sequence[Scene], page: PageOptions) -> bytes:
    buffer = QBuffer()
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # 1.1 can clip
    generator.setOutputDevice(buffer)
    generator.setResolution(96)
    generator.setSize(QSize(*page.size))
    generator.setViewBox(QRectF(0, 0, *page.size))
    generator.setTitle(page.title or APPLICATION_NAME)
    generator.setDescription(APPLICATION_NAME)
    with (painter := SvgPainter(generator, page.monochrome)):
        paint_page(painter, scenes, page)
    svg = bytes(buffer.data().data()).decode()
    for pattern, replacement in SVG_CLEANUP_RULES:
        svg = re.sub(pattern, replacement, svg)
    svg = re.sub(
        r'(<text [^>]* font-size="(\d+)" font-weight="(\d+)"[^>]*)>([^<]*)',
        _add_letter_spacing,
        svg,
    )
    if page.monochrome:
        svg = re.sub(
            r'(?<==")#[0-9a-f]{6}(?=")', lambda match: _convert_color_to_gray(match[0]), svg
        )
    # A page made for print keeps its size on paper; any other keeps its size in pixels.
    width, height = (
        side if page.dpi == PageOptions.dpi else f"{side / page.dpi:g}in" for side in page.size
    )
    svg = re.sub(r'<svg width="\S+ height="\S+', f'<svg width="{width}" height="{height}"', svg)
    if len(re.findall(SVG_IMAGE_PATTERN, content := svg.encode())) != len(painter.pngs):
        # The placeholders would remain, and the figure would look plausible but be wrong.
        raise InputError(tr("This version of Qt writes SVG in a new way. Export a PDF or a PNG."))
    pngs = map(base64.b64encode, painter.pngs)
    return re.sub(SVG_IMAGE_PATTERN, lambda match: match[1] + next(pngs), content)


def render_pdf(scenes: Sequence[Scene], page: PageOptions) -> bytes:
    buffer = QBuffer()
    writer = create_pdf_writer(buffer, page.title, QSizeF(*page.size) * 72 / page.dpi, page.dpi)
    if page.monochrome:
        writer.setColorModel(QPdfWriter.ColorModel.Grayscale)
    with PdfPainter(writer) as painter:
        # Pages come in whole points, so stretch by the fraction that rounding took or gave.
        painter.scale(writer.width() / page.size[0], writer.height() / page.size[1])
        paint_page(painter, scenes, page)
    return finalize_pdf(buffer)


def create_pdf_writer(buffer: QBuffer, title: str, size_in_points: QSizeF, dpi: int) -> QPdfWriter:
    """Return a writer to `buffer` for pages of exactly `size_in_points`, with no margins."""
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setCreator(APPLICATION_NAME)
    writer.setTitle(title)
    writer.setResolution(dpi)
    writer.setPageSize(
        QPageSize(size_in_points, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch)
    )
    writer.setPageMargins(QMarginsF())
    return writer


def finalize_pdf(buffer: QBuffer) -> bytes:
    """Return the PDF in `buffer`, with image interpolation enabled."""
    # Qt cannot ask for smooth images, and without that poppler shows the shading as blocks.
    # The two headers have equal length, so the cross-reference table stays valid.
    default_header = b"/Type /XObject\n/Subtype /Image\n"
    interpolated_header = b"/Interpolate true/Subtype/Image"
    return bytes(buffer.data().data()).replace(default_header, interpolated_header)


def _create_plain_font(font: QFont, text: str) -> QFont:
    """Return `font` without variant glyphs such as tabular digits, spaced to keep `text` as
    wide.

    Most SVG viewers cannot show variants, and a PDF would copy them as the wrong characters.
    """
    plain_font = QFont(font)
    for feature in ("tnum", "calt"):
        plain_font.setFeature(QFont.Tag(feature), 0)
    target_width = QFontMetricsF(font).horizontalAdvance(text)
    plain_width = QFontMetricsF(plain_font).horizontalAdvance(text)
    plain_font.setLetterSpacing(
        QFont.SpacingType.AbsoluteSpacing, (target_width - plain_width) / (len(text) or 1)
    )
    return plain_font


def _convert_color_to_gray(color: str) -> str:
    return "#" + f"{qGray(QColor(color).rgb()):02x}" * 3


def _add_letter_spacing(element: re.Match[str]) -> str:
    tag, size, weight, text = element.groups()
    spacing = _create_plain_font(
        get_font(int(size), int(weight) > 400), html.unescape(text)
    ).letterSpacing()
    return f'{tag} letter-spacing="{spacing:.2f}">{text}' if spacing else element[0]
