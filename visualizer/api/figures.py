"""Renders a `Result` to a file or a notebook image."""

import re
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from visualizer.api.event_loop import start_qt
from visualizer.api.options import check_choice, check_keywords
from visualizer.common.paper_sizes import PAPER_SIZES, get_page_size_fields
from visualizer.export import formats
from visualizer.export.page import PageOptions, get_answer_leak_warning
from visualizer.export.page_values import deserialize_page
from visualizer.export.png import encode_png
from visualizer.rendering.theme import BACKGROUNDS
from visualizer.scene.panels import PLOT_PARTS, adapt_panel_ids, get_exportable_ids
from visualizer.scene.scene import Scene
from visualizer.storage.embedded_scenes import BOOLEAN_KEYS, PAGE_READERS
from visualizer.storage.overwrite import check_image_overwrite
from visualizer.storage.validation import ValidatedValue

NOTEBOOK_SIZE = (800, 450)  # rendered at twice this size, for high-DPI screens
KEYWORDS = (*PAGE_READERS, "editable", "shading", "view", "at", "point_numbers", "lang")
ALLOWED_LIST_ITEMS = {"panels": get_exportable_ids(), "hide": list(PLOT_PARTS)}


def export_scene(scene: Scene, path: Path, options: dict[str, Any]) -> None:
    """Write `scene` to `path`. `options` are the page keywords of `Result.export`."""
    check_keywords(options, KEYWORDS)
    validated = {
        name: _validate_option(name, value) for name, value in options.items() if value is not None
    }
    default_page = formats.create_default_page(
        path, 1, (), validated.get("hide", ()), bool(scene.display.query_point), scene.dataset.kind
    )
    size_fields = get_page_size_fields(validated.pop("size")) if "size" in validated else {}
    page = deserialize_page(size_fields | validated, default_page)
    formats.check_export(path, page, 1)
    check_image_overwrite(path, page.embed_scenes)
    start_qt()
    formats.check_fonts([scene], page)
    formats.export_figure([scene], page, path)
    if warning := get_answer_leak_warning([scene], page):
        warnings.warn(warning, stacklevel=4)


def render_notebook_image(scene: Scene) -> tuple[bytes, dict[str, int]]:
    """Return PNG bytes of `scene`, and its display size, for `_repr_png_`."""
    start_qt()
    width, height = NOTEBOOK_SIZE
    panels = adapt_panel_ids(PageOptions.panels, scene.dataset.kind)
    image = formats.render_image([scene], PageOptions((2 * width, 2 * height), panels))
    return bytes(encode_png(image)), {"width": width, "height": height}


def _validate_option(name: str, value: Any) -> Any:
    """Return the option `name` as a plain Python value, which an editable picture can store."""
    if name in ALLOWED_LIST_ITEMS:
        names = re.findall(r"[^\s,]+", value) if isinstance(value, str) else value
        names = list(names) if isinstance(names, Iterable) else [names]
        if name == "panels" and not names:
            names = [""]  # at least one panel is required
        for item in names:
            check_choice(f"A name in {name}", item, ALLOWED_LIST_ITEMS[name])
        return tuple(dict.fromkeys(names))
    if name == "size" and isinstance(value, str) and value.capitalize() in PAPER_SIZES:
        return value.capitalize()
    if name == "size":
        if (size := np.asarray(value)).shape != (2,) or size.dtype.kind not in "iu":
            raise ValueError(
                f"size must be (width, height) in whole pixels, 'A4' or 'Letter', not {value!r}."
            )
        return tuple(size.tolist())
    if name == "title":
        return str(value)
    value = np.asarray(value).tolist()
    if name == "background":
        check_choice(name, value, BACKGROUNDS)
    elif name in (*BOOLEAN_KEYS, "editable"):
        if value not in (True, False):
            raise ValueError(f"{name} must be True or False, not {value!r}.")
        return bool(value)
    return PAGE_READERS[name](ValidatedValue({name: value})[name])
