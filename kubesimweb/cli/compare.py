"""`kubesim compare`"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import click

from kubesimweb.cli.options import (
    Input,
    output_option,
    seed_option,
    sources,
    takes_input,
    until_option,
)
from kubesimweb.cli.output import inert, print_json, print_paragraph, table_lines, warn
from kubesimweb.cli.studying import conduct, workers_option
from simulation import InvalidInput
from simulation.loading import read_value
from simulation.studies.compare import Base, CompareStudy, prepare_comparison
from simulation.studies.compare.matrix import DEFAULT_SEEDS, check_size
from simulation.studies.compare.tables import as_csv, as_markdown, failures, tables
from simulation.studies.editing import with_overrides
from simulation.studies.views import Comparison


def _parse_parameters(
    ctx: click.Context, param: click.Parameter, given: tuple[str, ...]
) -> dict[str, list[Any]]:
    vary: dict[str, list[Any]] = {}
    for text in given:
        parameter, _, listed = text.partition("=")
        try:
            values = read_value(f"[{listed}]")
        except InvalidInput:
            values = None
        if not values or not isinstance(values, list):
            raise click.BadParameter("write TARGET:FIELD=A,B, as in nodepool/general:count=4,6")
        vary.setdefault(parameter, []).extend(values)
    return vary


@click.command("compare")
@takes_input
@click.option(
    "--scheduler", "schedulers", multiple=True, metavar="NAME", help="Repeat it for each variant."
)
@click.option(
    "--cluster", "clusters", multiple=True, metavar="PATH", help="One alternative to add to -f."
)
@click.option("--workload", "workloads", multiple=True, metavar="PATH", help="Likewise.")
@click.option(
    "--vary",
    multiple=True,
    metavar="TARGET:FIELD=A,B",
    callback=_parse_parameters,
    help="As in nodepool/general:count=4,6 or plugin/NodeResourcesFit:weight=1,5.",
)
@click.option(
    "--seeds",
    type=click.IntRange(min=1),
    default=DEFAULT_SEEDS,
    show_default=True,
    help="Runs of each variant, counting up from --seed.",
)
@seed_option
@until_option
@click.option(
    "--metric", "metrics", multiple=True, metavar="PATH", help="Also show this of the summary."
)
@workers_option
@output_option("table", "csv", "markdown")
def command(
    given: Input,
    schedulers: tuple[str, ...],
    clusters: tuple[str, ...],
    workloads: tuple[str, ...],
    vary: dict[str, list[Any]],
    seeds: int,
    seed: int | None,
    until: str | None,
    metrics: tuple[str, ...],
    workers: int | None,
    output: str,
) -> None:
    """Run variants side by side, with the same arrivals.

    Every combination of the choices is a variant, and that of the first ones is the baseline.
    Exits with 1 if one of the Scenario's expectations fails in any run.
    """
    if not (given.files or clusters or workloads):
        raise click.UsageError("Give the input with -f, or with --cluster and --workload.")
    check_size(seeds, *map(len, (schedulers, clusters, workloads, *vary.values())))
    bases = [
        Base(
            choices, with_overrides(each.load(*schedulers), scheduler=None, seed=seed, until=until)
        )
        for choices, each in _alternatives(given, {"cluster": clusters, "workload": workloads})
    ]
    prepared = prepare_comparison(
        bases, schedulers=schedulers, vary=vary, seeds=seeds, metrics=metrics
    )
    comparison = conduct(CompareStudy, prepared, workers=workers, plugins=given.plugins)
    warn(comparison["warnings"])
    if output == "json":
        print_json(comparison)
    elif output in ("csv", "markdown"):
        click.echo(inert((as_csv if output == "csv" else as_markdown)(comparison)), nl=False)
    else:
        _print(comparison)
    if failures(comparison):
        sys.exit(1)


# Clusters and workloads may be the whole input.
next(param for param in command.params if param.name == "files").required = False


def _alternatives(
    given: Input, axes: dict[str, Sequence[str]]
) -> Iterator[tuple[dict[str, str], Input]]:
    # Standard input can be read only once.
    shared = sources(given.files)
    choices = {
        axis: list(zip(_labels(paths), sources(tuple(paths)), strict=True))
        for axis, paths in axes.items()
        if paths
    }
    for chosen in product(*choices.values()):
        labels = {axis: label for axis, (label, _) in zip(choices, chosen, strict=True)}
        yield labels, replace(given, files=(*(source for _, source in chosen), *shared))


def _labels(paths: Sequence[str]) -> list[str]:
    stems = [Path(path).stem for path in paths]
    return stems if all(stems) and len(set(stems)) == len(stems) else list(paths)


def _print(comparison: Comparison) -> None:
    print_paragraph(comparison["sentence"])
    for rows in tables(comparison):
        click.echo("\n".join(["", *table_lines(rows)]))
    for failure in failures(comparison):
        click.echo(f"\n{click.style('FAILED', fg='red')} {inert(failure)}")
