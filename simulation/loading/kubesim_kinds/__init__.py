"""Readers of the kinds that kubesim adds: NodePool, PodStream, Scenario and Snapshot."""
