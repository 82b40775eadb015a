"""The Train menu."""

from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from visualizer.analysis.script_export import generate_verified_script
from visualizer.common.i18n import tr
from visualizer.ui.dialogs.reference_curves_dialog import ReferenceCurvesDialog
from visualizer.ui.dialogs.step_count_dialog import StepCountDialog
from visualizer.ui.file_controllers.submission_controller import SubmissionController
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import Command, Menu, require_condition
from visualizer.ui.widgets.ui_style import UiStyle


def create_train_menu(
    parent: QWidget, ui_style: UiStyle, session: Session, arrows_navigate_lesson: bool
) -> Menu:
    workspace = session.workspace
    training_controller = session.training_controller
    submissions = SubmissionController(parent, ui_style, session)

    def step_back() -> None:
        workspace.model_editor.rewind_to_step(workspace.scene.run.step - 1)

    def copy_script() -> None:
        def copy_to_clipboard(script: str) -> None:
            QGuiApplication.clipboard().setText(script)
            session.show_status(tr("A numpy script that repeats this run is on the clipboard."))

        session.jobs.submit(
            partial(generate_verified_script, workspace.scene),
            copy_to_clipboard,
            owner=session,
            description=tr("Checking the script…"),
        )

    needs_linear_model = require_condition(
        lambda: workspace.scene.run.model.is_linear,
        tr("This requires the linear model, without hidden layers."),
    )
    needs_curves = require_condition(
        lambda: workspace.scene.reference_curves, tr("There are no reference curves.")
    )
    # While a lesson is presented, the arrow keys are reserved for the presentation remote.
    back_keys = [] if arrows_navigate_lesson else ["Left"]
    forward_keys = [] if arrows_navigate_lesson else ["Right"]
    return Menu(
        tr("&Train"),
        [
            Command(
                "play",
                tr("Train"),
                training_controller.toggle_training,
                ["Space"],
                tr("Start or pause training"),
                "play",
            ),
            Command(
                "pause",
                tr("Pause Live Training"),
                workspace.model_editor.pause_training,
                ["Shift+Space"],
                tr("Keep the weights fixed while you edit the points"),
                "pause",
                get_disabled_reason=require_condition(
                    lambda: workspace.scene.is_playing, tr("Training is already paused.")
                ),
            ),
            Command(
                "step",
                tr("Step Forward"),
                training_controller.take_step,
                [*forward_keys, "."],
                tr("Take one training step"),
                "step",
                tr("Step"),
                auto_repeat=True,
            ),
            Command(
                "back",
                tr("Step Back"),
                step_back,
                [*back_keys, ","],
                tr("Go one step back"),
                "back",
                tr("Back"),
                auto_repeat=True,
            ),
            Command(
                "steps",
                tr("Train for N Steps…"),
                lambda: StepCountDialog(parent, ui_style, session).show(),
                ["Ctrl+R"],
            ),
            Command(
                "solve",
                tr("Fit to Convergence"),
                training_controller.solve,
                ["S"],
                tr("Compute the optimal weights with Newton's method"),
                "solve",
                get_disabled_reason=needs_linear_model,
            ),
            Command(
                "reset",
                tr("Reset Weights"),
                workspace.model_editor.reset_weights,
                ["R"],
                tr("Reset the weights and pause. The points stay"),
                "reset",
            ),
            Command(
                "randomise",
                tr("Randomize Weights"),
                workspace.model_editor.randomize_weights,
                icon="shuffle",
                short_text=tr("Randomize"),
                get_disabled_reason=needs_linear_model,
            ),
            Command(
                "paste_weights",
                tr("Paste Initial Weights"),
                submissions.paste_weights,
                get_disabled_reason=needs_linear_model,
            ),
            Command(
                "open_weights",
                tr("Open Initial Weights…"),
                submissions.prompt_open_weights,
                get_disabled_reason=needs_linear_model,
            ),
            None,
            Command(
                "copy_script",
                tr("Copy as Python"),
                copy_script,
                description=tr("A numpy script that repeats this run"),
                get_disabled_reason=require_condition(
                    lambda: workspace.scene.run.step, tr("Take a step first.")
                ),
            ),
            Command(
                "grade",
                tr("Grade Submissions…"),
                submissions.show_grading_dialog,
                description=tr("Compare students' weights and losses with this run"),
            ),
            None,
            Command(
                "keep_curve",
                tr("Add Reference Curve"),
                workspace.model_editor.add_reference_curve,
                ["K"],
                tr("Keep this run's loss curve, to compare it with the next run"),
                "ghost",
                get_disabled_reason=require_condition(
                    lambda: workspace.scene.run.last_step, tr("There is no curve yet.")
                ),
            ),
            Command(
                "edit_curves",
                tr("Edit Reference Curves…"),
                lambda: ReferenceCurvesDialog(parent, ui_style, session).show(),
                get_disabled_reason=needs_curves,
            ),
            Command(
                "forget_curves",
                tr("Remove All Reference Curves"),
                lambda: workspace.model_editor.remove_curves(*workspace.scene.reference_curves),
                get_disabled_reason=needs_curves,
                is_in_menu=False,
            ),
        ],
    )
