"""A corrupt scene file either opens as a usable scene or raises `InputError`."""

import json
import random

import pytest
from scene_loading import GOLDEN_DIRECTORY, open_scene

from visualizer.common.errors import InputError
from visualizer.common.limits import MAX_FILE_BYTES
from visualizer.export.formats import render_image
from visualizer.export.page import PageOptions
from visualizer.scene.scene import Scene
from visualizer.scene.training_speed import train_run
from visualizer.storage import scene_file
from visualizer.storage.builtin_datasets import make_dataset
from visualizer.storage.recovery_file import load_recovery, save_recovery
from visualizer.storage.scene_file import save_scene

GOLDEN_SCENES = [
    GOLDEN_DIRECTORY / name
    for name in ("1.0.0/scenes/linear.json", "1.0.0/scenes/hidden.json", "version-3.json")
]
PAGE = PageOptions((160, 90), ("plane", "loss", "probe"))
NUMBERS = [0, 1, -1, 2, 0.5, 31, 1e-320, 1e-30, 1e30, -1e99, 1e250, 2**31, 2**52, 10**400]
OTHER_VALUES = [None, True, "", "A", "7", "\ud800", [], {}, [[]], [0], float("nan"), float("inf")]


def mutate_document(document, rng):
    """Replace, delete or duplicate one randomly chosen value in the JSON `document`."""
    container = document
    while True:
        key = rng.choice(list(container) if isinstance(container, dict) else range(len(container)))
        if not (isinstance(container[key], dict | list) and container[key]) or rng.random() < 0.08:
            break
        container = container[key]
    sample = rng.random()
    if sample < 0.1:
        del container[key]
    elif sample < 0.2 and isinstance(container, list):
        container.append(container[key])
    else:
        container[key] = rng.choice(NUMBERS if sample < 0.8 else OTHER_VALUES)


def is_usable(load, path):
    """Return False if `load` rejects `path`. Otherwise render, rewind, train and save the scene."""
    try:
        scene = load(path).scene
    except InputError as error:
        assert str(error)
        return False
    assert not render_image([scene], PAGE).isNull()
    assert train_run(scene.run, 2).step >= scene.run.step
    assert train_run(scene.run.rewind_to_step(1), 1).step >= 0
    save_scene(scene, path.with_name("again.json"))
    return True


@pytest.mark.parametrize("original", GOLDEN_SCENES, ids=lambda path: path.stem)
def test_mutated_scene_is_usable_or_rejected(original, tmp_path, qapp):
    path = tmp_path / "mutant.json"
    results = []
    for seed in range(400):
        document = json.loads(original.read_bytes())
        mutate_document(document, random.Random(seed))
        path.write_text(json.dumps(document))
        results.append(is_usable(open_scene, path))
    assert 20 < sum(results) < 380


@pytest.mark.parametrize(
    "save, load",
    [
        (save_scene, open_scene),
        (lambda scene, path: save_recovery(scene, None, path), load_recovery),
    ],
)
def test_corrupt_bytes_are_usable_or_rejected(save, load, tmp_path, qapp):
    path = tmp_path / "mutant.json"
    rng = random.Random(0)
    save(open_scene(GOLDEN_SCENES[0]).scene, path)
    content = path.read_bytes()
    for _ in range(60):
        offset = rng.randrange(len(content) - 2)
        path.write_bytes(content[:offset])
        assert not is_usable(load, path)
        path.write_bytes(content[:offset] + rng.randbytes(1) + content[offset + 1 :])
        is_usable(load, path)


@pytest.mark.parametrize(
    "change, expected_message",
    [
        (lambda scene: scene.update(version=4), "newer"),
        (lambda scene: scene.pop("format"), "not a scene file"),
        (lambda scene: scene["points"]["x2"].pop(), "points > x2"),
        (lambda scene: scene["classes"][1].update(colour="red"), "classes 2 > colour"),
        (lambda scene: scene["classes"][1].update(scene["classes"][0]), "same name"),
        (lambda scene: scene["settings"].update(lr=-1), "settings > lr"),
        (lambda scene: scene["model"].update(step=999), "missing from the history"),
    ],
)
def test_error_message_names_invalid_key(change, expected_message, tmp_path):
    document = json.loads(GOLDEN_SCENES[0].read_bytes())
    path = tmp_path / "odd.json"
    change(document)
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match=f"odd.json.*{expected_message}"):
        open_scene(path)


@pytest.mark.parametrize(
    "content", [b"", b"[" * 100_000, b"\x89PNG\r\n", b"[1]", b"9" * 9_000], ids=len
)
def test_non_scene_files_are_rejected(content, tmp_path):
    (path := tmp_path / "odd.json").write_bytes(content)
    with pytest.raises(InputError, match=r"odd\.json"):
        open_scene(path)


@pytest.mark.parametrize("inserted_bytes", [b"", b"oops", b",", b'"a",', b"[1],", b"null,"])
def test_chunked_parsing_matches_single_chunk(inserted_bytes, tmp_path, monkeypatch):
    path = tmp_path / "long.json"
    save_scene(Scene.from_dataset(make_dataset("overlap", 5_000)), path)
    content = path.read_bytes()
    offset = content.index(b", ", content.index(b'"x2"') + 50_000) + 1
    path.write_bytes(content[:offset] + inserted_bytes + content[offset:])

    def parse_in_chunks(chunk_bytes):
        monkeypatch.setattr(scene_file, "CHUNK_BYTES", chunk_bytes)
        try:
            dataset = open_scene(path).scene.dataset
        except InputError as error:
            return str(error)
        return dataset.xy.tolist(), dataset.labels.tolist(), dataset.point_ids.tolist()

    assert parse_in_chunks(300) == parse_in_chunks(len(content))
    assert isinstance(parse_in_chunks(300), str) == bool(inserted_bytes)


def test_file_over_size_limit_is_rejected(tmp_path):
    with (path := tmp_path / "huge.json").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="200 MB"):
        open_scene(path)
