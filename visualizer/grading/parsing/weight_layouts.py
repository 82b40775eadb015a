"""The ways to arrange submitted numbers as [W b], restricted by their labels and printed rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from visualizer.common.errors import InputError
from visualizer.common.i18n import mark_for_translation, tr
from visualizer.grading.limits import MAX_WEIGHT
from visualizer.grading.parsing import keywords
from visualizer.grading.parsing.keywords import KeyNames
from visualizer.grading.parsing.line_format import Section
from visualizer.grading.parsing.parser import Block
from visualizer.grading.parsing.tokenizer import DELIMITER, WORD, Line, parse_numerals, split_header
from visualizer.model.array_types import BoolArray, FloatArray, IntArray
from visualizer.scene.scene import Scene

UNLABELED = -1
BIAS = -2
FIRST_INDEXED = -10  # the label wₙ is encoded as FIRST_INDEXED - n until its origin is known


class WeightLayout(NamedTuple):
    """One reading of the submitted numbers, with a row for each of the scene's classes."""

    values: FloatArray  # C × (features + 1), with the bias last
    tolerances: FloatArray
    row_mask: BoolArray  # the rows that the submission defines
    description: str
    has_class_names: bool
    base_class: int | None = None  # the class that was omitted, whose row is zero
    has_bias: bool = True  # if False, each bias is zero with the tolerance MAX_WEIGHT

    @property
    def submitted_columns(self) -> slice:
        """The columns of `values` that the submission states."""
        return slice(None if self.has_bias else -1)


@dataclass
class _Cells:
    """The submitted numerals in reading order, with the labels of each."""

    numerals: list[str] = field(default_factory=list)
    class_labels: list[int] = field(default_factory=list)
    feature_labels: list[int] = field(default_factory=list)
    row_indices: list[int] = field(default_factory=list)


def enumerate_layouts(blocks: Sequence[Block], scene: Scene, names: KeyNames) -> list[WeightLayout]:
    """Return each arrangement of `blocks` that fits `scene`, the most conventional first."""
    model = scene.run.model
    if not model.is_linear:
        raise InputError(tr("Weights can be brought in only for a model without hidden layers."))
    class_count, width = model.output_layer.shape
    cells = _Cells()
    number_count = sum(len(row.numerals) for block in blocks for row in block.rows)
    if number_count <= 2 * (class_count + 1) * (width + 1):  # with fractions, index and header
        for block in blocks:
            _collect_cells(
                replace(block, rows=list(map(_evaluate_fractions, block.rows))), names, cells
            )
    row_count, remainder = divmod(len(cells.numerals), width)
    active_count = len(model.active_classes)
    layouts = []
    if row_count and not remainder and active_count - 1 <= row_count <= class_count:
        layouts = list(_arrange_cells(cells, row_count, scene))
    layouts += _arrange_without_bias(cells, blocks[0].section is Section.WEIGHTS, scene)
    if not layouts:
        raise InputError(
            tr(
                "The {count} numbers from line {line} on do not form weights for {classes} "
                "classes, each with {features} weights and a bias.",
                count=number_count,
                line=blocks[0].rows[0].line_number,
                classes=active_count,
                features=width - 1,
            )
        )
    return layouts


def _evaluate_fractions(row: Line) -> Line:
    """Return `row` with each pair of numerals such as 1/6 replaced by its quotient."""
    if "/" not in row.texts:
        return row
    texts: list[str] = []
    numerals: list[str] = []
    for text, numeral in zip(row.texts, row.numerals, strict=False):
        if text == "/" and numerals and float(numeral):
            numerals[-1] = f"{float(numerals[-1]) / float(numeral):.17e}"
        else:
            texts.append(text)
            numerals.append(numeral)
    return Line(row.line_number, (*texts, row.texts[-1]), numerals)


def _collect_cells(block: Block, names: KeyNames, cells: _Cells) -> None:
    rows, header = _split_numeric_header(block)
    rows, index_classes = _split_index_column(rows, names, has_header=bool(block.title))
    column_count = len(rows[0].numerals)
    column_classes, column_features = _parse_header(block.title, header, column_count, names)
    row_classes = [_find_row_class(row, names) for row in rows]
    # A class may be called B, so a row label is a class only if the block confirms that.
    has_named_rows = bool(column_features) or any(
        word and not keywords.BIAS.fullmatch(word) and not keywords.WEIGHT.fullmatch(word)
        for word, _ in row_classes
    )
    _check_row_names(rows, row_classes, names)
    is_bias_block = _parse_feature_label(block.title, names) == BIAS and not column_features
    feature = BIAS if is_bias_block else UNLABELED
    class_index = UNLABELED
    for row, (class_word, row_class), index_class in zip(
        rows, row_classes, index_classes, strict=True
    ):
        texts = list(row.texts)
        if has_named_rows and class_word:
            class_index = row_class
            texts[0] = texts[0].replace(class_word, "", 1)
        elif index_class != UNLABELED:
            class_index = index_class
        elif not WORD.search(texts[0]) or not has_named_rows:
            class_index = UNLABELED
        is_full_row = len(row.numerals) == column_count
        row_index = len(cells.numerals)
        for column, numeral in enumerate(row.numerals):
            if WORD.search(texts[column]):
                feature = _parse_feature_label(texts[column], names)
            if "]" in texts[column] or ";" in texts[column]:
                row_index = len(cells.numerals)
            cells.numerals.append(numeral)
            cells.row_indices.append(row_index)
            cells.class_labels.append(
                column_classes[column] if column_classes and is_full_row else class_index
            )
            cells.feature_labels.append(
                column_features[column] if column_features and is_full_row else feature
            )


def _split_numeric_header(block: Block) -> tuple[list[Line], list[str]]:
    """Separate a first row of integer column labels, as a DataFrame prints it."""
    first, *rest = block.rows
    is_integer_row = all(map(str.isdecimal, first.numerals)) and not WORD.search(first.texts[0])
    if rest and is_integer_row and not all(map(str.isdecimal, rest[0].numerals)):
        is_range = first.numerals == list(map(str, range(len(first.numerals))))
        if len(rest[0].numerals) == len(first.numerals) + 1 or (is_range and first.numerals[1:]):
            return rest, first.numerals
    return block.rows, []


def _split_index_column(
    rows: list[Line], names: KeyNames, has_header: bool
) -> tuple[list[Line], list[int]]:
    """Separate a first column of numeric class names or row numbers from `rows`."""
    labels = [row.numerals[0] for row in rows]
    unlabeled = [UNLABELED] * len(rows)
    if len(set(labels)) < max(len(rows), 2 - has_header) or any(
        len(row.numerals) < 2 or names.contains_name(row.texts[0]) for row in rows
    ):
        return rows, unlabeled
    has_fractions = any("." in numeral for row in rows for numeral in row.numerals[1:])
    is_named = all(label in names.class_indices for label in labels)
    is_range = any(labels == list(map(str, range(n, n + len(rows)))) for n in (0, 1))
    if not (
        (is_named or is_range) and (has_fractions or has_header) and "[" not in rows[0].texts[0]
    ):
        return rows, unlabeled
    stripped_rows = [Line(row.line_number, row.texts[1:], row.numerals[1:]) for row in rows]
    return stripped_rows, [
        names.class_indices[label] for label in labels
    ] if is_named else unlabeled


def _parse_header(
    title: str, numeric_header: list[str], column_count: int, names: KeyNames
) -> tuple[list[int], list[int]]:
    """Return the class and the feature of each column. A list is empty if it is not stated."""
    titles = numeric_header or split_header(title)
    if len(titles) - column_count not in (0, 1) or title.rstrip().endswith((":", "=")):
        return [], []
    if len(titles) > column_count and keywords.CLASS_TITLE.fullmatch(titles[-1]):
        titles = titles[:-1]
    titles = titles[-column_count:]
    classes = [names.find_class(title) for title in titles]
    if None not in classes and column_count > 1:
        return [index for index in classes if index is not None], []
    features = [_parse_feature_label(title, names) for title in titles]
    if UNLABELED not in features:
        return [], features
    is_header = DELIMITER.search(title) or any(
        index not in (UNLABELED, BIAS) for index in features + [c for c in classes if c is not None]
    )
    if is_header and column_count > 1 and not numeric_header:
        unknown_titles = [
            title
            for title, feature, class_index in zip(titles, features, classes, strict=True)
            if feature == UNLABELED and class_index is None
        ]
        raise InputError(
            tr(
                "The column header “{name}” is unknown. Use w1, w2 and b, or the names of the "
                "features or the classes.",
                name=(unknown_titles or titles)[0][:40],
            )
        )
    return [], []


def _parse_feature_label(text: str, names: KeyNames) -> int:
    for word in reversed(WORD.findall(text)):
        if word in names.feature_indices:
            return names.feature_indices[word]
        if match := keywords.INDEXED_WEIGHT.fullmatch(word):
            return FIRST_INDEXED - int(match[1])
    return BIAS if keywords.BIAS.search(text) and not keywords.WEIGHT.search(text) else UNLABELED


def _find_row_class(row: Line, names: KeyNames) -> tuple[str, int]:
    for word in WORD.findall(row.texts[0]) or WORD.findall(row.texts[-1]):
        if (class_index := names.find_class(word)) is not None:
            return word, class_index
    return "", UNLABELED


def _check_row_names(rows: list[Line], row_classes: list[tuple[str, int]], names: KeyNames) -> None:
    """Raise `InputError` if every row has a name and one of them is unknown."""
    labels = [" ".join(WORD.findall(row.texts[0])) for row in rows]
    for row, label, (class_word, _) in zip(rows, labels, row_classes, strict=True):
        is_known = (
            class_word
            or keywords.WEIGHT.search(label)
            or keywords.CLASS_TITLE.match(label)
            or _parse_feature_label(label, names) != UNLABELED
        )
        if not is_known and len(rows) > 1 and all(labels):
            raise InputError(
                tr(
                    "Line {line} names “{name}”, which is neither a class nor a feature.",
                    line=row.line_number,
                    name=label[:40],
                )
            )


def _resolve_feature_labels(encoded_labels: list[int], width: int) -> IntArray:
    """Return column indices of [W b]. w0 is the bias unless another label names the bias."""
    labels = np.array(encoded_labels)
    is_indexed = labels <= FIRST_INDEXED
    has_bias_label = (labels == BIAS).any()
    labels[labels == BIAS] = width - 1
    if is_indexed.any():
        indices = FIRST_INDEXED - labels[is_indexed]
        columns = indices - (min(int(indices.min()), 1) if has_bias_label else 1)
        labels[is_indexed] = columns % width if columns.max() < width - 1 else UNLABELED
    return labels


def _enumerate_orders(row_count: int, width: int) -> Iterator[tuple[IntArray, str]]:
    """Yield the flat index in [W b] of each submitted number, and a description of that order."""
    grid = np.arange(row_count * width).reshape(row_count, width)
    bias_first = np.roll(grid, 1, axis=1)
    yield grid.ravel(), mark_for_translation("a row for each class, bias last")
    yield bias_first.ravel(), mark_for_translation("a row for each class, bias first")
    yield grid.T.ravel(), mark_for_translation("a column for each class, bias last")
    yield bias_first.T.ravel(), mark_for_translation("a column for each class, bias first")
    yield (
        np.append(grid[:, :-1], grid[:, -1]),
        mark_for_translation("W with a row for each class, then b"),
    )
    yield (
        np.append(grid[:, -1], grid[:, :-1]),
        mark_for_translation("b, then W with a row for each class"),
    )


def _apply_labels(positions: IntArray, labels: IntArray) -> IntArray | None:
    """Return the index of each cell along one axis, or None if `labels` contradict `positions`."""
    is_labeled = labels != UNLABELED
    if not is_labeled.all():
        return positions if (positions == labels)[is_labeled].all() else None
    pair_count = len(set(zip(positions.tolist(), labels.tolist(), strict=True)))
    return labels if pair_count == len(set(labels.tolist())) == positions.max() + 1 else None


def _arrange_cells(cells: _Cells, row_count: int, scene: Scene) -> Iterator[WeightLayout]:
    model = scene.run.model
    class_count, width = model.output_layer.shape
    values, tolerances = parse_numerals(cells.numerals)
    feature_labels = _resolve_feature_labels(cells.feature_labels, width)
    class_labels = np.array(cells.class_labels)
    has_class_names = bool((class_labels != UNLABELED).all())
    class_orders: list[IntArray]
    if row_count == class_count:
        class_orders = [np.arange(class_count)]
    elif row_count == len(model.active_classes):
        class_orders = [model.active_classes]
    else:  # a base class is omitted: the first, or with more than two classes the last
        class_orders = [model.active_classes[1:], model.active_classes[:-1]][: min(row_count, 2)]
        row_length = cells.row_indices.count(0)
        is_labeled = has_class_names or (feature_labels == width - 1).any()
        if row_count >= len(model.active_classes) or not (
            row_count == 1 or row_length == width or is_labeled
        ):
            class_orders = class_orders[:1] if has_class_names else []
    orders = list(_enumerate_orders(row_count, width))
    row_starts = np.array(cells.row_indices)
    aligned_orders = [order for order in orders if _is_aligned(order[0], row_starts, width)]
    seen = set()
    for class_order in class_orders:
        for order, description in aligned_orders or orders:
            positions = order // width if has_class_names else class_order[order // width]
            rows = _apply_labels(positions, class_labels)
            columns = _apply_labels(order % width, feature_labels)
            if rows is None or columns is None or (rows * width + columns).tobytes() in seen:
                continue
            seen.add((rows * width + columns).tobytes())
            matrices = np.zeros((2, class_count, width))
            matrices[:, rows, columns] = values, tolerances
            row_mask = np.isin(np.arange(class_count), rows)
            omitted = np.flatnonzero(model.active_mask & ~row_mask)
            if len(omitted) <= 1:
                is_labeled = (feature_labels != UNLABELED).all()
                yield WeightLayout(
                    matrices[0],
                    matrices[1],
                    row_mask | model.active_mask,
                    tr("as labeled") if is_labeled else tr(description),
                    has_class_names,
                    int(omitted[0]) if len(omitted) else None,
                )


def _arrange_without_bias(cells: _Cells, is_labeled: bool, scene: Scene) -> Iterator[WeightLayout]:
    """Yield the layouts of `cells` as W alone. Unless `is_labeled`, they must form a matrix."""
    model = scene.run.model
    row_count, remainder = divmod(len(cells.numerals), model.output_layer.shape[1] - 1)
    class_count = len(model.active_classes)
    is_sigmoid = row_count == 1 and class_count == 2 and is_labeled
    is_matrix = 1 < len(set(cells.row_indices)) < len(cells.numerals)
    if remainder or BIAS in cells.feature_labels:
        return
    if not (is_sigmoid or (row_count == class_count and (is_labeled or is_matrix))):
        return
    classes = list(dict.fromkeys(cells.class_labels))
    padded = _Cells(
        cells.numerals + ["0"] * row_count,
        cells.class_labels + (classes if len(classes) == row_count else [UNLABELED] * row_count),
        cells.feature_labels + [BIAS] * row_count,
        cells.row_indices + [len(cells.numerals)] * row_count,
    )
    for layout in _arrange_cells(padded, row_count, scene):
        layout.tolerances[:, -1] = MAX_WEIGHT
        yield layout._replace(description=tr("W without b"), has_bias=False)


def _is_aligned(order: IntArray, row_starts: IntArray, width: int) -> bool:
    """Return whether each printed row lies within one class or within one feature."""
    class_changes = row_starts[order // width != order[row_starts] // width]
    feature_changes = row_starts[order % width != order[row_starts] % width]
    return not set(class_changes.tolist()) & set(feature_changes.tolist())
