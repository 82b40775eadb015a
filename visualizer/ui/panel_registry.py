"""The widget of each panel in `scene.panels.PANELS`."""

from collections.abc import Callable

from visualizer.common.i18n import tr
from visualizer.rendering.panels import get_chart_type
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.panels import PANELS
from visualizer.ui.panel_page import PanelContext, PanelPage, PanelView
from visualizer.ui.panels.loss_panel import LossPanel
from visualizer.ui.panels.table_panel import TablePanel
from visualizer.ui.table_panels.calculator import CalculatorPanel
from visualizer.ui.table_panels.gradient_step import GradientStepPanel
from visualizer.ui.table_panels.metrics import MetricsPanel
from visualizer.ui.table_panels.prediction import PredictionPanel
from visualizer.ui.table_panels.weights import WeightsPanel
from visualizer.ui.widgets.controls import describe_widget
lazy from visualizer.ui.image_panels.feature_space import ImageFeatureSpaceView
lazy from visualizer.ui.image_panels.metrics import ImageMetricsPanel
lazy from visualizer.ui.image_panels.prediction import ImagePredictionView
lazy from visualizer.ui.image_panels.samples import SamplesView
lazy from visualizer.ui.secondary_views.calibration import CalibrationView
lazy from visualizer.ui.secondary_views.chart_view import SecondaryChartView
lazy from visualizer.ui.secondary_views.feature_space import FeatureSpaceView
lazy from visualizer.ui.secondary_views.logit_planes import LogitPlanesView
lazy from visualizer.ui.secondary_views.loss_landscape import LandscapeView
lazy from visualizer.ui.secondary_views.network import NetworkView
lazy from visualizer.ui.secondary_views.points import PointsView
lazy from visualizer.ui.secondary_views.simplex import SimplexView


def create_default_view(context: PanelContext) -> PanelView:
    """Create a view that displays the panel's chart or table, without controls."""
    if chart_class := get_chart_type(context.panel_id):
        chart = chart_class(context.ui_style.theme, is_live=True)
        return SecondaryChartView(context.ui_style, context.session, chart)
    return TablePanel(context)


# Each lambda defers its lazy import until the panel is first opened. The decision plot has no
# entry, because the central widget owns its view.
VIEW_FACTORIES: frozendict[str, Callable[[PanelContext], PanelView]] = frozendict(
    {
        "weight-images": create_default_view,
        "network": lambda context: NetworkView(context.ui_style, context.session),
        "planes": lambda context: LogitPlanesView(context.ui_style, context.session),
        "landscape": lambda context: LandscapeView(context.ui_style, context.session),
        "inside": lambda context: FeatureSpaceView(context.ui_style, context.session),
        "points": lambda context: PointsView(context.ui_style, context.session),
        "simplex": lambda context: SimplexView(context.ui_style, context.session),
        "calibration": lambda context: CalibrationView(context.ui_style, context.session),
        "samples": lambda context: SamplesView(context),
        "loss": LossPanel,
        "probe": PredictionPanel,
        "calculator": CalculatorPanel,
        "weights": WeightsPanel,
        "step": GradientStepPanel,
        "results": MetricsPanel,
    }
)
# These replace an entry of `VIEW_FACTORIES` for one kind of dataset.
VIEW_OVERRIDES: frozendict[tuple[str, DatasetKind], Callable[[PanelContext], PanelView]] = (
    frozendict(
        {
            ("inside", DatasetKind.IMAGES): lambda context: ImageFeatureSpaceView(context),
            ("probe", DatasetKind.IMAGES): lambda context: ImagePredictionView(context),
            ("results", DatasetKind.IMAGES): lambda context: ImageMetricsPanel(context),
        }
    )
)


def create_panel_page(context: PanelContext) -> PanelPage:
    """Create the view and the controls of `context.panel_id` for the current dataset."""
    key = (context.panel_id, context.session.workspace.scene.dataset.kind)
    create_view = VIEW_OVERRIDES.get(key, VIEW_FACTORIES[context.panel_id])
    page = PanelPage(context.ui_style, create_view(context))
    panel = PANELS[context.panel_id]
    if panel.is_secondary_view or panel.is_primary:
        describe_widget(page.widget, tr(panel.title))
        page.widget.setToolTip("")  # a tooltip would cover the chart
    return page
