"""The network diagram x → z → softmax → a, with the values at the query point."""
