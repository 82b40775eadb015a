"""Click points and watch a softmax classifier learn its decision regions.

From Python, `fit` trains without a window and `show` opens one. See docs/python.md.
"""

# Lazy, because the command line must configure BLAS before numpy loads, and `fit` needs no Qt.
lazy from visualizer.api.fitting import Result, fit
lazy from visualizer.api.viewer import Viewer, show

__version__ = "1.1.0"
__all__ = ["Result", "Viewer", "fit", "show"]
