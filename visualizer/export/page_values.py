"""Maps `PageOptions` to and from its external keys.

Editable pictures, preferences, command-line options and the keywords of `Result.export` share
these keys, so they must not change when a field of `PageOptions` is renamed.
"""

from collections.abc import Mapping
from typing import Any

from visualizer.export.page import PageOptions

DEFAULT_PAGE = PageOptions()


def serialize_page(page: PageOptions) -> dict[str, Any]:
    """Return the options of `page` by external key."""
    return {
        "size": page.size,
        "panels": page.panels,
        "title": page.title,
        "legend": page.legend,
        "background": page.background,
        "bare": page.plot_only,
        "exact_view": page.exact_view,
        "scale": page.scale,
        "dpi": page.dpi,
        "margin": page.margin,
        "hide": page.hidden_parts,
        "monochrome": page.monochrome,
        "origin_axes": page.origin_axes,
        "editable": page.embed_scenes,
    }


def deserialize_page(
    values: Mapping[str, Any], defaults: PageOptions = DEFAULT_PAGE
) -> PageOptions:
    """Return a page with `values`, given by external key. Missing keys come from `defaults`."""
    merged = {**serialize_page(defaults), **values}
    return PageOptions(
        size=merged["size"],
        panels=merged["panels"],
        title=merged["title"],
        legend=merged["legend"],
        background=merged["background"],
        plot_only=merged["bare"],
        exact_view=merged["exact_view"],
        scale=merged["scale"],
        dpi=merged["dpi"],
        margin=merged["margin"],
        hidden_parts=merged["hide"],
        monochrome=merged["monochrome"],
        origin_axes=merged["origin_axes"],
        embed_scenes=merged["editable"],
    )
