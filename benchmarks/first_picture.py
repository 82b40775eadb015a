"""Opens the product's window or an empty pyqtgraph window, and prints a line once it is painted.

Given a delay in seconds, it then waits that long, and prints its CPU fraction over three more.
"""

import os
import sys
import time

window_kind, idle_delay, *arguments = sys.argv[1:]


def wrap_paint(paint):
    def paint_and_report(*values):
        from PySide6.QtCore import QTimer

        paint(*values)
        if not has_painted:
            has_painted.append(True)
            QTimer.singleShot(0, lambda: print("painted", flush=True))
            QTimer.singleShot(round(float(idle_delay) * 1000), lambda: measure_idle_cpu(QTimer))

    has_painted = []
    return paint_and_report


def measure_idle_cpu(timer):
    def print_cpu_fraction():
        print((time.process_time() - start) / 3, flush=True)
        os._exit(0)

    start = time.process_time()
    timer.singleShot(3000 if float(idle_delay) else 0, print_cpu_fraction)


if window_kind == "product":
    from visualizer.cli import main, pause_garbage_collection

    # `main` does both, but this early import precedes it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with pause_garbage_collection():
        from visualizer.rendering.panels.decision_regions import DecisionRegionsChart

    DecisionRegionsChart.paint_plot_area = wrap_paint(DecisionRegionsChart.paint_plot_area)
    main(arguments)
else:
    import pyqtgraph as pg

    pg.GraphicsView.paintEvent = wrap_paint(pg.GraphicsView.paintEvent)
    window = pg.plot()
    pg.exec()
