"""What the running pods of a dump show of the objects that made them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from simulation.loading.fields import dig
from simulation.loading.readers.metadata import INFERRED
from simulation.model.objects import ApiObject, OwnerRef
from simulation.model.omitted import Omitted
from simulation.model.pods import PodObject, PodTemplate
from simulation.model.workloads import Workload

# A namespace, a kind without its group, and a name.
_Identity = tuple[str, str, str]


class DumpedPods:
    def __init__(self, objects: Sequence[ApiObject]) -> None:
        self._owners: dict[_Identity, set[_Identity]] = defaultdict(set)
        self._templates: dict[_Identity, dict[PodTemplate, None]] = defaultdict(dict)
        self._label_values: dict[str, set[str]] = defaultdict(set)
        for obj in objects:
            if isinstance(obj, Workload | Omitted):
                self._owners[_identity(obj)].update(_owners_of(obj))
        self._sizes: dict[_Identity, Counter[OwnerRef | None]] = defaultdict(Counter)
        inferred = {_identity(obj) for obj in objects if _is_inferred(obj)}
        pods = [obj for obj in objects if isinstance(obj, PodObject) and obj.phase]
        live = Counter((pod.template, pod.meta.owner) for pod in pods if pod.is_live)
        for pod in {(pod.template, pod.meta.owner): pod for pod in pods}.values():
            self._label_values[pod.meta.namespace].update(pod.template.labels.values())
            # ReplicaSets that stand in for an operator are one controller, however many they are.
            controller = None if inferred.intersection(_owners_of(pod)) else pod.meta.owner
            for owner in self._ancestors(pod):
                self._templates[owner][pod.template] = None
                self._sizes[owner][controller] += live[pod.template, pod.meta.owner]

    def __bool__(self) -> bool:
        return bool(self._label_values)

    def templates_of(self, owner: ApiObject) -> list[PodTemplate]:
        """Those of its dumped pods, through any number of owners between."""
        return list(self._templates.get(_identity(owner), ()))

    def sizes_of(self, owner: ApiObject) -> list[int]:
        """How many live pods each of the controllers under it has."""
        return [size for size in self._sizes.get(_identity(owner), {}).values() if size]

    def are_in(self, namespace: str) -> bool:
        return namespace in self._label_values

    def are_labelled_with(self, namespace: str, name: str) -> bool:
        return name in self._label_values.get(namespace, ())

    def _ancestors(self, pod: PodObject) -> set[_Identity]:
        found: set[_Identity] = set()
        waiting = set(_owners_of(pod))
        while waiting:
            found.add(owner := waiting.pop())
            waiting |= self._owners.get(owner, set()) - found
        return found


def _is_inferred(obj: ApiObject) -> bool:
    return obj.meta.kind == "ReplicaSet" and INFERRED in obj.meta.annotations


def _identity(obj: ApiObject) -> _Identity:
    named = obj if isinstance(obj, Omitted) else obj.meta
    return named.namespace or "default", named.kind.partition(".")[0], named.name


def _owners_of(obj: ApiObject) -> Iterator[_Identity]:
    if isinstance(obj, Omitted):
        namespace, owners = obj.namespace, [obj.owner] if obj.owner else []
    else:
        references = dig(obj.manifest, "metadata").get("ownerReferences") or ()
        namespace = obj.meta.namespace
        owners = [(str(each.get("kind")), str(each.get("name"))) for each in references]
    for kind, name in owners:
        # An owner may have no namespace, and is then known as one in the default namespace.
        for place in (namespace, "default"):
            yield place or "default", kind.partition(".")[0], name
