"""The parts of a plan's answer that say what its count and its price are for."""

from collections.abc import Mapping, Sequence

from simulation.studies.plan.answer import SetAside, SizedReplicas, Survive
from simulation.studies.plan.replicas import growth
from simulation.studies.wording import capitalized, count_of, join_with_and

_MOST_NAMED = 3
_BUDGETS = {
    "met": "Its disruption budget is still met.",
    "broken": "Its disruption budget is not met.",
    None: "It has no disruption budget.",
}


def names_of(keys: Sequence[str]) -> str:
    if len(keys) > _MOST_NAMED:
        keys = [*keys[: _MOST_NAMED - 1], f"{len(keys) - _MOST_NAMED + 1:,} more"]
    return join_with_and(keys)


def describe_claim(
    count: int, pool: str, survive: Survive | None, aside: Sequence[SetAside]
) -> str:
    s = "s" * (count == 1)
    claim = f"{count_of(count, 'node')} of {pool} meet{s} the goal"
    if stuck := [each["object"] for each in aside if each["case"] is None]:
        claim += f" for all but {names_of(stuck)}"
    if lost := [each["object"] for each in aside if each["case"]]:
        return f"{claim} and bring{s} all but {names_of(lost)} through the loss of any {survive}"
    return f"{claim} and survive{s} the loss of any {survive}" if survive else claim


def describe_price(hourly: float | None, unpriced: Mapping[str, int], nodes: int) -> str:
    if hourly is None:
        return ""
    if not unpriced:
        return f", at ${hourly:,.2f} an hour for the cluster"
    left_out = sum(unpriced.values())
    pools = names_of([f"{count:,} of {name}" for name, count in unpriced.items()])
    return (
        f", at ${hourly:,.2f} an hour, which leaves out {left_out:,} of the "
        f"{count_of(max(nodes, left_out), 'node')} for want of a price ({pools})"
    )


def describe_loss(state: str, cause: str, case: str | None) -> str:
    return f"{f'once {case} is lost, ' if case else ''}{state}, because {cause}"


def describe_set_aside(
    aside: Sequence[SetAside], lead: str = "Set aside, as no count would mend it:"
) -> list[str]:
    sentences = []
    for place, each in enumerate(aside[:_MOST_NAMED]):
        sentences.append(
            f"{'Likewise,' if place else lead} {each['text']}. {_BUDGETS[each['budget']]}"
        )
    if rest := [each["object"] for each in aside[_MOST_NAMED:]]:
        sentences.append(f"Also set aside: {names_of(rest)}.")
    return sentences


def describe_replicas(rows: Sequence[SizedReplicas], *, at_max: bool) -> list[str]:
    if not rows:
        return []
    named = [f"{count_of(row['replicas'], 'replica')} of {row['workload']}" for row in rows]
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED:] = ["the other workloads at their peak"]
    autoscaled = at_max and any(row["max_replicas"] for row in rows)
    ending = ", with every autoscaler at its maximum" * autoscaled
    return [f"The plan is for {join_with_and(named)}{ending}."]


def describe_growth(rows: Sequence[SizedReplicas], outcome: str) -> str:
    growing = [f"{row['workload']} to {row['max_replicas']:,}" for row in rows if growth(row)]
    return f"Autoscaling could take {names_of(growing)}{outcome}."


def describe_other_nodes(count: int, others: int, groups: Sequence[str]) -> list[str]:
    """`groups` are those that the pool could take the place of."""
    if not others or (count and not groups):
        return []
    stay = "other node stays" if others == 1 else f"{others:,} other nodes stay"
    sentence = f"the {stay} in the cluster"
    if not count:
        sentence += f" and {'carries' if others == 1 else 'carry'} everything"
    if groups:
        sentence += f", unless you replace a group (--replace {' or '.join(groups[:_MOST_NAMED])})"
    return [f"{capitalized(sentence)}."]
