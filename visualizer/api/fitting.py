"""`visualizer.fit`, and its result."""

import warnings
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, Unpack, cast

from numpy.typing import ArrayLike

from visualizer.analysis import report
from visualizer.analysis.fitting import DEFAULT_FIT_SETTINGS, fit_scene, get_unused_setting_warnings
from visualizer.analysis.script_export import generate_verified_script
from visualizer.api.blas import limit_blas_threads
from visualizer.api.options import Options, check_choice, convert_input_errors, create_scene
from visualizer.api.validation import (
    Labels,
    LabelsLike,
    create_dataset,
    get_column_names,
    validate_array,
    validate_images,
    validate_points,
)
from visualizer.common.i18n import LANGUAGES, use_language
from visualizer.common.limits import MIN_CLASSES
from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.training.convergence import StopReason
from visualizer.model.training.history import LOSS_COLUMN, STEP_COLUMN
from visualizer.model.training.settings import Settings
from visualizer.scene.scene import SHADINGS, Scene
from visualizer.scene.view_range import ViewRange
from visualizer.storage.overwrite import check_scene_overwrite
from visualizer.storage.scene_file import save_scene
lazy from visualizer.api import figures  # loads Qt


@convert_input_errors()
@limit_blas_threads()
def fit(X: ArrayLike, y: LabelsLike, **options: Unpack[Options]) -> Result:
    """Train a softmax classifier on the samples X and their labels y, with no window.

    X has the shape (m, 2) for points, (m, H, W) or (m, H, W, 3) for images, or (m, n) with
    `image_shape`.

    The options are the command line's: optimizer, lr, l2, steps, batch_size, start, seed,
    standardize, degree, hidden, test_fraction and compare, and weights and bias to start from.
    With none, it finds the optimum by Newton's method. Bad input raises ValueError.
    """
    dataset, classes = create_dataset(X, y, options.get("image_shape"))
    if len(classes) < MIN_CLASSES:
        raise ValueError(f"y needs at least two different labels, but has {classes.tolist()}.")
    steps = options.get("steps")
    scene = create_scene(dataset, DEFAULT_FIT_SETTINGS, options)
    for warning in get_unused_setting_warnings(
        scene, (name for name, value in options.items() if value is not None)
    ):
        warnings.warn(warning, stacklevel=4)
    if steps is not None and scene.settings.optimizer_type.uses_batches:
        # The loss on all the samples costs far more than a step, so compute the curve on demand.
        summary_scene = fit_scene(scene, steps, needs_history=False)
        result = Result(summary_scene, classes, partial(fit_scene, scene, steps))
    else:
        result = Result(fit_scene(scene, steps), classes)
    # A caller who passed `steps` expects the run to stop before the optimum.
    should_warn = steps is None or result.status == StopReason.DIVERGED
    if should_warn and result.status in (StopReason.STOPPED, StopReason.DIVERGED):
        message = f"The run {result.status} at step {result.steps:,}, short of the optimum."
        warnings.warn(message + _get_convergence_advice(scene.settings), stacklevel=4)
    return result


def _get_convergence_advice(settings: Settings) -> str:
    if settings.uses_unscaled_inputs:
        return " Try another lr, or standardize=True."
    return " Try another lr." if settings.optimizer_type.uses_standardize_setting else ""


class Result:
    """A trained classifier. Its arrays are copies, so changing them changes nothing else."""

    def __init__(
        self, scene: Scene, classes: Labels, replay: Callable[[], Scene] | None = None
    ) -> None:
        """Summarize `scene`. If its history omits steps, `replay` returns it with all of them."""
        self._summary_scene = scene
        self._replay = replay
        self._classes = classes
        run = scene.run
        self.classes: Labels = classes.copy()
        weights, bias = report.get_weights_and_bias(run.model)
        self.weights: FloatArray | None = weights
        self.bias: FloatArray | None = bias
        self.loss: float = run.train_evaluation.loss
        self.accuracy: float = run.train_evaluation.accuracy
        self.test_loss: float | None = run.test_evaluation.loss if run.test_evaluation else None
        self.test_accuracy: float | None = (
            run.test_evaluation.accuracy if run.test_evaluation else None
        )
        self.steps: int = run.step
        self.status: str = report.get_run_status(run).value
        self.rival: dict[str, Any] | None = report.summarize_baseline(scene)

    @cached_property
    def losses(self) -> FloatArray:
        """The training loss at each of `loss_steps`."""
        return self._scene.run.history.curve[:, LOSS_COLUMN].copy()

    @cached_property
    def loss_steps(self) -> IntArray:
        return self._scene.run.history.curve[:, STEP_COLUMN].astype(int)

    @cached_property
    def _scene(self) -> Scene:
        if not self._replay:
            return self._summary_scene
        with limit_blas_threads():
            return self._replay()

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """Return the probabilities for `X`, of shape (m, C), with columns in `classes` order."""
        scene = self._summary_scene
        if shape := scene.dataset.image_shape:
            return report.predict_probabilities(scene.run.model, validate_images(X, shape))
        titles = scene.dataset.axis_titles
        if titles[0] != titles[1] and set(titles) <= set(get_column_names(X)):
            X = cast(Any, X)[list(titles)]  # a data frame may reorder them or have more
        return report.predict_probabilities(scene.run.model, validate_points(X))

    def predict(self, X: ArrayLike) -> Labels:
        """Return the most probable label for each row of `X`."""
        labels: Labels = self._classes[self.predict_proba(X).argmax(axis=1)]
        return labels

    @convert_input_errors()
    def script(self) -> str:
        """Return the source of a numpy script that reproduces the run."""
        return generate_verified_script(self._scene)

    @convert_input_errors()
    def save(self, path: str | PathLike[str]) -> None:
        """Write a scene, which the window and the command line can open."""
        check_scene_overwrite(Path(path), self._scene)
        save_scene(self._scene, Path(path))

    @convert_input_errors()
    def export(
        self,
        path: str | PathLike[str],
        *,
        shading: str | None = None,
        view: Sequence[float] | None = None,
        at: Sequence[float] | None = None,
        point_numbers: bool = False,
        lang: str = "en",
        **page: Any,
    ) -> None:
        """Write a figure: .png, .svg, .pdf or .gif.

        The other keywords are title, size, panels, legend, background, bare, hide, monochrome,
        origin_axes, editable, dpi and scale.
        """
        scene = self._scene.with_display_options(point_numbers=bool(point_numbers))
        check_choice("lang", lang, LANGUAGES)
        if shading is not None:
            check_choice("shading", shading, SHADINGS)
            scene = scene.with_display_options(shading=shading)
        if view is not None:
            scene.dataset.check_has_axes("view")
            limits = validate_array(view, "view")
            if limits.shape != (4,) or not ViewRange(*limits.tolist()).is_drawable:
                raise ValueError(f"view must be (x1 min, x1 max, x2 min, x2 max), not {view!r}.")
            scene = scene.with_display_options(view=ViewRange(*limits.tolist()))
            page["exact_view"] = True
        if at is not None:
            scene.dataset.check_has_axes("at")
            if (position := validate_array(at, "at")).shape != (2,):
                raise ValueError(f"at must be one point, (x1, x2), not {at!r}.")
            scene = scene.with_display_options(query_point=tuple(position.tolist()))
        with use_language(lang):
            figures.export_scene(scene, Path(path), page)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        with use_language("en"):  # `show` may have changed the global language
            return figures.render_notebook_image(self._scene)

    def __repr__(self) -> str:
        return (
            f"<Result: {len(self._classes)} classes, J = {self.loss:.7g}, "
            f"accuracy {self.accuracy:.1%}, {self.status} at step {self.steps:,}>"
        )
