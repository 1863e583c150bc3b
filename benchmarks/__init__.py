"""Benchmarks. Each is run from the top of a checkout, as `python -m benchmarks.NAME`."""
