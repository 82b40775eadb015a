"""`export FILE -o PICTURE --panels plane` as a scikit-learn and matplotlib script."""

import sys

import numpy as np
from matplotlib.figure import Figure
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.linear_model import LogisticRegression

table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
x = table[:, :2]
y = table[:, 2].astype(int)
model = LogisticRegression(alpha=0).fit(x, y)
figure = Figure(figsize=(12.8, 7.2), dpi=150)
axes = figure.subplots()
DecisionBoundaryDisplay.from_estimator(model, x, ax=axes, response_method="predict", alpha=0.3)
axes.legend(
    *axes.scatter(*x.T, c=y, s=36 if len(y) < 3000 else 4).legend_elements(), loc="upper right"
)
figure.savefig(sys.argv[2])
