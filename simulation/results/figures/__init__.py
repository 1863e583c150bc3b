"""Figures that are computed from the index: the summary, series, cost and what is stuck."""
