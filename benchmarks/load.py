"""The server under load, on loopback. Each case starts a `kubesim serve` of its own.

With no CASE, all are run. Each line gives a figure, its target, and whether that is met.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.under_load.fuzzing import fuzzing
from benchmarks.under_load.kills import kills
from benchmarks.under_load.reads import reads
from benchmarks.under_load.setting import Setting
from benchmarks.under_load.uploads import uploads
from benchmarks.under_load.viewers import viewers

CASES = {case.__name__: case for case in (viewers, kills, reads, uploads, fuzzing)}


@click.command(help=__doc__)
@click.argument("cases", metavar="[CASE]...", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--scale", type=click.FloatRange(0.01, 1), default=1, help="Multiplies every count.")
@click.option("--database-url", default="", help="A scratch PostgreSQL database. It is written to.")
@click.option("--redis-url", default="", help="A scratch Redis.")
@click.option("--log", type=click.Path(path_type=Path), help="Keep the servers' log in this file.")
def main(
    cases: tuple[str, ...], scale: float, database_url: str, redis_url: str, log: Path | None
) -> None:
    with TemporaryDirectory() as folder:
        backends = {"DATABASE_URL": database_url, "REDIS_URL": redis_url}
        setting = Setting(scale, backends, log or Path(folder, "servers.log"))
        for name in cases or CASES:
            click.echo(f"{name} (load average at its start: {os.getloadavg()[0]:.1f})")
            for figure in CASES[name](setting):
                click.echo(f"  {figure}")


if __name__ == "__main__":
    main()
