"""The outcome of a scheduling cycle, which the cluster carries out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from simulation.model.pods import Pod
from simulation.scheduler.interfaces import Choice

# One pod, or all of a gang. Each counts against its node, and its `gpu_devices` are set.
Placed = tuple[tuple[Pod, Choice], ...]


class Nomination(NamedTuple):
    """The pod has the node's room kept for it, and the cluster must delete the `victims`."""

    pod: Pod
    node_name: str
    victims: Sequence[Pod]


@dataclass(slots=True)
class Unplaced:
    """A new message for a group of pending pods, and the pods that have `joined` that group."""

    group: int
    message: str
    reason: str = "Unschedulable"
    joined: Sequence[Pod] = ()
    nominations: Sequence[Nomination] = ()
    unnominated: Sequence[Pod] = ()
