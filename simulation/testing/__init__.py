"""Builders and fakes for unit tests of plugins and schedulers."""

from simulation.testing.builders import make_node, make_pod
from simulation.testing.fakes import FakeCache, FakePodLister, node_table

__all__ = ["FakeCache", "FakePodLister", "make_node", "make_pod", "node_table"]
