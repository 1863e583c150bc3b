"""About how much work an input holds, and when, in steps."""

from collections import Counter
from datetime import datetime
from itertools import pairwise
from math import inf

import numpy as np

from simulation.cluster.controllers.workloads.schedules import Schedule
from simulation.model.autoscaling import Autoscaler
from simulation.model.compound_jobs import CompoundJob
from simulation.model.nodes import Node, NodePool
from simulation.model.objects import ApiObject
from simulation.model.pods import PodObject
from simulation.model.scenario import Scenario
from simulation.model.times import DAY_MS, HOUR_MS, MINUTE_MS
from simulation.model.workloads import (
    CronJob,
    DaemonSet,
    Every,
    Fixed,
    Job,
    PodStream,
    Poisson,
    RateCurve,
    Replicated,
)

# From when, until when, and so many per millisecond.
_Span = tuple[float, float, float]

# To create a pod is one step, and so is to end it. Placing and starting it take twice as long.
STEPS_TO_PLACE = 2
_LASTING_POD = 1 + STEPS_TO_PLACE
_ENDING_POD = _LASTING_POD + 1
_IDLE_STEPS_PER_MINUTE = 0.25
_MOST_TIMES_SAMPLED = 200


class Forecast:
    """`end_ms` is when a run without `until` ends, unless its pods have to wait.

    `upkeep_per_ms` stands for the work that goes with time and makes no pods, such as probes.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._bursts: Counter[int] = Counter()
        self._spans: list[_Span] = []
        self._replicas: dict[tuple[str, str], int] = {}
        objects, settings = scenario.objects, scenario.settings
        self._longest_run_ms = max((each.runtime_ms or 0 for each in settings.behaviors), default=0)
        self._last_ms = max((load.points[-1][0] for load in settings.loads), default=0)
        self._nodes = sum(
            o.count if isinstance(o, NodePool) else isinstance(o, Node) for o in objects
        )
        for obj in objects:
            self._add(obj, settings.start)
        for event in sorted(settings.events, key=lambda each: each.at_ms):
            self._last_ms = max(self._last_ms, event.at_ms)
            target = event.target.kind, event.target.name or ""
            replicas = self._replicas.get(target)
            if replicas is not None and event.action == "scale":
                wanted = self._replicas[target] = event.replicas or 0
                self._bursts[event.at_ms] += max(
                    _LASTING_POD * (wanted - replicas), replicas - wanted
                )
            elif replicas is not None and event.action in ("setImage", "restart"):
                self._bursts[event.at_ms] += _ENDING_POD * replicas
        has_cron = any(isinstance(obj, CronJob) for obj in objects)
        self.end_ms = max(self._last_ms + HOUR_MS, DAY_MS * has_cron)
        autoscalers = sum(isinstance(obj, Autoscaler) for obj in objects)
        self.upkeep_per_ms = (_IDLE_STEPS_PER_MINUTE + autoscalers) / MINUTE_MS
        times = sorted(self._bursts)
        self._times = np.array(times, np.int64)
        self._totals = np.cumsum([0, *(self._bursts[each] for each in times)])
        self._starts, self._ends, self._rates = np.array(self._spans).reshape(-1, 3).T

    def steps_by(self, at_ms: int) -> float:
        lengths = (np.minimum(self._ends, at_ms) - self._starts).clip(0)
        at_once = self._totals[self._times.searchsorted(at_ms, "right")]
        return float(at_once + lengths @ self._rates)

    def _add(self, obj: ApiObject, start: datetime) -> None:
        pods, ends = pods_of(obj)
        steps, last_ms = _ENDING_POD if ends else _LASTING_POD, obj.at_ms
        match obj:
            case PodStream():
                spans = _arrivals(obj)
                self._spans += [
                    (start_ms, end_ms, rate * steps * obj.pods_per_arrival)
                    for start_ms, end_ms, rate in spans
                ]
                if spans:
                    pods = 0
                    last_ms = int(spans[-1][1]) if spans[-1][1] < inf else last_ms
                last_ms += obj.runtime.runtime_ms if isinstance(obj.runtime, Fixed) else 0
            case CronJob() if not obj.suspend:
                each = _ENDING_POD * (obj.job.completions or obj.job.parallelism)
                self._spans.append((obj.at_ms, inf, each * _jobs_per_ms(obj, start)))
            case DaemonSet():
                pods = self._nodes
            case PodObject() if obj.meta.owner and obj.phase not in ("Succeeded", "Failed"):
                pods = 0  # Its owner counts it.
            case PodObject():
                last_ms += obj.runtime_ms or 0
            case Job() | CompoundJob():
                last_ms += obj.runtime_ms or self._longest_run_ms
            case Replicated():
                self._replicas[obj.meta.kind, obj.meta.name] = pods
        self._bursts[obj.at_ms] += pods * steps
        self._last_ms = max(self._last_ms, last_ms)


def pods_of(obj: ApiObject) -> tuple[int, bool]:
    """About how many pods the object says that it makes, and whether they end."""
    match obj:
        case PodObject():
            return 1, obj.runtime_ms is not None
        case PodStream():
            return round((obj.count or 0) * obj.pods_per_arrival), bool(obj.runtime or obj.jobs)
        case Job() if obj.meta.owner is None:
            return obj.completions or obj.parallelism, True
        case CompoundJob():
            return obj.pods_in_all, True
        case Replicated() if obj.meta.owner is None:
            return 1 if obj.replicas is None else obj.replicas, False
    return 0, False


def _arrivals(stream: PodStream) -> list[_Span]:
    """Its mean rates, up to its `until` and its `count`. Empty if its pods all come at once."""
    spans, left = [], inf if stream.count is None else stream.count
    for start_ms, end_ms, rate in _rates(stream):
        if rate > 0:
            end_ms = min(end_ms, start_ms + left / rate, stream.until_ms or inf)
            if end_ms > start_ms:
                spans.append((stream.at_ms + start_ms, stream.at_ms + end_ms, rate))
                left -= (end_ms - start_ms) * rate
    return spans


def _rates(stream: PodStream) -> list[_Span]:
    match stream.arrivals:
        case Every(interval_ms) if interval_ms:
            return [(0, inf, 1 / interval_ms)]
        case Poisson(per_minute):
            return [(0, inf, per_minute / MINUTE_MS)]
        case RateCurve(points):
            corners = [(0, points[0][1]), *points, (inf, points[-1][1])]
            return [(a, b, (x + y) / 2 / MINUTE_MS) for (a, x), (b, y) in pairwise(corners)]
    return []


def scheduled_pods(scenario: Scenario) -> int:
    """About how many its CronJobs make before `until`."""
    start, until_ms = scenario.settings.start, scenario.settings.until_ms or 0
    cron_jobs = (o for o in scenario.objects if isinstance(o, CronJob) and not o.suspend)
    running = [each for each in cron_jobs if each.at_ms < until_ms]
    return int(sum((until_ms - o.at_ms) * _jobs_per_ms(o, start, until_ms) for o in running))


def _jobs_per_ms(cron_job: CronJob, start: datetime, until_ms: float = inf) -> float:
    """The mean over the first day of its schedule."""
    schedule = Schedule(cron_job.schedule, cron_job.time_zone, start)
    first_ms = at_ms = schedule.after(cron_job.at_ms)
    count = 0
    while at_ms < min(first_ms + DAY_MS, until_ms) and count < _MOST_TIMES_SAMPLED:
        at_ms, count = schedule.after(at_ms), count + 1
    return count / max(at_ms - first_ms, 1)
