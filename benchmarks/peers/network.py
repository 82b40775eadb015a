"""`fit FILE --hidden 25,25` as a numpy and scikit-learn script, with the usual settings."""

import json
import sys

import numpy as np
from sklearn.neural_network import MLPClassifier

table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
x = table[:, :2]
y = table[:, 2]
model = MLPClassifier((25, 25), random_state=0).fit(x, y)
print(json.dumps({"accuracy": model.score(x, y)}))
