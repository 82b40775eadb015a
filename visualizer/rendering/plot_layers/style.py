"""Defines the export options that hide parts of the plot or add to it."""

from typing import NamedTuple


class PlotStyle(NamedTuple):
    """The names of the plot parts to omit, and whether to draw axes through the origin."""

    hidden_parts: tuple[str, ...] = ()
    origin_axes: bool = False

    def is_visible(self, part: str) -> bool:
        """Return whether `part` is drawn. Rings would reveal hidden points and hidden regions."""
        if part == "rings" and ("points" in self.hidden_parts or self.is_answer_hidden):
            return False
        return part not in self.hidden_parts

    @property
    def is_answer_hidden(self) -> bool:
        """Whether both the regions and the boundaries are hidden, as in an exercise."""
        return not (self.is_visible("regions") or self.is_visible("boundaries"))


DEFAULT_PLOT_STYLE = PlotStyle()
