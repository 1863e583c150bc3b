"""Saved workloads. A workload is its text, comments and all."""
