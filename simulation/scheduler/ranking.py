"""A base for packing policies, which score every node themselves and choose the device."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from simulation.model.pods import Pod
from simulation.model.randomness import stream_seed
from simulation.model.scheduler_config import PluginSet, Profile
from simulation.scheduler.arrays import Ints
from simulation.scheduler.failures import Failure
from simulation.scheduler.framework.kube import KubeScheduler
from simulation.scheduler.framework.post_filters import pre_filter_failure
from simulation.scheduler.framework.user_steps import blame, per_node
from simulation.scheduler.interfaces import Choice, Context, Examination, PodLister
from simulation.scheduler.state.table import NodeTable


def savings(costs: Ints) -> Ints:
    """Turns costs into scores: how much lower each cost is than the highest."""
    saved: Ints = costs.max() - costs
    return saved


class RankingScheduler(KubeScheduler):
    """Keeps kube-scheduler's filters, without its sampling, scores or preemption.

    The node with the highest `score` wins. Ties go by one order of the nodes, which the seed
    fixes for the whole run.
    """

    def score(self, pod: Pod, nodes: NodeTable) -> ArrayLike:
        """A whole number, of any size, for each node that passes the filters."""
        raise NotImplementedError

    def choose_devices(self, pod: Pod, nodes: NodeTable, position: int) -> int:
        """A bit for each GPU to take on the chosen node. 0 means the fullest that fits."""
        return 0

    def score_parts(self, pod: Pod, nodes: NodeTable) -> Mapping[str, ArrayLike]:
        """What explanations show. The parts' sums must rank the nodes as `score` does."""
        return {self.name: self.score(pod, nodes)}

    def start(self, context: Context) -> None:
        super().start(context)
        self._tie_seed = context.random.getrandbits(64)

    def adapt(self, profile: Profile) -> Profile:
        off = PluginSet(disabled=("*",))
        return replace(profile, plugins={**profile.plugins, "score": off, "postFilter": off})

    def schedule(self, pod: Pod, nodes: NodeTable, pods: PodLister) -> Choice | Failure:
        prepared = self.prepared_for(pod.shape, nodes.cache)
        if reason := prepared.pre_filter(pod):
            return pre_filter_failure(prepared, reason)
        rows = (~prepared.blocked(pod)).nonzero()[0]
        if not len(rows):
            return self._failure(prepared, pod, prepared.diagnosis(pod))
        passed = NodeTable(nodes.cache, rows)
        try:
            scores = per_node(self.score(pod, passed), np.int64, len(rows))
            best = (scores == scores.max()).nonzero()[0]
            position = int(best[self._tie_order(nodes)[rows[best]].argmin()])
            devices = int(self.choose_devices(pod, passed, position))
        except Exception as error:
            raise blame(self.name, pod, error) from error
        volumes = prepared.volumes(pod, int(rows[position])) if pod.shape.claims else ()
        return Choice(passed[position].name, len(best), gpu_devices=devices, volumes=volumes)

    def examine(self, pod: Pod, nodes: NodeTable, offset: int | None) -> Examination:
        found = super().examine(pod, nodes, None)
        if found.failure:
            return found
        passed = NodeTable(nodes.cache, found.scored)
        parts = self.score_parts(pod, passed)
        scores = {name: per_node(part, np.int64, len(passed)) for name, part in parts.items()}
        return replace(found, scores=scores, weights=dict.fromkeys(scores, 1))

    def _tie_order(self, nodes: NodeTable) -> Ints:
        return nodes.cache.topology.remember(
            self, lambda: np.array([stream_seed(self._tie_seed, name) >> 1 for name in nodes.names])
        )
