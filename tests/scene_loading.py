"""Load saved scenes and locate the golden files."""

from pathlib import Path

from visualizer.common.file_io import read_file
from visualizer.storage.scene_file import parse_document

GOLDEN_DIRECTORY = Path(__file__).with_name("golden")


def open_scene(path):
    return parse_document(read_file(path), path)
