"""A plan, laid out for people."""

from collections.abc import Iterator
from itertools import groupby

from simulation.studies.plan.answer import Plan, PlanCandidate, Survive
from simulation.studies.report import Report
from simulation.studies.wording import count_of, format_seconds, join_with_and


def plan_report(plan: Plan) -> Report:
    candidates = plan["candidates"]
    tried = [row for candidate in candidates for row in _count_rows(candidate, plan["survive"])]
    tables = [[["POOL", "TRIED", "COST", "P95 WAIT", "PENDING", "LOST", "OUTCOME"], *tried]]
    if len(candidates) > 1 and plan["sentence"]:
        tables.insert(0, [["POOL", "NODES", "PER HOUR", "LIMIT"], *map(_pool_row, candidates)])
    return Report([plan["sentence"], f"The goal: {'; '.join(plan['goal'])}."], tables)


def _money(amount: float | None) -> str:
    return "-" if amount is None else f"{amount:,.2f}"


def _pool_row(candidate: PlanCandidate) -> list[str]:
    count = "none works" if candidate["count"] is None else f"{candidate['count']:,}"
    return [candidate["pool"], count, _money(candidate["cost_per_hour"]), candidate["limit"] or "-"]


def _count_rows(candidate: PlanCandidate, survive: Survive | None) -> Iterator[list[str]]:
    for count, trials in groupby(candidate["trials"], lambda trial: trial["count"]):
        normal, *outages = trials
        outcome = "passes"
        if failed := next((each for each in (normal, *outages) if each["failures"]), None):
            condition = f"without {failed['case']}, " if failed["case"] else ""
            outcome = f"fails: {condition}{join_with_and(failed['failures'])}"
        elif any(each["passed"] is None for each in (normal, *outages)):
            continue  # The plan was exported before these runs had finished.
        elif outages:
            outcome = f"passes, with {count_of(len(outages), f'{survive} outage')} tried"
        wait = normal["wait_p95_seconds"]
        figures = _money(normal["cost"]), "-" if wait is None else format_seconds(wait)
        dropped = f"{normal['pending']:,}", f"{normal['lost']:,}"
        yield [candidate["pool"], f"{count:,}", *figures, *dropped, outcome]
