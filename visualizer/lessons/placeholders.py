"""Replaces placeholders in a lesson's text, such as {J} or {a2}, with the current values."""

import math
import re
from collections.abc import Callable

from visualizer.analysis.softmax_breakdown import LossBreakdown, SoftmaxBreakdown
from visualizer.common.i18n import tr
from visualizer.common.number_formatting import (
    MISSING_VALUE_TEXT,
    format_compact,
    format_fixed,
    format_significant,
)
from visualizer.lessons.metrics import (
    BREAKDOWN_METRICS,
    SCENE_METRICS,
    compute_raw_values,
    get_metric,
    is_metric_name,
    split_metric_name,
)
from visualizer.scene.scene import Scene
from visualizer.storage.validation import ValidatedValue

PLACEHOLDER = re.compile(r"\{([A-Za-z_]+\d{0,9})\}")
ESCAPED = re.compile(rf"\{{({PLACEHOLDER.pattern})\}}")  # {{foo}} is the text {foo}
PRODUCT = re.compile(r"\{(\d{1,9}(?:\*\d{1,9}){1,9})\}")
MAX_LISTED_LOSSES = 6


def _join_point_terms(
    scene: Scene, format_loss: Callable[[float], str], operator: str
) -> list[str]:
    """Return one term for each of the first training points' losses, joined by `operator`."""
    run = scene.run
    if not run.can_train or run.needs_initialization:
        return []
    losses = LossBreakdown.from_points(run, run.points.training_indices[:MAX_LISTED_LOSSES]).losses
    terms = list(map(format_loss, losses))
    if run.points.training_count > MAX_LISTED_LOSSES:
        terms.append("…")
    return [f" {operator} ".join(terms)]


# Placeholders whose value is not a number.
TEXT_PLACEHOLDERS: dict[str, Callable[[Scene, SoftmaxBreakdown | None], list[str]]] = {
    "each_L": lambda scene, _: _join_point_terms(scene, format_fixed, "+"),
    "each_a": lambda scene, _: _join_point_terms(
        scene, lambda loss: format_compact(math.exp(-loss)), "×"
    ),
    "name": lambda _, breakdown: (
        [point_class.name for point_class in breakdown.classes] if breakdown else []
    ),
    "winner": lambda _, breakdown: (
        [breakdown.classes[int(breakdown.z.argmax())].name] if breakdown else []
    ),
}

# A single probability gets the four digits that a pocket calculator needs to reproduce L.
SINGLE_VALUE_FORMATTERS: dict[str, Callable[[float], str]] = {
    "a": format_significant,
    "percent": lambda a: f"{format_compact(min(100 * a, 99.99))}%",
}


def _is_placeholder(name: str) -> bool:
    return is_metric_name(name) or split_metric_name(name)[0] in TEXT_PLACEHOLDERS


def escape_braces(text: str) -> str:
    """Return `text` with doubled braces around any word that would be an unknown placeholder."""
    return PLACEHOLDER.sub(
        lambda match: match[0] if _is_placeholder(match[1]) else f"{{{match[0]}}}", text
    )


def unescape_braces(text: str) -> str:
    return ESCAPED.sub(lambda match: match[0] if _is_placeholder(match[2]) else match[1], text)


def check_placeholders(field: ValidatedValue) -> None:
    """Raise `InputError` if the text in `field` has an unknown placeholder."""
    for name in PLACEHOLDER.findall(ESCAPED.sub(" ", field.read_text())):
        if not _is_placeholder(name):
            names = " ".join(
                f"{{{valid_name}}}"
                for valid_name in (*SCENE_METRICS, *BREAKDOWN_METRICS, *TEXT_PLACEHOLDERS)
            )
            raise field.create_error(
                tr(
                    "{name} is not a known number. Use one of: {names}.",
                    name=f"{{{name}}}",
                    names=names,
                )
            )


def has_weight_placeholders(text: str, uses_calculator: bool) -> bool:
    """Return whether any placeholder in `text` depends on the model's weights."""
    return any(
        SCENE_METRICS[name].needs_weights
        if name in SCENE_METRICS
        else name in ("each_L", "each_a") or not uses_calculator
        for name in filter(_is_placeholder, PLACEHOLDER.findall(text))
    )


def format_placeholder(name: str, scene: Scene, breakdown: SoftmaxBreakdown | None) -> str:
    """Return the formatted value of `name`: "a" is the whole vector, and "a2" its second entry."""
    stem, entries = split_metric_name(name)
    if stem in TEXT_PLACEHOLDERS:
        texts = TEXT_PLACEHOLDERS[stem](scene, breakdown)[entries]
    else:
        formatter = (
            SINGLE_VALUE_FORMATTERS[stem]
            if stem in SINGLE_VALUE_FORMATTERS and stem != name
            else get_metric(name).formatter
        )
        texts = list(map(formatter, compute_raw_values(name, scene, breakdown)))
    return f"({', '.join(texts)})" if len(texts) > 1 else "".join(texts) or MISSING_VALUE_TEXT


def fill_placeholders(text: str, scene: Scene, breakdown: SoftmaxBreakdown | None) -> str:
    """Return `text` with each placeholder replaced by its value, and {8*8} by the product."""
    text = PRODUCT.sub(lambda match: f"{math.prod(map(int, match[1].split('*'))):,}", text)
    return PLACEHOLDER.sub(
        lambda match: (
            format_placeholder(match[1], scene, breakdown)
            if _is_placeholder(match[1])
            else match[0]
        ),
        text,
    )
