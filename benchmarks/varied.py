"""CPU time on clusters of many different workloads, as a multiple of `batch` in the same run.

With no CASE, all are run. `benchmarks.varied_scenarios` describes the inputs. `audit`, `check`
and `survive` (`plan --survive node`) ask about its dump. Each case is also run at a tenth of its
size, to show how time and memory grow.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks import scenarios, varied_scenarios
from benchmarks.processes import Measured, measure
from benchmarks.speed import Figure


@dataclass(frozen=True)
class Case:
    """A command, in which `{name}` stands for that scenario's file, and its targets."""

    command: str
    batches: float | None
    megabytes: float | None = None

    def run(self, folder: Path, scale: float) -> Measured:
        words: list[object] = []
        for word in self.command.split():
            if word.startswith("{"):
                path = folder / f"{word[1:-1]}.json"
                path.write_bytes(varied_scenarios.as_json(path.stem, scale))
                words.append(path)
            else:
                words.append(word)
        return measure(*words)


_CASES = {
    "zone": Case("run -f {zone}", 0.7),
    "drain": Case("run -f {drain}", None),
    "restart": Case("run -f {restart}", None),
    "hpa": Case("run -f {hpa}", 2),
    "preempt": Case("run -f {preempt}", 2),
    "daemons": Case("run -f {daemons}", None),
    "cron": Case("run -f {cron}", 2, megabytes=400),
    "autoscale": Case("run -f {autoscale}", None),
    "check": Case("check -f {dump} --change {change}", 1),
    "survive": Case("plan -f {dump} --survive node --workers 1", 6),
    "audit": Case("audit -f {dump} --workers 1", 12),
}


def _batch(folder: Path) -> Measured:
    """The median of five runs. The first may also have to build the compiled loops."""
    path = folder / "batch.json"
    path.write_bytes(scenarios.as_json("batch", 1))
    runs = [measure("run", "-f", path) for _ in range(5)]
    return sorted(runs, key=lambda each: each.cpu_seconds)[2]


def _figures(name: str, folder: Path, scale: float, batch: Measured) -> Iterator[Figure]:
    case = _CASES[name]
    small, full = case.run(folder, scale / 10), case.run(folder, scale)
    for figure, value, unit, most in (
        ("CPU time", full.cpu_seconds, "s", None),
        ("against batch", full.cpu_seconds / batch.cpu_seconds, "times", case.batches),
        ("memory", full.peak_megabytes, "MB", case.megabytes),
        ("time against a tenth", full.cpu_seconds / small.cpu_seconds, "times", 15),
        ("memory against a tenth", full.peak_megabytes / small.peak_megabytes, "times", 12),
    ):
        yield Figure(f"{name}: {figure}", value, unit, ("at most", most) if most else None)


@click.command(help=__doc__)
@click.argument("cases", nargs=-1, type=click.Choice(list(_CASES)), metavar="[CASE]...")
@click.option("--scale", type=float, default=1, help="A share of the cases' size, not of batch's.")
def main(cases: tuple[str, ...], scale: float) -> None:
    with TemporaryDirectory() as folder:
        batch = _batch(Path(folder))
        click.echo(Figure("batch: CPU time", batch.cpu_seconds, "s"))
        for name in cases or _CASES:
            for figure in _figures(name, Path(folder), scale, batch):
                click.echo(figure)


if __name__ == "__main__":
    main()
