"""Chooses which pool grows, among those that would help."""

from collections import Counter
from collections.abc import Callable, Sequence

from simulation.cluster.controllers.autoscaling.configuration import Configuration
from simulation.cluster.controllers.autoscaling.estimate import Option
from simulation.cluster.core import Cluster
from simulation.model.node_groups import are_similar
from simulation.model.randomness import random_stream


class Expander:
    def __init__(self, cluster: Cluster, configuration: Configuration) -> None:
        self._cluster = cluster
        self._configuration = configuration
        self._random = random_stream(cluster.settings.seed, "cluster-autoscaler")

    def choose(self, options: Sequence[Option]) -> list[Option]:
        """The best option, shared out among similar pools if those are to be balanced."""
        settings, best = self._configuration.settings, list(options)
        costs: dict[str, Callable[[Option], float]] = {
            "least-waste": Option.waste,
            "least-nodes": lambda option: len(option.numbers),
            "most-pods": lambda option: -len(option.helped),
            "price": Option.price_per_worth,
            "priority": lambda option: -self._configuration.priority_of(option.pool.obj),
        }
        for cost in (costs[name] for name in settings.expander if name in costs):
            lowest = min(map(cost, best))
            best = [option for option in best if cost(option) == lowest]
        chosen = best[0]
        if len(best) > 1 and settings.expander[-1] in ("priority", "random"):
            chosen = self._random.choice(best)
            text = (
                "The cluster autoscaler chooses at random among pools, so another seed may differ"
            )
            self._cluster.reports.assume("autoscaler_choice", text, chosen.pool.key)
        return _balanced(chosen, options) if settings.balance_similar_node_groups else [chosen]


def _balanced(chosen: Option, options: Sequence[Option]) -> list[Option]:
    """Each new node goes to the smallest of the similar pools that would take the same pods."""
    shapes = {pod.shape for pod in chosen.helped}
    similar = [
        option
        for option in options
        if are_similar(option.pool.obj, chosen.pool.obj)
        and shapes <= {pod.shape for pod in option.helped}
    ]
    sizes = [len(option.pool.members()) for option in similar]
    added: Counter[int] = Counter()
    for _ in chosen.numbers:
        with_room = (n for n, option in enumerate(similar) if added[n] < len(option.numbers))
        added[min(with_room, key=lambda n: sizes[n] + added[n])] += 1
    return [
        Option(similar[n].pool, similar[n].numbers[:count], chosen.helped)
        for n, count in added.items()
    ]
