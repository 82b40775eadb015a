"""Run random user actions, with crashes and with other programs writing to the same files.

Each added point has a unique x₁, and must stay recoverable until it is undone or discarded.
"""

import tempfile
from itertools import count
from pathlib import Path

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule
from scene_loading import open_scene

from visualizer.common.errors import ignore_progress
from visualizer.lessons.lesson import load_lesson
from visualizer.lessons.player import LessonPlayer
from visualizer.scene.dataset import Dataset
from visualizer.scene.editing.document import Document
from visualizer.scene.editing.workspace import Workspace
from visualizer.scene.scene import Scene
from visualizer.storage.recovery import RecoveryStore
from visualizer.storage.recovery_file import load_recovery
from visualizer.storage.scene_file import FileChangedError, save_document, save_scene

LESSON = load_lesson("scores")
FIRST_MARKER = 1000
scene_names = st.sampled_from(["a/scene.json", "b/scene.json"])


def get_markers(scene):
    return {x for x in scene.dataset.xy[0].tolist() if x >= FIRST_MARKER}


class CrashRecoveryMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.temporary_directory = tempfile.TemporaryDirectory()
        self.directory = Path(self.temporary_directory.name)
        self.unique_numbers = count(FIRST_MARKER)
        self.expected_markers = set()
        for name in "ab":
            (self.directory / name).mkdir()
            save_scene(
                Scene.from_dataset(Dataset.create_empty()), self.directory / name / "scene.json"
            )
        self.start_application()

    def start_application(self):
        self.workspace = Workspace(Document(Scene.from_dataset(Dataset.create_empty())))
        self.player = LessonPlayer(
            self.workspace, lambda work, on_success, _: on_success(work(ignore_progress))
        )
        self.recovery = RecoveryStore(
            self.workspace.documents, self.directory / "recovery", lambda _: False
        )

    def add_marker_point(self, workspace):
        marker = next(self.unique_numbers)
        self.expected_markers.add(marker)
        workspace.dataset_editor.add_points(np.array([[marker], [0.0]]))

    def assert_nothing_is_lost(self):
        scenes = [open_scene(path).scene for path in self.directory.glob("*/*.json")]
        scenes += [
            load_recovery(entry.recovery_path).scene for entry in self.recovery.list_entries()
        ]
        scenes += [self.workspace.scene, self.workspace.documents.user_document.scene]
        assert self.expected_markers <= set().union(*map(get_markers, scenes))

    @rule()
    def add_point(self):
        self.add_marker_point(self.workspace)

    @rule(is_undo=st.booleans())
    def undo_or_redo(self, is_undo):
        document = self.workspace.document
        before = get_markers(self.workspace.scene)
        if is_undo:
            self.workspace.navigator.undo()
        else:
            self.workspace.navigator.redo()
        after = get_markers(document.scene)
        self.expected_markers -= before - after
        self.expected_markers |= after - before

    @rule(name=scene_names)
    def open_file(self, name):
        self.player.exit_lesson(replacement=open_scene(self.directory / name))

    @rule()
    def open_dataset(self):
        self.workspace.navigator.open_document(Document(Scene.from_dataset(Dataset.create_empty())))

    @rule()
    def save(self):
        document = self.workspace.document
        new_path = self.directory / "a" / f"{next(self.unique_numbers)}.json"
        try:
            save_document(document, document.scene, document.path or new_path)
        except FileChangedError:
            save_document(document, document.scene, new_path)  # the dialog's default choice
        assert not document.is_modified

    @rule(name=scene_names)
    def save_externally(self, name):
        external_workspace = Workspace(open_scene(self.directory / name))
        self.add_marker_point(external_workspace)
        save_scene(external_workspace.scene, self.directory / name)

    @rule(step_index=st.integers(-1, 2))
    def open_lesson_step_or_exit(self, step_index):
        if step_index >= 0:
            self.player.open(LESSON, step_index)
        else:
            self.player.exit_lesson()

    @rule()
    def autosave(self):
        assert not self.recovery.prepare_update()()
        self.recovery.release_saved_documents()
        self.assert_nothing_is_lost()

    @precondition(lambda self: self.recovery.list_entries())
    @rule(entry_index=st.integers(0, 5))
    def recover(self, entry_index):
        self.autosave()
        for entry in self.recovery.list_entries()[entry_index:][:1]:
            document = self.recovery.load(entry)
            self.recovery.assign_entry(entry, document)
            self.player.exit_lesson(replacement=document)

    @rule(discard_document=st.booleans())
    def crash_or_quit(self, discard_document):
        """Restart the application. A crash is assumed to follow the one-second autosave delay."""
        discarded = []
        if discard_document:
            discarded.append(self.workspace.document)
            self.expected_markers -= get_markers(self.workspace.scene)
        assert not self.recovery.prepare_update(discarded)()
        self.recovery.close()
        self.start_application()
        self.assert_nothing_is_lost()

    def teardown(self):
        self.crash_or_quit(discard_document=False)
        self.recovery.close()
        self.temporary_directory.cleanup()


TestCrashRecovery = CrashRecoveryMachine.TestCase
TestCrashRecovery.settings = settings(max_examples=60, stateful_step_count=30)
