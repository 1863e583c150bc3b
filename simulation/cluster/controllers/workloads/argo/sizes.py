"""How many pods the canary and the stable ReplicaSet of a Rollout should have."""

from fractions import Fraction
from math import ceil, floor
from typing import NamedTuple

from simulation.cluster.controllers.workloads.deployment_sizes import RollingLimits, SetSize
from simulation.model.argo import CanaryStep, Rollout


class Split(NamedTuple):
    canary: int
    stable: int


def by_pods(bounds: RollingLimits, weight: int) -> Split:
    """Without a router, traffic follows the pods, so this is the ratio nearest to the weight.

    It may take one pod of the surge to come nearer, or so that each side has a pod. Halfway
    between two counts, the canary gets the larger.
    """
    replicas, share = bounds.replicas, Fraction(weight, 100)
    if not replicas or weight in (0, 100):
        return Split(int(replicas * share), int(replicas * (1 - share)))
    needs_both_sides = replicas > 1 or bounds.surge > 0
    splits = [
        Split(canary, total - canary)
        for total in range(replicas, replicas + 1 + bool(bounds.surge))
        for canary in (ceil(replicas * share), floor(replicas * share))
        if canary == ceil(replicas * share) or (total * share).denominator != 2
        if 0 < canary < total or not needs_both_sides
    ]
    return min(
        splits,
        key=lambda each: abs(Fraction(each.canary, sum(each)) - share),
        default=Split(0, replicas),
    )


def by_router(rollout: Rollout, replicas: int, step: CanaryStep, routed_weight: int) -> Split:
    """`routed_weight` is the traffic that the canary has so far."""

    def pods_for(weight: int) -> int:
        count = ceil(Fraction(replicas * weight, rollout.full_weight))
        return count and max(count, min(rollout.min_pods, replicas))

    canary = pods_for(step.scale) if step.replicas is None else step.replicas
    if not rollout.shrinks_stable:
        return Split(canary, replicas)
    return Split(canary, pods_for(rollout.full_weight - min(step.weight, routed_weight)))


def toward(
    wanted: Split, bounds: RollingLimits, canary: SetSize, stable: SetSize, others: int
) -> Split:
    """The next sizes that maxSurge and maxUnavailable allow. `others` must go first."""
    room = max(0, bounds.most - canary.replicas - stable.replicas - others)
    more_stable = min(room, max(0, wanted.stable - stable.replicas))
    more_canary = min(room - more_stable, max(0, wanted.canary - canary.replicas))
    if more_stable or more_canary or others:
        return Split(canary.replicas + more_canary, stable.replicas + more_stable)

    def shrunk(leaving: SetSize, target: int, staying: SetSize) -> int:
        """The side that shrinks counts whole, or its broken pods would block the update."""
        spare = leaving.replicas + min(staying.replicas, staying.available) - bounds.least_available
        return leaving.replicas - max(0, min(spare, leaving.replicas - target))

    if wanted.canary < canary.replicas:
        return Split(shrunk(canary, wanted.canary, stable), stable.replicas)
    return Split(canary.replicas, shrunk(stable, wanted.stable, canary))
