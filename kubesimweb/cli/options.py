"""The options that the simulating commands share, and the loading of their input."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

import simulation
from kubesimweb.cli.output import fail, warn
from kubesimweb.common.memory import is_out_of_memory
from simulation.model.times import parse_duration, split_window

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

STANDARD_INPUT = "-"


def check_duration(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    if value is not None:
        try:
            parse_duration(value)
        except ValueError as error:
            raise click.BadParameter(str(error)) from error
    return value


files_option = click.option(
    "-f",
    "--filename",
    "files",
    multiple=True,
    required=True,
    metavar="PATH",
    help="A file, a folder, or - for standard input. Repeat it for more.",
)
scheduler_option = click.option("--scheduler", help="Overrides the Scenario's scheduler.")
seed_option = click.option("--seed", type=int, help="Overrides the Scenario's seed.")
until_option = click.option(
    "--until", metavar="DURATION", callback=check_duration, help="Ends the run then, as in 2h."
)
at_option = click.option(
    "--at",
    metavar="DURATION",
    callback=check_duration,
    help="A time in the run. [default: its end]",
)
_plugin_option = click.option(
    "--plugin",
    "plugins",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A Python file with scheduling plugins of your own.",
)


def _parse_window(
    ctx: click.Context, param: click.Parameter, value: str | None
) -> tuple[str | None, str | None] | None:
    try:
        return None if value is None else split_window(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from error


# Those that a server takes too. It runs no plugin that a client sends.
_shaping_options = (
    click.option(
        "--compress-arrivals",
        type=click.FloatRange(min=0, min_open=True),
        default=1,
        metavar="FACTOR",
        help="Make a CSV trace's pods arrive this many times as fast.",
    ),
    click.option(
        "--window",
        metavar="FROM..TO",
        callback=_parse_window,
        help="Keep only the pods of a CSV trace that arrive then.",
    ),
    click.option("--fold-nodes", is_flag=True, help="Turn alike Nodes into NodePools."),
)


def output_option(*formats: str) -> Decorator:
    choice = click.Choice(["text", "json", *formats])
    return click.option("-o", "--output", type=choice, default="text", show_default=True)


def sources(files: tuple["str | simulation.Source", ...]) -> list["str | simulation.Source"]:
    return [
        simulation.Source("<stdin>", sys.stdin.buffer.read()) if name == STANDARD_INPUT else name
        for name in files
    ]


@dataclass(frozen=True)
class Input:
    files: tuple["str | simulation.Source", ...]
    plugins: tuple[Path, ...]
    compress_arrivals: float
    window: tuple[str | None, str | None] | None
    fold_nodes: bool
    until: str | None

    def load(self, *schedulers: str | None) -> "simulation.Scenario":
        """`schedulers` are those that the command will run besides the input's own."""
        from simulation.loading import limits_from_environment
        from simulation.scheduler import load_plugin_file

        offered = {path: load_plugin_file(path) for path in self.plugins}
        scenario = simulation.load(
            *sources(self.files),
            limits=limits_from_environment(os.environ),
            compress_arrivals=self.compress_arrivals,
            window=self.window,
            fold_nodes=self.fold_nodes,
            until=self.until,
        )
        profiles = scenario.scheduler_config.profiles if scenario.scheduler_config else ()
        enabled = (name for p in profiles for each in p.plugins.values() for name in each.enabled)
        used = {scenario.settings.scheduler, *schedulers, *enabled}
        warn(
            f"nothing in {path} is used: add --scheduler {names[0]}, or enable it in a profile"
            for path, names in offered.items()
            if used.isdisjoint(names)
        )
        return scenario


def reports_errors(command: Command) -> Command:
    """Turn the core's errors into messages and an exit status."""

    @wraps(command)
    def guarded(**options: Any) -> None:
        try:
            command(**options)
        except simulation.InvalidInput as error:
            count = len(error.problems)
            heading = f"the input has {count} problems:" if count > 1 else "bad input:"
            fail(heading, *(f"  {problem}" for problem in error.problems), status=2)
        except simulation.SimulationError as error:
            if is_out_of_memory(error):
                raise
            fail(str(error), status=2)
        except simulation.NotFound as error:
            fail(str(error), status=1)

    return guarded


def takes_input(command: Command) -> Command:
    """Add `-f` and the options that affect loading. The command gets them as `given`."""

    @wraps(command)
    def gathered(**options: Any) -> None:
        own = {each.name: options.pop(each.name) for each in fields(Input) if each.name != "until"}
        command(given=Input(**own, until=options.get("until")), **options)

    return files_option(_plugin_option(takes_shaping_options(reports_errors(gathered))))


def takes_shaping_options(command: Command) -> Command:
    for option in reversed(_shaping_options):
        command = option(command)
    return command


def takes_run_options(command: Command) -> Command:
    return scheduler_option(seed_option(until_option(command)))
