"""The arithmetic of a Deployment: how large each of its ReplicaSets should be next."""

from collections.abc import Sequence
from dataclasses import dataclass

from simulation.model.workloads import Deployment


@dataclass(frozen=True, slots=True)
class RollingLimits:
    replicas: int
    surge: int
    unavailable: int

    @classmethod
    def of(cls, deployment: Deployment) -> "RollingLimits":
        replicas = 1 if deployment.replicas is None else deployment.replicas
        if deployment.recreate:
            return cls(replicas, 0, 0)
        surge = deployment.max_surge.of(replicas, round_up=True)
        unavailable = deployment.max_unavailable.of(replicas, round_up=False)
        # Rounding must not leave a rollout unable to take its first step.
        return cls(replicas, surge, min(replicas, unavailable if surge else max(unavailable, 1)))

    @property
    def most(self) -> int:
        return self.replicas + self.surge

    @property
    def least_available(self) -> int:
        return self.replicas - self.unavailable


@dataclass(frozen=True, slots=True)
class SetSize:
    """What a ReplicaSet is asked for, and how many of its pods are available."""

    replicas: int
    available: int


def grown(bounds: RollingLimits, new_replicas: int, old_replicas: int) -> int:
    """The new set's next size, as far as the surge allows."""
    return min(bounds.replicas, max(new_replicas, bounds.most - old_replicas))


def shrunk(bounds: RollingLimits, new: SetSize, old: Sequence[SetSize]) -> list[int]:
    """The next sizes of the old sets, which are given oldest first."""
    sizes = [each.replicas for each in old]
    spare = sum(sizes) + new.available - bounds.least_available
    if spare <= 0:
        return sizes
    # Pods that are not available go first: losing them costs nothing.
    for index, each in enumerate(old):
        cut = min(spare, max(0, each.replicas - each.available))
        sizes[index] -= cut
        spare -= cut
    spare = new.available + sum(each.available for each in old) - bounds.least_available
    for index, size in enumerate(sizes):
        cut = max(0, min(spare, size))
        sizes[index] -= cut
        spare -= cut
    return sizes


def proportional(bounds: RollingLimits, sets: Sequence[tuple[int, int]]) -> list[int]:
    """Sizes after a change of `replicas` in mid-rollout, with each set keeping its share.

    Each set, oldest first, is its size and the `RollingLimits.most` at which it got that size.
    """
    sizes = [size for size, _ in sets]
    most = bounds.most if bounds.replicas else 0
    left = most - sum(sizes)
    growing = left > 0
    order = sorted(range(len(sets)), key=lambda i: (-sizes[i], -i if growing else i))
    for index in order:
        size, most_before = sets[index]
        if left and most_before:
            share = (2 * size * most + most_before) // (2 * most_before) - size
            change = min(share, left) if growing else max(share, left)
            sizes[index] += change
            left -= change
    sizes[order[0]] = max(0, sizes[order[0]] + left)
    return sizes
