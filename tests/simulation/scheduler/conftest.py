import pytest

from simulation.scheduler import registry
from simulation.scheduler.framework import kube


@pytest.fixture
def compile_after(monkeypatch):
    """Sets how soon schedulers that start from now on turn to the compiled loops."""
    return lambda nodes: monkeypatch.setattr(kube, "COMPILE_AFTER_NODES", nodes)


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})
