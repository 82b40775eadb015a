"""Tests the parts of the standalone build that need no PyInstaller."""

import importlib
import sys
import sysconfig
from pathlib import Path

import PIL.Image
import PySide6.QtCore
import pytest
import python_calamine

ROOT = Path(__file__).parents[1]


@pytest.fixture
def import_build_module(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "standalone")
    return importlib.import_module


def test_missing_lazy_and_excluded_imports_are_reported(import_build_module, tmp_path):
    (tmp_path / "module.py").write_text(
        "import json, sqlite3\n"
        "from PySide6.QtCore import Qt\n"
        "lazy from scipy import io, ndimage\n"
        "lazy import contourpy\n"
    )
    entries = [
        ("scipy", "", "PYMODULE"),
        ("scipy.io", "", "PYMODULE"),
        ("PySide6/QtCore.abi3.so", "", "EXTENSION"),
    ]
    missing = import_build_module("bundle_contents").find_missing_imports(tmp_path, entries)
    assert missing == ["contourpy", "scipy.ndimage", "sqlite3"]


def test_pythons_own_libexpat_replaces_the_systems(import_build_module):
    dependencies = {
        "/conda/lib-dynload/pyexpat.so": [("libexpat.so.1", "/conda/libexpat.so.1")],
        "/lib/libfontconfig.so.1": [("libexpat.so.1", "/lib/libexpat.so.1")],
    }
    other_binaries = [
        ("lib-dynload/pyexpat.so", "/conda/lib-dynload/pyexpat.so", "EXTENSION"),
        ("libfontconfig.so.1", "/lib/libfontconfig.so.1", "BINARY"),
    ]
    result = import_build_module("bundle_contents").select_python_libraries(
        [("libexpat.so.1", "/lib/libexpat.so.1", "BINARY"), *other_binaries], dependencies.get
    )
    assert result == [("libexpat.so.1", "/conda/libexpat.so.1", "BINARY"), *other_binaries]


def test_licenses_cover_exactly_the_bundled_distributions(import_build_module):
    licenses = import_build_module("bundled_licenses")
    font = Path(sysconfig.get_path("purelib"), "ziamath/fonts/STIXTwoMath-Regular.ttf")
    modules = [PIL.Image, PySide6.QtCore, python_calamine]
    files = {font.resolve(), *(Path(module.__file__).resolve() for module in modules)}
    components = licenses.find_components(files)
    names = [component.title.split()[0].lower().replace("-", "_") for component in components]
    assert names[:2] == ["softmax", "python"]
    assert names[2:] == ["pillow", "pyside6_essentials", "python_calamine", "ziamath"]
    text = licenses.format_licenses(components)
    for expected in (
        "PYTHON SOFTWARE FOUNDATION LICENSE",
        "Secret Labs AB",
        "GNU LESSER GENERAL PUBLIC LICENSE",
        "Includes calamine",
        "SIL OPEN FONT LICENSE",
    ):
        assert expected in text


@pytest.mark.skipif(sys.platform == "win32", reason="the fake app is a shell script")
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('[ "$2" = points.xlsx ] && exit 3; echo plot > "$5"', "`export points.xlsx.*status 3"),
        ('echo "$2" > "$5"', "points.xlsx and points.csv plot differently"),
        ("exit 0", "`export points.csv.*No such file"),
    ],
)
def test_the_smoke_test_rejects_a_broken_app(import_build_module, tmp_path, script, expected):
    executable = tmp_path / "app"
    executable.write_text(f"#!/bin/sh\n{script}\n")
    executable.chmod(0o755)
    with pytest.raises(SystemExit, match=expected):
        import_build_module("smoke_test").run_smoke_test(executable)
