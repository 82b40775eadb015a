"""The panel registry: the Qt-free metadata that the window, lessons and exports read.

To add a panel, add one entry with the same ID to each of `PANELS`, `figure.panels.RENDERERS` and
`ui.panel_registry.VIEW_FACTORIES`. Lessons, pictures, preferences and `--panels` contain the IDs,
so an ID never changes.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, Flag, auto

from visualizer.common.i18n import mark_for_translation
from visualizer.model.classifier import Model
from visualizer.scene.dataset import DatasetKind

MAX_STAGED_PANELS = 2  # panels, besides the primary panel

# The panels that fill a role by default.
PRIMARY_PANEL_ID = "plane"
LOSS_PANEL_ID = "loss"
QUERY_PANEL_ID = "probe"
SAMPLES_PANEL_ID = "samples"


class Placement(Enum):
    """The position of a panel in the window, outside lessons and presentations."""

    PRIMARY = auto()  # the main plot
    SECONDARY = auto()  # in the panel chooser; in a lesson or a presentation, an overlay
    TABLE = auto()  # in the panel chooser; in a lesson or a presentation, beside the other panels
    FIXED = auto()  # always open


class ModelKind(Flag):
    """The input of a model's softmax layer: raw features, polynomial features or hidden units."""

    LINEAR = auto()
    POLYNOMIAL = auto()
    NETWORK = auto()
    ALL = LINEAR | POLYNOMIAL | NETWORK

    @staticmethod
    def from_model(model: Model) -> ModelKind:
        """Return the single kind that describes `model`."""
        if not model.is_linear:
            return ModelKind.NETWORK
        return ModelKind.LINEAR if model.degree == 1 else ModelKind.POLYNOMIAL


class QueryPointUse(Enum):
    """A panel's dependence on the query point, which decides whether an export draws one."""

    NONE = auto()
    OPTIONAL = auto()  # drawn only if the user has pinned it
    REQUIRED = auto()  # an export pins a default query point if there is none


@dataclass(frozen=True, kw_only=True)
class Panel:
    """The metadata of one panel. Sizes are (width, height) in unscaled pixels."""

    title: str
    description: str = ""
    placement: Placement = Placement.TABLE
    is_model_view: bool = False  # a chart of the model, disabled in a step without points

    # Supported input
    dataset_kinds: DatasetKind = DatasetKind.POINTS
    model_kinds: ModelKind = ModelKind.ALL
    requires_samples: bool = True  # False if the weights alone are enough
    query_point_use: QueryPointUse = QueryPointUse.NONE

    # Links to the main plot
    lists_samples: bool = False  # the plot highlights the selected sample
    has_confusion_matrix: bool = False  # the plot highlights the samples of the selected cell

    # Window layout
    shows_staged_controls: bool = True  # when staged by the user and not by a lesson step

    # Export
    is_exported: bool = True
    reveals_model: bool = True  # discloses the answer of a figure that hides the regions
    required_parts: tuple[str, ...] = ()  # keys of `PLOT_PARTS` that it always draws
    min_export_size: tuple[int, int] = (1, 1)  # below this, the chart is scaled down
    preferred_export_size: tuple[int, int] = (380, 330)  # of a chart that is packed with tables
    export_stretch: float = 1  # relative to the other panels of its row or column
    is_wide: bool = False  # the main plot gives up width for it

    @property
    def is_primary(self) -> bool:
        return self.placement is Placement.PRIMARY

    @property
    def is_table(self) -> bool:
        return self.placement is Placement.TABLE

    @property
    def is_secondary_view(self) -> bool:
        return self.placement is Placement.SECONDARY

    @property
    def is_large(self) -> bool:
        """Whether the panel needs the sidebar's full height."""
        return self.is_secondary_view or self.is_wide

    def supports_dataset(self, kind: DatasetKind) -> bool:
        """Return whether the panel can draw a dataset of `kind`."""
        return kind in self.dataset_kinds

    def supports_model(self, model: Model) -> bool:
        """Return whether the panel can draw `model`."""
        return ModelKind.from_model(model) in self.model_kinds


def _define_model_view(
    title: str,
    description: str,
    *,
    dataset_kinds: DatasetKind = DatasetKind.POINTS,
    model_kinds: ModelKind = ModelKind.ALL,
    requires_samples: bool = True,
    query_point_use: QueryPointUse = QueryPointUse.NONE,
    required_parts: tuple[str, ...] = (),
) -> Panel:
    """Return the metadata of a large secondary chart of the model."""
    return Panel(
        title=title,
        description=description,
        placement=Placement.SECONDARY,
        is_model_view=True,
        dataset_kinds=dataset_kinds,
        model_kinds=model_kinds,
        requires_samples=requires_samples,
        query_point_use=query_point_use,
        required_parts=required_parts,
        min_export_size=(380, 330),
        is_wide=True,
    )


# Menus, the panel chooser and shortcuts follow this order.
PANELS: frozendict[str, Panel] = frozendict(
    {
        "plane": Panel(
            title=mark_for_translation("Decision Regions"),
            placement=Placement.PRIMARY,
            reveals_model=False,
            preferred_export_size=(420, 360),
        ),
        "weight-images": Panel(
            title=mark_for_translation("Weight Images"),
            placement=Placement.PRIMARY,
            dataset_kinds=DatasetKind.IMAGES,
            min_export_size=(300, 220),
            preferred_export_size=(420, 360),
        ),
        "network": _define_model_view(
            mark_for_translation("Network"),
            mark_for_translation("The model as a diagram, with its values at the query point"),
            requires_samples=False,
            query_point_use=QueryPointUse.REQUIRED,
        ),
        "planes": _define_model_view(
            mark_for_translation("Logit Planes"),
            mark_for_translation("Why the boundaries are straight: each logit is a plane"),
            required_parts=("regions", "boundaries", "points"),
            requires_samples=False,
            query_point_use=QueryPointUse.REQUIRED,
        ),
        "landscape": _define_model_view(
            mark_for_translation("Loss Landscape"),
            mark_for_translation("The loss as a function of two weights"),
            model_kinds=ModelKind.LINEAR | ModelKind.POLYNOMIAL,
        ),
        "inside": _define_model_view(
            mark_for_translation("Feature Space"),
            mark_for_translation("The points after the hidden layers or the features"),
            dataset_kinds=DatasetKind.ALL,
            model_kinds=ModelKind.POLYNOMIAL | ModelKind.NETWORK,
            query_point_use=QueryPointUse.OPTIONAL,
            required_parts=("regions", "boundaries", "points", "rings"),
        ),
        "points": Panel(
            title=mark_for_translation("Points"),
            description=mark_for_translation("Type exact points, and set the axes"),
            placement=Placement.SECONDARY,
            lists_samples=True,
            required_parts=("points",),
            reveals_model=False,
        ),
        "simplex": _define_model_view(
            mark_for_translation("Probability Simplex"),
            mark_for_translation("Each point at its predicted probabilities, in a triangle"),
            dataset_kinds=DatasetKind.ALL,
            query_point_use=QueryPointUse.OPTIONAL,
            required_parts=("regions", "boundaries", "points", "rings"),
        ),
        "calibration": _define_model_view(
            mark_for_translation("Calibration"),
            mark_for_translation("Confidence against accuracy: can 99% be trusted?"),
            dataset_kinds=DatasetKind.ALL,
        ),
        "samples": Panel(
            title=mark_for_translation("Samples"),
            description=mark_for_translation(
                "The images and their predictions, by descending loss"
            ),
            placement=Placement.SECONDARY,
            dataset_kinds=DatasetKind.IMAGES,
            min_export_size=(300, 240),
        ),
        "loss": Panel(
            title=mark_for_translation("Loss Curve"),
            placement=Placement.FIXED,
            dataset_kinds=DatasetKind.ALL,
            preferred_export_size=(320, 220),
        ),
        "probe": Panel(
            title=mark_for_translation("Prediction"),
            description=mark_for_translation("The probability of each class at the query point"),
            dataset_kinds=DatasetKind.ALL,
            query_point_use=QueryPointUse.REQUIRED,
            min_export_size=(350, 300),
            shows_staged_controls=False,
            export_stretch=1.25,
        ),
        "calculator": Panel(
            title=mark_for_translation("Calculator"),
            description=mark_for_translation("Softmax of logits that you type or drag"),
            dataset_kinds=DatasetKind.ALL,
            requires_samples=False,
            is_exported=False,
        ),
        "weights": Panel(
            title=mark_for_translation("Weights"),
            description=mark_for_translation(
                "W and b, to type into or drag, and each boundary's equation"
            ),
            requires_samples=False,
        ),
        "step": Panel(
            title=mark_for_translation("Gradient Step"),
            description=mark_for_translation("The arithmetic of the next training step"),
            lists_samples=True,
            required_parts=("points",),
            export_stretch=2.5,
            is_wide=True,
        ),
        "results": Panel(
            title=mark_for_translation("Metrics"),
            description=mark_for_translation("Accuracy and the confusion matrix"),
            dataset_kinds=DatasetKind.ALL,
            has_confusion_matrix=True,
        ),
    }
)
# The elements of the main plot that an export can hide.
PLOT_PARTS: frozendict[str, str] = frozendict(
    regions=mark_for_translation("Regions"),
    boundaries=mark_for_translation("Boundaries"),
    rings=mark_for_translation("Misclassified points"),
    points=mark_for_translation("Points"),
    grid=mark_for_translation("Grid"),
)


def get_table_ids() -> list[str]:
    return [panel_id for panel_id, panel in PANELS.items() if panel.is_table]


def get_exportable_ids() -> list[str]:
    return [panel_id for panel_id, panel in PANELS.items() if panel.is_exported]


def get_secondary_view_ids() -> list[str]:
    return [panel_id for panel_id, panel in PANELS.items() if panel.is_secondary_view]


def get_model_view_ids() -> list[str]:
    return [panel_id for panel_id, panel in PANELS.items() if panel.is_model_view]


def get_primary_id(kind: DatasetKind) -> str:
    """Return the ID of the main plot for a dataset of `kind`."""
    return next(
        panel_id
        for panel_id, panel in PANELS.items()
        if panel.is_primary and panel.supports_dataset(kind)
    )


def adapt_panel_ids(panel_ids: Iterable[str], kind: DatasetKind) -> tuple[str, ...]:
    """Return `panel_ids` with the main plot for `kind`, and without unsupported panels."""
    adapted_ids = dict.fromkeys(
        get_primary_id(kind) if PANELS[panel_id].is_primary else panel_id for panel_id in panel_ids
    )
    return tuple(panel_id for panel_id in adapted_ids if PANELS[panel_id].supports_dataset(kind))


def has_primary_panel(panel_ids: Iterable[str]) -> bool:
    """Return whether `panel_ids` includes the main plot."""
    return any(PANELS[panel_id].is_primary for panel_id in panel_ids)


def exclude_primary_panel(panel_ids: Iterable[str]) -> list[str]:
    """Return `panel_ids` without the main plot, in the same order."""
    return [panel_id for panel_id in panel_ids if not PANELS[panel_id].is_primary]
