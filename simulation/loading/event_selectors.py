"""Selectors of events that choose everything, or no node at all, which is most often a slip."""

from collections.abc import Iterator
from functools import cached_property

from simulation.loading.fields import dig, maps
from simulation.loading.inventory import Inventory
from simulation.model.nodes import Node, NodePool
from simulation.model.selectors import HOSTNAME_LABEL, Labels, Selector

_MOST_VALUES_SHOWN = 8


class EventSelectors:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._events = inventory.settings.events
        spec = dig(inventory.scenario.body, "spec") if inventory.scenario else {}
        self._written = maps(spec.get("events"))
        self._labels_may_change = any(
            event.target.kind in ("Node", "NodePool") and (event.labels or event.patch)
            for event in self._events
        )

    def doubt_about(self, index: int) -> str | None:
        """A warning about the selector of the event at this place in the Scenario."""
        target = self._events[index].target
        if not target.selector.requirements:
            if "selector" not in self._written[index]:
                return None
            return (
                f"An event's selector is empty, so it acts on every {target.kind.lower()}: "
                "leave selector out if that is meant"
            )
        # Which hostnames there are depends on how far each pool grows.
        selector = Selector(
            tuple(each for each in target.selector.requirements if each.key != HOSTNAME_LABEL)
        )
        if target.kind != "Node" or self._labels_may_change or not self._labels:
            return None
        if any(map(selector.matches, self._labels)):
            return None
        unmet = (
            each
            for each in selector.requirements
            if not any(map(Selector((each,)).matches, self._labels))
        )
        hints = "".join(self._hint(each.key) for each in unmet)
        return f"An event's selector matches no node, so it does nothing{hints}"

    def _hint(self, key: str) -> str:
        values = sorted({labels[key] for labels in self._labels if key in labels})
        if not values:
            return f". No node has the label {key}"
        more = ", ..." if len(values) > _MOST_VALUES_SHOWN else ""
        return f". The nodes' {key} is one of: {', '.join(values[:_MOST_VALUES_SHOWN])}{more}"

    @cached_property
    def _labels(self) -> list[Labels]:
        return [node.labels for node in self._nodes()]

    def _nodes(self) -> Iterator[Node]:
        for obj in self._inventory.objects:
            if isinstance(obj, Node):
                yield obj
            elif isinstance(obj, NodePool):
                yield from (node for node, _ in obj.samples(obj.count))
