"""Readers of the Kubernetes kinds: one manifest in, one object of the model out."""
