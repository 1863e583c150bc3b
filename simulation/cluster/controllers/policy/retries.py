"""Wakes the controllers whose pods were refused, when the answer may have changed.

Kubernetes retries on a backoff of up to 1,000 s instead. Waking on the change costs nothing
while nothing changes, and gives the outcome that the retries arrive at.
"""

from collections.abc import Callable

from simulation.cluster.core import Cluster

_POLICY_KINDS = ("LimitRange", "Namespace", "PriorityClass", "ResourceQuota", "RuntimeClass")


class CreateRetries:
    def __init__(self, cluster: Cluster) -> None:
        self._waiting: dict[str, dict[Callable[[], None], None]] = {}
        for kind in _POLICY_KINDS:
            cluster.store.watch(kind, lambda policy: self.retry(policy.meta.namespace))

    def wait(self, namespace: str, wake: Callable[[], None]) -> None:
        """Call `wake` once, when a policy changes or a quota has more room."""
        self._waiting.setdefault(namespace, {})[wake] = None

    def retry(self, namespace: str) -> None:
        """An empty namespace means all of them."""
        for each in [namespace] if namespace else list(self._waiting):
            for wake in self._waiting.pop(each, ()):
                wake()
