"""The entry point of the standalone app."""

import sys

from visualizer.cli import main_from_desktop

sys.exit(main_from_desktop())
