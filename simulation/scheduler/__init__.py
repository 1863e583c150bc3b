"""Decides where pods go. docs/plugins.md lists what is public.

A pod's shape is all of its spec and labels that scheduling reads. Pods of one template share a
shape, so most work is done once for each shape. A node's row is its index in every array.
"""

from simulation.model.pods import Pod
from simulation.scheduler.catalogue import load_plugin_file, register, scheduler_names
from simulation.scheduler.classic import (
    GenericScheduler,
    equal_priority,
    fits_ports,
    fits_resources,
)
from simulation.scheduler.decisions import Placed, Unplaced
from simulation.scheduler.diagnosis import Rejection
from simulation.scheduler.dispatcher import Dispatcher
from simulation.scheduler.interfaces import (
    MAX_SCORE,
    Choice,
    NodeLocalPlugin,
    Plugin,
    PodLister,
    QueueOrder,
    Scheduler,
    Unschedulable,
)
from simulation.scheduler.ranking import RankingScheduler
from simulation.scheduler.state.table import NodeTable

__all__ = [
    "MAX_SCORE",
    "Choice",
    "Dispatcher",
    "GenericScheduler",
    "NodeLocalPlugin",
    "NodeTable",
    "Placed",
    "Plugin",
    "Pod",
    "PodLister",
    "QueueOrder",
    "RankingScheduler",
    "Rejection",
    "Scheduler",
    "Unplaced",
    "Unschedulable",
    "equal_priority",
    "fits_ports",
    "fits_resources",
    "load_plugin_file",
    "register",
    "scheduler_names",
]
