"""An explanation, for programs and for people."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from itertools import islice

from simulation.explaining.views import ExplanationView

_NODES_IN_TEXT = 10


@dataclass(frozen=True, slots=True)
class Explanation:
    """The view's `scores` run from the best node down, and `rejected` from the nearest miss."""

    _view: ExplanationView

    def to_dict(self, limit: int | None = None) -> ExplanationView:
        """With a `limit`, only so many of the best nodes are listed, and of the nearest misses."""
        view = copy(self._view)
        if limit is None or view["node_count"] <= limit:
            return view
        listed = len(view["feasible"]) + len(view["rejected"])
        shown = list(dict.fromkeys([*view.get("scores", ()), *view["best"], *view["feasible"]]))
        kept = set(shown[:limit])
        view["feasible"] = [name for name in view["feasible"] if name in kept]
        view["best"] = [name for name in view["best"] if name in kept]
        if "scores" in view:
            view["scores"] = dict(islice(view["scores"].items(), limit))
        view["rejected"] = dict(islice(view["rejected"].items(), limit))
        view["details"] = dict(islice(view["details"].items(), limit))
        view["obstacles"] = dict(islice(view["obstacles"].items(), limit))
        if omitted := listed - len(view["feasible"]) - len(view["rejected"]):
            view["omitted"] = omitted
        return view

    def __str__(self) -> str:
        view = self._view
        opening = [view["headline"], view.get("message", ""), view.get("preemption_text", "")]
        if "workload" in view:
            opening.insert(0, view["workload"]["text"])
        parts = [[*opening, view.get("note", "")], list(_score_table(view)), list(_misses(view))]
        return "\n\n".join("\n".join(filter(None, lines)) for lines in parts if lines)


def _score_table(view: ExplanationView) -> Iterator[str]:
    scores, weights = view.get("scores", {}), view.get("weights", {})
    if not scores:
        return
    sampled = f" among the {view['examined']} that were searched" * (
        view["examined"] < view["node_count"]
    )
    yield f"Scores of the {len(scores)} nodes that passed{sampled}:"
    # A plugin to a line and a node to a column, because the plugins' names are the longer.
    names = list(islice(scores, _NODES_IN_TEXT // 2))
    lines = [["", "weight", *names]]
    lines += [[p, str(w), *(str(scores[name][p]) for name in names)] for p, w in weights.items()]
    lines += [["Total", "", *(str(sum(scores[name].values())) for name in names)]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for label, *cells in lines:
        yield "  ".join(["", label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
    if len(scores) > len(names):
        yield f"  and {len(scores) - len(names)} more that scored no higher"


def _misses(view: ExplanationView) -> Iterator[str]:
    rejected = view["rejected"]
    if not rejected:
        return
    yield f"Refused by {len(rejected)} of {view['node_count']} nodes, the nearest miss first:"
    names = list(islice(rejected, _NODES_IN_TEXT))
    width = max(map(len, names))
    for name in names:
        for place, each in enumerate(view["obstacles"][name]):
            text = ": ".join(dict.fromkeys([each["reason"], each["detail"]]))
            yield f"  {'' if place else name:{width}}  {text}"
    if len(rejected) > len(names):
        yield f"  and {len(rejected) - len(names)} more"
        counts = ", ".join(f"{each['count']} {each['reason']}" for each in view["obstacle_counts"])
        yield f"Counting every obstacle of each node: {counts}."
