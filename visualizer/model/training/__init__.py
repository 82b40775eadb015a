"""A training run: its problem, settings, history and stopping criteria."""
