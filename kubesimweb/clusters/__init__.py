"""Saved clusters. A cluster is its rows, and its YAML is a view of them."""
