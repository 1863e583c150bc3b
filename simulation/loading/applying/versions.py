"""An input that has an object more than once: dumped, and as manifests to apply over that."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from simulation.loading.applying.update import (
    ChangeRefused,
    applied_over,
    as_written,
    is_dumped,
    is_inferred,
)
from simulation.model.nodes import Node
from simulation.model.objects import ApiObject, Json
from simulation.model.workloads import Workload

_Identity = tuple[str, str, str, int]


def without_duplicates(
    objects: Iterable[ApiObject],
    start: datetime,
    replaced: Callable[[ApiObject], None] = lambda _: None,
) -> list[ApiObject]:
    """For each name and time, at most a dumped object and then a manifest, in whichever order
    they came. Of two of the same sort the later counts, in the earlier one's place, since that
    decides what is scheduled first. `replaced` is called with the later one.
    """
    versions: dict[_Identity, list[ApiObject]] = {}
    for obj in objects:
        meta = obj.meta
        same = versions.setdefault((meta.kind, meta.namespace, meta.name, obj.at_ms), [])
        if not same:
            same.append(obj)
            continue
        if _is_edited_copy(obj, same[0]):
            obj = replace(obj, manifest=as_written(obj.manifest))
        others = [each for each in same if _is_live(each) != _is_live(obj)]
        if len(others) < len(same):
            replaced(obj)
        same[:] = [obj, *others] if _is_live(obj) else [*others, obj]
    return [obj for same in versions.values() for obj in _nodes_merged(same, start)]


def _is_live(obj: ApiObject) -> bool:
    return is_dumped(obj.given) and not is_inferred(obj)


def _is_edited_copy(obj: ApiObject, first: ApiObject) -> bool:
    """A server gives each change a new resourceVersion, and a person who edits a dump does not."""
    ours, theirs = obj.manifest, first.manifest
    return (
        isinstance(obj, Workload)
        and _is_live(first)
        and not obj.written
        and ours["metadata"].get("resourceVersion") == theirs["metadata"].get("resourceVersion")
        and ours.get("spec") != theirs.get("spec")
    )


def _nodes_merged(same: list[ApiObject], start: datetime) -> list[ApiObject]:
    """A node has no rollout to simulate, so the run can begin with it as it is to be."""
    if len(same) == 1 or not isinstance(same[0], Node):
        return same
    try:
        return [applied_over(same[0], same[0].manifest, same[1].manifest, start)]
    except ChangeRefused:
        return same


def as_they_will_stand(objects: Sequence[ApiObject], start: datetime) -> tuple[ApiObject, ...]:
    """Each manifest over a dumped object, as the object that it should give.

    This is for whatever sizes or describes an input without a run. A run applies `written` to the
    object as it is by then.
    """
    versions = Counter(obj.meta.key for obj in objects)
    repeated = [obj for obj in objects if versions[obj.meta.key] > 1]
    dumped = {_name(obj): obj for obj in repeated if not obj.at_ms and _is_live(obj)}
    later = [obj for obj in repeated if dumped.get(_name(obj), obj) is not obj]
    previous: dict[tuple[str, str, str], Json] = {}
    changes = {}
    for obj in sorted(later, key=lambda each: each.at_ms):
        name = _name(obj)
        live = dumped[name]
        try:
            dumped[name] = applied_over(live, previous.get(name, live.manifest), obj.given, start)
            previous[name] = as_written(obj.given)
        except ChangeRefused:
            pass
        if not obj.written or obj.manifest != dumped[name].manifest:
            changes[obj] = replace(dumped[name], at_ms=obj.at_ms, written=obj.given)
    return tuple(changes.get(obj, obj) for obj in objects)


def _name(obj: ApiObject) -> tuple[str, str, str]:
    return obj.meta.kind, obj.meta.namespace, obj.meta.name
