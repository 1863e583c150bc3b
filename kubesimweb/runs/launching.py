"""Every way to start a run. The API, the admin and studies all end at `launch_run`."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from kubesimweb.common.bodies import NAME_LENGTH
from kubesimweb.common.status import Refusal, cause, invalid
from kubesimweb.inputs import reading
from kubesimweb.runs.models import Run, RunInput
from kubesimweb.runs.recipes import Recipe, UnreadInput, frozen_bytes, prepare_input
from kubesimweb.workers.waking import Queue, wake_worker
from simulation import Source, scheduler_names
from simulation.loading import thaw
from simulation.loading.sizes import check_run_size
from simulation.model.times import format_duration

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    """What overrides the input's Scenario. `None` leaves it."""

    scheduler: str | None = None
    seed: int | None = None
    until_ms: int | None = None

    def __post_init__(self) -> None:
        if self.scheduler is not None and (message := why_no_scheduler(self.scheduler)):
            raise invalid(cause("scheduler", message, "FieldValueNotSupported"))

    @property
    def until(self) -> str | None:
        return None if self.until_ms is None else format_duration(self.until_ms)


def why_no_scheduler(name: str) -> str | None:
    if name in (names := scheduler_names()):
        return None
    return f"there is no scheduler {name}: choose from {', '.join(names)}"


@dataclass(frozen=True)
class Idempotency:
    """A client's key for one launch, and a hash of what it asked for."""

    key: str
    request_digest: str

    def earlier_run(self, actor: User | None) -> Run | None:
        run = Run.objects.filter(launched_by=actor, idempotency_key=self.key).first()
        if run and run.request_digest != self.request_digest:
            raise Refusal(409, f"This Idempotency-Key was used for run {run.pk}, which differs.")
        return run


def launch_run(
    run_input: RunInput | UnreadInput,
    *,
    actor: User | None,
    name: str,
    options: Options,
    queue: Queue = Queue.RUNS,
    idempotency: Idempotency | None = None,
    **origin: Any,
) -> Run:
    """Queues a run. `origin` is where it came from: cluster, workload, example, parent, changes."""
    run = Run(
        name=name[:NAME_LENGTH],
        scheduler=options.scheduler or "",
        seed=options.seed,
        until_ms=options.until_ms,
        queue=queue,
        launched_by=actor,
        **origin,
    )
    if idempotency:
        run.idempotency_key, run.request_digest = idempotency.key, idempotency.request_digest
    try:
        with transaction.atomic():
            if isinstance(run_input, UnreadInput):
                run_input = run_input.sealed()
            if run_input.pk is None:
                run_input.save()
            run.input = run_input
            run.save()
            transaction.on_commit(partial(wake_worker, queue))
    except IntegrityError:
        if idempotency and (earlier := idempotency.earlier_run(actor)):
            return earlier
        raise Refusal(409, "Something that the run refers to was deleted meanwhile.") from None
    logger.info("queued by %s", actor or "the server", extra={"run_id": run.pk})
    return run


def rerun(run: Run, *, actor: User) -> Run:
    if run.input.sealed is None:
        frozen_bytes(run.input)
    return launch_run(
        run.input,
        actor=actor,
        name=run.name,
        options=Options(run.scheduler or None, run.seed, run.until_ms),
        parent=run.parent,
        changes=run.changes,
        **_sources_of(run),
    )


def launch_what_if(
    parent: Run,
    *,
    actor: User,
    name: str | None,
    options: Options,
    sources: Sequence[Source] = (),
    pools: Mapping[str, int],
    events: Sequence[dict[str, Any]] = (),
) -> Run:
    """A run like `parent` but for the given changes."""
    run_input: RunInput | UnreadInput = parent.input
    base = frozen_bytes(parent.input)
    inherited = Options(
        options.scheduler or parent.scheduler or None,
        parent.seed if options.seed is None else options.seed,
        parent.until_ms if options.until_ms is None else options.until_ms,
    )
    if sources or pools or events:
        recipe = Recipe(sources, base, pools, events, until=inherited.until)
        run_input = prepare_input(recipe, base_size_bytes=run_input.size_bytes)
    elif options.until_ms is not None and reading.is_small(run_input.size_bytes):
        scenario = thaw(base)
        longer = replace(scenario.settings, until_ms=options.until_ms)
        check_run_size(replace(scenario, settings=longer))
    changes = [
        *(f"pool {pool} with {count} node{'s' * (count != 1)}" for pool, count in pools.items()),
        *map(_event_in_words, events),
        *(f"applied {source.name}" for source in sources),
        *_options_in_words(options),
    ]
    return launch_run(
        run_input,
        actor=actor,
        name=name or "; ".join([parent.name, *changes]),
        options=inherited,
        parent=parent,
        changes=changes,
        **_sources_of(parent),
    )


def _sources_of(run: Run) -> dict[str, Any]:
    return {"cluster_id": run.cluster_id, "workload_id": run.workload_id, "example": run.example}


def _event_in_words(event: dict[str, Any]) -> str:
    plain = (
        f"{key} {value}" for key, value in event.items() if isinstance(value, str | int | float)
    )
    return "".join(filter(str.isprintable, ", ".join(plain)))


def _options_in_words(options: Options) -> list[str]:
    given = {"scheduler": options.scheduler, "seed": options.seed, "until": options.until}
    return [f"{option} {value}" for option, value in given.items() if value is not None]
