"""Kubernetes-style events: those that the journal records, and those that its rows imply."""
