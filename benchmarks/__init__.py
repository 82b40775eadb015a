"""Times the product beside its peers. Run `python -m benchmarks` from the project's root."""
