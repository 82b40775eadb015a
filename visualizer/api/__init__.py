"""`visualizer.fit` and `visualizer.show`. Qt is loaded only when something is drawn."""
