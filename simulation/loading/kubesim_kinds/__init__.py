"""Readers of the kinds that kubesim adds: NodePool, PodStream and Scenario."""
