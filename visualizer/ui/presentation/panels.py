"""The one or two enlarged panels of a lesson or a presentation."""

from typing import override

from PySide6.QtCore import QMarginsF, QRectF, QSizeF
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QSizePolicy, QWidget

from visualizer.rendering.code_listing import measure_listings_height, paint_listings
from visualizer.rendering.formula import measure_formula, paint_formula
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.interaction_state import RenderState
from visualizer.scene.panels import PANELS, exclude_primary_panel, has_primary_panel
from visualizer.ui.panel_page import PageFactory, PanelPage, PanelView
from visualizer.ui.session import Session
from visualizer.ui.widgets.controls import create_column_layout, create_container, create_row_layout
from visualizer.ui.widgets.ui_style import UiStyle

FORMULA_MARGIN = 6
WINDOWED_FORMULA_SCALE = 1.3  # outside a presentation, where the style is not magnified


class FormulaView(QWidget):
    """A step's typeset formula, or its code listings."""

    def __init__(self, ui_style: UiStyle) -> None:
        super().__init__()
        self.ui_style = ui_style
        self.latex = ""
        self.listings: tuple[str, ...] = ()
        self.scale = ui_style.scale * (1 if ui_style.is_presenting else WINDOWED_FORMULA_SCALE)

    def set_formula(self, latex: str, listings: tuple[str, ...] = ()) -> None:
        """Display `latex` or `listings`, or hide the view if both are empty."""
        self.setVisible(bool(latex or listings))
        if (latex, listings) != (self.latex, self.listings):
            self.latex = latex
            self.listings = listings
            self.setAccessibleName(latex or "\n".join(listings))
            self._update_height()
            self.update()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_height()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(self.scale, self.scale)
            rect = self._get_formula_rect()
            if self.listings:
                paint_listings(painter, self.listings, rect, self.ui_style.theme)
            elif self.latex:
                paint_formula(painter, self.latex, rect, self.ui_style.theme)

    def _get_formula_rect(self) -> QRectF:
        rect = QRectF()
        rect.setSize(QSizeF(self.size()) / self.scale)
        return rect - QMarginsF(*[FORMULA_MARGIN] * 4)

    def _update_height(self) -> None:
        if self.latex or self.listings:
            width = max(self._get_formula_rect().width(), 50)
            height = (
                measure_listings_height(self.listings, width)
                if self.listings
                else measure_formula(self.latex, width).height()
            )
            self.setFixedHeight(round((height + 2 * FORMULA_MARGIN) * self.scale))


class PresentationPanels(QWidget):
    """Stacks two panels vertically beside the plot, or horizontally if the plot is hidden."""

    def __init__(self, ui_style: UiStyle, session: Session, create_page: PageFactory) -> None:
        super().__init__()
        self.ui_style = ui_style
        self.session = session
        self._create_page = create_page
        self.formula_view = FormulaView(ui_style.magnified_style)
        self._pages: dict[tuple[str, DatasetKind], PanelPage] = {}
        self._panels_layout = create_row_layout(ui_style, spacing=0)
        self._visible_pages: list[PanelPage] = []
        main_layout = create_column_layout(
            ui_style, self.formula_view, self._panels_layout, spacing=0
        )
        main_layout.setStretch(1, 1)
        self.setLayout(create_row_layout(ui_style, create_container(main_layout, "paper")))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def get_panel(self, panel_id: str) -> PanelView:
        """Return the view for `panel_id`, creating it on first use."""
        return self._get_page(panel_id).view

    def update_view(self, state: RenderState) -> None:
        presented_ids = self.session.presented_panels
        step = self.session.lesson_player.step
        panel_ids = exclude_primary_panel(presented_ids)
        if step and not state.interaction.panels.overlay_id:
            self.formula_view.set_formula(step.formula, step.listings)
        else:
            self.formula_view.set_formula("")
        pages = list(map(self._get_page, panel_ids))
        if pages != self._visible_pages:
            self._replace_pages(pages)
        self._panels_layout.setDirection(
            QBoxLayout.Direction.TopToBottom
            if has_primary_panel(presented_ids)
            else QBoxLayout.Direction.LeftToRight
        )
        for panel_id, page in zip(panel_ids, pages, strict=True):
            if step and panel_id in step.scene_config.panels:
                page.set_controls_visible("panel" in step.scene_config.controls)
            else:
                # The drawing pad of an image dataset needs its controls.
                has_images = state.dataset_kind is DatasetKind.IMAGES
                page.set_controls_visible(PANELS[panel_id].shows_staged_controls or has_images)
            page.view.update_view(state)

    def _get_page(self, panel_id: str) -> PanelPage:
        key = (panel_id, self.session.workspace.scene.dataset.kind)
        if key not in self._pages:
            page = self._create_page(panel_id)
            page.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self._pages[key] = page
        return self._pages[key]

    def _replace_pages(self, pages: list[PanelPage]) -> None:
        for page in self._visible_pages:
            self._panels_layout.removeWidget(page)
            page.hide()
        for page in pages:
            self._panels_layout.addWidget(page, 1)
            page.show()
        self._visible_pages = pages
