"""The logit planes panel: a 3D surface of each class's logit over the input space."""
