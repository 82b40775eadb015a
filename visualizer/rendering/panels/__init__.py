"""The renderer of each panel in `scene.panels.PANELS`."""

from collections.abc import Callable
from dataclasses import dataclass

from visualizer.rendering.chart import Chart
from visualizer.rendering.table_content.blocks import TableContent
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.interaction_state import RenderState
lazy from visualizer.rendering.panels.calculator import build_calculator_table
lazy from visualizer.rendering.panels.decision_regions import DecisionRegionsChart
lazy from visualizer.rendering.panels.feature_space.chart import FeatureSpaceChart
lazy from visualizer.rendering.panels.gradient_step import build_step_table
lazy from visualizer.rendering.panels.images.feature_space import ImageFeatureSpaceChart
lazy from visualizer.rendering.panels.images.prediction import ImagePredictionChart
lazy from visualizer.rendering.panels.images.samples import SamplesChart
lazy from visualizer.rendering.panels.images.weight_images import WeightImagesChart
lazy from visualizer.rendering.panels.logit_planes.chart import LogitPlanesChart
lazy from visualizer.rendering.panels.loss_curve import LossChart
lazy from visualizer.rendering.panels.loss_landscape import LandscapeChart
lazy from visualizer.rendering.panels.metrics import build_metrics_table
lazy from visualizer.rendering.panels.network.chart import NetworkChart
lazy from visualizer.rendering.panels.points import build_points_table
lazy from visualizer.rendering.panels.prediction import build_prediction_table
lazy from visualizer.rendering.panels.probability.calibration import CalibrationChart
lazy from visualizer.rendering.panels.probability.simplex import SimplexChart
lazy from visualizer.rendering.panels.weights import build_weights_table


@dataclass(frozen=True)
class ChartRenderer:
    """The renderer of a panel that is painted by a `Chart` subclass."""

    load_class: Callable[[], type[Chart]]


@dataclass(frozen=True)
class TableRenderer:
    """The renderer of a panel whose content is a table, computed from the `RenderState`."""

    load_function: Callable[[], Callable[[RenderState], TableContent]]


# Each lambda defers its lazy import until the panel is first drawn.
RENDERERS: frozendict[str, ChartRenderer | TableRenderer] = frozendict(
    {
        "plane": ChartRenderer(lambda: DecisionRegionsChart),
        "weight-images": ChartRenderer(lambda: WeightImagesChart),
        "network": ChartRenderer(lambda: NetworkChart),
        "planes": ChartRenderer(lambda: LogitPlanesChart),
        "landscape": ChartRenderer(lambda: LandscapeChart),
        "inside": ChartRenderer(lambda: FeatureSpaceChart),
        "points": TableRenderer(lambda: build_points_table),
        "simplex": ChartRenderer(lambda: SimplexChart),
        "calibration": ChartRenderer(lambda: CalibrationChart),
        "samples": ChartRenderer(lambda: SamplesChart),
        "loss": ChartRenderer(lambda: LossChart),
        "probe": TableRenderer(lambda: build_prediction_table),
        "calculator": TableRenderer(lambda: build_calculator_table),
        "weights": TableRenderer(lambda: build_weights_table),
        "step": TableRenderer(lambda: build_step_table),
        "results": TableRenderer(lambda: build_metrics_table),
    }
)
# These replace an entry of `RENDERERS` for one kind of dataset.
RENDERER_OVERRIDES: frozendict[tuple[str, DatasetKind], ChartRenderer] = frozendict(
    {
        ("inside", DatasetKind.IMAGES): ChartRenderer(lambda: ImageFeatureSpaceChart),
        ("probe", DatasetKind.IMAGES): ChartRenderer(lambda: ImagePredictionChart),
    }
)


def get_chart_type(panel_id: str, kind: DatasetKind = DatasetKind.POINTS) -> type[Chart] | None:
    """Return the chart class of `panel_id` for a dataset of `kind`, or None if it is a table."""
    renderer = RENDERER_OVERRIDES.get((panel_id, kind), RENDERERS[panel_id])
    return renderer.load_class() if isinstance(renderer, ChartRenderer) else None


def build_panel_table(panel_id: str, state: RenderState) -> TableContent:
    """Compute the content of the table panel `panel_id` for `state`."""
    renderer = RENDERERS[panel_id]
    if not isinstance(renderer, TableRenderer):
        raise TypeError(f"panel_id={panel_id!r} has a ChartRenderer; expected a TableRenderer.")
    return renderer.load_function()(state)
