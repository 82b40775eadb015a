"""`fit FILE` as a numpy and scikit-learn script."""

import sys

import numpy as np
from sklearn.linear_model import LogisticRegression

table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
x = table[:, :2]
y = table[:, 2]
model = LogisticRegression(alpha=0).fit(x, y)
print(model.coef_, model.intercept_, model.score(x, y))
