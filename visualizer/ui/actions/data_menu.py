"""The Data menu."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_CLASSES, MIN_CLASSES
from visualizer.scene.dataset import Dataset, DatasetKind
from visualizer.scene.display_changes import LayoutChanges
from visualizer.storage.builtin_datasets import DATASETS
from visualizer.ui.file_controllers.open_controller import OpenController
from visualizer.ui.panels.class_list import CLASS_KEYS, ClassList
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import Command, Menu, require_condition


def create_data_menu(
    session: Session, open_controller: OpenController, get_class_list: Callable[[], ClassList]
) -> Menu:
    workspace = session.workspace

    def get_dataset() -> Dataset:
        return workspace.scene.dataset

    def bind_active_class(edit_class: Callable[[int], None]) -> Callable[[], None]:
        return lambda: edit_class(workspace.interaction.active_label)

    def create_layout_toggle(
        name: str, text: str, key: str, on_changes: LayoutChanges, off_changes: LayoutChanges
    ) -> Command:
        def is_checked() -> bool:
            return replace(workspace.scene.display, **on_changes) == workspace.scene.display

        return Command(
            name,
            text,
            lambda: workspace.set_problem_layout(**(off_changes if is_checked() else on_changes)),
            [key],
            is_checked=is_checked,
            dataset_kinds=DatasetKind.POINTS,
        )

    needs_points = require_condition(lambda: len(get_dataset()), tr("There are no points."))
    dataset_commands = [
        Command(
            f"data_{name}",
            tr(dataset.title),
            partial(open_controller.open_dataset, name),
            description=tr(dataset.description),
        )
        for name, dataset in DATASETS.items()
    ]
    class_commands = [
        Command(
            f"class_{key}",
            tr("Select Class {number}", number=label + 1),
            partial(workspace.dataset_editor.select_class, label),
            [key],
            get_disabled_reason=require_condition(
                partial(lambda class_index: class_index <= len(get_dataset().classes), label),
                tr("There is no such class."),
            ),
            is_in_menu=False,
        )
        for label, key in enumerate(CLASS_KEYS)
    ]
    return Menu(
        tr("&Data"),
        [
            Menu(tr("Datasets"), dataset_commands),
            *class_commands,
            None,
            create_layout_toggle(
                "snap",
                tr("Snap to Grid"),
                "G",
                LayoutChanges(snap_to_grid=True),
                LayoutChanges(snap_to_grid=False),
            ),
            create_layout_toggle(
                "point_numbers",
                tr("Point Numbers"),
                "N",
                LayoutChanges(point_numbers=True),
                LayoutChanges(point_numbers=False),
            ),
            None,
            Command(
                "add_class",
                tr("Add Class"),
                workspace.dataset_editor.add_class,
                icon="add",
                short_text=tr("Add class"),
                get_disabled_reason=require_condition(
                    lambda: len(get_dataset().classes) < MAX_CLASSES,
                    tr("A scene holds at most {limit} classes.", limit=MAX_CLASSES),
                ),
                edits_dataset=True,
            ),
            Command(
                "rename_class",
                tr("Rename Class"),
                lambda: get_class_list().rename_current(),
                ["F2"],
                get_disabled_reason=require_condition(
                    lambda: get_class_list().isVisible(),
                    tr("The class list is hidden."),
                ),
                is_in_menu=False,
            ),
            Command(
                "remove_class",
                tr("Remove Class"),
                bind_active_class(workspace.dataset_editor.remove_class),
                get_disabled_reason=require_condition(
                    lambda: len(get_dataset().classes) > MIN_CLASSES,
                    tr("Softmax requires at least two classes."),
                ),
                is_in_menu=False,
                edits_dataset=True,
            ),
            None,
            Command(
                "clear_class",
                tr("Clear Points of Selected Class"),
                bind_active_class(workspace.dataset_editor.clear_class),
                get_disabled_reason=needs_points,
                is_in_menu=False,
                edits_dataset=True,
            ),
            Command(
                "clear",
                tr("Clear All Points"),
                workspace.dataset_editor.clear_points,
                get_disabled_reason=needs_points,
                icon="clear",
                short_text=tr("Clear"),
                edits_dataset=True,
            ),
        ],
    )
