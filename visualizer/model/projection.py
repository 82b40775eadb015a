"""A 2D projection of the softmax layer's input, in which the decision boundaries are linear.

That input h has one entry per feature, or per unit of the last hidden layer. Two entries are
plotted directly. With more, the axes are logit differences, which alone determine the softmax.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from visualizer.model.array_types import FloatArray, IntArray
from visualizer.model.classifier import Model
from visualizer.model.layers import forward

# With u = z₂ − z₁ and v = z₃ − z₂, the three logits minus z₂ are −u, 0 and v.
LOGITS_FROM_DIFFERENCES = np.array([[-1.0, 0, 0], [0, 0, 0], [0, 1, 0]])


@dataclass(frozen=True, eq=False)
class FeatureProjection:
    """A map from the input space to (u, v), where a linear model separates `classes`."""

    model: Model
    # (u, v) = axes · [h; 1]. With only one row, v is x₂, which spreads the points.
    axes: FloatArray
    classes: IntArray
    weights: FloatArray  # [W b] of that linear model
    is_unit_space: bool  # rather than differences between logits

    @classmethod
    def from_model(cls, model: Model, preferred: Sequence[int]) -> Self:
        """Project `model`. Logit differences compare the first three active `preferred` labels."""
        all_rows = model.get_layers(model.origin)[-1]
        output = all_rows[model.active_mask]
        if (input_count := output.shape[1] - 1) <= 2:
            weights = output if input_count == 2 else np.insert(output, 1, 0, axis=1)
            return cls(
                model, np.eye(input_count, input_count + 1), model.active_classes, weights, True
            )
        classes = np.sort([label for label in preferred if model.active_mask[label]][:3])
        axes = np.diff(all_rows[classes], axis=0)
        return cls(model, axes, classes, LOGITS_FROM_DIFFERENCES[: len(classes)], False)

    @property
    def has_all_classes(self) -> bool:
        return len(self.classes) == len(self.model.active_classes)

    def project_with_logits(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return (u, v) for the points `x` (2 × m), and the full model's logits for them."""
        layers = self.model.get_active_layers(self.model.origin)
        logits, inputs = forward(layers, self.model.compute_centered_inputs(x))
        return np.vstack([self.axes @ inputs[-1], x[1]])[:2], logits

    def project_points(self, x: FloatArray) -> FloatArray:
        return self.project_with_logits(x)[0]
