"""Filters by NoSchedule and NoExecute taints, and scores by PreferNoSchedule ones."""

from simulation.model.shapes import PodShape
from simulation.model.taints import UNSCHEDULABLE_TAINT, Taint
from simulation.scheduler.diagnosis import Rejection
from simulation.scheduler.state.taints import untolerated
from simulation.scheduler.steps import (
    FilterStep,
    FixedFilter,
    FixedScore,
    FrameworkPlugin,
    ScoreStep,
)


class TaintToleration(FrameworkPlugin):
    points = ("filter", "score")

    def premises(self, shape: PodShape) -> object:
        return self.cache.taint_epoch

    def filter_step(self, shape: PodShape) -> FilterStep:
        topology = self.cache.topology

        def taints(row: int) -> list[Taint]:
            return untolerated(topology.infos[row].node.taints, shape.tolerations, soft=False)

        def step() -> FixedFilter:
            rejection = Rejection(
                "node(s) had untolerated taint(s)",
                topology.taints.untolerated(shape.tolerations, soft=False) > 0,
                False,
                lambda row: f"it does not tolerate {', '.join(map(str, taints(row)))}",
                lambda row: len({each.key for each in taints(row)} - {UNSCHEDULABLE_TAINT}),
            )
            return FixedFilter([rejection])

        return topology.remember(("taint filter", shape.tolerations), step)

    def score_step(self, shape: PodShape) -> ScoreStep:
        topology = self.cache.topology

        def step() -> FixedScore:
            counts = topology.taints.untolerated(shape.tolerations, soft=True)
            return FixedScore(counts, fewer_is_better=True)

        return topology.remember(("taint score", shape.tolerations), step)
