"""The command of a study, such as `kubesim plan`, built from what the study declares."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic import ValidationError

from kubesimweb.cli.options import (
    Input,
    output_option,
    scheduler_option,
    seed_option,
    sources,
    takes_input,
    until_option,
)
from kubesimweb.cli.output import inert, print_json, print_report, warn
from kubesimweb.cli.study_pool import run_study
from simulation.studies import study_named
from simulation.studies.arguments import Arguments
from simulation.studies.inputs import StudyInput, with_overrides

_ALTERNATIVES = ("cluster", "workload")

_workers_option = click.option(
    "--workers",
    type=click.IntRange(min=1, max=1024),
    metavar="N",
    help="How many runs go on at once.  [default: one per core]",
)


def study_command(name: str) -> click.Command:
    study = study_named(name)
    own = [_parameter(study.arguments_type, each) for each in study.arguments_type.model_fields]

    def run(given: Input, seed: int | None, until: str | None, output: str, **options: Any) -> None:
        arguments = _arguments(study.arguments_type, own, options)
        paths = {axis: options[axis] for axis in _ALTERNATIVES if options.get(axis)}
        if not (given.files or paths):
            raise click.UsageError("Give the input with -f, or with --cluster and --workload.")
        arguments.estimate_loads(prod(map(len, paths.values())))
        scheduler, inputs = options.get("scheduler"), []
        for choices, each in _alternatives(given, paths):
            loaded = each.load(scheduler, *options.get("schedulers", ()))
            scenario = with_overrides(loaded, scheduler=scheduler, seed=seed, until=until)
            inputs.append(StudyInput(scenario, choices))
        prepared = arguments.prepare(inputs)
        answer = run_study(study, prepared, options.get("workers", 1), given.plugins)
        warn(answer["warnings"])
        if output == "json":
            print_json(answer)
        elif write := study.formats().get(output):
            click.echo(inert(write(answer)), nl=False)
        else:
            print_report(study.report(answer), answer)
        sys.exit(arguments.exit_status(answer))

    shared = [seed_option, until_option]
    if not any("--scheduler" in parameter.opts for parameter in own):
        shared.insert(0, scheduler_option)
    if study.takes_alternatives:
        text = "An alternative to add to -f. Repeat it for each."
        for axis in _ALTERNATIVES:
            shared.append(click.option(f"--{axis}", multiple=True, metavar="PATH", help=text))
    if study.parallel:
        shared.append(_workers_option)
    callback = output_option("table", *study.formats())(run)
    for option in reversed(shared):
        callback = option(callback)
    command = click.command(name, help=study.__doc__, params=[*own])(takes_input(callback))
    # Clusters and workloads may be the whole input.
    files = next(parameter for parameter in command.params if parameter.name == "files")
    files.required = not study.takes_alternatives
    return command


def _parameter(arguments_type: type[Arguments], field: str) -> click.Parameter:
    """click only collects the text. The study's own model converts and checks it."""
    info, flag = arguments_type.model_fields[field], arguments_type.flag(field)
    name = info.alias or field
    spelling = flag.name or f"--{name.replace('_', '-')}"
    if not spelling.startswith("-"):
        return click.Argument([name], metavar=flag.metavar, required=info.is_required())
    types = (info.annotation, *get_args(info.annotation))
    choices = [value for each in types if get_origin(each) is Literal for value in get_args(each)]
    default = f"  [default: {info.default}]" if info.default and not info.is_required() else ""
    return click.Option(
        [spelling, name],
        type=click.Choice(choices) if choices else None,
        is_flag=info.annotation is bool,
        multiple=get_origin(info.annotation) in (list, dict),
        required=info.is_required(),
        metavar=flag.metavar or ("N" if int in types else None),
        help=f"{info.description}{default}",
    )


def _arguments(
    arguments_type: type[Arguments], parameters: Sequence[click.Parameter], options: dict[str, Any]
) -> Arguments:
    values, by_name = {}, {str(parameter.name): parameter for parameter in parameters}
    for field, name in zip(arguments_type.model_fields, by_name, strict=True):
        if options[name] not in (None, ()):
            parse = arguments_type.flag(field).parse
            try:
                values[name] = parse(options[name]) if parse else options[name]
            except ValueError as error:
                raise click.BadParameter(str(error), param=by_name[name]) from None
    try:
        return arguments_type(**values)
    except ValidationError as error:
        first = error.errors()[0]
        message = first["msg"].removeprefix("Value error, ")
        raise click.BadParameter(message, param=by_name[str(first["loc"][0])]) from None


def _alternatives(
    given: Input, paths: dict[str, tuple[str, ...]]
) -> Iterator[tuple[dict[str, str], Input]]:
    """Each combination of a cluster and a workload, with the names of the two."""
    # Standard input can be read only once, so it is read before the combinations are made.
    common = sources(given.files)
    axes = [list(zip(_labels(each), sources(each), strict=True)) for each in paths.values()]
    for chosen in product(*axes):
        labels = {axis: label for axis, (label, _) in zip(paths, chosen, strict=True)}
        yield labels, replace(given, files=(*(source for _, source in chosen), *common))


def _labels(paths: Sequence[str]) -> list[str]:
    stems = [Path(path).stem for path in paths]
    return stems if all(stems) and len(set(stems)) == len(stems) else list(paths)
