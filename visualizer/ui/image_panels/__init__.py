"""The interactive views of the panels for image datasets."""
