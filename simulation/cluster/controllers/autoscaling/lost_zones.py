"""The zones that a Scenario has failed as a whole, where the cloud can start no new node."""

from simulation.cluster.controllers.timetable import Timetable
from simulation.cluster.core import Cluster
from simulation.model.scenario import ScenarioEvent
from simulation.model.selectors import ZONE_LABEL


def is_lost(cluster: Cluster, zone: str | None) -> bool:
    """A zone whose only node happens to fail is not lost: the event must select by zone."""
    if zone is None:
        return False
    now_ms, events = cluster.clock.now_ms, cluster.component(Timetable).outages
    past = [e for e in events if e.at_ms <= now_ms and _is_about(e, zone)]
    if not past or sorted(past, key=lambda event: event.at_ms)[-1].action != "fail":
        return False
    nodes = cluster.nodes.running()
    return all(node.failed for node in nodes if node.spec.labels.get(ZONE_LABEL) == zone)


def next_recovery_ms(cluster: Cluster) -> int | None:
    events = cluster.component(Timetable).outages
    times = (event.at_ms for event in events if event.action == "recover")
    return min((at_ms for at_ms in times if at_ms > cluster.clock.now_ms), default=None)


def _is_about(event: ScenarioEvent, zone: str) -> bool:
    target = event.target
    if target.kind != "Node" or target.name:
        return False
    is_by_zone = not target.selector.matches({})
    return target.selector.matches({ZONE_LABEL: zone}) and (is_by_zone or event.action == "recover")
