"""`kubesim fill`"""

import click

from kubesimweb.cli.options import Input, output_option, scheduler_option, seed_option, takes_input
from kubesimweb.cli.output import print_json, print_report, progress_bar, warn
from simulation.model.quantities import GPU, format_amount
from simulation.studies.fill import DEFAULT_DEMAND, Fill, fill
from simulation.studies.report import Report

_CURVE_ROWS = 13


@click.command("fill")
@takes_input
@click.option("--resource", default=GPU, show_default=True, help="What to fill.")
@click.option(
    "--to",
    type=float,
    default=DEFAULT_DEMAND,
    show_default=True,
    help="Offer pods until they ask for this many times the capacity.",
)
@scheduler_option
@seed_option
@click.option(
    "--seeds", default=1, show_default=True, help="How many runs to average, from --seed up."
)
@output_option()
def command(
    given: Input,
    resource: str,
    to: float,
    scheduler: str | None,
    seed: int | None,
    seeds: int,
    output: str,
) -> None:
    """Measure how much of a resource a scheduler manages to allocate.

    The input's pods are shuffled and offered once each to its empty nodes. None ever leaves.
    """
    scenario = given.load(scheduler)
    with progress_bar() as show:
        found = fill(
            scenario,
            resource=resource,
            to=to,
            scheduler=scheduler,
            seed=seed,
            seeds=seeds,
            report=lambda done: show(done, "filling"),
        )
    warn(found["warnings"])
    if output == "json":
        print_json(found)
    else:
        print_report(_report(found), found)


def _report(found: Fill) -> Report:
    runs, resource = found["runs"], found["resource"]
    shares = [run["allocated"] for run in runs]
    offered = sum(run["pods_offered"] for run in runs) / len(runs)
    placed = sum(run["pods_placed"] for run in runs) / len(runs)
    capacity = format_amount(resource, found["capacity"])
    capacity = f"{int(capacity):,}" if capacity.isdecimal() else capacity
    seeds = f"{runs[0]['seed']}"
    if len(runs) > 1:
        seeds += f" to {runs[-1]['seed']}, which gave {min(shares):.2%} to {max(shares):.2%}"
    facts = [
        ["Nodes", f"{found['nodes']:,}, with {capacity} in all"],
        ["Pods", f"{placed:,.0f} placed of {offered:,.0f} offered"],
        ["Seeds" if len(runs) > 1 else "Seed", seeds],
    ]
    step = (len(found["curve"]) - 1) // _CURVE_ROWS
    curve = [[f"{p['demand']:.0%}", f"{p['allocated']:.2%}"] for p in found["curve"][step::step]]
    headline = f"{found['scheduler']} allocated {found['allocated']:.2%} of {resource}"
    return Report([headline], [facts, [["DEMAND", "ALLOCATED"], *curve]])
