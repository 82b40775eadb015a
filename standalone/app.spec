# PyInstaller's specification of the standalone app. Build it with: python3 run.py --build-app

import runpy
import shutil
import sys
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports
from PyInstaller.utils.hooks import collect_data_files
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from bundle_contents import (
    UNUSED_MODULES,
    find_missing_imports,
    is_unused_file,
    select_python_libraries,
)
from bundled_licenses import ROOT, find_components, format_licenses

NAME = "Softmax Visualizer"
VERSION = runpy.run_path(str(ROOT / "visualizer/__init__.py"))["__version__"]
PYTHON_PREFIX = Path(sys.base_prefix)
FORMULA_PACKAGES = ("ziamath", "ziafont", "latex2mathml")


def render_icon():
    """Render the icon as a PNG, which PyInstaller converts for each system. Return its path."""
    image = QImage(512, 512, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ROOT / "assets/icons/app.svg")).render(painter)
    path = str(Path(workpath) / "icon.png")
    image.save(path)
    return path


def write_licenses(entries):
    """Write the licenses of the files in `entries` to one file, and return its path."""
    sources = [(Path(source).resolve(), type_code) for _, source, type_code in entries]
    components = find_components({source for source, _ in sources})
    libraries = {source for source, type_code in sources if type_code == "BINARY"}
    for library in sorted(libraries.difference(*(component.files for component in components))):
        print(f"WARNING: no license was found for {library}. Add it to LICENSES.txt.")
    path = Path(workpath) / "LICENSES.txt"
    path.write_text(format_licenses(components), "utf-8")
    return path


analysis = Analysis(
    [str(ROOT / "standalone/start.py")],
    pathex=[str(ROOT)],
    # Conda's libffi on Windows, for ctypes
    binaries=[(str(file), ".") for file in PYTHON_PREFIX.glob("Library/bin/ffi*.dll")],
    datas=[
        (str(ROOT / "assets"), "visualizer/assets"),
        *(entry for name in FORMULA_PACKAGES for entry in collect_data_files(name)),
    ],
    hiddenimports=["ziamath.fonts", "ziafont.fonts"],  # imported by name
    hookspath=[str(ROOT / "standalone/hooks")],
    excludes=list(UNUSED_MODULES),
)
binaries = [entry for entry in analysis.binaries if not is_unused_file(entry[0])]
datas = [entry for entry in analysis.datas if not is_unused_file(entry[0])]
if sys.platform == "linux":
    binaries = select_python_libraries(binaries, get_imports)

if missing_imports := find_missing_imports(ROOT / "visualizer", [*analysis.pure, *binaries]):
    sys.exit(
        f"The app imports modules that are not bundled: {', '.join(missing_imports)}. "
        "Check UNUSED_MODULES in standalone/bundle_contents.py."
    )

license_path = write_licenses([*analysis.scripts, *analysis.pure, *binaries, *datas])
icon_path = render_icon()
executable = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name=NAME,
    console=False,
    icon=icon_path,
)
# A directory rather than one file, which would have to unpack itself at every launch.
collection = COLLECT(executable, binaries, datas, name=NAME)
shutil.copy(license_path, collection.name)
if sys.platform == "darwin":
    BUNDLE(
        collection,
        [(license_path.name, str(license_path), "DATA")],
        name=f"{NAME}.app",
        icon=icon_path,
        bundle_identifier="org.softmax-visualizer.app",
        version=VERSION,
        # macOS reports to an app only the languages that it declares.
        info_plist={"CFBundleLocalizations": ["en", "zh-Hans", "zh-Hant"]},
    )
