"""The clock, the objects, pods and nodes, and the journal of what happens to them.

Nothing here imports the kubelet or a controller. Those subscribe to it.
"""

from simulation.cluster.core.clock import Alarm, Stage, Timer
from simulation.cluster.core.cluster import Cluster
from simulation.cluster.core.controller import Controller, OwningController
from simulation.cluster.core.live import Blueprint, LiveNode, LivePod, NodePhase, PodChange

__all__ = [
    "Alarm",
    "Blueprint",
    "Cluster",
    "Controller",
    "LiveNode",
    "LivePod",
    "NodePhase",
    "OwningController",
    "PodChange",
    "Stage",
    "Timer",
]
