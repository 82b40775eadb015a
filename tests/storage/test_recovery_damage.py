"""A damaged recovery file is reported as damaged, and is kept."""

import pytest

from visualizer.common.errors import InputError
from visualizer.scene.dataset import Dataset
from visualizer.scene.editing.document import Document
from visualizer.scene.editing.document_history import DocumentHistory
from visualizer.scene.scene import Scene
from visualizer.storage.recovery import RecoveryStore
from visualizer.storage.recovery_file import save_recovery


@pytest.fixture
def recovery(tmp_path):
    scene = Scene.from_dataset(Dataset.create_empty())
    save_recovery(scene, None, tmp_path / "crashed.1.recovery")
    recovery = RecoveryStore(DocumentHistory(Document(scene)), tmp_path, lambda owner: False)
    yield recovery
    recovery.close()


@pytest.mark.parametrize("length", [0, 30, -20], ids=["empty", "header", "arrays"])
def test_every_load_of_a_truncated_file_reports_the_damage(recovery, tmp_path, length):
    path = tmp_path / "crashed.1.recovery"
    path.write_bytes(content := path.read_bytes()[:length])
    (entry,) = recovery.list_entries()
    for _ in range(2):  # the dialog loads it for the thumbnail, and again to open it
        with pytest.raises(InputError, match=r"is damaged.*crashed\.1\.damaged"):
            recovery.load(entry)
    assert path.with_suffix(".damaged").read_bytes() == content
    assert recovery.list_entries() == []
    recovery.delete(entry)
    assert not path.with_suffix(".damaged").exists()


def test_a_file_that_another_window_recovered_is_not_reported_as_damaged(recovery):
    (entry,) = recovery.list_entries()
    entry.recovery_path.unlink()
    with pytest.raises(InputError, match="Another window"):
        recovery.load(entry)
