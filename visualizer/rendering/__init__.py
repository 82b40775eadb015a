"""Rendering of scenes, for the screen and for exports. Importing this package loads Qt."""

import sys
from contextlib import suppress

if sys.platform == "win32":
    import ctypes

    # Qt cannot load with Anaconda's icuuc.dll, so load the system's DLL first.
    with suppress(OSError):
        ctypes.WinDLL("icuuc.dll", winmode=0x800)

# Loaded here so that no other module can load Qt before the system's ICU.
import PySide6.QtCore  # noqa: F401
