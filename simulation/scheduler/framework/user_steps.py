"""Runs a user's plugin as steps, and caches the answers of a node-local one."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulation.model.errors import SimulationError
from simulation.model.pods import Pod
from simulation.model.scheduler_config import Profile
from simulation.model.shapes import PodShape
from simulation.scheduler.arrays import Ints, Mask, Rows
from simulation.scheduler.diagnosis import Rejection
from simulation.scheduler.interfaces import MAX_SCORE, NodeLocalPlugin, Plugin
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.table import NodeTable
from simulation.scheduler.steps import FilterStep, FrameworkPlugin, ScoreStep, union


def blame(name: str, pod: Pod | None, error: Exception) -> SimulationError:
    """The error that ends a run when a user's code has raised."""
    if isinstance(error, SimulationError):
        return error
    doing = f" for pod {pod.key}" if pod else ""
    return SimulationError(f"{name} failed{doing}: {type(error).__name__}: {error}")


def points_of(plugin: type[Plugin]) -> tuple[str, ...]:
    methods = ("filter", "score")
    return tuple(name for name in methods if getattr(plugin, name) is not getattr(Plugin, name))


class UserPluginAdapter(FrameworkPlugin):
    def __init__(self, profile: Profile, cache: Cache, plugin: Plugin) -> None:
        super().__init__(profile, cache)
        self._filter = _UserFilter(plugin, cache)
        self._score = _UserScore(plugin, cache)

    def filter_step(self, shape: PodShape) -> FilterStep:
        return self._filter

    def score_step(self, shape: PodShape) -> ScoreStep:
        return self._score


@dataclass(slots=True)
class _Column:
    """A plugin's answer for every node, as it was when `Columns.clock` had this value."""

    values: NDArray[Any]
    clock: int


class _UserStep:
    def __init__(self, plugin: Plugin, cache: Cache) -> None:
        self._plugin = plugin
        self._local = plugin if isinstance(plugin, NodeLocalPlugin) else None
        self._cache = cache

    def _column(self, pod: Pod, key: Hashable, ask: Callable[[Pod, NodeTable], Any]) -> Any:
        cache = self._cache
        clock = cache.columns.clock
        column = cache.topology.remember((self, key), lambda: _Column(ask(pod, cache.table), clock))
        if column.clock != clock:
            changed = cache.columns.changed_since(column.clock)
            if len(changed):
                column.values[changed] = ask(pod, NodeTable(cache, changed))
            column.clock = clock
        return column.values


class _UserFilter(_UserStep, FilterStep):
    requeue_on_pod_add = True

    def __init__(self, plugin: Plugin, cache: Cache) -> None:
        super().__init__(plugin, cache)
        self.cross_node = self._local is None

    def key(self, pod: Pod) -> Hashable:
        try:
            key = self._local.cache_key(pod) if self._local else pod
            hash(key)
        except Exception as error:
            raise blame(self._plugin.name, pod, error) from error
        return key

    def rejections(self, pod: Pod) -> Iterable[Rejection]:
        return self._ask(pod, self._cache.table)

    def blocked(self, pod: Pod) -> Mask:
        if self._local is None:
            return self._blocked(pod, self._cache.table)
        blocked: Mask = self._column(pod, self.key(pod), self._blocked)
        return blocked

    def concerns(self, other: PodShape) -> bool:
        return True

    def _blocked(self, pod: Pod, nodes: NodeTable) -> Mask:
        count = len(nodes)
        try:
            rejections = self._plugin.filter(pod, nodes) or ()
            blocked = union([per_node(each.where, np.bool_, count) for each in rejections])
        except Exception as error:
            raise blame(self._plugin.name, pod, error) from error
        return np.zeros(count, np.bool_) if blocked is None else blocked

    def _ask(self, pod: Pod, nodes: NodeTable) -> list[Rejection]:
        try:
            return [
                Rejection(
                    str(each.reason),
                    per_node(each.where, np.bool_, len(nodes)),
                    each.preemption_may_help is True
                    or per_node(each.preemption_may_help, np.bool_, len(nodes)),
                    each.detail,
                )
                for each in self._plugin.filter(pod, nodes) or ()
            ]
        except Exception as error:
            raise blame(self._plugin.name, pod, error) from error


class _UserScore(_UserStep, ScoreStep):
    def scores(self, pod: Pod, rows: Rows) -> Ints:
        try:
            if self._local is None:
                raw = self._ask(pod, NodeTable(self._cache, rows))
            else:
                raw = self._column(pod, self._local.cache_key(pod), self._ask)[rows]
            scores: Ints = raw
            if type(self._plugin).normalize is not Plugin.normalize:
                scores = per_node(self._plugin.normalize(raw), np.int64, len(rows))
        except Exception as error:
            raise blame(self._plugin.name, pod, error) from error
        # As unsigned numbers, negative scores are the largest of all.
        worst = scores.view(np.uint64).argmax()
        if not 0 <= scores.item(worst) <= MAX_SCORE:
            raise SimulationError(
                f"{self._plugin.name} gave node {self._cache.columns.names[rows[worst]]} a score "
                f"of {scores[worst]} for pod {pod.key}: a score is from 0 to {MAX_SCORE}. "
                "Override `normalize` to rescale it"
            )
        return scores

    def _ask(self, pod: Pod, nodes: NodeTable) -> Ints:
        return per_node(self._plugin.score(pod, nodes), np.int64, len(nodes))


def per_node(answer: Any, dtype: type[np.generic], count: int) -> NDArray[Any]:
    """A plugin's answer as a new array with an element per node. A single value is repeated."""
    values = np.array(answer, dtype)
    if values.shape == (count,):
        return values
    if values.shape:
        raise ValueError(f"it gave {values.size} values for {count} nodes")
    return np.full(count, values)
