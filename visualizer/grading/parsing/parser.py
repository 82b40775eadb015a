"""Grouping of a submission's lines into logged losses and blocks of rows."""

from dataclasses import dataclass, field

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.grading.parsing.keywords import KeyNames
from visualizer.grading.parsing.line_format import LineFormat, Section, infer_line_format
from visualizer.grading.parsing.tokenizer import Line, tokenize_text

MIN_IDENTIFIER_LENGTH = 6  # digits of a lone integer that is taken for a student ID


@dataclass
class Block:
    """Consecutive rows of numbers under one label."""

    section: Section
    title: str = ""  # the preceding line without numbers, which may be a header
    rows: list[Line] = field(default_factory=list)
    is_truncated: bool = False  # whether an ellipsis replaces some values
    loss_count: int = 0  # the number of logged losses that precede it


@dataclass
class ParsedText:
    """The numbers of a submission, grouped by their labels."""

    logged_losses: list[tuple[str | None, str]] = field(default_factory=list)  # step, loss
    blocks: list[Block] = field(default_factory=list)
    ignored_lines: list[int] = field(default_factory=list)  # lines with numbers of other kinds


def parse_text(text: str, names: KeyNames) -> ParsedText:
    """Group the numbers of `text` by their labels, in time linear in its length."""
    parser = _Parser(names)
    for line in tokenize_text(text, names.aliases):
        parser.add_line(line)
    parser.check_dashes()
    return parser.parsed


class _Parser:
    """The state between lines: the current block, and a step that awaits its loss."""

    def __init__(self, names: KeyNames) -> None:
        self._names = names
        self.parsed = ParsedText()
        self._formats: dict[tuple[object, ...], LineFormat] = {}
        self._block = Block(Section.UNLABELED)
        self._pending_step: str | None = None
        self._missing_loss_line = 0  # the line of `_pending_step`, if it has a loss keyword
        self._dashed_loss_line = 0  # the first line like `loss-0.5`
        self._has_dashed_step = False  # whether any line is like `step-10`

    def check_dashes(self) -> None:
        """Raise `InputError` if a dash that joins a label to a loss could be a minus sign.

        A step is never negative, so a dash that joins a label to a step shows it to be a separator.
        """
        if self._dashed_loss_line and not self._has_dashed_step:
            raise InputError(
                tr(
                    "On line {line}, the dash before the loss could be a minus sign or a "
                    "separator; separate the label from the loss with a colon.",
                    line=self._dashed_loss_line,
                )
            )

    def add_line(self, line: Line, is_part: bool = False) -> None:
        signature = (line.texts, *map(str.isdecimal, line.numerals))
        if (line_format := self._formats.get(signature)) is None:
            line_format = self._formats[signature] = infer_line_format(line, self._names)
        if line_format.part_indices and not is_part:
            self._add_parts(line, line_format.part_indices)
            return
        if line_format.step_index is not None:
            if self._pending_step and self._missing_loss_line:
                self.parsed.ignored_lines.append(self._missing_loss_line)
            self._pending_step = line.numerals[line_format.step_index]
            self._has_dashed_step |= line.texts[line_format.step_index].endswith("-")
            self._missing_loss_line = line.line_number * (line_format.section is Section.LOSSES)
        if line_format.loss_index is None:
            self._add_row(line, line_format)
            return
        has_other_numbers = line_format.has_other_numbers
        if self._pending_step is None and line_format.counter_index is not None:
            self._pending_step = line.numerals[line_format.counter_index]
            has_other_numbers = len(line.numerals) > 2
        loss = line.numerals[line_format.loss_index]
        label = line.texts[line_format.loss_index]
        if label.endswith("-") and label != "-" and loss[0] not in "+-":
            self._dashed_loss_line = self._dashed_loss_line or line.line_number
        self.parsed.logged_losses.append((self._pending_step or line_format.implied_step, loss))
        self._pending_step = None
        if has_other_numbers:
            self.parsed.ignored_lines.append(line.line_number)
        if self._block.rows or self._block.section is not Section.UNLABELED:
            self._block = Block(Section.UNLABELED)

    def _add_parts(self, line: Line, part_indices: tuple[list[int], ...]) -> None:
        if sum(map(len, part_indices)) < len(line.numerals):
            self.parsed.ignored_lines.append(line.line_number)
        for indices in part_indices:
            texts = (*(line.texts[index] for index in indices), "")
            numerals = [line.numerals[index] for index in indices]
            self.add_line(Line(line.line_number, texts, numerals), is_part=True)

    def _add_row(self, line: Line, line_format: LineFormat) -> None:
        line_number, texts, numerals = line
        section = line_format.section
        if (start := line_format.step_index) is not None:
            end = line_format.step_end
            texts = (*texts[:start], " ".join(texts[start : end + 1]), *texts[end + 1 :])
            numerals = numerals[:start] + numerals[end:]
            line = Line(line_number, texts, numerals)
        block = self._block
        if section is not None and (section is not block.section or not numerals):
            title = "" if block.rows or block.section is Section.OTHER else block.title
            block = self._block = Block(section, title if numerals else texts[0])
        block.is_truncated |= line_format.has_ellipsis
        if not numerals:
            return
        is_single = len(numerals) == 1
        if block.section is Section.OTHER:
            self.parsed.ignored_lines.append(line_number)
            punctuation = "".join(texts)
            if section is Section.OTHER and punctuation.count("[") <= punctuation.count("]"):
                self._block = Block(Section.UNLABELED)
            return
        if self._pending_step and is_single and block.section is not Section.WEIGHTS:
            self.parsed.logged_losses.append((self._pending_step, numerals[0]))
        elif block.rows:
            block.rows.append(line)
        elif is_single and numerals[0].isdecimal() and len(numerals[0]) >= MIN_IDENTIFIER_LENGTH:
            self.parsed.ignored_lines.append(line_number)
        else:
            block.loss_count = len(self.parsed.logged_losses)
            self.parsed.blocks.append(block)
            block.rows.append(line)
        self._pending_step = None
