"""The outcome of a scheduling cycle, which the cluster carries out."""

from collections.abc import Sequence
from dataclasses import dataclass

from simulation.model.pods import Pod
from simulation.scheduler.state.objects import VolumeBindings


@dataclass(slots=True)
class Placed:
    """The pod counts against the node, and its `gpu_devices` are set.

    `offset` is where the search of the nodes began. A claim without a volume is to be
    provisioned.
    """

    pod: Pod
    node_name: str
    offset: int
    ties: int
    volumes: VolumeBindings = ()


@dataclass(slots=True)
class Unplaced:
    """A new message for a group of pending pods, and the pods that have `joined` that group.

    If a pod is `nominated` to a node, the cluster must delete the `victims`.
    """

    group: int
    message: str
    reason: str = "Unschedulable"
    joined: Sequence[Pod] = ()
    nominated: tuple[Pod, str] | None = None
    victims: Sequence[Pod] = ()
    unnominated: Sequence[Pod] = ()
