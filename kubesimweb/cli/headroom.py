"""`kubesim headroom`"""

import sys

import click

from kubesimweb.cli.options import (
    Input,
    check_duration,
    output_option,
    takes_input,
    takes_run_options,
)
from kubesimweb.cli.output import print_json, print_paragraph, warn
from kubesimweb.cli.studying import conduct
from simulation.model.times import parse_duration
from simulation.studies.editing import with_overrides
from simulation.studies.headroom import HeadroomStudy, prepare_headroom


@click.command("headroom")
@click.argument("target", metavar="[NAMESPACE/]KIND/NAME")
@takes_input
@takes_run_options
@click.option(
    "--at",
    metavar="DURATION",
    callback=check_duration,
    help="A time in the run.  [default: the peak of demand]",
)
@click.option(
    "--at-least",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Exit with 1 unless this many more fit.",
)
@output_option()
def command(
    target: str,
    given: Input,
    scheduler: str | None,
    seed: int | None,
    until: str | None,
    at: str | None,
    at_least: int,
    output: str,
) -> None:
    """Find how many more replicas fit, and what stops the next one."""
    scenario = with_overrides(given.load(scheduler), scheduler=scheduler, seed=seed, until=until)
    prepared = prepare_headroom(scenario, target, None if at is None else parse_duration(at))
    headroom = conduct(HeadroomStudy, prepared, workers=1, plugins=given.plugins)
    warn(headroom["warnings"])
    if output == "json":
        print_json(headroom)
    else:
        print_paragraph(headroom["sentence"])
    if (headroom["more"] or 0) < at_least:
        sys.exit(1)
