"""`fit FILE --optimizer sgd --steps N` as a numpy loop."""

import sys

import numpy as np

table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
x = np.vstack([table[:, :2].T, np.ones(len(table))])
labels = table[:, 2].astype(int)
y = np.eye(labels.max() + 1)[:, labels]
weights = np.zeros((len(y), 3))
random = np.random.default_rng(0)
for _ in range(int(sys.argv[2])):
    batch = random.integers(len(labels), size=16)
    z = weights @ x[:, batch]
    t = np.exp(z - z.max(axis=0))
    a = t / t.sum(axis=0)
    weights -= 0.1 * (a - y[:, batch]) @ x[:, batch].T / len(batch)
print(weights)
