"""`export FILE -o PICTURE.gif` as a matplotlib script: regions and a loss curve, in 44 frames."""

import sys

import numpy as np
from matplotlib.animation import FuncAnimation, PillowWriter
from matplotlib.figure import Figure

table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
x = np.c_[table[:, :2], np.ones(len(table))]
labels = table[:, 2].astype(int)
y = np.eye(labels.max() + 1)[labels]
weights = [np.zeros((3, y.shape[1]))]
losses = []
for _ in range(132):
    t = np.exp(x @ weights[-1])
    a = t / t.sum(axis=1, keepdims=True)
    losses.append(-np.log(a[y == 1]).mean())
    weights.append(weights[-1] - 0.1 * x.T @ (a - y) / len(x))

xs, ys = np.meshgrid(*np.linspace(x.min(axis=0) - 1, x.max(axis=0) + 1, 300).T[:2])
grid = np.stack([xs, ys, np.ones_like(xs)], axis=-1)
figure = Figure(figsize=(9.6, 5.4), dpi=100)
regions, curve = figure.subplots(1, 2, width_ratios=(2, 1))


def draw_frame(step):
    regions.clear()
    regions.contourf(xs, ys, (grid @ weights[step]).argmax(axis=-1), alpha=0.3)
    regions.scatter(*x.T[:2], c=labels)
    curve.clear()
    curve.plot(losses[: step + 1])


FuncAnimation(figure, draw_frame, range(0, 132, 3)).save(sys.argv[2], PillowWriter(fps=10))
