"""A document: a scene with its undo stacks and the state of its file."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from visualizer.scene.editing.undo import EditScope, UndoSnapshot
from visualizer.scene.scene import DisplayOptions, Scene

MAX_UNDO_BYTES = 100_000_000
MAX_UNDO_STEPS = 1_000


class SceneFile(NamedTuple):
    """The state of a scene file when it was last read or written."""

    path: Path
    digest: str  # SHA-256 of its bytes, to detect changes by another program
    scene: Scene | None  # its content; None for a recovered document


class ExportOptions(NamedTuple):
    """The export options stored in the image that a document was opened from."""

    page: dict[str, Any]  # its page options, by file key
    grid_scenes: tuple[Scene, ...]  # the scenes of a grid; empty for a single scene


class Document:
    """An editable scene. `is_modified` is derived from the content and is never set."""

    def __init__(
        self, scene: Scene, file: SceneFile | None = None, is_unsaved: bool = False
    ) -> None:
        self.scene = scene
        self.file = file
        self.id = os.urandom(4).hex()
        self.undo_stack: list[UndoSnapshot] = []
        self.redo_stack: list[UndoSnapshot] = []
        self.has_manual_edits = is_unsaved
        self.export_options: ExportOptions | None = None
        self.lesson_step: object = None  # identifies the lesson step that it displays, if any
        self.is_attempt = False  # whether that step was edited, even if only in its settings

    @property
    def path(self) -> Path | None:
        """The path of its scene file or editable image. It is never that of an imported table."""
        return self.file.path if self.file else None

    @property
    def title(self) -> str:
        return self.path.name if self.path else self.scene.title

    @property
    def is_modified(self) -> bool:
        """Whether it has unsaved changes. Without a file, only manual edits count."""
        if self.file is None:
            return self.has_manual_edits
        return self.file.scene is None or not has_same_content(self.scene, self.file.scene)

    @property
    def nbytes(self) -> int:
        return self.scene.nbytes + sum(
            snapshot.nbytes for snapshot in self.undo_stack + self.redo_stack
        )

    def apply_edit(
        self, scene: Scene, scope: EditScope, is_manual: bool, merge_with_previous: bool = False
    ) -> None:
        """Replace the scene with `scene`, and record an undo step of `scope`.

        With `merge_with_previous`, the edit joins the previous undo step, as within a gesture.
        """
        # A key press during a drag is a separate edit, which may have a different scope.
        if not (merge_with_previous and self.undo_stack and self.undo_stack[-1].scope is scope):
            self.undo_stack.append(
                UndoSnapshot.from_scene(self.scene, scope, self.has_manual_edits)
            )
            del self.undo_stack[:-MAX_UNDO_STEPS]
            excess_bytes = sum(snapshot.nbytes for snapshot in self.undo_stack) - MAX_UNDO_BYTES
            while excess_bytes > 0 and len(self.undo_stack) > 1:
                excess_bytes -= self.undo_stack.pop(0).nbytes
        self.redo_stack.clear()
        self.scene = scene
        self.has_manual_edits = self.has_manual_edits or is_manual

    def undo(self) -> None:
        self._restore(self.undo_stack.pop(), self.redo_stack)

    def redo(self) -> None:
        self._restore(self.redo_stack.pop(), self.undo_stack)

    def _restore(self, snapshot: UndoSnapshot, opposite_stack: list[UndoSnapshot]) -> None:
        opposite_stack.append(
            UndoSnapshot.from_scene(self.scene, snapshot.scope, self.has_manual_edits)
        )
        self.scene = snapshot.restore_into(self.scene)
        self.has_manual_edits = snapshot.had_manual_edits


def has_same_content(first: Scene, second: Scene) -> bool:
    """Return whether the scenes differ only in pan, zoom, overlays or the displayed step."""
    first_checkpoint = first.run.history.checkpoints[-1]
    second_checkpoint = second.run.history.checkpoints[-1]
    return (
        first.dataset is second.dataset
        and (first.settings, first.reference_curves) == (second.settings, second.reference_curves)
        and _get_problem_layout(first.display) == _get_problem_layout(second.display)
        and first_checkpoint.step == second_checkpoint.step
        and all(
            map(
                np.array_equal,
                first_checkpoint.model.layers,
                second_checkpoint.model.layers,
                strict=False,
            )
        )
    )


def _get_problem_layout(display: DisplayOptions) -> tuple[object, ...]:
    """Return the display options that define a problem. The view counts only if it was typed."""
    exact_view = display.view if display.exact_view else None
    return exact_view, display.query_point, display.snap_to_grid, display.point_numbers
