"""Whole-file reads and atomic writes, with actionable error messages."""

import errno
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from visualizer.common.errors import InputError
from visualizer.common.i18n import tr
from visualizer.common.limits import MAX_FILE_BYTES


def read_file(path: Path) -> bytes:
    """Return the content of `path`. Raise `InputError` if it is unreadable or too large."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            _check_size(size, path.name)
            return file.read() if size else _read_pipe(file, path.name)
    except OSError as error:
        raise InputError(
            tr("Cannot read {path}: {reason}. Check the path.", path=path, reason=error.strerror)
        ) from error


def read_standard_input() -> bytes:
    """Return all of standard input, or no bytes if the process has no console."""
    return _read_pipe(sys.stdin.buffer, tr("Standard input")) if sys.stdin else b""


def _read_pipe(file: BinaryIO, name: str) -> bytes:
    """Read `file` up to the size limit, since a pipe's size is not known in advance."""
    content = file.read(MAX_FILE_BYTES + 1)
    _check_size(len(content), name)
    return content


def _check_size(size: int, name: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            tr(
                "{name} is over the limit of {limit} MB. Use a part of it.",
                name=name,
                limit=MAX_FILE_BYTES // 1_000_000,
            )
        )


def is_same_file(first: Path, second: Path) -> bool:
    """Return whether two paths name one file, allowing for links and case-insensitive names."""
    with suppress(OSError):
        return first.samefile(second)
    return False


def check_not_input_file(path: Path, inputs: Iterable[Path]) -> None:
    if any(is_same_file(path, input_path) for input_path in inputs):
        raise InputError(
            tr("{name} is a file that you opened. Choose another name.", name=path.name)
        )


def check_writable(path: Path) -> None:
    """Raise `InputError` unless `path` is writable. An atomic rename ignores read-only flags."""
    if sys.platform == "win32" and (forbidden := re.search(r'[<>:"|?*\x00-\x1f]', path.name)):
        raise InputError(
            tr("Windows does not allow {character} in a file's name.", character=repr(forbidden[0]))
        )
    try:
        target = Path(os.path.realpath(path))
        if not target.parent.is_dir():
            raise InputError(
                tr("The directory {path} does not exist. Choose another.", path=target.parent)
            )
        if target.exists() and not target.is_file():
            raise create_write_error(path, tr("it is not an ordinary file"))
        existing_paths = filter(Path.exists, (target.parent, target))
        if not all(os.access(existing_path, os.W_OK) for existing_path in existing_paths):
            raise create_write_error(path, os.strerror(errno.EACCES))
    except OSError as error:
        raise create_write_error(path, error.strerror) from error
    except ValueError as error:
        raise create_write_error(path, str(error)) from error


@contextmanager
def open_atomic_writer(path: Path) -> Iterator[BinaryIO]:
    """Yield a temporary file that replaces `path` on success, so a failure keeps the old file."""
    check_writable(path)
    target = Path(os.path.realpath(path))  # through a link, so that the link survives
    temporary_path = target.parent / f".{os.urandom(6).hex()}.part"
    try:
        with temporary_path.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, temporary_path)
        temporary_path.replace(target)
    except OSError as error:
        # The temporary file was writable, so on Windows the target is locked.
        if (
            isinstance(error, PermissionError)
            and sys.platform == "win32"
            and temporary_path.exists()
        ):
            raise InputError(
                tr(
                    "{name} is open in another program. Close it there, and try again.",
                    name=path.name,
                )
            ) from error
        raise create_write_error(path, error.strerror) from error
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def create_write_error(path: Path, reason: str | None) -> InputError:
    return InputError(
        tr("Cannot write {path}: {reason}. Choose another location.", path=path, reason=reason)
    )
