"""Replaces PyInstaller's hook for QtGui, to omit the plugins that the app never loads.

They are removed before the dependency analysis, so that their libraries (GTK, Qt Quick, Qt PDF
and others) are not collected either.
"""

import re
from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

UNUSED_PLUGIN = re.compile(
    r"(egldeviceintegrations|generic|xcbglintegrations)/"
    r"|imageformats/(?!(lib)?qsvg)"  # the style sheet reads SVG; PNG is built into QtGui
    r"|platforms/(?!(lib)?q(cocoa|offscreen|wayland|windows|xcb))"
    r"|.*(gtk|virtualkeyboard)"
)

hiddenimports, binaries, datas = add_qt6_dependencies(__file__)
binaries = [
    (source, directory)
    for source, directory in binaries
    if not UNUSED_PLUGIN.match(f"{Path(directory).name}/{Path(source).name}")
    and Path(source).name != "opengl32sw.dll"  # the app paints without OpenGL
]
