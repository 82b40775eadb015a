"""The list of commands. Each has a module with its options and its handler."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import NamedTuple

from visualizer.cli import export_command, fit_command, grade_command, list_command, window_command


class Command(NamedTuple):
    """The functions of a command. `run` returns the exit status, or None for 0."""

    add_options: Callable[[ArgumentParser], None]
    run: Callable[[Namespace], int | None]
    check_options: Callable[[Namespace, ArgumentParser], None] | None = None


DEFAULT_COMMAND = Command(window_command.add_options, window_command.run_command)
COMMANDS = frozendict(
    fit=Command(fit_command.add_options, fit_command.run_command),
    export=Command(
        export_command.add_options, export_command.run_command, export_command.check_options
    ),
    grade=Command(grade_command.add_options, grade_command.run_command),
    list=Command(list_command.add_options, list_command.run_command),
)
