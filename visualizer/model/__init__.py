"""The mathematics. Read softmax.py, layers.py, objective.py and optimizers.py, in that order."""
