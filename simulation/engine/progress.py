"""How far a run has come: the work done, against that and the work that its input still holds.

Simulated time alone says little, as most work may be at time 0. Nor do pods alone, as most may
come later. Work is counted in steps: a pod is created, is placed, and may end.
"""

from functools import cached_property

from simulation.cluster.core import Cluster
from simulation.engine.forecast import STEPS_TO_PLACE, Forecast, pods_of, scheduled_pods
from simulation.model.scenario import Scenario
from simulation.model.times import HOUR_MS


class Progress:
    """It only reads the cluster, so asking changes nothing in the run."""

    def __init__(self, cluster: Cluster, scenario: Scenario) -> None:
        self._cluster, self._scenario = cluster, scenario
        self._estimate = 0.0
        self.expected_pods = sum(pods_of(obj)[0] for obj in scenario.objects)
        self.expected_pods += scheduled_pods(scenario)

    @cached_property
    def _forecast(self) -> Forecast:
        return Forecast(self._scenario)

    def estimate(self) -> float:
        cluster, forecast = self._cluster, self._forecast
        pods, clock, now_ms = cluster.pods, cluster.clock, cluster.clock.now_ms
        end_ms = clock.until_ms
        if end_ms is None:
            end_ms = max(forecast.end_ms, clock.last_one_off_ms + HOUR_MS, now_ms)
        passed = now_ms / end_ms if end_ms else 0
        ended = pods.created - pods.unfinished
        done = pods.created + STEPS_TO_PLACE * pods.bound + ended
        due = forecast.steps_by(now_ms)
        left = forecast.steps_by(end_ms) - due
        if done < due:
            # Pods that wait or still run. A run that has an end may never get to them.
            left += (due - done) * (1 if clock.until_ms is None else 1 - passed)
        elif passed:
            # Pods that nothing foretold, such as an autoscaler's, go on at the rate so far.
            left += (done - due) * (1 - passed) / passed
        upkeep = forecast.upkeep_per_ms * end_ms
        if total := done + left + upkeep:
            self._estimate = max(self._estimate, min((done + upkeep * passed) / total, 0.99))
        return self._estimate
