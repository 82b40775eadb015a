"""The View menu."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from visualizer.common.i18n import LANGUAGES, get_language, tr
from visualizer.model.baselines import BASELINE_METHODS
from visualizer.scene.dataset import DatasetKind
from visualizer.scene.display_changes import DisplayChanges
from visualizer.ui.actions.panels_menu import (
    create_panels_menu,
    get_model_view_disabled_reason,
)
from visualizer.ui.appearance import Appearance
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import Command, Menu, StandardKey, require_condition

ZOOM_STEP = 1.5


def create_view_menu(
    session: Session,
    appearance: Appearance,
    zoom_plot: Callable[[float], None],
    presentation_entries: Sequence[Command | Menu],
) -> Menu:
    workspace = session.workspace

    def create_display_toggle(
        name: str,
        text: str,
        on_changes: DisplayChanges,
        off_changes: DisplayChanges,
        **command_options: Any,
    ) -> Command:
        def is_checked() -> bool:
            return replace(workspace.scene.display, **on_changes) == workspace.scene.display

        def toggle_option() -> None:
            workspace.set_display_options(**(off_changes if is_checked() else on_changes))

        command_options.setdefault("dataset_kinds", DatasetKind.POINTS)
        return Command(name, text, toggle_option, is_checked=is_checked, **command_options)

    def create_zoom_command(
        name: str, text: str, factor: float, keys: list[str], icon: str
    ) -> Command:
        return Command(
            name,
            text,
            partial(zoom_plot, factor),
            keys,
            icon=icon,
            auto_repeat=True,
            dataset_kinds=DatasetKind.POINTS,
        )

    def toggle_heatmap() -> None:
        label = workspace.interaction.active_label
        heatmap_class = workspace.scene.display.heatmap_class
        workspace.set_display_options(heatmap_class=label if heatmap_class is None else None)

    def create_sidebar_command(name: str, text: str, key: str) -> Command:
        toggle = partial(session.toggle_side_panel, name)
        return Command(
            f"{name}_panel", text, toggle, [key], is_checked=lambda: session.side_panels[name]
        )

    def create_baseline_command(name: str) -> Command:
        titles = {
            "least-squares": tr("Compare with Least Squares"),
            "one-vs-rest": tr("Compare with One-vs-Rest"),
        }
        command = create_display_toggle(
            "rival",
            titles[name],
            DisplayChanges(baseline=name),
            DisplayChanges(baseline=None),
        )
        return replace(
            command,
            name=f"rival_{name}",
            get_disabled_reason=partial(get_model_view_disabled_reason, session),
        )

    def create_theme_command(name: str, text: str) -> Command:
        callback = partial(appearance.set_theme, name)
        return Command(
            f"theme_{name}", text, callback, is_checked=lambda: appearance.theme_name == name
        )

    def create_language_command(code: str) -> Command:
        callback = partial(appearance.set_language, code)
        description = (
            tr("Show the app in Chinese") if code == "zh" else tr("Show the app in English")
        )
        name = f"language_{code}"
        text = LANGUAGES[code]
        return Command(
            name, text, callback, description=description, is_checked=lambda: get_language() == code
        )

    needs_batches = require_condition(
        lambda: workspace.scene.settings.optimizer_type.uses_batches, tr("Only SGD uses batches.")
    )
    needs_linear_boundaries = require_condition(
        lambda: workspace.scene.run.model.has_linear_boundaries,
        tr("This requires the linear model with polynomial degree 1."),
    )
    overlay_commands = [
        create_display_toggle(
            "shading",
            tr("Soft Shading"),
            DisplayChanges(shading="soft"),
            DisplayChanges(shading="flat"),
        ),
        create_display_toggle(
            "arrows",
            tr("Weight Vectors"),
            DisplayChanges(show_weight_vectors=True),
            DisplayChanges(show_weight_vectors=False),
            get_disabled_reason=needs_linear_boundaries,
        ),
        create_display_toggle(
            "extended_lines",
            tr("Extended Boundaries"),
            DisplayChanges(show_extended_lines=True),
            DisplayChanges(show_extended_lines=False),
            get_disabled_reason=needs_linear_boundaries,
        ),
        create_display_toggle(
            "contours",
            tr("Probability Contours"),
            DisplayChanges(show_contours=True),
            DisplayChanges(show_contours=False),
        ),
        Command(
            "heat",
            tr("Heat Map of Selected Class"),
            toggle_heatmap,
            is_checked=lambda: workspace.scene.display.heatmap_class is not None,
            dataset_kinds=DatasetKind.POINTS,
        ),
        create_display_toggle(
            "batch",
            tr("Current Batch"),
            DisplayChanges(show_batch=True),
            DisplayChanges(show_batch=False),
            get_disabled_reason=needs_batches,
        ),
    ]
    return Menu(
        tr("&View"),
        [
            Command(
                "fit",
                tr("Zoom to Fit"),
                workspace.fit_view,
                ["F"],
                icon="fit",
                dataset_kinds=DatasetKind.POINTS,
            ),
            create_zoom_command("zoom_in", tr("Zoom In"), ZOOM_STEP, ["+", "="], "add"),
            create_zoom_command("zoom_out", tr("Zoom Out"), 1 / ZOOM_STEP, ["-"], "minus"),
            None,
            create_panels_menu(session),
            Menu(tr("Overlays"), overlay_commands),
            Menu(
                tr("Baseline Model"), [create_baseline_command(name) for name in BASELINE_METHODS]
            ),
            create_display_toggle(
                "log_curve",
                tr("−ln a Curve in Prediction"),
                DisplayChanges(show_log_curve=True),
                DisplayChanges(show_log_curve=False),
                short_text="−ln a",
                is_in_menu=False,
                dataset_kinds=DatasetKind.ALL,
            ),
            create_display_toggle(
                "log_loss",
                tr("Log Scale for Loss"),
                DisplayChanges(log_loss=True),
                DisplayChanges(log_loss=False),
                keys=["L"],
                icon="log",
                dataset_kinds=DatasetKind.ALL,
            ),
            None,
            create_sidebar_command("left", tr("Class Bar"), "F9"),
            create_sidebar_command("right", tr("Sidebar"), "F10"),
            Menu(
                tr("Theme"),
                [
                    create_theme_command("system", tr("System")),
                    create_theme_command("light", tr("Light")),
                    create_theme_command("dark", tr("Dark")),
                ],
            ),
            Menu(tr("Language"), [create_language_command(code) for code in LANGUAGES]),
            Command(
                "larger",
                tr("Larger Interface"),
                partial(appearance.step_scale, 1),
                [StandardKey.ZoomIn, "Ctrl+="],
            ),
            Command(
                "smaller",
                tr("Smaller Interface"),
                partial(appearance.step_scale, -1),
                [StandardKey.ZoomOut],
            ),
            Command(
                "usual_size",
                tr("Default Interface Size"),
                partial(appearance.step_scale, 0),
                ["Ctrl+0"],
            ),
            None,
            *presentation_entries,
        ],
    )
