"""Generates a minimal numpy script for a training run, in the lecture's notation."""

import textwrap
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from visualizer.model.features import AXIS_ORIGIN, get_feature_exponents
from visualizer.model.optimizers import Adam
from visualizer.model.training.run import TrainingRun
from visualizer.scene.scene import Scene

SCRIPT_OPTIMIZERS = frozendict(
    gd="gradient descent", sgd="stochastic gradient descent", adam="Adam"
)
MAX_UNPACKED_ROWS = 32  # a longer matrix is written with several rows per line


class ScriptSections(NamedTuple):
    """The source text of a script's sections, in order."""

    setup: str  # the points, the initial weights and the settings
    training: str
    output: str


def generate_script_sections(scene: Scene) -> ScriptSections:
    sections = (
        _generate_setup(scene),
        _generate_training_loop(scene.run),
        _generate_output(scene.run),
    )
    return ScriptSections(*("\n".join(lines) + "\n" for lines in sections))


def _generate_setup(scene: Scene) -> Iterator[str]:
    run = scene.run
    settings = scene.settings
    initial_model = run.history.get_checkpoint(0).model
    xy, labels = run.points.training_data
    names = [scene.dataset.class_names[label] for label in initial_model.active_classes]
    (layer,) = initial_model.get_active_layers(run.problem.origin)
    yield f'"""Softmax regression by {SCRIPT_OPTIMIZERS[settings.optimizer]}."""\n'
    yield "import numpy as np\n"
    yield f"# x1, x2 and the class, which counts from 0 through {names!r}"
    if run.points.has_test_points:
        yield f"# The {len(scene.dataset) - len(labels)} points held out for testing are left out."
    rows = zip(*xy.tolist(), initial_model.class_to_row[labels].tolist(), strict=True)
    yield f"points = {_format_matrix(rows)}"
    yield "X = points[:, :2].T  # a column for each point"
    yield f"Y = np.eye({len(names)})[points[:, 2].astype(int)].T  # one-hot"
    yield "m = X.shape[1]\n"
    if run.problem.origin != AXIS_ORIGIN:
        yield "# Far from zero, powers are nearly collinear, so the features are of X - origin."
        yield f"origin = np.array({list(run.problem.origin)})  # the median of each input\n"
    yield "# The starting weights: a row for each class"
    if layer.any():
        yield f"W = {_format_matrix(layer[:, :-1].tolist())}"
        yield f"b = np.array({layer[:, -1].tolist()})\n"
    else:
        yield f"W = np.zeros({layer[:, :-1].shape})"
        yield f"b = np.zeros({len(layer)})\n"
    yield f"steps = {run.step}"
    yield f"alpha = {settings.lr!r}  # the learning rate"
    if settings.l2:
        yield f"l2 = {settings.l2!r}  # training minimizes J + (l2 / 2) * sum(W**2)"
    if settings.optimizer == "sgd":
        yield f"batch_size, seed = {settings.batch_size}, {settings.seed}"
    if settings.optimizer == "adam":
        yield f"beta1, beta2, epsilon = {Adam.BETA_1}, {Adam.BETA_2}, {Adam.EPSILON}"


def _generate_training_loop(run: TrainingRun) -> Iterator[str]:
    settings = run.settings
    if settings.degree > 1:
        monomials = ", ".join(
            _format_monomial(*pair) for pair in get_feature_exponents(settings.degree)
        )
        yield "x1, x2 = X" if run.problem.origin == AXIS_ORIGIN else "x1, x2 = X - origin[:, None]"
        yield f"X = np.array([{monomials}])\n"
    if settings.standardize:
        yield "# Standardize the inputs, and change the weights so that the logits stay the same."
        yield "mean, std = X.mean(axis=1), np.where(np.ptp(X, axis=1) > 0, X.std(axis=1), 1)"
        yield "X = (X - mean[:, None]) / std[:, None]"
        yield "W, b = W * std, b + W @ mean\n"
    if settings.optimizer == "adam":
        yield "mW = vW = mb = vb = 0  # running means of the gradients, and of their squares"
    yield "losses = []  # J at the start, and after each step"
    yield "for step in range(steps + 1):"
    yield textwrap.indent(
        "\n".join([*_generate_forward_pass(), *_generate_gradient(run), *_generate_update(run)]),
        "    ",
    )
    if settings.standardize:
        yield "\nW = W / std  # back to the points' own units"
        yield "b = b - W @ mean"
    if run.problem.origin != AXIS_ORIGIN:
        yield from _generate_origin_shift(settings.degree)
    for label in np.flatnonzero(~run.model.active_mask).tolist():
        *weights, bias = run.model.output_layer[label].tolist()
        yield f"\n# Row {label} is for a class that has no points, and took no part."
        yield f"W, b = np.insert(W, {label}, {weights}, axis=0), np.insert(b, {label}, {bias})"


def _generate_origin_shift(degree: int) -> Iterator[str]:
    """Yield the lines that convert W and b from the features of X - origin to those of X."""
    yield "\n# Expand the powers of X - origin by the binomial theorem."
    yield f"powers = {[*get_feature_exponents(degree), (0, 0)]}"
    yield "shift = np.zeros((len(powers), len(powers)))"
    yield "for row, (p, q) in enumerate(powers):"
    yield "    first = (np.polynomial.Polynomial([-origin[0], 1]) ** p).coef"
    yield "    second = (np.polynomial.Polynomial([-origin[1], 1]) ** q).coef"
    yield "    for (i, j), coefficient in np.ndenumerate(np.outer(first, second)):"
    yield "        shift[row, powers.index((i, j))] = coefficient"
    yield "expanded = np.column_stack([W, b]) @ shift"
    yield "W, b = expanded[:, :-1], expanded[:, -1]"


def _generate_forward_pass() -> Iterator[str]:
    yield "Z = W @ X + b[:, None]"
    yield "Z = Z - Z.max(axis=0)  # the same softmax, and exp cannot overflow"
    yield "T = np.exp(Z)"
    yield "A = T / T.sum(axis=0)"
    yield "L = np.log(T.sum(axis=0)) - (Y * Z).sum(axis=0)  # -ln A of the true class"
    yield "losses.append(float(L.mean()))"
    yield "if step == steps:"
    yield "    break\n"


def _generate_gradient(run: TrainingRun) -> Iterator[str]:
    settings = run.settings
    penalty = ""
    if settings.l2:
        penalty = " + l2 * W / std**2" if settings.standardize else " + l2 * W"
    if settings.optimizer == "sgd":
        yield "epoch, turn = divmod(step, int(np.ceil(m / batch_size)))"
        yield "order = np.random.default_rng([seed, epoch]).permutation(m)"
        yield "batch = order[turn * batch_size : (turn + 1) * batch_size]"
        yield "dZ = (A - Y)[:, batch]"
        yield f"dW = dZ @ X[:, batch].T / len(batch){penalty}"
    else:
        yield "dZ = A - Y"
        yield f"dW = dZ @ X.T / m{penalty}"
    yield "db = dZ.mean(axis=1)"


def _generate_update(run: TrainingRun) -> Iterator[str]:
    if run.settings.optimizer != "adam":
        yield "W = W - alpha * dW"
        yield "b = b - alpha * db"
        return
    yield "c1, c2 = 1 - beta1 ** (step + 1), 1 - beta2 ** (step + 1)  # the means began at 0"
    for name in "Wb":
        yield f"m{name} = beta1 * m{name} + (1 - beta1) * d{name}"
        yield f"v{name} = beta2 * v{name} + (1 - beta2) * d{name}**2"
        yield f"{name} = {name} - alpha * (m{name} / c1) / (np.sqrt(v{name} / c2) + epsilon)"


def _generate_output(run: TrainingRun) -> Iterator[str]:
    """Yield the lines that print the losses and the weights as CSV tables."""
    column_names = [f"w{column}" for column in range(1, run.model.output_layer.shape[1])]
    yield 'print("step,loss")'
    yield "for step, J in enumerate(losses):"
    yield '    print(f"{step},{J:.10g}")'
    yield f'print("\\n{",".join(column_names)},b")'
    yield "for row in np.column_stack([W, b]):"
    yield '    print(",".join(f"{value:.10g}" for value in row))'


def _format_monomial(*powers: int) -> str:
    factors = zip(("x1", "x2"), powers, strict=True)
    return " * ".join(x if power == 1 else f"{x}**{power}" for x, power in factors if power)


def _format_matrix(rows: Iterable[Iterable[float]]) -> str:
    texts = [f"{list(row)}," for row in rows]
    rows_per_line = (
        1 if len(texts) <= MAX_UNPACKED_ROWS else max(96 // (max(map(len, texts)) + 1), 1)
    )
    lines = (
        " ".join(texts[first : first + rows_per_line])
        for first in range(0, len(texts), rows_per_line)
    )
    return "np.array([\n" + "".join(f"    {line}\n" for line in lines) + "])"
