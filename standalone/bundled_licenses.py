"""Collects the license of every component that has a file in the standalone app."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# The texts that wheels omit, in a directory for each normalized distribution name.
SUPPLEMENT_DIRECTORY = ROOT / "standalone/licenses"
LICENSE_FILE_NAME = re.compile(r"(?i)(?!.*\.(html|pyc?|pyi)$).*(licen[cs]e|copying|notice)")
DEBIAN_COMMON_LICENSE = re.compile(r"/usr/share/common-licenses/[\w.-]*\w")
SEPARATOR = "=" * 100


@dataclass(frozen=True)
class Component:
    title: str
    license_paths: list[Path]
    files: frozenset[Path] = frozenset()
    description: str = ""


def find_components(files: set[Path]) -> list[Component]:
    """Return the components to which the resolved source paths in `files` belong."""
    components = [
        Component("Softmax Visualizer", [ROOT / "LICENSE", ROOT / "assets/data/README.md"]),
        _describe_python(files),
        *_find_distributions(files),
        *_find_conda_packages(files),
    ]
    remaining_files = files.difference(*(component.files for component in components))
    return [*components, *_find_debian_packages(remaining_files)]


def format_licenses(components: Iterable[Component]) -> str:
    """Return the license texts of `components` as one document, with a section for each."""
    sections = []
    for component in components:
        sections.append(f"{SEPARATOR}\n{component.title}\n{SEPARATOR}\n{component.description}")
        for path in component.license_paths:
            text = path.read_text("utf-8", errors="replace")
            sections.append(f"---- {path.name} ----\n\n{text}")
    return "\n".join(sections)


def _describe_python(files: set[Path]) -> Component:
    prefix = Path(sys.base_prefix).resolve()
    standard_library = Path(sysconfig.get_path("stdlib"))
    license_paths = [*standard_library.glob("LICENSE*.txt"), *prefix.glob("LICENSE*.txt")]
    python_files = frozenset(
        file
        for file in files
        if file.name.lower().startswith(("libpython", "python"))
        # On Windows, Python's license file also covers the DLLs that it installs.
        or file.parent in (prefix, prefix / "DLLs")
    )
    return Component(f"Python {sys.version.split()[0]}", license_paths, python_files)


def _find_distributions(files: set[Path]) -> Iterator[Component]:
    for distribution in sorted(metadata.distributions(), key=lambda item: item.name.lower()):
        directory = Path(distribution.locate_file("")).resolve()
        paths = [directory / file for file in distribution.files or ()]
        if directory == ROOT or files.isdisjoint(paths):
            continue
        name = re.sub(r"[-.]", "_", distribution.name.lower())
        if name == "shiboken6":  # released with PySide6, under the same licenses
            license_paths = [SUPPLEMENT_DIRECTORY / "pyside6_essentials/About-Qt.txt"]
        else:
            license_paths = [path for path in paths if LICENSE_FILE_NAME.match(path.name)]
            license_paths += sorted(SUPPLEMENT_DIRECTORY.glob(f"{name}/*"))
        if not license_paths:
            sys.exit(
                f"{distribution.name} is bundled, but its wheel has no license file. "
                f"Add its license to {SUPPLEMENT_DIRECTORY / name}."
            )
        title = f"{distribution.name} {distribution.version}"
        yield Component(title, license_paths, frozenset(paths), _list_rust_crates(paths))


def _list_rust_crates(paths: Iterable[Path]) -> str:
    """Return a line for each crate in the bill of materials that maturin writes into a wheel."""
    lines = []
    for path in paths:
        if path.name.endswith(".cyclonedx.json"):
            for crate in json.loads(path.read_bytes())["components"]:
                licenses = " ".join(item.get("expression", "") for item in crate["licenses"])
                author = crate.get("author", "its authors")
                lines.append(f"Includes {crate['name']} {crate['version']}, {author}: {licenses}\n")
    return "".join(lines)


def _find_conda_packages(files: set[Path]) -> Iterator[Component]:
    prefix = Path(sys.base_prefix).resolve()
    for record_path in sorted(prefix.glob("conda-meta/*.json")):
        record = json.loads(record_path.read_bytes())
        package_files = frozenset(prefix / file for file in record["files"])
        directory = Path(record["extracted_package_dir"], "info/licenses")
        license_paths = sorted(path for path in directory.rglob("*") if path.is_file())
        license_paths += [prefix / name for name in record["files"] if "share/licenses/" in name]
        if license_paths and not files.isdisjoint(package_files):
            title = f"{record['name']} {record['version']} (conda)"
            yield Component(title, license_paths, package_files)


def _find_debian_packages(files: set[Path]) -> Iterator[Component]:
    # dpkg records a library under either /lib or /usr/lib, so match the end of its path.
    libraries = {
        file.parts[-2:]: file
        for file in files
        if file.is_relative_to("/usr/lib") and ".so" in file.suffixes
    }
    if not (libraries and shutil.which("dpkg-query")):
        return
    patterns = [f"*/{directory}/{name}" for directory, name in libraries]
    result = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True)
    files_by_package: dict[str, set[Path]] = {}
    for package, path in re.findall(r"(?m)^([^:\s]+)\S*: (/.*)$", result.stdout):
        files_by_package.setdefault(package, set()).add(libraries[Path(path).parts[-2:]])
    common_licenses = set()
    for package, package_files in sorted(files_by_package.items()):
        path = Path("/usr/share/doc", package, "copyright")
        if path.is_file():
            text = path.read_text("utf-8", errors="replace")
            common_licenses.update(map(Path, DEBIAN_COMMON_LICENSE.findall(text)))
            yield Component(f"{package} (system library)", [path], frozenset(package_files))
    license_paths = sorted({path.resolve() for path in common_licenses if path.is_file()})
    yield Component("Licenses that the system libraries refer to", license_paths)
