"""Autosaves every modified document, and lists the recovery files that can be restored.

A file is named OWNER.DOCUMENT.recovery while its document is open, and .replaced after another
document replaces it. OWNER identifies the window that wrote it, so a .recovery file whose owner is
not running indicates a crash. The same holds for OWNER.lesson, which stores a lesson being edited.
"""

import json
import os
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from visualizer.common.errors import InputError
from visualizer.common.file_io import create_write_error, open_atomic_writer
from visualizer.common.i18n import tr
from visualizer.scene.editing.document import Document, SceneFile, has_same_content
from visualizer.scene.editing.document_history import DocumentHistory
from visualizer.scene.scene import Scene
from visualizer.storage.recovery_file import load_recovery, save_recovery
from visualizer.storage.scene_format import FORMAT_VERSION

OPEN_SUFFIX = ".recovery"
REPLACED_SUFFIX = ".replaced"
LESSON_SUFFIX = ".lesson"
DAMAGED_SUFFIX = ".damaged"
MAX_REPLACED_BYTES = (
    1_000_000_000  # the total size of .replaced files; the oldest are deleted first
)

WriteFailures = dict[Document, str]  # the error message of each failed write


class RecoveryEntry(NamedTuple):
    """The metadata of one recovery file."""

    recovery_path: Path
    modified_time: float
    title: str
    source_path: Path | None  # the scene file that the document was opened from

    @property
    def is_from_crash(self) -> bool:
        return self.recovery_path.suffix != REPLACED_SUFFIX

    @property
    def is_lesson(self) -> bool:
        return self.recovery_path.suffix == LESSON_SUFFIX


class RecoveryStore:
    """Manages one window's files in the recovery directory."""

    def __init__(
        self, documents: DocumentHistory, directory: Path, is_running: Callable[[str], bool]
    ) -> None:
        self.documents = documents
        self.directory = directory
        self._is_running = is_running
        self.owner_id = os.urandom(8).hex()
        self._written_snapshots: dict[Document, tuple[Scene, SceneFile | None]] = {}
        self._lesson_file = directory / f"{self.owner_id}{LESSON_SUFFIX}"
        self._written_lesson: dict[str, Any] | None = None

    def prepare_update(self, discarded: Collection[Document] = ()) -> Callable[[], WriteFailures]:
        """Snapshot the modified documents, except `discarded`, and return their writer.

        The writer may run on another thread, but never concurrently with another writer.
        """
        snapshots = {
            document: (
                document.scene,
                document.file,
                OPEN_SUFFIX if self._is_open(document) else REPLACED_SUFFIX,
            )
            for document in self.documents.all_documents
            if self._needs_copy(document) and document not in discarded
        }
        return partial(
            self._write_snapshots,
            snapshots,
            {*self.documents.all_documents, *discarded} - set(snapshots),
        )

    def release_saved_documents(self) -> None:
        """Release the closed documents whose recovery files are up to date."""
        self.documents.release_unreachable(self._is_persisted)

    def list_entries(self) -> list[RecoveryEntry]:
        """Return the entries, newest first, except those of open documents and other windows."""
        entries = []
        files = {*self._list_files(), *self.directory.glob(f"*{LESSON_SUFFIX}")}
        for file in files - {self._lesson_file}:
            document = self._find_document(file)
            owner = file.name.partition(".")[0]
            is_in_use = (
                self._is_open(document) if owner == self.owner_id else self._is_running(owner)
            )
            if is_in_use:
                continue
            with suppress(OSError):  # another window has just recovered it
                if entry := _read_entry(file):
                    entries.append(entry)
        return sorted(entries, key=lambda entry: entry.modified_time, reverse=True)

    def load(self, entry: RecoveryEntry) -> Document:
        """Return the document of `entry`. Rename a damaged file, and raise `InputError`."""
        try:
            return self._find_document(entry.recovery_path) or load_recovery(entry.recovery_path)
        except InputError as error:
            # An earlier call, such as the one for the thumbnail, may have renamed the file already.
            damaged_path = entry.recovery_path.with_suffix(DAMAGED_SUFFIX)
            if entry.recovery_path.exists():
                damaged_path = _mark_damaged(entry.recovery_path)
            elif not damaged_path.exists():
                raise InputError(tr("Another window has already recovered that work.")) from error
            raise InputError(
                tr("That unsaved work is damaged. It is kept as {path}.", path=damaged_path)
            ) from error

    def assign_entry(self, entry: RecoveryEntry, document: Document) -> None:
        """Make the file of `entry` the recovery file of `document`, so that a save deletes it."""
        with suppress(OSError):
            entry.recovery_path.replace(self._get_recovery_path(document, OPEN_SUFFIX))

    def delete(self, entry: RecoveryEntry) -> None:
        if document := self._find_document(entry.recovery_path):
            self.documents.discard(document)
        for file in (entry.recovery_path, entry.recovery_path.with_suffix(DAMAGED_SUFFIX)):
            with suppress(OSError):
                file.unlink()

    def close(self) -> None:
        """Delete the oldest replaced copies until they total at most `MAX_BYTES`."""
        with suppress(OSError):
            replaced = sorted(self.directory.glob(f"*{REPLACED_SUFFIX}"), key=os.path.getmtime)
            while sum(map(os.path.getsize, replaced)) > MAX_REPLACED_BYTES:
                replaced.pop(0).unlink()

    def _write_snapshots(
        self,
        snapshots: dict[Document, tuple[Scene, SceneFile | None, str]],
        obsolete_documents: set[Document],
    ) -> WriteFailures:
        failures = {}
        for document, (scene, scene_file, suffix) in snapshots.items():
            file = self._get_recovery_path(document, suffix)
            try:
                for old_file in set(self._list_files(document)) - {file}:
                    old_file.replace(file)
                if not (file.exists() and self._has_copy(document, scene, scene_file)):
                    self.directory.mkdir(parents=True, exist_ok=True)
                    save_recovery(scene, scene_file, file)
                    self._written_snapshots[document] = scene, scene_file
            except InputError as error:
                failures[document] = str(error)
            except OSError as error:
                failures[document] = str(create_write_error(self.directory, error.strerror))
        self._written_snapshots = {
            document: self._written_snapshots[document]
            for document in snapshots
            if document in self._written_snapshots
        }
        for file in (
            file for document in obsolete_documents for file in self._list_files(document)
        ):
            with suppress(OSError):
                file.unlink()
        return failures

    def write_lesson(self, lesson: dict[str, Any] | None) -> bool:
        """Write the copy of `lesson`, or delete it for None. Return whether that succeeded."""
        try:
            if lesson is None and self._written_lesson:
                self._lesson_file.unlink(missing_ok=True)
            elif lesson and (lesson != self._written_lesson or not self._lesson_file.exists()):
                self.directory.mkdir(parents=True, exist_ok=True)
                with open_atomic_writer(self._lesson_file) as file:
                    file.write(
                        json.dumps(lesson | {"version": FORMAT_VERSION}, default=str).encode()
                    )
        except InputError, OSError:
            return False
        self._written_lesson = lesson
        return True

    def _has_copy(self, document: Document, scene: Scene, file: SceneFile | None) -> bool:
        written = self._written_snapshots.get(document)
        return written is not None and has_same_content(written[0], scene) and written[1] is file

    def _is_persisted(self, document: Document) -> bool:
        """Return whether the recovery directory is up to date for the closed `document`."""
        if not self._needs_copy(document):
            return not self._list_files(document)
        file_exists = self._get_recovery_path(document, REPLACED_SUFFIX).exists()
        return file_exists and self._has_copy(document, document.scene, document.file)

    def _needs_copy(self, document: Document) -> bool:
        """Return whether `document` is modified, or is a lesson attempt that the user has left."""
        return document.is_modified or (document.is_attempt and not self._is_open(document))

    def _is_open(self, document: Document | None) -> bool:
        return document in (self.documents.current, self.documents.user_document)

    def _get_recovery_path(self, document: Document, suffix: str) -> Path:
        return self.directory / f"{self.owner_id}.{document.id}{suffix}"

    def _find_document(self, file: Path) -> Document | None:
        for document in self.documents.all_documents:
            if self._get_recovery_path(document, file.suffix) == file:
                return document
        return None

    def _list_files(self, document: Document | None = None) -> list[Path]:
        stem = f"{self.owner_id}.{document.id}" if document else "*"
        return [
            file
            for suffix in (OPEN_SUFFIX, REPLACED_SUFFIX)
            for file in self.directory.glob(stem + suffix)
        ]


def _read_entry(file: Path) -> RecoveryEntry | None:
    """Return the entry that the header of `file` describes, or None if a newer release wrote it.

    A file with a damaged header gets an untitled entry, so that loading it reports the damage.
    """
    modified_time = file.stat().st_mtime
    try:
        with file.open("rb") as content:
            header = json.loads(content.readline())
        if header["version"] > FORMAT_VERSION:
            return None
        path = Path(header["path"]) if header.get("path") else None
        return RecoveryEntry(file, modified_time, str(header["title"]), path)
    except ValueError, TypeError, KeyError, AttributeError:
        return RecoveryEntry(file, modified_time, "", None)


def _mark_damaged(path: Path) -> Path:
    with suppress(OSError):
        return path.replace(path.with_suffix(DAMAGED_SUFFIX))
    return path
