"""Selects the command and parses its options."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any, NoReturn

from visualizer import __version__
from visualizer.cli.commands import COMMANDS, DEFAULT_COMMAND, Command
from visualizer.common.errors import InputError
from visualizer.common.i18n import LANGUAGES, set_language, tr
from visualizer.storage.opening import STANDARD_INPUT

PROGRAM = "softmax-visualizer"


class Parser(ArgumentParser):
    """An argument parser that raises a one-line `InputError`."""

    def error(self, message: str) -> NoReturn:
        raise InputError(tr("{message}. See {program} --help.", message=message, program=self.prog))


def parse_arguments(arguments: Sequence[str]) -> tuple[Command, Namespace]:
    """Return the command that `arguments` select, and its validated options."""
    # --lang is parsed first, so that errors in the other options are translated.
    language_parser = Parser(PROGRAM, add_help=False, allow_abbrev=False)
    language = language_parser.add_argument("--lang", choices=LANGUAGES)
    options, remaining_arguments = language_parser.parse_known_args(arguments)
    set_language(options.lang or "en")

    command = DEFAULT_COMMAND
    name = PROGRAM
    if remaining_arguments and remaining_arguments[0] in COMMANDS:
        command = COMMANDS[remaining_arguments[0]]
        name = f"{PROGRAM} {remaining_arguments.pop(0)}"
    language.help = tr("the language of all text")
    parser = Parser(name, parents=[language_parser], allow_abbrev=False, add_help=False)
    parser.add_argument("-h", "--help", action="help", help=tr("show this help"))
    version = f"{PROGRAM} {__version__}"
    parser.add_argument("--version", action="version", version=version, help=tr("show the version"))
    command.add_options(parser)
    options = parser.parse_intermixed_args(remaining_arguments, options)
    if extra_sources := vars(options).pop(
        "more_sources", None
    ):  # such as files dropped on the app's icon
        raise InputError(
            tr("Open one file at a time: {name} is one too many.", name=extra_sources[0])
        )
    _check_standard_input(vars(options))
    if command.check_options:
        command.check_options(options, parser)
    return command, options


def _check_standard_input(options: dict[str, Any]) -> None:
    sources = options.get("sources") or [options.get("source")]
    if [*sources, *[options.get("label_file")] * len(sources)].count(STANDARD_INPUT) > 1:
        raise InputError(tr("Standard input can be read only once. Name a file for the rest."))
