"""Selects and verifies the files that PyInstaller collects."""

import ast
import importlib.util
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

# An entry of a PyInstaller table of contents: name in the bundle, source path and type code.
type Entry = tuple[str, str, str]
# Returns the name and the path, if it is found, of each library that a binary links to.
type DependencyResolver = Callable[[str], Iterable[tuple[str, str | None]]]

UNUSED_SCIPY_MODULES = (
    *("cluster", "constants", "datasets", "differentiate", "fft", "fftpack", "integrate"),
    *("interpolate", "linalg", "ndimage", "odr", "optimize", "signal", "sparse.csgraph"),
    *("sparse.linalg", "spatial", "special", "stats"),
)
# Optional imports of the dependencies, which the app never reaches.
UNUSED_MODULES = (
    *("_curses", "_pyrepl", "curses", "pydoc_data", "readline", "sqlite3", "ssl", "tkinter"),
    *("IPython", "matplotlib", "pandas", "psutil", "pytest", "setuptools"),
    *("PyQt5", "PyQt6", "PySide6.QtDBus", "PySide6.QtNetwork", "PySide6.QtTest"),
    *("pyqtgraph.examples", "pyqtgraph.flowchart", "pyqtgraph.opengl"),
    *("PIL._avif", "PIL._imagingcms", "PIL._imagingft", "PIL._imagingtk", "PIL._webp"),
    *(f"scipy.{name}" for name in UNUSED_SCIPY_MODULES),
)


def is_unused_file(name: str) -> bool:
    """Return whether to omit the file at the relative path `name` from the bundle."""
    path = Path(name)
    if path.suffix == ".qm":
        return path.stem != "qtbase_zh_CN"
    # Conda's icuuc.dll would shadow the system's, which is the one that Qt needs.
    return path.name == "icuuc.dll" or "__pycache__" in path.parts


def select_python_libraries(binaries: list[Entry], get_imports: DependencyResolver) -> list[Entry]:
    """Return `binaries`, with each library that Python's own modules link to taken from Python.

    The bundle holds one library for each name. With conda's Python, Qt links to the system's
    libexpat and `pyexpat` to conda's, which is newer and the only one that satisfies both.
    """
    python_libraries = {
        library_name: path
        for _, source, _ in binaries
        if Path(source).parent.name == "lib-dynload"
        for library_name, path in get_imports(source)
        if path
    }
    return [
        (name, python_libraries.get(name, source) if type_code == "BINARY" else source, type_code)
        for name, source, type_code in binaries
    ]


def find_missing_imports(package_directory: Path, entries: Iterable[Entry]) -> list[str]:
    """Return the modules that `package_directory` imports, lazily or not, and `entries` lacks."""
    bundled_modules = set()
    for name, _, type_code in entries:
        if type_code == "EXTENSION":
            path = Path(name)
            bundled_modules.add(".".join([*path.parent.parts, path.name.partition(".")[0]]))
        else:
            bundled_modules.add(name)
    # The standard library is also bundled in an archive that `entries` does not list.
    standard_modules = sys.stdlib_module_names - set(UNUSED_MODULES)
    return sorted(
        name
        for name in set(_iterate_imported_names(package_directory)) - bundled_modules
        if name.partition(".")[0] not in standard_modules and _is_module(name)
    )


def _iterate_imported_names(package_directory: Path) -> Iterator[str]:
    for path in package_directory.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield node.module
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _is_module(name: str) -> bool:
    try:
        return importlib.util.find_spec(name) is not None
    except ModuleNotFoundError:  # the parent is not a package
        return False
