"""Typed keyword arguments for changing single fields of the immutable state."""

from typing import TypedDict

from visualizer.scene.calculator import CalculatorState
from visualizer.scene.interaction_state import Tool
from visualizer.scene.view_range import Point


class SettingsChanges(TypedDict, total=False):
    """Fields of `Settings`."""

    optimizer: str
    lr: float
    l2: float
    batch_size: int
    start: str
    hidden: tuple[int, ...]
    test_fraction: float
    seed: int
    standardize: bool
    degree: int


class InteractionChanges(TypedDict, total=False):
    """Fields of the interaction state."""

    tool: Tool
    active_label: int
    hovered_unit: tuple[int, int] | None
    blocks: tuple[str, ...]
    columns: tuple[str, ...]
    highlights: tuple[str, ...]
    locks: frozenset[str]
    pointer_position: Point | None
    selected_point_id: int | None
    confusion_cell: tuple[int, int] | None
    use_test_points: bool
    calculator: CalculatorState
    show_math: bool
    sample_seed: int


class ClassChanges(TypedDict, total=False):
    """Fields of `PointClass`."""

    name: str
    color: str
    marker: str


class AxesChanges(TypedDict, total=False):
    """Fields of the dataset that describe its axes."""

    axis_titles: tuple[str, str]
    equal_axes: bool
