"""Grouping of label variants into classes, based on their frequencies."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple, Self

from visualizer.tables.names import (
    TEXT_PREFIX,
    get_similarity_key,
    normalize_cell,
    parse_class_name,
)
from visualizer.tables.numerals import is_number

MAX_RARE_FRACTION = 0.1  # relative to the count of the most frequent variant


class LabelVariant(NamedTuple):
    """One written form of a label. `name` is "" if the label is definitely missing."""

    name: str
    is_literal: bool = False  # prefixed with an apostrophe, or in single quotes
    number_text: str = ""  # a number's original text, except that +1 and 1.0 become 1

    @classmethod
    def from_cell(cls, cell: str, decimal_mark: str = ".") -> Self:
        text = normalize_cell(cell)
        name = text if is_na(text) else parse_class_name(text, decimal_mark)
        is_canonical = re.sub(r"^\+|[.,]0*$", "", text) == name
        number_text = ""
        if is_number(text):
            number_text = name if is_canonical else text
        return cls(name, text.startswith(TEXT_PREFIX) and name != text, number_text)


def is_na(name: str) -> bool:
    """Return True for "NA" in any case: a missing value, North America or sodium."""
    return name.lower() == "na"


def resolve_classes(counts: Mapping[LabelVariant, int]) -> dict[str, str]:
    """Map each variant name in `counts` to its class name, or to "" if it marks a missing label."""
    totals = Counter[str]()
    for variant, count in counts.items():
        totals[variant.name] += count
    literal_names = {variant.name for variant in counts if variant.is_literal}
    most_frequent = max(
        (name for name in totals if not is_na(name)), key=totals.__getitem__, default=""
    )
    has_text_labels = bool(most_frequent) and not is_number(most_frequent)

    classes = {}
    groups = defaultdict[str | float, list[str]](list)
    for name, count in totals.most_common():
        is_valid_text = has_text_labels and (
            name == "Na" or not _is_rare(count, totals[most_frequent])
        )
        classes[name] = name if is_valid_text or name in literal_names or not is_na(name) else ""
        if classes[name]:
            groups[get_similarity_key(name)].append(name)
    for canonical_name, *other_names in groups.values():
        # Variants stay separate if two are frequent, or if merging would leave a single class.
        if len(groups) > 1 and all(
            _is_rare(totals[name], totals[canonical_name]) for name in other_names
        ):
            classes |= {name: canonical_name for name in other_names if name not in literal_names}
    return classes


def _is_rare(count: int, reference_count: int) -> bool:
    return count <= MAX_RARE_FRACTION * reference_count or (count == 1 and reference_count >= 3)
