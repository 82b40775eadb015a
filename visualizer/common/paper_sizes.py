"""Paper sizes for printed figures."""

from typing import Any

# Page options by external key: 300 dots an inch, text of about 11 points, and margins of 2 cm.
PAPER_SIZES: dict[str, dict[str, Any]] = {
    name: {"size": size, "dpi": 300, "scale": 3.5, "margin": 54.0}
    for name, size in {"A4": (2480, 3508), "Letter": (2550, 3300)}.items()
}


def get_page_size_fields(size: tuple[int, int] | str) -> dict[str, Any]:
    """Return the page options for `size`: (width, height) in pixels, or a key of `PAPER_SIZES`."""
    if isinstance(size, str):
        return PAPER_SIZES[size]
    return {"size": size, "scale": None, "margin": 0.0}
