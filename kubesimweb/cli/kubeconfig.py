"""`kubesim kubeconfig`"""

import sys

import click
import yaml

from kubesimweb.cli.client import Client, server_option
from kubesimweb.cli.options import at_option, check_duration, reports_errors
from kubesimweb.cli.output import print_json
from kubesimweb.cli.writing import make_private


@click.command("kubeconfig")
@click.argument("run", type=click.IntRange(min=1))
@at_option
@click.option(
    "--valid-for",
    metavar="DURATION",
    callback=check_duration,
    help="How long its credential lasts, up to 30d. [default: 12h]",
)
@server_option
@click.option(
    "-o", "--output", type=click.Choice(["yaml", "json"]), default="yaml", show_default=True
)
@reports_errors
def command(run: int, server: str | None, output: str, **options: str | None) -> None:
    """Print a kubeconfig with which kubectl reads a run.

    RUN is the number that ends the run's link.
    """
    client = Client(server)
    config = client.request("POST", f"/runs/{run}/kubeconfig", json={"url": client.url, **options})
    make_private(sys.stdout)
    if output == "json":
        print_json(config)
    else:
        click.echo(yaml.safe_dump(config, sort_keys=False), nl=False)
