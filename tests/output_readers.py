"""Export figures through the command line, and read them with independent third-party tools."""

import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from visualizer.cli import main
from visualizer.model.training.settings import Settings
from visualizer.scene.dataset import Dataset
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import train_run
from visualizer.storage.scene_file import save_scene


def run_export(path, *arguments):
    assert main(["export", *map(str, arguments), "-o", str(path)]) == 0
    return path


def run_tool(name, *arguments):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    process = subprocess.run([name, *map(str, arguments)], capture_output=True, check=True)
    assert process.stderr == b""
    return process.stdout.decode()


def read_pixels(path, size=None, mode="RGB"):
    """Return the pixels of `path` in `mode`. SVG uses librsvg, and PDF uses poppler at `size`."""
    if path.suffix == ".svg":
        run_tool("rsvg-convert", path, "-o", f"{path}.png")
    elif path.suffix == ".pdf":
        scaling = ["-scale-to-x", size[0], "-scale-to-y", size[1]]
        run_tool("pdftoppm", "-png", "-singlefile", *scaling, path, path)
    with Image.open(path if path.suffix == ".png" else f"{path}.png") as image:
        return np.asarray(image.convert(mode), int)


def find_svg_elements(svg, tag):
    return list(ElementTree.parse(svg).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def read_svg_texts(svg):
    return [element.text for element in find_svg_elements(svg, "text")]


def parse_rgb(color):
    return np.array(list(bytes.fromhex(color[1:])))


def create_cluster_scene(names, count=10, steps=60, titles=("u", "v"), **settings):
    """Return a trained scene with a cluster of `count` points per name, arranged on a circle."""
    labels = np.arange(count * len(names)) % len(names)
    angles = 2 * np.pi * labels / len(names)
    noise = np.random.default_rng(0).normal(size=(2, len(labels)))
    xy = 3 * np.stack([np.cos(angles), np.sin(angles)]) + noise
    scene = Scene.from_dataset(Dataset.from_arrays(xy, labels, names, titles), Settings(**settings))
    return replace(scene, run=train_run(scene.run, steps))


def save_to_directory(scene, directory):
    save_scene(scene, directory / "scene.json")
    return directory / "scene.json"
