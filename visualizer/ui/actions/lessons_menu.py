"""The Lessons menu."""

from functools import partial

from visualizer.common.i18n import tr
from visualizer.export.handout import export_handout
from visualizer.lessons.lesson import get_builtin_lessons, get_course_parts, get_lesson_title
from visualizer.ui.dialogs.standard_dialogs import find_unused_path, show_save_dialog
from visualizer.ui.file_controllers.open_controller import OpenController
from visualizer.ui.file_controllers.save_controller import SaveController
from visualizer.ui.lesson_editor.dock import get_lesson_editor_dock
from visualizer.ui.lesson_editor.lesson_save_flow import create_lesson_file_stem
from visualizer.ui.session import Session
from visualizer.ui.widgets.action_registry import Command, Menu, require_condition


def create_lessons_menu(
    session: Session, open_controller: OpenController, arrows_navigate_lesson: bool
) -> Menu:
    player = session.lesson_player
    lesson_editor = get_lesson_editor_dock(open_controller)
    lesson_editor.apply_style(open_controller.ui_style)

    def exit_lesson() -> None:
        session.jobs.cancel_scene_jobs()  # a pending step would reopen the lesson
        player.exit_lesson()

    def prompt_export_handout(include_answers: bool) -> None:
        if lesson := player.lesson:
            stem = lesson.name or create_lesson_file_stem(str(lesson.title))
            if include_answers:
                stem += "-answers"
            path = find_unused_path(session.preferences.last_directory, stem, ".pdf")
            write_handout = partial(export_handout, lesson, answers=include_answers)
            save_handout = partial(
                SaveController(open_controller.parent, session).export, write_handout
            )
            show_save_dialog(open_controller.parent, path, "PDF (*.pdf)", save_handout)

    def create_lesson_command(name: str) -> Command:
        number = list(get_builtin_lessons()).index(name) + 1
        text = f"{number}.  {get_lesson_title(name)}"
        return Command(f"lesson_{name}", text, partial(open_controller.open_lesson, name))

    needs_lesson = require_condition(lambda: player.lesson, tr("No lesson is open."))
    needs_answer = require_condition(
        lambda: player.has_answer, tr("This step has no answer to show.")
    )
    needs_hint = require_condition(
        lambda: player.step and player.step.challenge and str(player.step.challenge.hint),
        tr("This step has no hint."),
    )
    previous_keys = ["Left", "Up"] if arrows_navigate_lesson else []
    next_keys = ["Right", "Down"] if arrows_navigate_lesson else []
    return Menu(
        tr("&Lessons"),
        [
            *(
                Menu(title, [create_lesson_command(name) for name in names])
                for title, names in get_course_parts().items()
            ),
            Command("open_lesson", tr("Open Lesson File…"), open_controller.prompt_open_lesson),
            None,
            Command("make_lesson", tr("New Lesson…"), lesson_editor.show_editor),
            Command(
                "edit_lesson",
                tr("Edit This Lesson…"),
                lesson_editor.edit_current_lesson,
                get_disabled_reason=needs_lesson,
            ),
            Menu(
                tr("Export This Lesson as PDF"),
                [
                    Command(
                        "handout",
                        tr("Without Answers…"),
                        partial(prompt_export_handout, False),
                        get_disabled_reason=needs_lesson,
                    ),
                    Command(
                        "handout_answers",
                        tr("With Answers…"),
                        partial(prompt_export_handout, True),
                        get_disabled_reason=needs_lesson,
                    ),
                ],
            ),
            None,
            Command(
                "next",
                tr("Next Step"),
                partial(player.move_to_next, reveal_answers=arrows_navigate_lesson),
                ["PgDown", *next_keys],
                icon="next",
                get_disabled_reason=require_condition(
                    lambda: (
                        player.has_next or (arrows_navigate_lesson and player.has_hidden_answer)
                    ),
                    tr("There is no next step."),
                ),
            ),
            Command(
                "previous",
                tr("Previous Step"),
                player.move_to_previous,
                ["PgUp", *previous_keys],
                icon="previous",
                get_disabled_reason=needs_lesson,
            ),
            Command(
                "hint",
                tr("Hint"),
                player.show_hint,
                get_disabled_reason=needs_hint,
                is_in_menu=False,
            ),
            Command(
                "answer",
                tr("Show Answer"),
                player.show_answer,
                get_disabled_reason=needs_answer,
                is_in_menu=False,
            ),
            Command(
                "leave_lesson",
                tr("Exit Lesson"),
                exit_lesson,
                icon="close",
                get_disabled_reason=needs_lesson,
            ),
        ],
    )
