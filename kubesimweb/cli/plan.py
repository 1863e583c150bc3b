"""`kubesim plan`"""

import sys
from collections.abc import Iterator
from itertools import groupby

import click

from kubesimweb.cli.options import (
    Input,
    check_duration,
    output_option,
    takes_input,
    takes_run_options,
)
from kubesimweb.cli.output import print_json, print_paragraph, table_lines, warn
from kubesimweb.cli.studying import conduct, workers_option
from simulation.model.times import parse_duration
from simulation.studies.editing import with_overrides
from simulation.studies.plan import PlanStudy, prepare_plan
from simulation.studies.views import Plan, PlanCandidate, Survive
from simulation.studies.wording import counted, duration, listed


@click.command("plan")
@takes_input
@takes_run_options
@click.option(
    "--pool",
    "pools",
    multiple=True,
    metavar="NAME",
    help="The pool to size. Several are alternatives.  [default: the largest]",
)
@click.option(
    "--survive",
    type=click.Choice(["node", "zone"]),
    help="Also recover from losing any one, at the peak of demand.",
)
@click.option(
    "--max-wait",
    metavar="DURATION",
    callback=check_duration,
    help="The most that the p95 wait may be.  [default: 60s, unless the Scenario has `expect`]",
)
@click.option("--check", is_flag=True, help="Exit with 1 unless the pool's own count is enough.")
@workers_option
@output_option()
def command(
    given: Input,
    scheduler: str | None,
    seed: int | None,
    until: str | None,
    pools: tuple[str, ...],
    survive: Survive | None,
    max_wait: str | None,
    check: bool,
    workers: int | None,
    output: str,
) -> None:
    """Find the fewest nodes that meet the goal.

    The goal is the Scenario's `expect`, or else that every workload is ready at the end, no pod
    is pending or lost, and waits are short. Exits with 1 if no count meets it.
    """
    scenario = with_overrides(given.load(scheduler), scheduler=scheduler, seed=seed, until=until)
    max_wait_ms = None if max_wait is None else parse_duration(max_wait)
    prepared = prepare_plan(scenario, pools, survive=survive, max_wait_ms=max_wait_ms, check=check)
    plan = conduct(PlanStudy, prepared, workers=workers, plugins=given.plugins)
    warn(plan["warnings"])
    if output == "json":
        print_json(plan)
    else:
        _print(plan)
    if not (plan["enough"] if check else plan["count"] is not None):
        sys.exit(1)


def _print(plan: Plan) -> None:
    print_paragraph(plan["sentence"])
    click.echo()
    print_paragraph(f"The goal: {'; '.join(plan['goal'])}.")
    candidates = plan["candidates"]
    tables = [[["POOL", "NODES", "PER HOUR", "LIMIT"], *map(_candidate, candidates)]]
    tried = [row for candidate in candidates for row in _tried(candidate, plan["survive"])]
    tables.append([["POOL", "TRIED", "COST", "P95 WAIT", "PENDING", "LOST", "OUTCOME"], *tried])
    for rows in tables[len(candidates) == 1 :]:
        click.echo("\n".join(["", *table_lines(rows)]))


def _money(amount: float | None) -> str:
    return "-" if amount is None else f"{amount:,.2f}"


def _candidate(candidate: PlanCandidate) -> list[str]:
    count = "none works" if candidate["count"] is None else f"{candidate['count']:,}"
    return [candidate["pool"], count, _money(candidate["cost_per_hour"]), candidate["limit"] or "-"]


def _tried(candidate: PlanCandidate, survive: Survive | None) -> Iterator[list[str]]:
    for count, trials in groupby(candidate["trials"], lambda trial: trial["count"]):
        plain, *outages = trials
        outcome = "passes"
        if failed := next((each for each in (plain, *outages) if each["failures"]), None):
            setting = f"without {failed['case']}, " if failed["case"] else ""
            outcome = f"fails: {setting}{listed(failed['failures'])}"
        elif outages:
            outcome = f"passes, with {counted(len(outages), f'{survive} outage')} tried"
        wait = plain["wait_p95_seconds"]
        figures = _money(plain["cost"]), "-" if wait is None else duration(wait)
        dropped = f"{plain['pending']:,}", f"{plain['lost']:,}"
        yield [candidate["pool"], f"{count:,}", *figures, *dropped, outcome]
