"""Lists pods by label or owner, and tells watchers of changes to them.

It indexes blueprints and not pods, so that a pod costs it nothing.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import attrgetter

from simulation.cluster.core.live import Blueprint, LivePod, PodWatcher
from simulation.cluster.core.signal import Signal
from simulation.cluster.core.skipping import SkipRule, skip_never
from simulation.model.objects import OwnerRef
from simulation.model.selectors import Operator, Selector
from simulation.model.shapes import PodShape

# A namespace with one label and its value, or with no label for all that is in it.
_Bucket = tuple[str, str, str]


def _bucket_of(namespace: str, selector: Selector) -> _Bucket:
    """A bucket that holds every blueprint that the selector can match."""
    for each in selector.requirements:
        if each.operator is Operator.IN and len(each.values) == 1:
            return namespace, each.key, each.values[0]
    return namespace, "", ""


class PodInformer:
    def __init__(self) -> None:
        self._buckets: defaultdict[_Bucket, dict[Blueprint, None]] = defaultdict(dict)
        self._watches: defaultdict[_Bucket, dict[PodWatcher, Selector]] = defaultdict(dict)
        # Only labels that some selector has asked for are indexed. Each Job has two of its own.
        self._label_keys: defaultdict[str, set[str]] = defaultdict(set)
        # Dumped pods, which name a controller that has yet to adopt them.
        self._unowned: dict[tuple[str, OwnerRef], list[Blueprint]] = {}
        self._watching_all: list[PodWatcher] = []
        self.skip_rules: dict[PodWatcher, SkipRule] = {}
        # Before somebody lists, or starts or stops watching, these pods.
        self.before_access: Signal[Iterable[LivePod]] = Signal()

    def pods(self, namespace: str, selector: Selector) -> list[LivePod]:
        """The pods that match and are not gone, oldest first."""
        found = [pod for each in self._matching(namespace, selector) for pod in each.pods.values()]
        self.before_access.notify(found)
        return sorted(found, key=attrgetter("id"))

    def awaiting(self, namespace: str, owner: OwnerRef) -> list[LivePod]:
        """The pods whose ownerReferences name this controller, and that none has adopted."""
        named = self._unowned.get((namespace, owner), ())
        return [pod for each in named for pod in each.pods.values()]

    def watch(
        self, namespace: str, selector: Selector, watcher: PodWatcher, skip: SkipRule = skip_never
    ) -> None:
        """Tell `watcher` of every later change to a pod that matches."""
        self._watches[_bucket_of(namespace, selector)][watcher] = selector
        self._attach(watcher, skip, self._matching(namespace, selector))

    def watch_all(self, watcher: PodWatcher, skip: SkipRule = skip_never) -> None:
        """Tell `watcher` of every later change to any pod."""
        self._watching_all.append(watcher)
        by_namespace = [bucket for (_, key, _), bucket in self._buckets.items() if not key]
        self._attach(watcher, skip, [each for bucket in by_namespace for each in bucket])

    def unwatch(self, namespace: str, selector: Selector, watcher: PodWatcher) -> None:
        del self._watches[_bucket_of(namespace, selector)][watcher]
        for blueprint in self._matching(namespace, selector):
            self.before_access.notify(blueprint.pods.values())
            blueprint.watchers = tuple(each for each in blueprint.watchers if each != watcher)
        self.skip_rules.pop(watcher, None)

    def add(self, blueprint: Blueprint, *, is_owned: bool) -> None:
        shape = blueprint.spec.shape
        if shape.owner and not is_owned:
            self._unowned.setdefault((shape.namespace, shape.owner), []).append(blueprint)
        for watcher in self._watching_all:
            blueprint.add_watcher(watcher)
        for bucket in self._buckets_of(shape):
            self._buckets[bucket][blueprint] = None
            for watcher, selector in self._watches.get(bucket, {}).items():
                if selector.matches(shape.labels):
                    blueprint.add_watcher(watcher)

    def remove(self, blueprint: Blueprint) -> None:
        """It had an owner. It has no pods, and will get none."""
        for bucket in self._buckets_of(blueprint.spec.shape):
            del self._buckets[bucket][blueprint]
            if not self._buckets[bucket]:
                del self._buckets[bucket]

    def _attach(self, watcher: PodWatcher, skip: SkipRule, blueprints: Iterable[Blueprint]) -> None:
        self.skip_rules[watcher] = skip
        for blueprint in blueprints:
            self.before_access.notify(blueprint.pods.values())
            blueprint.add_watcher(watcher)

    def _buckets_of(self, shape: PodShape) -> list[_Bucket]:
        namespace = shape.namespace
        buckets = [(namespace, "", "")]
        if keys := self._label_keys[namespace]:
            buckets += [(namespace, *label) for label in shape.labels.items() if label[0] in keys]
        return buckets

    def _index_label(self, namespace: str, key: str) -> None:
        self._label_keys[namespace].add(key)
        for blueprint in self._buckets.get((namespace, "", ""), ()):
            if (value := blueprint.spec.shape.labels.get(key)) is not None:
                self._buckets[namespace, key, value][blueprint] = None

    def _matching(self, namespace: str, selector: Selector) -> Iterator[Blueprint]:
        _, key, _ = bucket = _bucket_of(namespace, selector)
        if key and key not in self._label_keys[namespace]:
            self._index_label(namespace, key)
        for blueprint in tuple(self._buckets.get(bucket, ())):
            if selector.matches(blueprint.spec.shape.labels):
                yield blueprint
