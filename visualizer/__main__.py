"""`python -m visualizer` is the `softmax-visualizer` command."""

import sys

from visualizer.cli import main

sys.exit(main())
