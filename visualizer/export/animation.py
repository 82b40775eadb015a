"""Exports a training run as an animated GIF."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PySide6.QtGui import QImage
lazy from PIL import Image

from visualizer.common.errors import InputError, ProgressCallback
from visualizer.common.i18n import tr
from visualizer.export.gif_palette import GifPalette
from visualizer.model.array_types import IntArray
from visualizer.rendering.theme import Theme
from visualizer.scene.scene import Scene

GIF_SIZE = (960, 540)
MAX_GIF_PIXELS = 3840 * 2160
MAX_FRAMES = 44
PLAYBACK_MS = 4_400
FIRST_FRAME_MS = 500
LAST_FRAME_MS = 2_000
PALETTE_FRAMES = 5


def write_gif(
    file: BinaryIO,
    scenes: Sequence[Scene],
    theme: Theme,
    render: Callable[[Sequence[Scene]], QImage],
    progress: ProgressCallback,
) -> None:
    """Write the training of `scenes` to `file`. `render` paints the scenes of one frame."""
    frame_steps = select_frame_steps(scenes)
    check_animation(scenes)

    def render_pixels(steps: Sequence[int]) -> IntArray:
        pairs = zip(scenes, steps, strict=True)
        image = render(
            [replace(scene, run=scene.run.rewind_to_step(step)) for scene, step in pairs]
        )
        pixels: IntArray = np.frombuffer(image.constBits(), np.uint32) & 0xFFFFFF
        return pixels.reshape(image.height(), image.width())

    cached_pixels = {}
    for index in np.linspace(0, len(frame_steps) - 1, PALETTE_FRAMES, dtype=int).tolist():
        progress(0)
        cached_pixels[index] = render_pixels(frame_steps[index])
    stride = 1 + cached_pixels[0].size // 2_000_000
    samples = [pixels[::stride, ::stride] for pixels in cached_pixels.values()]
    exact_colors = [theme.background, theme.foreground, theme.muted, theme.accent]
    exact_colors += [point_class.color for scene in scenes for point_class in scene.dataset.classes]
    palette = GifPalette(np.stack(samples), exact_colors)

    def iter_frames() -> Iterator[Image.Image]:
        for index, steps in enumerate(frame_steps):
            progress(index / len(frame_steps))
            pixels = cached_pixels[index] if index in cached_pixels else render_pixels(steps)
            frame = Image.fromarray(palette.quantize_pixels(pixels))
            frame.putpalette(bytes(palette))
            yield frame

    frame_ms = min(PLAYBACK_MS // len(frame_steps), 600)
    durations = [max(frame_ms, FIRST_FRAME_MS), *[frame_ms] * (len(frame_steps) - 2), LAST_FRAME_MS]
    frames = iter_frames()
    # With `optimize`, a frame holds only the pixels that changed.
    next(frames).save(
        file, "GIF", save_all=True, append_images=frames, duration=durations, loop=0, optimize=True
    )


def check_animation(scenes: Sequence[Scene]) -> None:
    """Raise `InputError` if `scenes` have no training steps that can be animated."""
    histories = [scene.run.history for scene in scenes]
    if not any(history.last_step for history in histories):
        raise InputError(tr("There is no training to animate yet. Train the model first."))
    if all(history.point_log.first_known_step == history.last_step for history in histories):
        raise InputError(
            tr("The points before the last edit are not known. Train on, or reset and train again.")
        )


def select_frame_steps(scenes: Sequence[Scene]) -> list[tuple[int, ...]]:
    """Return, for each frame, the step of each of `scenes`.

    Frames are denser early in training, where most of the change occurs.
    """
    fractions = np.linspace(0, 1, MAX_FRAMES)
    steps_by_scene = []
    for scene in scenes:
        history = scene.run.history
        # Skip steps whose points are unknown: they would show a run that never happened.
        steps = [
            checkpoint.step
            for checkpoint in history.checkpoints
            if checkpoint.step >= history.point_log.first_known_step
        ]
        # Logarithmic spacing: consecutive steps at first, then growing strides.
        target_steps = steps[0] + np.expm1(fractions * np.log1p((steps[-1] - steps[0]) / 8)) * 8
        steps_by_scene.append([history.get_checkpoint(round(step)).step for step in target_steps])
    return list(dict.fromkeys(zip(*steps_by_scene, strict=True)))
