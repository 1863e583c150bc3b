"""Starting, following and ending studies."""

from typing import Annotated, Literal

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from ninja import Query, Router
from typing_extensions import TypedDict

from kubesimweb.accounts.auth import ANY_ROLE, actor
from kubesimweb.accounts.roles import can_edit
from kubesimweb.common.bodies import FORM_WITH_FILES, Id, Phrase
from kubesimweb.common.database import off_thread
from kubesimweb.common.replies import (
    ERRORS,
    Paging,
    WaitSeconds,
    download,
    download_spec,
    found,
    plain_json,
    wait_until_gone,
)
from kubesimweb.common.search import by_name_or_id
from kubesimweb.common.status import Refusal
from kubesimweb.inputs import reading
from kubesimweb.runs.display import RunStatus
from kubesimweb.studies import display, lifecycle
from kubesimweb.studies.bodies import StudyIn, body_of
from kubesimweb.studies.fixing import AppliedFix, save_fix
from kubesimweb.studies.models import Study
from kubesimweb.studies.preparing import scenario_of
from kubesimweb.studies.run_comparison import RunComparison, show_run_comparison
from kubesimweb.studies.watching import WatchByTextIn, Watched, WatchIn, launch_watch, place_of
from simulation.change.lookup import pools_of
from simulation.loading import with_nodes_folded
from simulation.model.workloads import Replicated
from simulation.studies import STUDIES, study_named
from simulation.studies.compare.karpenter_parameters import karpenter_parameters
from simulation.studies.compare.queue_parameters import ParameterChoice, queue_parameters
from simulation.studies.inputs import with_pools
from simulation.studies.plan.goal import describe_expectation
from simulation.studies.plan.question import largest_pool

router = Router()

_A_STUDY = {200: display.Study, **ERRORS}
_A_NEW_STUDY = {202: display.Study, **ERRORS}
_EXTENSIONS = {"csv": "csv", "markdown": "md"}


class StudyList(TypedDict):
    items: list[display.StudyRow]
    count: int


class StudyQuery(Paging):
    kind: display.StudyKind | None = None
    status: RunStatus | None = None
    search: Phrase = ""
    cluster: Id | None = None


class PoolChoice(TypedDict):
    name: str
    count: int
    price_per_hour: float | None
    zones: list[str]


class StudyChoices(TypedDict):
    """A plan that names no pool sizes `default_pool`. `goal` has the input's expectations.

    A `too_large` input is not read.
    """

    pools: list[PoolChoice]
    default_pool: str | None
    workloads: list[str]
    parameters: list[ParameterChoice]
    goal: list[str]
    too_large: bool


def _add_route_to_start(kind: str) -> None:
    def start(request: HttpRequest, body: StudyIn) -> HttpResponse:
        study = body.start(actor(request))
        response = plain_json(display.show_study(study.pk))
        response.status_code = 202
        response["Location"] = f"/api/v1/studies/{study.pk}"
        return response

    # django-ninja takes the operation's id, its description and its body from the function.
    start.__name__ = f"start_{display.answer_field(kind)}"
    start.__doc__ = study_named(kind).__doc__
    start.__annotations__["body"] = body_of(kind)
    router.post(f"/{kind}", response=_A_NEW_STUDY, openapi_extra=FORM_WITH_FILES)(start)


for _kind in STUDIES:
    _add_route_to_start(_kind)


@router.post(
    "/choices", response={200: StudyChoices, **ERRORS}, auth=ANY_ROLE, openapi_extra=FORM_WITH_FILES
)
def list_study_choices(request: HttpRequest, body: StudyIn) -> StudyChoices:
    """What a study of this input could be about. Nothing is stored."""
    asked, (recipe,) = body.request()
    if not reading.is_small(sum(asked["size_bytes"])):
        return {
            "pools": [],
            "default_pool": None,
            "workloads": [],
            "parameters": [],
            "goal": [],
            "too_large": True,
        }
    scenario = with_pools(scenario_of(recipe, asked))
    scalable = (o for o in scenario.objects if isinstance(o, Replicated) and not o.meta.owner)
    return {
        "pools": [
            {
                "name": name,
                "count": p.count,
                "price_per_hour": p.price_per_hour,
                "zones": [*p.zones],
            }
            for name, p in pools_of(with_nodes_folded(scenario)).items()
        ],
        "default_pool": largest_pool(scenario),
        "workloads": sorted({obj.meta.key for obj in scalable}),
        "parameters": queue_parameters(scenario) + karpenter_parameters(scenario),
        "goal": list(map(describe_expectation, scenario.settings.expectations)),
        "too_large": False,
    }


@router.get("", response={200: StudyList, **ERRORS})
def list_studies(request: HttpRequest, query: Query[StudyQuery]) -> HttpResponse:
    """Newest first. `search` is part of a name, or an id. `cluster` gives those of it alone."""
    wanted = query.model_dump(include={"kind", "status", "cluster"}, exclude_none=True)
    matches = by_name_or_id(query.search, "study")
    studies = Study.objects.filter(matches, **wanted)
    if query.cluster:
        studies = studies.filter(cluster_version__isnull=False, workload_version=None)
    items = display.show_rows(query.cut(studies.for_display().defer("differences")))
    return plain_json({"items": items, "count": studies.count()})


@router.get("/runs", response={200: RunComparison, **ERRORS})
def compare_existing_runs(
    request: HttpRequest, ids: Annotated[str, Query(pattern=r"^[0-9]{1,18}(,[0-9]{1,18}){0,19}$")]
) -> HttpResponse:
    """Up to 20 runs, finished or not, against the first. Nothing is stored."""
    return plain_json(show_run_comparison(list(dict.fromkeys(map(int, ids.split(","))))))


@router.get("/{int:id}", response=_A_STUDY)
async def read_study(request: HttpRequest, id: int, wait: WaitSeconds = 0) -> HttpResponse:
    await wait_until_gone(Study.objects.unfinished().filter(pk=id), wait)
    return plain_json(await off_thread(display.show_study, id, whole=can_edit(actor(request))))


@router.delete("/{int:id}", response={204: None, **ERRORS})
def delete_study(request: HttpRequest, id: int) -> HttpResponse:
    """Its runs go with it."""
    lifecycle.delete_study(_study(id))
    return HttpResponse(status=204)


@router.post("/{int:id}/cancel", response=_A_STUDY)
def cancel_study(request: HttpRequest, id: int) -> HttpResponse:
    """Its finished runs and its partial answer are kept. One that has ended stays as it is."""
    lifecycle.cancel_study(_study(id), by=actor(request))
    return plain_json(display.show_study(id))


@router.post("/{int:id}/watch", response={202: Watched, **ERRORS})
def watch_study(request: HttpRequest, id: int, body: WatchByTextIn) -> HttpResponse:
    """Starts two ordinary runs that show a check, or one finding or fix, as before and after."""
    study = found(Study.objects.all(), id)
    response = plain_json(launch_watch(study, place_of(study, body), actor(request)))
    response.status_code = 202
    return response


@router.post("/{int:id}/apply", response={200: AppliedFix, **ERRORS})
def apply_fix(request: HttpRequest, id: int, body: WatchIn) -> HttpResponse:
    """Writes one fix into the saved cluster and workload that it was found for."""
    return plain_json(save_fix(found(Study.objects.all(), id), body.number))


@router.get("/{int:id}/cluster", response={200: display.PlannedCluster, **ERRORS})
def read_planned_cluster(request: HttpRequest, id: int) -> HttpResponse:
    """The cluster that a plan has chosen, ready to be saved."""
    return plain_json(display.show_planned_cluster(id))


@router.get(
    "/{int:id}/export",
    response={200: None, **ERRORS},
    openapi_extra=download_spec("text/csv", "text/markdown"),
)
def export_comparison(
    request: HttpRequest, id: int, format: Literal["csv", "markdown"]
) -> StreamingHttpResponse:
    """Any study's answer as Markdown, or a comparison as CSV."""
    study = found(Study.objects.only("kind", "answer"), id)
    write = study_named(study.kind).formats().get(format)
    if write is None or study.answer is None:
        why = "has not begun" if write else f"cannot be written as {format}"
        raise Refusal(409, f"This study {why}.")
    return download(
        write(study.answer).encode(),
        filename=f"study-{id}.{_EXTENSIONS[format]}",
        content_type=f"text/{format}; charset=utf-8",
    )


def _study(study_id: int) -> Study:
    return found(Study.objects.only("pk"), study_id)
