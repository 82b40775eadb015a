"""The image whose prediction is displayed: a sample of the dataset, or a drawing."""

from dataclasses import dataclass

from visualizer.scene.view_range import Point

MAX_STROKE_VERTICES = 2_000  # in all strokes of one drawing

type Stroke = tuple[Point, ...]  # in the unit square, with y pointing down


@dataclass(frozen=True)
class ImageQuery:
    """The counterpart of the query point for an image dataset."""

    sample_index: int = 0  # applies while `strokes` is None
    strokes: tuple[Stroke, ...] | None = None  # () is a cleared drawing pad
    shift: tuple[int, int] = (0, 0)  # pixels to the right and down
