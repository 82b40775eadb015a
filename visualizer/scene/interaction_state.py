"""The transient UI state and the input of views. Unlike the scene, neither is saved or undone."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import lru_cache

import numpy as np

from visualizer.common.errors import ProgressCallback, ignore_progress
from visualizer.common.limits import MIN_CLASSES
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.baselines import BaselineModel
from visualizer.model.training.metrics import ModelMetrics
from visualizer.scene.calculator import CalculatorState
from visualizer.scene.cost_estimation import is_expensive_to_evaluate, is_expensive_to_solve
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.open_panels import OpenPanels
from visualizer.scene.panels import PANELS, QUERY_PANEL_ID, adapt_panel_ids
from visualizer.scene.scene import Scene
from visualizer.scene.view_range import Point, ViewRange

STEP_BLOCKS = ("X", "Z", "Y", "Y_hat", "dZ", "L", "gradient", "before", "change", "after")
DEFAULT_COLUMNS = (
    "z",
    "worked",
    "t",
    "a",
    "hardmax",
    "y",
    "dz",
    "L",
    "sigmoid",
    "code",
    "boundaries",
)
SAMPLES_COLUMN = "samples"
ALL_COLUMNS = (*DEFAULT_COLUMNS, "twice", "share", "slope", SAMPLES_COLUMN)

_find_default_query_point = lru_cache(maxsize=1)(ViewRange.find_round_position)


class Tool(StrEnum):
    """The action of the left mouse button in the main plot."""

    POINT = "point"
    ERASE = "erase"
    PAN = "pan"


@dataclass(frozen=True)
class InteractionState:
    """The active tool and class, the open panels, and the selection."""

    tool: Tool = Tool.POINT
    active_label: int = 0  # the class of new points
    panels: OpenPanels = field(default_factory=OpenPanels)
    hovered_unit: tuple[int, int] | None = None  # hidden layer index and unit index
    blocks: tuple[str, ...] = STEP_BLOCKS  # of the Step panel; a lesson may show a subset
    columns: tuple[str, ...] = DEFAULT_COLUMNS  # of the query point, calculator and weights panels
    highlights: tuple[str, ...] = ()  # a column or block, such as "a", or a row, such as "a2"
    locks: frozenset[str] = frozenset()  # the names that the current challenge makes read-only
    pointer_position: Point | None = None  # the latest position in the main plot, in axis units
    selected_point_id: int | None = None
    confusion_cell: tuple[int, int] | None = None  # true label and predicted label
    use_test_points: bool = False  # whether the confusion matrix counts test points, if any exist
    calculator: CalculatorState = field(default_factory=CalculatorState)
    probability_symbol: str = "a"  # a lesson may use "ŷ"
    show_math: bool = False  # whether the Prediction panel shows the computation
    sample_seed: int = 0  # of the draws in `SAMPLES_COLUMN`

    @property
    def is_selection_visible(self) -> bool:
        """Whether the main plot highlights the selected point, as when a panel lists samples."""
        panel_ids = self.panels.get_linked_ids()
        lists_samples = any(PANELS[panel_id].lists_samples for panel_id in panel_ids)
        return lists_samples or "point" in self.highlights

    def is_highlighted(self, name: str, row: int) -> bool:
        return name in self.highlights or f"{name}{row + 1}" in self.highlights


@dataclass(frozen=True)
class RenderState:
    """The scene and the interaction state: the complete input of a view."""

    current_scene: Scene
    interaction: InteractionState = field(default_factory=InteractionState)
    is_live: bool = False  # True in the window, which cannot block on expensive metrics

    @property
    def scene(self) -> Scene:
        """The scene to display. A rewound run has the points of its step."""
        return self.current_scene.at_displayed_step

    @property
    def metrics(self) -> ModelMetrics | None:
        """The model's metrics, or None while they are computed in the background."""
        run = self.scene.run
        return run.metrics if run.metrics.is_computed or self._can_block else None

    @property
    def curve(self) -> FloatArray | None:
        """The loss curve, or None while its latest row is computed in the background."""
        history = self.current_scene.run.history
        return history.curve if history.is_computed or self._can_block else None

    def compute_metrics(self, progress: ProgressCallback = ignore_progress) -> None:
        """Compute the metrics and fit the baseline model. `progress` can cancel the fit."""
        for model_metrics in (
            self.scene.run.metrics,
            self.current_scene.run.history.latest_metrics,
        ):
            if model_metrics:
                model_metrics.compute_metrics()
        baseline_name = self.scene.display.baseline
        if baseline_name and self.scene.run.can_train:
            self.scene.run.metrics.objectives.get_baseline(baseline_name, progress)

    @property
    def _can_block(self) -> bool:
        return not (self.is_live and is_expensive_to_evaluate(self.scene.run))

    @property
    def baseline(self) -> BaselineModel | None:
        """The selected baseline model, or None if there is none or it is not fitted yet."""
        name = self.scene.display.baseline
        run = self.scene.run
        if not (name and run.can_train):
            return None
        objectives = run.metrics.objectives
        if self.is_live and is_expensive_to_solve(run):
            return objectives.cached_baselines.get(name)
        return objectives.get_baseline(name)

    @property
    def is_complete(self) -> bool:
        """Whether the metrics, the loss curve and any selected baseline model are available."""
        is_baseline_pending = (
            self.scene.display.baseline and self.scene.run.can_train and not self.baseline
        )
        return self.metrics is not None and self.curve is not None and not is_baseline_pending

    @property
    def query_point(self) -> Point | None:
        """The pinned query point, or else the pointer position."""
        return self.scene.display.query_point or self.interaction.pointer_position

    @property
    def prediction_point(self) -> Point:
        """The input of the Prediction panel: `query_point`, or else a round default position."""
        scene = self.scene
        return self.query_point or _find_default_query_point(scene.display.view, scene.dataset)

    @property
    def is_lesson_or_export(self) -> bool:
        return bool(self.interaction.panels.lesson_ids) or not self.is_live

    @property
    def shows_math(self) -> bool:
        """Whether the Prediction panel shows the softmax computation, and not only the bars."""
        return self.interaction.show_math or self.is_lesson_or_export

    @property
    def calculator(self) -> CalculatorState:
        """The calculator to display. Outside lessons, it has the classes of the dataset."""
        calculator = self.interaction.calculator
        if self.is_lesson_or_export:
            return calculator
        dataset = self.current_scene.dataset
        if calculator == CalculatorState():  # not edited yet
            calculator = calculator.with_class_count(max(len(dataset.classes), MIN_CLASSES))
        return replace(calculator, dataset_classes=dataset.classes)

    @property
    def is_querying(self) -> bool:
        """Whether a query point is pinned."""
        return self.current_scene.display.query_point is not None

    @property
    def visible_panel_ids(self) -> tuple[str, ...]:
        """The open panels that support the dataset."""
        return _get_visible_panel_ids(
            self.interaction.panels, self.selected_panel_id, self.is_querying, self.dataset_kind
        )

    @property
    def selected_panel_id(self) -> str:
        """The panel chooser's value, or the default if that panel does not support the dataset."""
        panel_id = self.interaction.panels.selected_id
        return panel_id if PANELS[panel_id].supports_dataset(self.dataset_kind) else QUERY_PANEL_ID

    @property
    def dataset_kind(self) -> DatasetKind:
        return self.current_scene.dataset.kind

    @property
    def selected_index(self) -> int | None:
        point_id = self.interaction.selected_point_id
        return None if point_id is None else self.scene.dataset.find_point_index(point_id)

    @property
    def uses_test_points(self) -> bool:
        return self.interaction.use_test_points and self.scene.run.points.has_test_points

    @property
    def confusion_cell_indices(self) -> IntArray:
        """The indices of the samples in the selected cell of the confusion matrix, if any."""
        if not self.interaction.confusion_cell:
            return np.empty(0, int)
        true_label, predicted_label = self.interaction.confusion_cell
        run = self.scene.run
        return np.flatnonzero(
            (run.points.test_mask == self.uses_test_points)
            & (run.points.labels == true_label)
            & (run.metrics.predictions == predicted_label)
        )

    @property
    def highlighted_indices(self) -> IntArray:
        """The indices of the points in the selected confusion cell, or of the selected point."""
        panel_ids = self.interaction.panels.get_linked_ids()
        has_matrix = any(PANELS[panel_id].has_confusion_matrix for panel_id in panel_ids)
        if has_matrix and self.interaction.confusion_cell:
            return self.confusion_cell_indices
        index = self.selected_index if self.interaction.is_selection_visible else None
        return np.array([] if index is None else [index], int)


@lru_cache(maxsize=16)  # every panel's command asks in every frame
def _get_visible_panel_ids(
    panels: OpenPanels, selected_id: str, is_querying: bool, kind: DatasetKind
) -> tuple[str, ...]:
    return adapt_panel_ids(panels.open(selected_id).get_visible_ids(is_querying), kind)
