"""kube-scheduler's default plugins, under their own names and in their own order."""

from simulation.scheduler.plugins.balanced_allocation import NodeResourcesBalancedAllocation
from simulation.scheduler.plugins.image_locality import ImageLocality
from simulation.scheduler.plugins.inter_pod_affinity import InterPodAffinity
from simulation.scheduler.plugins.node_affinity import NodeAffinity
from simulation.scheduler.plugins.node_ports import NodePorts
from simulation.scheduler.plugins.node_unschedulable import NodeUnschedulable
from simulation.scheduler.plugins.resources_fit import NodeResourcesFit
from simulation.scheduler.plugins.taint_toleration import TaintToleration
from simulation.scheduler.plugins.topology_spread import PodTopologySpread
from simulation.scheduler.plugins.volume_binding import VolumeBinding
from simulation.scheduler.plugins.volume_limits import NodeVolumeLimits
from simulation.scheduler.plugins.volume_restrictions import VolumeRestrictions
from simulation.scheduler.plugins.volume_zone import VolumeZone
from simulation.scheduler.steps import FrameworkPlugin


class SchedulingGates(FrameworkPlugin):
    """The dispatcher keeps a gated pod out of the queue."""

    points = ("preEnqueue",)


class PrioritySort(FrameworkPlugin):
    """The queue's own order."""

    points = ("queueSort",)


class NodeName(FrameworkPlugin):
    """Passes every pod: one that names its node never reaches a scheduler."""

    points = ("filter",)


class DynamicResources(FrameworkPlugin):
    """Claims for devices are not simulated, but this plugin adds to every failure's message."""

    points = ("postFilter",)


class DefaultPreemption(FrameworkPlugin):
    """See `framework.preemption`."""

    points = ("postFilter",)


class DefaultBinder(FrameworkPlugin):
    """The cluster binds."""


_IN_ORDER: tuple[type[FrameworkPlugin], ...] = (
    SchedulingGates,
    PrioritySort,
    NodeUnschedulable,
    NodeName,
    TaintToleration,
    NodeAffinity,
    NodePorts,
    NodeResourcesFit,
    VolumeRestrictions,
    NodeVolumeLimits,
    VolumeBinding,
    VolumeZone,
    PodTopologySpread,
    InterPodAffinity,
    DynamicResources,
    DefaultPreemption,
    NodeResourcesBalancedAllocation,
    ImageLocality,
    DefaultBinder,
)
BUILT_IN = {plugin.__name__: plugin for plugin in _IN_ORDER}
DEFAULT_WEIGHTS = dict.fromkeys(BUILT_IN, 1) | {
    "TaintToleration": 3,
    "NodeAffinity": 2,
    "PodTopologySpread": 2,
    "InterPodAffinity": 2,
}
