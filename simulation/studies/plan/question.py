"""What a plan is asked, and the checks of that against its input."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, NotRequired

from pydantic import Field, field_validator
from typing_extensions import TypedDict

from simulation.change.lookup import pools_of
from simulation.loading import with_nodes_folded
from simulation.loading.catalogue.patterns import patterns_in
from simulation.loading.dumps.node_groups import is_control_plane
from simulation.loading.fields import NOT_FOUND, REQUIRED
from simulation.model.errors import invalid_field
from simulation.model.karpenter import active_pools
from simulation.model.nodes import Node
from simulation.model.pods import PodObject
from simulation.model.quantities import CPU
from simulation.model.scenario import Scenario
from simulation.model.selectors import ZONE_LABEL
from simulation.model.workloads import DaemonSet, Workload
from simulation.studies.arguments import Arguments, Flag, Milliseconds, Prepared
from simulation.studies.inputs import StudyInput, with_pools
from simulation.studies.plan.answer import Plan, Survive
from simulation.studies.plan.goal import DEFAULT_MAX_WAIT_MS
from simulation.studies.plan.replicas import maximums
from simulation.studies.plan.shortlist import Shortlist, shortlist, with_a_pool


class PlanQuestion(TypedDict):
    """PlanArguments, with the defaults filled in. Release 0.1.0 stored none of the last four.

    `groups` are those that stay, although the candidates may have been meant to replace one.
    """

    pools: list[str]
    survive: Survive | None
    max_wait_ms: int | None
    check: bool
    warnings: list[str]
    at_max: NotRequired[bool]
    replaces: NotRequired[list[str]]
    groups: NotRequired[list[str]]
    types: NotRequired[Shortlist]


class PlanArguments(Arguments):
    pools: Annotated[list[str], Flag("--pool", "NAME")] = Field(
        [], description="The pool to size; by default, the largest. Several are alternatives."
    )
    replace: Annotated[list[str], Flag("--replace", "NAME")] = Field(
        [], description="A pool, or a dump's node group, that is emptied to make way."
    )
    instance_types: Annotated[list[str], Flag("--instance-types", "PATTERN")] = Field(
        [], description="Also choose the pool's type, from such as 'm6i.*,c6i.*'."
    )
    survive: Survive | None = Field(
        None, description="Also recover when any one fails, with demand held at its peak."
    )
    replicas: Literal["max"] | None = Field(
        None, description="Size for every autoscaled workload at its maximum."
    )
    max_wait_ms: Annotated[Milliseconds | None, Flag(metavar="DURATION")] = Field(
        None,
        alias="max_wait",
        description="The most that the p95 wait may be: 60s, unless the Scenario has `expect`.",
    )
    check: bool = Field(False, description="Also judge whether the pool's own count is enough.")

    @field_validator("instance_types", mode="before")
    @classmethod
    def _as_list(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    def prepare(self, inputs: Sequence[StudyInput]) -> Prepared:
        """Without `pools`, it is about the pool that has the most CPU."""
        scenario, pools, survive = with_pools(inputs[0].scenario), self.pools, self.survive
        if self.check and not _has_work(scenario):
            raise invalid_field("check", "the input has no workload, so any count would pass")
        patterns = self._patterns()
        _refuse_karpenters(scenario, [*pools, *self.replace])
        if patterns and not pools_of(scenario):
            scenario = with_a_pool(scenario, patterns)
        default = largest_pool(scenario)
        if not pools_of(scenario).keys() >= {*pools, *self.replace}:
            scenario = with_nodes_folded(scenario)
        known = pools_of(scenario)
        if not known:
            message = "there is no pool to size: add a NodePool, or give two or more alike Nodes"
            raise invalid_field("pools", message, REQUIRED)
        for field, names in (("pools", pools), ("replace", self.replace)):
            for name in (name for name in names if name not in known):
                message = f"there is no NodePool {name}: choose from {', '.join(known)}"
                raise invalid_field(field, message, NOT_FOUND)
        replaces = list(dict.fromkeys(self.replace))
        chosen = list(dict.fromkeys(pools)) or [str(default)]
        if not set(replaces).isdisjoint(chosen):
            raise invalid_field("replace", "name another pool to size, which takes its place")
        if self.check and len(chosen) > 1:
            raise invalid_field("check", "it judges the count of one pool, so name only one")
        nodes = (obj for obj in scenario.objects if isinstance(obj, Node))
        zoned = any(pool.zones for pool in known.values()) or any(
            ZONE_LABEL in n.labels for n in nodes
        )
        if survive == "zone" and not zoned:
            message = "no node is in a zone: give the pool `zones`, such as [a, b, c]"
            raise invalid_field("survive", message)
        max_wait_ms = self.max_wait_ms
        if max_wait_ms is None and not scenario.settings.expectations:
            max_wait_ms = DEFAULT_MAX_WAIT_MS

        warnings = list(_warnings(scenario, chosen))
        if not pools and (others := ", ".join(n for n in known if n not in (*chosen, *replaces))):
            warnings.append(f"The largest pool is sized, and these stay as they are: {others}")
        if not _has_work(scenario):
            warnings.append("The input has no workload, so any count meets the default goal")
        if self.replicas and not maximums(scenario):
            warnings.append("No workload is autoscaled, so the replicas are those of the input")
        groups = []
        if not (replaces or any(known[name].count for name in chosen)):
            folded = pools_of(with_nodes_folded(scenario))
            groups = [name for name, pool in folded.items() if pool.count]
        question = PlanQuestion(
            pools=chosen,
            survive=survive,
            max_wait_ms=max_wait_ms,
            check=self.check,
            warnings=warnings,
            at_max=self.replicas == "max",
            replaces=replaces,
            groups=groups,
        )
        if patterns:
            question["types"] = shortlist(scenario, chosen[0], patterns)
        return Prepared(question, [scenario])

    def _patterns(self) -> list[str]:
        patterns = patterns_in(self.instance_types)
        if self.instance_types and not patterns:
            raise invalid_field("instance_types", "give a pattern, such as m6i.*", REQUIRED)
        if patterns and len(set(self.pools)) > 1:
            raise invalid_field("instance_types", "it chooses for one pool, so name only one")
        if patterns and self.check:
            raise invalid_field("check", "it judges the pool as it is, so give no instance types")
        return patterns

    def exit_status(self, answer: Plan) -> int:
        if self.check and answer["enough"] and answer.get("missing"):
            return 3
        return int(not answer["enough"] if self.check else answer["count"] is None)


def _refuse_karpenters(scenario: Scenario, named: list[str]) -> None:
    karpenters, known = (
        active_pools(scenario.objects, scenario.settings.karpenter),
        pools_of(scenario),
    )
    asked = [name for name in karpenters if name not in known and (name in named or not known)]
    if asked:
        message = (
            f"Karpenter sizes the nodes of {', '.join(asked)}, so there is no count to plan. "
            "A run shows what it launches and what that costs. To plan a fixed pool in its "
            "place, give the Scenario `karpenter: {enabled: false}`"
        )
        raise invalid_field("pools", message)


def _warnings(scenario: Scenario, chosen: list[str]) -> Iterator[str]:
    if karpenters := ", ".join(active_pools(scenario.objects, scenario.settings.karpenter)):
        yield f"Karpenter sizes the nodes of {karpenters}, and may take pods from the sized pool"
    pools = pools_of(scenario)
    for name, pool in pools.items():
        resized_later = any(
            event.action == "scale" and event.target.matches(pool.meta)
            for event in scenario.settings.events
        ) or any(
            obj.meta.key == pool.meta.key and obj.manifest["spec"].get("count", 1) != pool.count
            for obj in scenario.objects
            if obj.at_ms > pool.at_ms
        )
        if name in chosen and pool.autoscale:
            yield f"{name} is planned as a pool of fixed size, without its autoscaling"
        if name in chosen and resized_later:
            yield f"The input resizes {name} during the run, so the count is only its first size"
        if name in chosen and len(chosen) > 1 and pool.price_per_hour is None:
            yield f"{name} has no pricePerHour, so it is ranked last, and by its number of nodes"
        if name not in chosen and pool.autoscale:
            yield f"{name} still autoscales, so it may grow to take pods from the sized pool"


def _has_work(scenario: Scenario) -> bool:
    """A DaemonSet wants only the nodes that there are, so any count would do for it."""
    return any(
        isinstance(obj, Workload | PodObject) and not isinstance(obj, DaemonSet)
        for obj in scenario.objects
    ) or any(each.affects == "pods" for each in scenario.not_simulated)


def largest_pool(scenario: Scenario) -> str | None:
    """The name of the pool that has the most CPU. A control plane comes after all others."""
    cpu = {
        name: (not is_control_plane(pool.node(0)), pool.total_allocatable(pool.count)[CPU])
        for name, pool in pools_of(scenario).items()
    }
    return max(cpu, key=cpu.__getitem__, default=None)
