"""`fit FILE --optimizer gd --steps N` as a numpy loop that records the loss."""

import sys

import numpy as np

table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
x = np.vstack([table[:, :2].T, np.ones(len(table))])
labels = table[:, 2].astype(int)
y = np.eye(labels.max() + 1)[:, labels]
weights = np.zeros((len(y), 3))
losses = []
for _ in range(int(sys.argv[2])):
    z = weights @ x
    t = np.exp(z - z.max(axis=0))
    a = t / t.sum(axis=0)
    losses.append(-np.log(a[labels, np.arange(len(labels))]).mean())
    weights -= 0.1 * (a - y) @ x.T / len(labels)
print(weights, losses[-1])
