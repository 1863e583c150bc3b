"""What a client sends to start a study."""

from math import prod
from typing import Annotated, Any, TypeVar

import orjson
from django.contrib.auth.models import User
from pydantic import BeforeValidator, Field, JsonValue

from kubesimweb.common.bodies import Id, Name, Phrase
from kubesimweb.common.status import cause, invalid
from kubesimweb.inputs import reading
from kubesimweb.runs.api.bodies import DurationIn, InputIn, LaunchIn
from kubesimweb.runs.models import Run
from kubesimweb.runs.recipes import Recipe, frozen_bytes
from kubesimweb.studies.lifecycle import launch_study
from kubesimweb.studies.models import Study
from kubesimweb.studies.preparing import Json
from simulation.model.times import parse_duration
from simulation.studies.compare.matrix import DEFAULT_SEEDS, MOST_RUNS, check_size
from simulation.studies.views import Survive

T = TypeVar("T")


def _parsed(value: object) -> object:
    return orjson.loads(value) if isinstance(value, str) else value


# In a form with files, a list or a mapping comes as one field of JSON.
Structured = Annotated[T, BeforeValidator(_parsed)]
Several = Structured[Annotated[list[T], Field(max_length=MOST_RUNS)]]


def _ms(duration: str | float | None) -> int | None:
    return None if duration is None else parse_duration(duration)


class StudyIn(LaunchIn):
    """The input of a run, or in its place a `run` whose frozen input and options are used."""

    run: Id | None = None
    fold_nodes: bool | None = Field(None, description="Turn alike Nodes into NodePools")

    def base_run(self) -> Run | None:
        if self.run is None:
            return None
        if self.cluster or self.workload or self.example:
            raise invalid(cause("run", "it takes the place of a cluster, a workload or an example"))
        run = Run.objects.select_related("input").filter(pk=self.run).first()
        if run is None:
            raise invalid(cause("run", f"there is no run {self.run}", "FieldValueNotFound"))
        return run

    def alternatives(self) -> list[tuple[dict[str, str], InputIn]]:
        return [({}, self)]

    def request(self, arguments: Json) -> tuple[Json, list[Recipe]]:
        run, given = self.base_run(), self.options()
        scheduler, seed, until_ms = given.scheduler, given.seed, given.until_ms
        alternatives = self.alternatives()
        if run:
            recipes = [Recipe(self.sources(), frozen_bytes(run.input))]
            scheduler = scheduler or run.scheduler or None
            seed = run.seed if seed is None else seed
            until_ms = run.until_ms if until_ms is None else until_ms
        else:
            recipes = [each.recipe() for _, each in alternatives]
        base_bytes = run.input.size_bytes if run else 0
        until = None if until_ms is None else f"{until_ms}ms"
        request = {
            "options": {"scheduler": scheduler, "seed": seed, "until": until},
            "fold_nodes": bool(self.fold_nodes),
            "choices": [choices for choices, _ in alternatives],
            "size_bytes": [base_bytes + reading.size_of(each.sources) for each in recipes],
            "arguments": arguments,
        }
        return request, recipes

    def launch(
        self, kind: Study.Kind, actor: User, title: str, arguments: Json, copies: int = 1
    ) -> Study:
        request, recipes = self.request(arguments)
        run = self.base_run()
        return launch_study(
            kind,
            request,
            recipes,
            copies=copies,
            actor=actor,
            name=self.name or f"{title}: {run.name if run else self.default_name()}",
            cluster_id=run.cluster_id if run else self.cluster,
            workload_id=run.workload_id if run else self.workload,
            example=run.example if run else self.example or "",
        )


class CompareIn(StudyIn):
    """Every combination is a variant. That of each list's first item is the baseline."""

    schedulers: Several[Phrase] | None = None
    clusters: Several[Id] | None = None
    workloads: Several[Id] | None = None
    vary: Structured[dict[Name, list[JsonValue]]] | None = Field(
        None,
        description="Values for each parameter",
        examples=[{"nodepool/general:count": [3, 4], "plugin/NodeResourcesFit:weight": [1, 5]}],
    )
    seeds: int | None = Field(None, ge=1, le=MOST_RUNS, description=f"{DEFAULT_SEEDS} if not given")
    metrics: Several[Phrase] | None = Field(None, description="More paths into the summary")

    def alternatives(self) -> list[tuple[dict[str, str], InputIn]]:
        for one, many in (("cluster", "clusters"), ("workload", "workloads")):
            ids = getattr(self, many) or []
            if ids and (self.run or getattr(self, one)):
                raise invalid(cause(many, f"it cannot be given with {'run' if self.run else one}"))
            if len(set(ids)) < len(ids):
                raise invalid(cause(many, f"a {one} is given twice", "FieldValueDuplicate"))
        clusters: list[int | None] = [*self.clusters] if self.clusters else [self.cluster]
        workloads: list[int | None] = [*self.workloads] if self.workloads else [self.workload]
        inputs = [
            self.model_copy(update={"cluster": cluster, "workload": workload})
            for cluster in clusters
            for workload in workloads
        ]
        return [({k: saved.name for k, saved in i.saved_inputs().items()}, i) for i in inputs]

    def default_name(self) -> str:
        return LaunchIn.default_name(self.model_copy(update=self._first_choices()))

    def _first_choices(self) -> dict[str, Any]:
        return {
            "cluster": self.clusters[0] if self.clusters else self.cluster,
            "workload": self.workloads[0] if self.workloads else self.workload,
        }

    def start(self, actor: User) -> Study:
        vary, seeds = self.vary or {}, self.seeds or DEFAULT_SEEDS
        axes = (self.clusters, self.workloads, self.schedulers, *vary.values())
        check_size(seeds, *(len(axis or ()) for axis in axes))
        arguments = {
            "schedulers": self.schedulers or [],
            "vary": vary,
            "seeds": seeds,
            "metrics": self.metrics or [],
        }
        copies = 1 + len(vary) * prod(map(len, vary.values()))
        return self.launch(Study.Kind.COMPARE, actor, "Compare", arguments, copies)


class PlanIn(StudyIn):
    pools: Several[Name] | None = Field(
        None, description="Alternatives, each sized with the others empty. Default: the largest"
    )
    survive: Survive | None = None
    max_wait: DurationIn | None = Field(None, description="The most that the p95 wait may be")
    check: bool | None = Field(None, description="Also say whether the count given is `enough`")

    def start(self, actor: User) -> Study:
        arguments = {
            "pools": self.pools or [],
            "survive": self.survive,
            "max_wait_ms": _ms(self.max_wait),
            "check": bool(self.check),
        }
        return self.launch(Study.Kind.PLAN, actor, "Plan", arguments)


class HeadroomIn(StudyIn):
    target: Name = Field(description="KIND/NAME or NAMESPACE/KIND/NAME")
    at: DurationIn | None = Field(None, description="Default: the peak of demand")

    def start(self, actor: User) -> Study:
        arguments = {"target": self.target, "at_ms": _ms(self.at)}
        return self.launch(Study.Kind.HEADROOM, actor, f"Headroom of {self.target}", arguments)
