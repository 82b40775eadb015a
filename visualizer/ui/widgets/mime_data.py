"""Access to the content of the clipboard or of a drop."""

from pathlib import Path

from PySide6.QtCore import QMimeData


def get_local_paths(mime_data: QMimeData | None) -> list[Path]:
    """Return the local files and directories that `mime_data` refers to."""
    urls = mime_data.urls() if mime_data else []
    return [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]
