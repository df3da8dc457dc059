"""The measurements behind the docs' tables. Run each as `python -m benchmarks.NAME`."""
