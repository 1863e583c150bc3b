"""Figures that are worked out from the indexes: the summary, series, cost and the timeline."""
