"""The charts of predicted probabilities: the simplex and the reliability diagram."""
