"""Serializes the current render state as the keys of a lesson step."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.scene.calculator import CalculatorState
from visualizer.scene.interaction_state import InteractionState, RenderState
from visualizer.scene.panels import LOSS_PANEL_ID, QUERY_PANEL_ID, get_primary_id
from visualizer.scene.scene import Scene
from visualizer.storage.scene_format import check_version, deserialize_scene, serialize_scene
from visualizer.storage.validation import ValidatedValue

MAX_LESSON_POINTS = 100_000

TomlTable = dict[str, Any]


def capture_snapshot(state: RenderState, staged_ids: Sequence[str]) -> TomlTable:
    """Return the step keys that reproduce `state`, showing `staged_ids` or else the open panels."""
    interaction = state.interaction
    defaults = InteractionState()
    keys: TomlTable = {"show": list(staged_ids) or _get_open_panel_ids(state)}
    for key, name in (("columns", "columns"), ("blocks", "blocks"), ("highlight", "highlights")):
        if getattr(interaction, name) != getattr(defaults, name):
            keys[key] = list(getattr(interaction, name))
    if interaction.selected_point_id is not None:
        index = state.current_scene.dataset.find_point_index(interaction.selected_point_id)
        if index is not None:
            keys["select"] = index + 1
    if interaction.probability_symbol != defaults.probability_symbol:
        keys["symbol"] = interaction.probability_symbol
    calculator = state.calculator if "calculator" in keys["show"] else interaction.calculator
    if calculator != defaults.calculator:
        keys["calculator"] = _serialize_calculator(calculator)
    return keys | {"scene": serialize_step_scene(state.current_scene)}


def serialize_step_scene(scene: Scene) -> str:
    """Return `scene` as JSON, without the point changes up to its displayed step."""
    if len(scene.dataset) > MAX_LESSON_POINTS:
        raise InputError(
            tr("A lesson's step holds at most {limit:,} points.", limit=MAX_LESSON_POINTS)
        )
    content = serialize_scene(replace(scene, is_playing=False))
    history = content["history"]
    changes = content["history"]["point_changes"]
    is_later = changes["step"] > scene.run.step
    history["point_changes"] = {name: column[is_later] for name, column in changes.items()}
    dropped_steps = changes["step"][~is_later]
    history["points_known_from"] = int(dropped_steps.max(initial=history["points_known_from"]))
    return json.dumps(content, ensure_ascii=False, separators=(",", ":"), default=np.ndarray.tolist)


def read_step_scene(field: ValidatedValue) -> Scene:
    text = field.read_text()
    try:
        return _parse_scene(text)
    except (InputError, ValueError) as error:
        raise field.create_error(str(error)) from error


@lru_cache(maxsize=4)
def _parse_scene(text: str) -> Scene:
    content = json.loads(text)
    check_version(content, "scene")
    return replace(deserialize_scene(content), is_playing=False)


def _get_open_panel_ids(state: RenderState) -> list[str]:
    """Return the open panels. An unpinned query point has no state to save."""
    selected_id = state.selected_panel_id
    primary_id = get_primary_id(state.dataset_kind)
    has_query = state.is_querying or state.current_scene.dataset.image_shape is not None
    if selected_id == QUERY_PANEL_ID and not has_query:
        return [primary_id, LOSS_PANEL_ID]
    return [primary_id, selected_id, LOSS_PANEL_ID]


def _serialize_calculator(calculator: CalculatorState) -> TomlTable:
    keys: TomlTable = {"shift": calculator.shift, "sigmoids": calculator.show_sigmoids}
    if calculator.dataset_classes:
        keys["dataset_classes"] = True
    if calculator.true_class is not None:
        keys["true_class"] = calculator.true_class + 1
    if image := calculator.image:
        return keys | {"pixels": list(image.pixels), "weights": list(map(list, image.weights))}
    if calculator.is_probability_input:
        return keys | {"probabilities": list(map(math.exp, calculator.z))}
    return keys | {"z": list(calculator.z)}
