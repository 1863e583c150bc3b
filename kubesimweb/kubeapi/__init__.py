"""A read-only Kubernetes API server over a run's journal, for kubectl."""
