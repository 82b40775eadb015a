"""The documents of one window: the current one, and those retained for undo or during a lesson."""

from collections.abc import Callable

from visualizer.scene.editing.document import MAX_UNDO_BYTES, Document


class DocumentHistory:
    """An undoable sequence of documents. One with unsaved changes is retained until persisted."""

    def __init__(self, initial_document: Document) -> None:
        self.current = initial_document
        # Includes documents that undo cannot reach, until they are autosaved.
        self.all_documents = [initial_document]
        self._undo_documents: list[Document] = []
        self._redo_documents: list[Document] = []
        self._before_lesson: list[Document] = []  # oldest first; empty outside a lesson

    @property
    def user_document(self) -> Document:
        """The user's document, even while a lesson step is the current document."""
        return self._before_lesson[-1] if self._before_lesson else self.current

    @property
    def can_undo(self) -> bool:
        return bool(self.current.undo_stack or self._undo_documents)

    @property
    def can_undo_to_attempt(self) -> bool:
        """Whether the next undo restores an earlier attempt at the current lesson step."""
        step = self.current.lesson_step
        is_same_step = self._undo_documents and self._undo_documents[-1].lesson_step == step
        return bool(step and is_same_step and not self.current.undo_stack)

    @property
    def can_redo(self) -> bool:
        return bool(self.current.redo_stack or self._redo_documents)

    def undo(self) -> None:
        if self.current.undo_stack:
            self.current.undo()
        elif self._undo_documents:
            self._redo_documents.append(self.current)
            self.current = self._undo_documents.pop()

    def redo(self) -> None:
        if self.current.redo_stack:
            self.current.redo()
        elif self._redo_documents:
            self._undo_documents.append(self.current)
            self.current = self._redo_documents.pop()

    def clear_redo_stack(self) -> None:
        self._redo_documents.clear()

    def open(self, document: Document) -> None:
        self._set_current(document, [*self._undo_documents, self.current])

    def open_lesson_step(self, step: Document) -> None:
        """Make `step` current. Undo restores edited steps, starting with attempts at this one."""
        undo_documents = [*self._undo_documents, self.current]
        if not self._before_lesson:
            self._before_lesson = undo_documents
            undo_documents = []
        attempts = [
            document for document in undo_documents if document.is_modified or document.is_attempt
        ]
        self._set_current(
            step, sorted(attempts, key=lambda document: document.lesson_step == step.lesson_step)
        )

    def exit_lesson(self, keep_current: bool = False) -> None:
        """Restore the user's document or, with `keep_current`, adopt the current one as theirs."""
        user_documents = self._before_lesson
        self._before_lesson = []
        if keep_current:
            self._set_current(self.current, user_documents + self._undo_documents)
        elif user_documents:
            self._set_current(user_documents[-1], user_documents[:-1])

    def release_unreachable(self, is_persisted: Callable[[Document], bool]) -> None:
        """Drop the documents that undo and redo cannot reach and for which `is_persisted` holds."""
        reachable = {
            self.current,
            *self._undo_documents,
            *self._redo_documents,
            *self._before_lesson,
        }
        self.all_documents = [
            document
            for document in self.all_documents
            if document in reachable or not is_persisted(document)
        ]

    def discard(self, document: Document) -> None:
        for documents in (
            self.all_documents,
            self._undo_documents,
            self._redo_documents,
            self._before_lesson,
        ):
            documents[:] = [entry for entry in documents if entry is not document]

    def _set_current(self, document: Document, undo_documents: list[Document]) -> None:
        self.current = document
        self._redo_documents = []
        self._undo_documents = [
            entry for entry in dict.fromkeys(undo_documents) if entry is not document
        ]
        for entry in self._undo_documents:
            entry.redo_stack.clear()  # otherwise redo could not return to `document`
        while (
            len(self._undo_documents) > 1
            and sum(entry.nbytes for entry in self._undo_documents) > MAX_UNDO_BYTES
        ):
            del self._undo_documents[0]
        if document not in self.all_documents:
            self.all_documents.append(document)
