"""The entry point for every change that a gesture or a command makes to a scene."""

from visualizer.scene.editing.dataset_editor import DatasetEditor
from visualizer.scene.editing.document import Document
from visualizer.scene.editing.document_navigator import DocumentNavigator
from visualizer.scene.editing.model_editor import ModelEditor
from visualizer.scene.editing.workspace_state import WorkspaceState


class Workspace(WorkspaceState):
    """A window's state, with one editor for each kind of change."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.dataset_editor = DatasetEditor(self)
        self.model_editor = ModelEditor(self)
        self.navigator = DocumentNavigator(self)
