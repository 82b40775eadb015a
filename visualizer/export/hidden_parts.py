"""Keeps the parts that an export hides out of the other panels and the embedded scene."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.rendering.plot_layers.style import PlotStyle
from visualizer.scene.interaction_state import DEFAULT_COLUMNS, InteractionState, RenderState
from visualizer.scene.panels import PANELS, PLOT_PARTS, QueryPointUse
from visualizer.scene.scene import Scene


def can_embed_scene(style: PlotStyle) -> bool:
    """Return whether a scene reveals nothing that `style` hides. The grid holds no information."""
    return set(style.hidden_parts) <= {"grid"}


def check_hidden_parts(style: PlotStyle, panels: Sequence[str], embeds_scene: bool) -> None:
    """Raise `InputError` if a panel or the embedded scene would reveal a part hidden by `style`."""
    if embeds_scene and not can_embed_scene(style):
        raise InputError(
            tr(
                "The embedded scene data would reveal the hidden parts ({parts}). "
                "Hide only the grid, or do not embed it (--editable).",
                parts=", ".join(style.hidden_parts),
            )
        )
    for panel_id in panels:
        for part in PANELS[panel_id].required_parts:
            if not style.is_visible(part):
                raise InputError(
                    tr(
                        "The panel “{panel}” would show the hidden part “{part}”. "
                        "Remove the panel, or do not hide the part.",
                        panel=tr(PANELS[panel_id].title),
                        part=tr(PLOT_PARTS[part]),
                    )
                )


def create_table_render_state(panel_id: str, scene: Scene, style: PlotStyle) -> RenderState:
    """Return the render state for the table `panel_id`, without the parts that `style` hides."""
    if PANELS[panel_id].query_point_use is QueryPointUse.REQUIRED and not style.is_visible(
        "points"
    ):
        # The table reports the classes of the samples at the query point.
        scene = replace(
            scene, dataset=scene.dataset.without_points(np.ones(len(scene.dataset), bool))
        )
    columns = tuple(
        name for name in DEFAULT_COLUMNS if name != "boundaries" or style.is_visible(name)
    )
    return RenderState(scene, InteractionState(columns=columns))
