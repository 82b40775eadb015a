"""A failed, canceled or interrupted save leaves the existing file intact."""

import os
import subprocess
import sys
lazy import resource  # POSIX only

import pytest
from scene_loading import open_scene

from visualizer.common.errors import CanceledError, InputError
from visualizer.scene.scene import DatasetParameters
from visualizer.storage.opening import create_dataset_scene
from visualizer.storage.scene_file import save_scene

SCENE = create_dataset_scene(DatasetParameters("penguins"))
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and links")
windows_only = pytest.mark.skipif(os.name != "nt", reason="needs Windows' rules for files")
ORIGINAL_CONTENT = '{"format": "softmax-visualizer-scene", "version": 1}'


@pytest.fixture
def existing_path(tmp_path):
    (path := tmp_path / "old.json").write_text(ORIGINAL_CONTENT)
    return path


def is_unchanged(existing_path):
    return existing_path.read_text("utf-8") == ORIGINAL_CONTENT and list(
        existing_path.parent.iterdir()
    ) == [existing_path]


@posix_only
def test_full_disk_leaves_existing_file_intact(existing_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError, match=r"Cannot write .*old\.json"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (2_000, limits[1]))
            save_scene(SCENE, existing_path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert is_unchanged(existing_path)


def test_canceled_save_leaves_existing_file_intact(existing_path):
    def cancel_save(fraction):
        if fraction > 0.2:
            raise CanceledError

    with pytest.raises(CanceledError):
        save_scene(SCENE, existing_path, cancel_save)
    assert is_unchanged(existing_path)


def test_process_exit_during_save_leaves_existing_file_intact(existing_path):
    script = """
import os, pathlib, sys
from visualizer.scene.scene import DatasetParameters
from visualizer.storage.opening import create_dataset_scene
from visualizer.storage.scene_file import save_scene
scene = create_dataset_scene(DatasetParameters("blobs3", 5000))
save_scene(scene, pathlib.Path(sys.argv[1]), lambda fraction: fraction > 0.5 and os._exit(9))
"""
    assert subprocess.run([sys.executable, "-c", script, existing_path]).returncode == 9
    assert existing_path.read_text("utf-8") == ORIGINAL_CONTENT


def test_table_file_is_never_overwritten(existing_path):
    table = existing_path.rename(existing_path.with_suffix(".csv"))
    with pytest.raises(InputError, match=r"\.json"):
        save_scene(SCENE, table)
    assert is_unchanged(table)


@posix_only
def test_save_preserves_symlink_and_permissions(existing_path):
    existing_path.chmod(0o600)
    (link := existing_path.with_name("link.json")).symlink_to(existing_path)
    save_scene(SCENE, link)
    assert link.is_symlink()
    assert existing_path.stat().st_mode & 0o777 == 0o600
    assert open_scene(existing_path).scene.dataset.class_names == SCENE.dataset.class_names


@posix_only
def test_only_regular_file_is_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.json")
    with pytest.raises(InputError, match="not an ordinary file"):
        save_scene(SCENE, pipe)
    assert pipe.is_fifo()


def test_read_only_file_is_rejected(existing_path):
    existing_path.chmod(0o444)
    if os.access(existing_path, os.W_OK):
        pytest.skip("this user may write anything")
    with pytest.raises(InputError, match="Cannot write"):
        save_scene(SCENE, existing_path)
    assert is_unchanged(existing_path)


@windows_only
def test_file_open_in_another_program_is_reported(existing_path):
    with (
        existing_path.open(),
        pytest.raises(InputError, match=r"old\.json is open in another program"),
    ):
        save_scene(SCENE, existing_path)
    assert is_unchanged(existing_path)


@windows_only
@pytest.mark.parametrize("character", '<>:"|?*')
def test_character_forbidden_on_windows_is_named_in_error(existing_path, character):
    with pytest.raises(InputError, match="Windows does not allow") as error_info:
        save_scene(SCENE, existing_path.with_name(f"week{character}1.json"))
    assert character in str(error_info.value) and is_unchanged(existing_path)
