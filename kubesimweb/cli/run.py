"""`kubesim run`"""

import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import click

import simulation
from kubesimweb.cli.options import Input, output_option, takes_input, takes_run_options
from kubesimweb.cli.output import print_json, warn
from kubesimweb.cli.simulating import simulate
from kubesimweb.cli.summary_text import summary_text
from kubesimweb.cli.writing import check_outputs, write_file
from simulation.engine import with_options
from simulation.loading import export
from simulation.results import EXPORTS

_INPUT_EXPORT = "input"
_FORMATS = (*EXPORTS, _INPUT_EXPORT)


def _parse_exports(
    ctx: click.Context, param: click.Parameter, values: tuple[str, ...]
) -> list[tuple[str, Path]]:
    exports = []
    for value in values:
        name, _, file = value.partition("=")
        if name not in _FORMATS or not file:
            raise click.BadParameter(f"write FORMAT=FILE, with one of {', '.join(_FORMATS)}")
        exports.append((name, Path(file).expanduser()))
    return exports


@click.command("run")
@takes_input
@takes_run_options
@click.option(
    "--export",
    "exports",
    multiple=True,
    metavar="FORMAT=FILE",
    callback=_parse_exports,
    help=f"Also write one of: {', '.join(_FORMATS)}.",
)
@output_option()
def command(
    given: Input,
    scheduler: str | None,
    seed: int | None,
    until: str | None,
    exports: list[tuple[str, Path]],
    output: str,
) -> None:
    """Simulate, with no server, and print a summary.

    Exits with 1 if one of the Scenario's expectations fails.
    """
    check_outputs([path for _, path in exports], given)
    scenario = given.load(scheduler)
    result = simulate(scenario, scheduler=scheduler, seed=seed, until=until)
    summary = result.summary()
    figures = summary.to_dict()
    warn(figures["warnings"])
    if output == "json":
        print_json(figures)
    else:
        click.echo(summary_text(figures))
    settings = with_options(scenario.settings, scheduler=scheduler, seed=seed, until=until)
    for name, path in exports:
        write_file(path, _exported(name, replace(scenario, settings=settings), result))
    if not summary.passed:
        sys.exit(1)


def _exported(name: str, ran: simulation.Scenario, result: simulation.Result) -> Iterable[bytes]:
    return [export(ran).encode()] if name == _INPUT_EXPORT else result.export(name)
