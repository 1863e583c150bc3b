"""Kubernetes-style events: those that the journal spells out, and those that its rows imply."""
