"""Keeps pods off cordoned nodes, unless they tolerate the cordon."""

from simulation.model.shapes import PodShape
from simulation.model.taints import NO_SCHEDULE, UNSCHEDULABLE_TAINT, Taint, is_tolerated
from simulation.scheduler.diagnosis import Rejection
from simulation.scheduler.steps import FilterStep, FixedFilter, FrameworkPlugin

_CORDON = Taint(UNSCHEDULABLE_TAINT, NO_SCHEDULE)


class NodeUnschedulable(FrameworkPlugin):
    points = ("filter",)

    def premises(self, shape: PodShape) -> object:
        return self.cache.taint_epoch

    def filter_step(self, shape: PodShape) -> FilterStep | None:
        if is_tolerated(_CORDON, shape.tolerations):
            return None
        return self.cache.topology.remember(NodeUnschedulable, self._cordoned)

    def _cordoned(self) -> FixedFilter:
        where = self.cache.columns.cordoned.copy()
        reason = "node(s) were unschedulable"
        return FixedFilter([Rejection(reason, where, False, lambda _: "it is cordoned")])
