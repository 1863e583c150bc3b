"""How long a plan takes, and what a second worker does for a comparison and an audit.

plan     One pool of 500 nodes, and 150 Deployments of 100, beside one run of the same input.
types    The same input, planned over some instance types and over all of AWS's.
compare  Two schedulers over 10 seeds, each run with 15,000 jobs on 500 nodes: on the command
         line and on a server, with one worker and with two.
audit    A dump of 1,000 nodes and 500 Deployments, in the same four ways.
"""

import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import orjson

from benchmarks import scenarios, varied_scenarios
from benchmarks.processes import Measured, measure, serving
from simulation.model.objects import Json

_TENTH = 0.1
_SCHEDULERS = ("default", "bin-packing")
_SEEDS = 10
_UNTIL = "2h"


def _as_file(folder: str, documents: list[Json]) -> Path:
    path = Path(folder, "input.json")
    path.write_bytes(orjson.dumps({"apiVersion": "v1", "kind": "List", "items": documents}))
    return path


def _services_on_one_pool(scale: float) -> list[Json]:
    documents = scenarios.documents("services", scale * _TENTH)
    pool, *_ = (each for each in documents if each["kind"] == "NodePool")
    size = {"count": round(500 * scale), "allocatable": {"cpu": 24, "memory": "96Gi"}}
    workloads = [each for each in documents if each["kind"] != "NodePool"]
    return [pool | {"metadata": {"name": "general"}, "spec": pool["spec"] | size}, *workloads]


def _times(measured: Measured) -> str:
    return f"{measured.wall_seconds:6.1f} s ({measured.cpu_seconds:.1f} s of CPU)"


def _plan(folder: str, scale: float) -> None:
    file = _as_file(folder, _services_on_one_pool(scale))
    run = measure("run", "-f", file)
    size = f"{run.answer['nodes']['peak']:,} nodes, {run.answer['pods']['total']:,} pods"
    click.echo(f"{'one run':22}{_times(run)}  {size}")
    for options in ([], ["--survive", "zone"]):
        plan = measure("plan", "-f", file, *options)
        (found,) = plan.answer["candidates"]
        click.echo(
            f"{' '.join(['plan', *options]):22}{_times(plan)}  {found['count']:,} nodes "
            f"({found['minimum']}; bound {found['lower_bound']:,}) in {len(found['trials'])} runs"
        )


def _types(folder: str, scale: float) -> None:
    file = _as_file(folder, _services_on_one_pool(scale))
    click.echo(f"{'plan':22}{_times(measure('plan', '-f', file))}")
    for patterns in ("m6i.*,c6i.*,r6i.*", "*.*"):
        plan = measure("plan", "-f", file, "--instance-types", patterns)
        sized, ruled_out = len(plan.answer["candidates"]), len(plan.answer["ruled_out"])
        click.echo(
            f"{patterns:22}{_times(plan)}  {plan.answer['count']:,} of "
            f"{plan.answer['instance_type']}; {sized} of {sized + ruled_out:,} types sized in full"
        )


def _compare(folder: str, scale: float) -> None:
    file = _as_file(folder, scenarios.documents("batch", scale * _TENTH))
    variants = [word for name in _SCHEDULERS for word in ("--scheduler", name)]
    options = *variants, "--seeds", _SEEDS, "--until", _UNTIL
    body = {"schedulers": _SCHEDULERS, "seeds": _SEEDS, "until": _UNTIL}
    _on_one_worker_and_two("compare", file, options, body)


def _audit(folder: str, scale: float) -> None:
    file = Path(folder, "dump.json")
    file.write_bytes(varied_scenarios.as_json("dump", scale))
    _on_one_worker_and_two("audit", file, (), {})


def _on_one_worker_and_two(study: str, file: Path, options: Sequence[object], body: Json) -> None:
    """`options` and `body` ask the same, of the command line and of a server."""

    def on_command_line(workers: int) -> float:
        return measure(study, "-f", file, *options, "--workers", workers).wall_seconds

    def on_server(workers: int) -> float:
        with serving(workers) as server:
            request = body | {"manifests": file.read_text()}
            began = time.perf_counter()
            started = server.api.post(f"/studies/{study}", json=request)
            server.finished(f"/studies/{started.raise_for_status().json()['id']}")
            return time.perf_counter() - began

    for place, seconds_with in (("command line", on_command_line), ("server", on_server)):
        one, two = seconds_with(1), seconds_with(2)
        click.echo(
            f"{f'{study}, {place}':22}{one:6.1f} s with one worker, {two:.1f} s with two: "
            f"{one / two:.2f} times as fast"
        )


_PARTS = {"plan": _plan, "types": _types, "compare": _compare, "audit": _audit}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(_PARTS)))
@click.option("--scale", type=float, default=1, help="A share of the full size.")
def main(parts: tuple[str, ...], scale: float) -> None:
    with TemporaryDirectory() as folder:
        for part in parts or _PARTS:
            _PARTS[part](folder, scale)


if __name__ == "__main__":
    main()
