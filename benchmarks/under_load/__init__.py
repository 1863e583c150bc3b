"""The cases of benchmarks/load.py, a file each."""
