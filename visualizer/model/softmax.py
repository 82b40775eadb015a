"""Softmax and cross-entropy, in the lecture's notation.

Logits `z` have a row for each class, and a column for each point if there are several.

    t = eᶻ        a = ŷ = t / Σt        L = −ln ŷ of the true class        dz = ŷ − y
"""

import numpy as np

from visualizer.model.array_types import FloatArray, IntArray


def softmax(z: FloatArray) -> FloatArray:
    """Return the probabilities a for the logits `z` (C × m). Each column sums to 1."""
    # Subtracting the maximum logit leaves a unchanged, and keeps eᶻ from overflowing.
    t = np.exp(z - z.max(axis=0))
    a: FloatArray = t / t.sum(axis=0)
    return a


def cross_entropy(z: FloatArray, a: FloatArray, y: FloatArray) -> FloatArray:
    """Return each point's loss L = −Σ y ln a, where `a` = softmax(`z`) and `y` is one-hot."""
    # A tiny a rounds to 0, which has no logarithm. So start from the largest a, which cannot:
    # ln a = ln(max a) − (max z − z).
    true_logit = np.einsum("i...,i...->...", y, z)  # Σ y z
    losses: FloatArray = z.max(axis=0) - true_logit - np.log(a.max(axis=0))
    return losses


def one_hot(labels: IntArray, class_count: int) -> FloatArray:
    """Return y (`class_count` × m): 1 in the row of each point's label, and 0 elsewhere."""
    return np.equal.outer(np.arange(class_count, dtype=np.uint8), labels).astype(np.float32)


def predict_classes(z: FloatArray) -> IntArray:
    """Return the row index of each column's largest logit. A tie goes to the first class."""
    # This is z.argmax(axis=0), which is ten times as slow when there are many points.
    descending_ranks = np.arange(len(z), 0, -1, dtype=np.uint8)
    is_maximum = z == z.max(axis=0)
    rows: IntArray = len(z) - (is_maximum.T * descending_ranks).max(axis=-1)
    return rows


def hardmax(z: FloatArray) -> FloatArray:
    """Return 1 at the largest logit in each column of `z`, and 0 elsewhere."""
    return one_hot(predict_classes(z), len(z))


def sigmoid(z: FloatArray) -> FloatArray:
    """Return σ(z) = 1 / (1 + e⁻ᶻ), which is the softmax of `z` and a logit of zero."""
    probabilities: FloatArray = softmax(np.stack([z, np.zeros_like(z)]))[0]
    return probabilities


def compute_hessian(a: FloatArray, x: FloatArray) -> FloatArray:
    """Return the Hessian of ΣL with respect to W, flattened row by row, where z = Wx.

    `a` is C × m, `x` is n × m, and the result is Cn × Cn. Its n × n blocks are

    ∂²L / ∂wᵢ∂wⱼ = (aᵢ if i = j, else 0) xxᵀ − aᵢaⱼ xxᵀ
    """
    class_count = len(a)
    input_count = len(x)
    ax = (a[:, None] * x).reshape(class_count * input_count, -1)
    blocks = -(ax @ ax.T).reshape(class_count, input_count, class_count, input_count)
    # Since Σⱼ aⱼ = 1, each row of blocks adds up to zero, and that gives the block with i = j.
    diagonal = np.einsum("iaib->iab", blocks)
    diagonal[:] = 0
    diagonal -= blocks.sum(axis=2)
    return blocks.reshape(len(ax), len(ax))
