"""Imports pyqtgraph bound to PySide6. All other modules import `pg` from here.

pyqtgraph selects its Qt binding once, on import, from `PYQTGRAPH_QT_LIB`. The variable is restored
afterward, because it belongs to the program that calls `visualizer.show` and to its subprocesses.
"""

import os

__all__ = ["pg"]

BINDING_VARIABLE = "PYQTGRAPH_QT_LIB"

_previous_binding = os.environ.get(BINDING_VARIABLE)
os.environ[BINDING_VARIABLE] = "PySide6"
try:
    import pyqtgraph as pg
finally:
    if _previous_binding is None:
        del os.environ[BINDING_VARIABLE]
    else:
        os.environ[BINDING_VARIABLE] = _previous_binding

if pg.Qt.QT_LIB != "PySide6":
    raise ImportError(
        f"pyqtgraph is already imported with {pg.Qt.QT_LIB}, but visualizer requires PySide6. "
        f"Set {BINDING_VARIABLE}=PySide6 before importing pyqtgraph."
    )
