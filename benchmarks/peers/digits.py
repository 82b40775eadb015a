"""`fit digits --l2 0.001` as a scikit-learn script. The arguments are its solver and tolerance."""

import sys

from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

x, y = load_digits(return_X_y=True)
solver, tolerance = sys.argv[1:]
model = LogisticRegression(alpha=0.001 * len(y), solver=solver, tol=float(tolerance), max_iter=5000)
print(model.fit(x / 16, y).score(x / 16, y))
