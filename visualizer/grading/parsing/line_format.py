"""The roles of the numbers in one line, inferred from the words around them."""

from enum import Enum, auto
from typing import NamedTuple

from visualizer.grading.parsing import keywords
from visualizer.grading.parsing.keywords import KeyNames
from visualizer.grading.parsing.tokenizer import DELIMITER, WORD, Line, split_header

# The step numerals of a loss that is labeled as initial or final.
INITIAL_STEP = "-inf"
FINAL_STEP = "inf"


class Section(Enum):
    """The quantity that the latest label announced."""

    UNLABELED = auto()
    LOSSES = auto()
    WEIGHTS = auto()
    OTHER = auto()


class LineFormat(NamedTuple):
    """The roles of the numerals in all lines that differ only in their values."""

    step_index: int | None
    step_end: int  # the index after the step and its total, as in 5/200
    loss_index: int | None
    section: Section | None  # None if the line continues the current section
    has_other_numbers: bool
    has_ellipsis: bool
    counter_index: int | None = None  # an integer without a keyword, which may be the step
    part_indices: tuple[list[int], ...] = ()  # the numerals of each record, if there are several
    implied_step: str | None = None  # INITIAL_STEP or FINAL_STEP


def infer_line_format(line: Line, names: KeyNames) -> LineFormat:
    """Return the roles of the numerals of `line`, from the words around them."""
    _, texts, numerals = line
    first_cell = texts[0].strip(' "')
    if len(numerals) > 2 and first_cell[-1:] == "," and first_cell[:-1] in names.class_indices:
        return LineFormat(None, 0, None, Section.WEIGHTS, False, False)  # a class may be "loss"
    step_index = _find_step(line)
    step_end = 0
    if step_index is not None:
        has_total = texts[step_index + 1].strip() in ("/", "of") and step_index + 1 < len(numerals)
        step_end = step_index + 1 + has_total
    value_indices = [i for i in range(len(numerals)) if not (step_index or 0) <= i < step_end]
    loss_index = _find_loss(line, value_indices, has_step=step_index is not None)
    return LineFormat(
        step_index,
        step_end,
        loss_index,
        _infer_section(line, value_indices, names),
        has_other_numbers=len(value_indices) > 1,
        has_ellipsis=any("..." in text and not WORD.search(text) for text in texts),
        counter_index=_find_counter(line, loss_index or 0),
        part_indices=_split_records(line),
        implied_step=None if loss_index is None else _find_implied_step(texts[loss_index]),
    )


def _find_implied_step(label: str) -> str | None:
    if keywords.FINAL.search(label):
        return FINAL_STEP
    return INITIAL_STEP if keywords.INITIAL.search(label) else None


def _find_counter(line: Line, loss_index: int) -> int | None:
    """Return the index of n in `n/200`, or of a leading integer, if it precedes the loss."""
    _, texts, numerals = line
    indices = [i for i in range(loss_index) if numerals[i].isdecimal() and texts[i + 1][:1] != "%"]
    return next((i for i in indices if texts[i + 1] == "/"), 0 if 0 in indices else None)


def _split_records(line: Line) -> tuple[list[int], ...]:
    """Return the numerals of each record of a line with several losses, or with weights."""
    labels = line.texts[:-1]
    loss_count = sum(map(is_training_loss, labels))
    if not (loss_count or any(map(keywords.OTHER_QUANTITY.search, labels))):
        return ()
    records: list[list[int]] = []
    weight_indices = []
    is_weight = False
    for index, label in enumerate(labels):
        if WORD.search(label):
            is_weight = is_weight_label(label)
        if is_weight:
            weight_indices.append(index)
        elif not records or (loss_count > 1 and _is_record_start(label, labels[0])):
            records.append([index])
        else:
            records[-1].append(index)
    if not loss_count and len(weight_indices) <= 2:
        return ()  # such as the shape of W
    parts = (*records, weight_indices) if weight_indices else tuple(records)
    return parts if len(parts) > 1 else ()


def _is_record_start(label: str, first_label: str) -> bool:
    """Return whether `label` repeats `first_label`, or names an initial or final loss."""
    is_repeated = WORD.findall(label)[-1:] == WORD.findall(first_label)[-1:] != []
    return is_repeated or bool(is_training_loss(label) and _find_implied_step(label))


def is_weight_label(label: str) -> bool:
    """Return whether `label`, which contains a word, names a weight or a bias."""
    if keywords.NORM_BARS.search(label):
        return False
    last_word = WORD.findall(label)[-1]
    return bool(
        _has_weight_keyword(label)
        or keywords.INDEXED_WEIGHT.fullmatch(last_word)
        or keywords.PARAMETER_NAME.fullmatch(last_word)
    ) and not (is_training_loss(label) or keywords.OTHER_QUANTITY.search(label))


def _has_weight_keyword(label: str) -> bool:
    return bool(keywords.WEIGHT.search(label) or keywords.BIAS.search(label))


def _find_step(line: Line) -> int | None:
    """Return the index of the integer beside a step keyword, or of n in `loss[n] = 0.5`."""
    _, texts, numerals = line
    integer_indices = [index for index, numeral in enumerate(numerals) if numeral.isdecimal()]
    for index in integer_indices:
        words = WORD.findall(texts[index])
        if words and keywords.STEP.search(words[-1] + "="):
            return index
    for index in integer_indices:
        word = WORD.search(texts[index + 1])
        if word and word.start() <= 1 and keywords.STEP.search(word[0]):
            return index
    is_indexed_loss = integer_indices == [0] and len(numerals) == 2 and not WORD.search(texts[1])
    return 0 if is_indexed_loss and keywords.LOSS.search(texts[0]) else None


def _find_loss(line: Line, value_indices: list[int], has_step: bool) -> int | None:
    """Return the index of the single number that a training-loss keyword labels."""
    _, texts, numerals = line
    start = 0
    for index in value_indices:
        label = " ".join(texts[start : index + 1])
        start = index + 1
        if is_training_loss(label):
            separator = texts[index + 1]
            is_list = start in value_indices[:3] and not WORD.search(separator)
            is_list = is_list and len(numerals) - index > 2
            return None if not has_step and (is_list or texts[index].endswith("[")) else index
    return None


def is_training_loss(label: str) -> bool:
    """Return whether `label` names the training loss, and not another quantity."""
    return bool(keywords.LOSS.search(label)) and any(
        keywords.LOSS.search(clause) and not keywords.OTHER_QUANTITY.search(clause)
        for clause in DELIMITER.split(label)
    )


def _infer_section(line: Line, value_indices: list[int], names: KeyNames) -> Section | None:
    _, texts, numerals = line
    label = " ".join(texts[: value_indices[0] + 1] if value_indices else texts)
    if not WORD.search(label):
        return None
    is_header = not numerals and (keywords.STEP.search(label) or "  " in label)
    if is_training_loss(label) or (is_header and any(map(is_training_loss, split_header(label)))):
        return Section.LOSSES
    if keywords.OTHER_QUANTITY.search(label) and not names.contains_name(label):
        is_label = value_indices or label.rstrip().endswith((":", "="))
        if is_label and not keywords.DESCENT.search(label):
            return Section.OTHER
    if _has_weight_keyword(label):
        return Section.OTHER if keywords.INITIAL.search(label) else Section.WEIGHTS
    if not value_indices:
        return Section.UNLABELED
    if names.contains_name(label) or keywords.CLASS_TITLE.match(label.strip()):
        is_remark = len(value_indices) == 1 and numerals[value_indices[0]].isdecimal()
        return Section.OTHER if is_remark else Section.WEIGHTS
    if len(value_indices) < len(numerals) and not WORD.search(keywords.STEP.sub("", label)):
        return Section.UNLABELED
    fraction_count = sum(not numerals[index].isdecimal() for index in value_indices)
    is_row = not any(map(WORD.search, texts[1:-1])) and (
        fraction_count > 1 or len(value_indices) > 2
    )
    return None if is_row else Section.OTHER
