"""Reading of a submission from text, a NumPy file or a scene."""

import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path

import numpy as np

from visualizer.analysis.report import get_weights_and_bias
from visualizer.common.errors import InputError
from visualizer.common.file_io import read_file
from visualizer.common.i18n import tr
from visualizer.grading.limits import MAX_SUBMISSION_BYTES
from visualizer.grading.parsing import keywords
from visualizer.grading.parsing.keywords import KeyNames
from visualizer.grading.parsing.line_format import Section, is_training_loss, is_weight_label
from visualizer.grading.parsing.parser import Block, parse_text
from visualizer.grading.parsing.tokenizer import (
    WORD,
    Line,
    check_number_count,
    parse_numerals,
    split_header,
)
from visualizer.grading.parsing.weight_layouts import WeightLayout, enumerate_layouts
from visualizer.grading.parsing.weight_snapshots import (
    WeightSnapshot,
    read_snapshots,
    split_logged_weights,
)
from visualizer.model.array_types import FloatArray
from visualizer.model.training.history import LOSS_COLUMN, STEP_COLUMN
from visualizer.scene.scene import Scene
from visualizer.storage import scene_file
from visualizer.tables.formats.encoding import decode_text

NUMPY_SIGNATURES = (b"\x93NUMPY", b"PK\x03\x04")
MAX_IMPLIED_STEPS = 2  # more losses labeled "last" or "end" are a log with a line for each step
MAX_STRAY_NUMBERS = 2  # unlabeled numbers beside labeled results, such as a student ID


@dataclass(frozen=True, eq=False)
class LossLog:
    """Submitted losses in reading order."""

    steps: FloatArray  # NaN where no step is stated; -inf for an initial loss, inf for a final one
    values: FloatArray
    tolerances: FloatArray
    weight_snapshots: Sequence[WeightSnapshot] = ()


@dataclass(frozen=True, eq=False)
class Submission:
    """One interpretation of a submission's numbers."""

    loss_logs: Sequence[LossLog] = ()
    weight_layouts: Sequence[WeightLayout] = ()
    ignored_lines: Sequence[int] = ()


def read_submission(
    path: Path, scene: Scene, names: KeyNames, requires_weights: bool = False
) -> list[Submission]:
    """Return the interpretations of the file at `path` for `scene`, the most likely first."""
    with suppress(OSError):  # `read_file` reports the error
        check_submission_size(path.stat().st_size)
    content = read_file(path)
    if scene_file.is_scene(content):
        return [_convert_scene(scene_file.parse_document(content, path).scene, scene)]
    text = (
        _format_arrays(content) if content.startswith(NUMPY_SIGNATURES) else decode_text(content)[0]
    )
    if "\0" in text:
        raise _create_format_error()
    return parse_submission(text, scene, names, requires_weights)


def check_submission_size(size: int) -> None:
    """Raise `InputError` if `size`, in bytes, exceeds the limit."""
    if size > MAX_SUBMISSION_BYTES:
        raise InputError(
            tr(
                "The submission exceeds the limit of {limit} MB.",
                limit=MAX_SUBMISSION_BYTES // 10**6,
            )
        )


def parse_submission(
    text: str, scene: Scene, names: KeyNames, requires_weights: bool = False
) -> list[Submission]:
    """Return the interpretations of `text` for `scene`, the most likely first.

    There are two if unlabeled numbers have the shape of both weights and losses, unless
    `requires_weights` is set.
    """
    check_submission_size(len(text))
    parsed = parse_text(text, names)
    logs = _group_logged_losses(parsed.logged_losses)
    blocks: dict[Section, list[Block]] = {section: [] for section in Section}
    for block in parsed.blocks:
        blocks[block.section].append(block)
    ignored_lines = parsed.ignored_lines
    weight_blocks = blocks[Section.WEIGHTS]
    if logs:
        logged_weights, weight_blocks = split_logged_weights(
            weight_blocks, len(parsed.logged_losses), scene, names
        )
        logs = [replace(logs[0], weight_snapshots=read_snapshots(logged_weights, scene, names))]
    for block in blocks[Section.LOSSES]:
        log = _convert_block(block, ignored_lines)
        snapshots = read_snapshots(_extract_weight_columns(block), scene, names)
        logs.append(replace(log, weight_snapshots=snapshots))
    unlabeled_blocks = []
    for block in blocks[Section.UNLABELED]:
        is_stray = sum(len(row.numerals) for row in block.rows) <= MAX_STRAY_NUMBERS
        if is_stray and (logs or weight_blocks) and block.rows[0].numerals[0].isdecimal():
            ignored_lines.append(block.rows[0].line_number)
        else:
            unlabeled_blocks.append(block)
    if not (logs or weight_blocks or unlabeled_blocks):
        raise InputError(tr("The submission contains no losses and no weights."))

    def create_submission(are_weights: bool) -> Submission:
        extra_logs = (
            [] if are_weights else [_convert_block(b, ignored_lines) for b in unlabeled_blocks]
        )
        chosen = weight_blocks + unlabeled_blocks if are_weights else weight_blocks
        chosen = sorted(chosen, key=lambda block: block.rows[0].line_number)
        layouts = enumerate_layouts(chosen, scene, names) if chosen else []
        return Submission(logs + extra_logs, layouts, ignored_lines)

    if requires_weights or not unlabeled_blocks:
        return [create_submission(are_weights=True)]
    rows = [row for block in unlabeled_blocks for row in block.rows]
    prefers_weights = any(numeral[0] == "-" for row in rows for numeral in row.numerals) or (
        len(rows) > 1 and len(rows[0].numerals) > 2
    )
    submissions = []
    errors = []
    for are_weights in (prefers_weights, not prefers_weights):
        try:
            submissions.append(create_submission(are_weights))
        except InputError as error:
            errors.append(error)
    if not submissions:
        raise errors[0]
    return submissions


def _create_log(steps: Sequence[str | None], numerals: Sequence[str]) -> LossLog:
    step_values = np.array([float(step) if step else np.nan for step in steps])
    return LossLog(step_values, *parse_numerals(numerals))


def _group_logged_losses(entries: Sequence[tuple[str | None, str]]) -> list[LossLog]:
    if not entries:
        return []
    log = _create_log(*zip(*entries, strict=True))
    for implied_step in (-np.inf, np.inf):
        if (is_implied := log.steps == implied_step).sum() > MAX_IMPLIED_STEPS:
            log.steps[is_implied] = np.nan
    return [log]


def _convert_block(block: Block, ignored_lines: list[int]) -> LossLog:
    """Read `block` as a table with a loss column, as (step, loss) pairs, or as a list."""
    rows = [row.numerals for row in block.rows]
    titles = split_header(block.title)
    width = len(rows[0])
    is_rectangular = all(len(row) == width for row in rows)
    numerals = [numeral for row in rows for numeral in row]
    loss_columns = [index for index, title in enumerate(titles) if is_training_loss(title)]
    if loss_columns and "," in block.title and any(map(keywords.STEP.fullmatch, titles)):
        for row in block.rows:
            if len(row.numerals) == 1 and "," in "".join(row.texts):
                raise _create_row_error(row)
    if is_rectangular and width > 1 and len(rows) > 1:
        offset = max(width - len(titles), 0)  # an index column has no title
        step_column = next((i + offset for i, t in enumerate(titles) if keywords.STEP.search(t)), 0)
        loss_column = loss_columns[0] + offset if loss_columns else width
        is_table = loss_column < width and offset <= 1 and len(titles) > 1
        if is_table and width > 2 + len(_find_weight_columns(block)):
            ignored_lines.append(block.rows[0].line_number)
        if is_table and step_column < width and loss_column != step_column:
            steps = numerals[step_column::width]
            if _are_steps(steps):
                return _create_log(steps, numerals[loss_column::width])
        if is_table and not _are_steps(numerals[loss_column::width]):
            return _create_log([None] * len(rows), numerals[loss_column::width])
    if len(numerals) % 2 == 0 and width % 2 == 0 and _are_steps(numerals[::2]):
        return _create_log(numerals[::2], numerals[1::2])
    is_matrix = len(rows) > 1 and width > 1 and "[[" in block.rows[0].texts[0]
    has_step_column = len(rows) > 1 and width > 1 and _are_steps([row[0] for row in rows])
    is_signed = len({numeral[0] == "-" for numeral in numerals}) > 1
    is_unlabeled = block.section is Section.UNLABELED
    if block.is_truncated or has_step_column or (is_unlabeled and (is_matrix or is_signed)):
        irregular_row = next(
            (row for row in block.rows if len(row.numerals) != width), block.rows[0]
        )
        raise _create_row_error(irregular_row)
    return _create_log([None] * len(numerals), numerals)


def _create_row_error(row: Line) -> InputError:
    return InputError(
        tr(
            "Line {line} is not part of a complete list of losses, or of a table with a step "
            "and a loss in each row.",
            line=row.line_number,
        )
    )


def _find_weight_columns(block: Block) -> dict[int, str]:
    """Return the title of each column of weights in the loss table `block`, by its index."""
    titles = split_header(block.title)
    width = len(block.rows[0].numerals)
    offset = width - len(titles)  # an index column has no title
    if offset not in (0, 1) or any(len(row.numerals) != width for row in block.rows):
        return {}
    return {
        index: title
        for index, title in enumerate(titles, offset)
        if width > 2 and WORD.search(title) and is_weight_label(title)
    }


def _extract_weight_columns(block: Block) -> dict[int, list[Block]]:
    """Return the weights in each row of the loss table `block`, by the index of the row."""
    columns = _find_weight_columns(block)
    # In a title such as w12 or b1, the digits are not the index of a feature.
    texts = (*("b" if title[0] in "bB" else "w" for title in columns.values()), "")
    if len(set(columns.values())) == len(columns) == 3:
        texts = (*columns.values(), "")
    return {
        index: [
            Block(
                Section.WEIGHTS,
                rows=[Line(row.line_number, texts, [row.numerals[column] for column in columns])],
            )
        ]
        for index, row in enumerate(block.rows)
        if columns
    }


def _are_steps(numerals: Sequence[str]) -> bool:
    steps = np.array(list(map(float, numerals)))
    if not (np.isfinite(steps).all() and (steps == steps.round()).all() and steps.min() >= 0):
        return False
    return bool((np.diff(steps) >= 0).all() and (len(steps) == 1 or steps[-1] > steps[0]))


def _create_format_error() -> InputError:
    return InputError(tr("The file is not text, a scene or a NumPy array of numbers."))


def _format_arrays(content: bytes) -> str:
    """Return the arrays of a .npy or .npz file as text. Pickled objects are never loaded."""
    try:
        if content.startswith(NUMPY_SIGNATURES[0]):
            members = {"": content}
        else:
            with zipfile.ZipFile(BytesIO(content)) as archive:
                check_submission_size(sum(member.file_size for member in archive.infolist()))
                members = {name: archive.read(name) for name in archive.namelist()}
        lines = []
        for name, member in members.items():
            array = np.lib.format.read_array(BytesIO(member), allow_pickle=False)
            check_number_count(max((array.size, *array.shape)))
            rows = np.atleast_2d(array.astype(float, casting="same_kind").squeeze()).tolist()
            lines.append(name.removesuffix(".npy").replace("arr_", "unnamed") + ":")
            # An array that was rounded before saving has the tolerance of that rounding.
            decimals = next((n for n in range(1, 9) if (array.round(n) == array).all()), None)
            specifier = f".{decimals}f" if decimals else ".12e"
            lines += [" ".join(format(value, specifier) for value in row) for row in rows]
    except InputError:
        raise
    except Exception as error:  # numpy and zipfile have no common error type for corrupt input
        raise _create_format_error() from error
    return "\n".join(lines)


def _convert_scene(submitted: Scene, key: Scene) -> Submission:
    """Return the weights of `submitted` or, with hidden layers, its loss curve."""
    weights, bias = get_weights_and_bias(submitted.run.model)
    if weights is None or bias is None or not key.run.model.is_linear:
        curve = submitted.run.history.curve
        return Submission(
            [LossLog(curve[:, STEP_COLUMN], curve[:, LOSS_COLUMN], np.zeros(len(curve)))]
        )
    matrix = np.column_stack([weights, bias])
    rows = dict(zip(submitted.dataset.class_names, matrix, strict=True))
    required_names = {key.dataset.class_names[index] for index in key.run.model.active_classes}
    if not required_names <= rows.keys() or matrix.shape[1] != key.run.model.output_layer.shape[1]:
        raise InputError(tr("The scene's classes or features differ from the key's."))
    values = np.array(
        [rows.get(name, np.zeros(matrix.shape[1])) for name in key.dataset.class_names]
    )
    row_mask = np.array([name in rows for name in key.dataset.class_names])
    layout = WeightLayout(values, np.zeros_like(values), row_mask, tr("as labeled"), True)
    return Submission(weight_layouts=[layout])
