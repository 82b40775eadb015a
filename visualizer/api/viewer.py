"""`visualizer.show`, and the handle on its window."""

from dataclasses import replace
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from visualizer.analysis.fitting import fit_scene
from visualizer.analysis.report import get_weights_and_bias
from visualizer.api import event_loop
from visualizer.api.blas import limit_blas_threads, limit_blas_while_waiting
from visualizer.api.options import Options, check_choice, convert_input_errors, create_scene
from visualizer.api.validation import (
    Labels,
    LabelsLike,
    create_dataset,
    create_label_array,
    get_image_shape,
    validate_array,
    validate_points,
)
from visualizer.common.i18n import LANGUAGES
from visualizer.common.limits import MAX_CLASSES
from visualizer.grading.limits import MAX_WEIGHT
from visualizer.model.array_types import FloatArray
from visualizer.model.training.settings import Settings
from visualizer.rendering.application import can_connect_to_display
from visualizer.rendering.theme import THEMES
from visualizer.scene.dataset import DEFAULT_CLASS_NAMES, Dataset
from visualizer.scene.editing.document import Document
from visualizer.ui.launch import open_embedded_window
from visualizer.ui.main_window import MainWindow

_open_windows: set[MainWindow] = set()  # keeps a window alive after its `Viewer` is collected


@convert_input_errors()
def show(
    X: ArrayLike | None = None,
    y: LabelsLike | None = None,
    *,
    lang: str | None = None,
    theme: str | None = None,
    block: bool | None = None,
    **options: Unpack[Options],
) -> Viewer:
    """Open the window on the points or images X and their labels y, or on an empty plot.

    The options are those of `fit`. Given weights, bias or steps, it opens paused. In a script it
    returns when the window is closed. Under IPython or Jupyter it returns at once.
    """
    for name, value, choices in (("lang", lang, LANGUAGES), ("theme", theme, THEMES)):
        if value is not None:
            check_choice(name, value, choices)
    dataset, classes = _create_initial_dataset(X, y, options)
    scene = create_scene(dataset, Settings(), options)
    if (steps := options.get("steps")) is not None:
        with limit_blas_threads():
            scene = fit_scene(scene, steps)
    elif not scene.run.model.manual_mask.any():
        scene = scene.start_training()

    if not can_connect_to_display():
        raise RuntimeError("There is no display to open a window on. Use fit and export instead.")
    event_loop.start_qt()
    window = open_embedded_window(Document(scene), lang, theme)
    viewer = Viewer(window, classes)
    if block or not (event_loop.attach_to_event_loop() or block is False):
        # The limit is process-wide, so it would slow down a caller that goes on running.
        with limit_blas_while_waiting():
            event_loop.wait_until_closed(window)
    return viewer


class Viewer:
    """Copies of a window's current points and weights, or of its last ones once it is closed."""

    def __init__(self, window: MainWindow, classes: Labels) -> None:
        self._window = window
        self._workspace = window.session.workspace
        self._labels_by_name = dict(
            zip(self._workspace.scene.dataset.class_names, classes, strict=False)
        )
        _open_windows.add(window)
        window.destroyed.connect(lambda: _open_windows.discard(window))

    @property
    def X(self) -> FloatArray:
        """The points, of shape (m, 2), or the images, of shape (m, H, W) or (m, H, W, 3)."""
        dataset = self._workspace.scene.dataset
        return (dataset.images if dataset.image_shape else dataset.xy.T).copy()

    @property
    def y(self) -> Labels:
        """Each point's label."""
        dataset = self._workspace.scene.dataset
        used_labels, indices = np.unique(dataset.labels, return_inverse=True)
        return self._get_labels([dataset.class_names[label] for label in used_labels]).take(indices)

    @property
    def classes(self) -> Labels:
        """The caller's labels. A class that was added or renamed in the window has its name."""
        return self._get_labels(self._workspace.scene.dataset.class_names)

    @property
    def weights(self) -> FloatArray | None:
        """W, with a row for each of `classes`. None with hidden layers."""
        return get_weights_and_bias(self._workspace.scene.run.model)[0]

    @property
    def bias(self) -> FloatArray | None:
        """b, with an entry for each of `classes`. None with hidden layers."""
        return get_weights_and_bias(self._workspace.scene.run.model)[1]

    def close(self) -> None:
        """Close the window, with no question about saving."""
        if self._window in _open_windows:
            self._window.force_close()

    def __repr__(self) -> str:
        scene = self._workspace.scene
        noun = "images" if scene.dataset.image_shape else "points"
        return f"<Viewer: {len(scene.dataset):,} {noun}, at step {scene.run.step:,}>"

    def _get_labels(self, names: list[str]) -> Labels:
        return create_label_array([self._labels_by_name.get(name, name) for name in names])


def _create_initial_dataset(
    X: ArrayLike | None, y: LabelsLike | None, options: Options
) -> tuple[Dataset, Labels]:
    """Return the dataset to open, and the caller's labels.

    Without `y`, all points are in the first class, and the weights set the class count.
    """
    if y is not None:
        if X is None:
            raise ValueError("y was given without its points, X.")
        return create_dataset(X, y, options.get("image_shape"))
    if X is not None and get_image_shape(X, options.get("image_shape")):
        raise ValueError("Images need their labels, y.")
    dataset = Dataset.create_empty()
    for name, values in (("bias", options.get("bias")), ("weights", options.get("weights"))):
        if values is not None:
            row_count = len(np.atleast_1d(validate_array(values, name, MAX_WEIGHT)))
            dataset = Dataset.create_empty(DEFAULT_CLASS_NAMES[: min(row_count, MAX_CLASSES)])
    if X is not None:
        xy = validate_points(X)
        dataset = replace(dataset.with_points(xy, 0), equal_axes=False)
    return dataset, np.empty(0)
