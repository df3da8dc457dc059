"""Small experiments on the method: `python -m benchmarks.studies NAME`."""
