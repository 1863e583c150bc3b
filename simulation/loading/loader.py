"""Loads an input: reads its sources, fills in what a dump lacks, and checks the whole."""

from collections.abc import Iterable
from dataclasses import replace
from math import isfinite

from simulation.loading import checks, references
from simulation.loading.diagnostics import Diagnostics
from simulation.loading.dumps import faults, folding, inference, observing, pod_state, ray_clusters
from simulation.loading.dumps.node_claims import note_claims_ages
from simulation.loading.fields import REQUIRED
from simulation.loading.formats.files import AnySource, SourceReader
from simulation.loading.formats.traces import TraceOptions
from simulation.loading.inventory import Inventory
from simulation.loading.omitted.reporting import report_what_is_missing
from simulation.loading.recognition import recognize
from simulation.loading.workload_refs import resolve_workload_refs
from simulation.model.errors import InvalidInput, Problem
from simulation.model.limits import Limits
from simulation.model.objects import Json
from simulation.model.python_gc import collector_paused
from simulation.model.scenario import Scenario
from simulation.model.times import Duration, parse_duration

Window = tuple[Duration | None, Duration | None]


@collector_paused()
def load(
    *sources: AnySource,
    limits: Limits | None = None,
    partial: bool = False,
    compress_arrivals: float = 1,
    window: Window | None = None,
    fold_nodes: bool = False,
    until: Duration | None = None,
) -> Scenario:
    """Reads files, folders, `Source`s and parsed documents. Raises InvalidInput.

    With `partial`, the input is a cluster or a workload alone: what it refers to in the other
    half is neither checked nor inferred. `window` keeps the pods of CSV traces that arrive from
    its first time up to its second, and `compress_arrivals` makes them come that many times as
    fast. `fold_nodes` groups similar nodes into pools. `until` is the one that the run will be
    given, if any, for which its pods are counted against the limit.
    """
    inventory = _read(sources, limits or Limits(), _trace_options(compress_arrivals, window))
    diagnostics = inventory.diagnostics
    diagnostics.raise_problems()
    if not (partial or inventory.manifests or diagnostics.skipped or diagnostics.warnings()):
        raise InvalidInput([Problem("The input is empty: it needs nodes and workloads", REQUIRED)])
    inventory.apply_defaults()
    resolve_workload_refs(inventory)
    pod_state.drop_terminating(inventory, partial=partial)
    if not partial:
        # Before a manifest takes the place of the dumped workload that made the pods.
        ray_clusters.fold_ray_clusters(inventory)
        faults.judge_faults(inventory)
        faults.judge_claims(inventory)
        observing.observe_workloads(inventory)
        note_claims_ages(inventory)
    inventory.drop_duplicates()
    inventory.copy_built_in_types()
    inventory.price_machines()
    checks.check_size(inventory, _until_ms(until))
    diagnostics.raise_problems()
    pod_state.attach_usage(inventory)
    report_what_is_missing(inventory)
    if not partial:
        inference.infer_what_is_missing(inventory)
        inventory.apply_patches()
    if fold_nodes or not partial:
        folding.fold_into_pools(inventory, every_group=fold_nodes)
        inventory.price_machines()
    if not partial:
        folding.report_what_the_autoscaler_lacks(inventory)
        references.check_references(inventory)
    diagnostics.raise_problems()
    return inventory.to_scenario()


def with_nodes_folded(scenario: Scenario) -> Scenario:
    """As if it had been loaded with `fold_nodes`. Raises InvalidInput."""
    inventory = Inventory.of(scenario)
    folding.fold_into_pools(inventory, every_group=True)
    inventory.price_machines()
    warnings = dict.fromkeys((*scenario.warnings, *inventory.diagnostics.warnings()))
    return replace(scenario, objects=tuple(inventory.objects), warnings=tuple(warnings))


def documents(*sources: AnySource, limits: Limits | None = None) -> list[Json]:
    """The manifests that a run would use, checked one by one, in today's API versions."""
    inventory = _read(sources, limits or Limits(), TraceOptions())
    inventory.diagnostics.raise_problems()
    return inventory.manifests


def _until_ms(until: Duration | None) -> int | None:
    try:
        return None if until is None else parse_duration(until)
    except ValueError as error:
        raise InvalidInput([Problem(str(error), field="until")]) from None


def _trace_options(compression: float, window: Window | None) -> TraceOptions:
    if not isfinite(compression) or compression <= 0:
        raise InvalidInput([Problem("must be more than 0", field="compress_arrivals")])
    try:
        from_ms, to_ms = (
            None if end is None else parse_duration(end) for end in window or (0, None)
        )
        if to_ms is not None and to_ms <= (from_ms or 0):
            raise ValueError("must end after it begins")
    except ValueError as error:
        raise InvalidInput([Problem(str(error), field="window")]) from None
    return TraceOptions(compression, from_ms or 0, to_ms)


def _read(sources: Iterable[AnySource], limits: Limits, options: TraceOptions) -> Inventory:
    diagnostics = Diagnostics()
    inventory = Inventory(limits, diagnostics)
    reader = SourceReader(limits, options, diagnostics)
    for source in sources:
        for document in reader.read(source):
            for manifest in recognize(document, diagnostics):
                inventory.add(manifest)
    for document in reader.finish(has_objects=bool(inventory.manifests)):
        for manifest in recognize(document, diagnostics):
            inventory.add(manifest)
    if options != TraceOptions() and not reader.has_read_a_trace:
        message = "Only a CSV trace's arrivals are compressed or windowed, and there is none"
        diagnostics.warn(message)
    return inventory
