"""`kubesim submit`"""

import os
import sys
from typing import Any

import click

from kubesimweb.cli.client import Client, invalid_input, server_option
from kubesimweb.cli.options import (
    files_option,
    output_option,
    reports_errors,
    sources,
    takes_run_options,
    takes_shaping_options,
)
from kubesimweb.cli.output import fail, print_json, progress_bar, warn
from kubesimweb.cli.summary_text import summary_text
from simulation.loading import limits_from_environment, read_sources, redact

_POLL_SECONDS = 1
_OUT_OF_MEMORY = ("KUBESIM_RUN_MEMORY_MB", "out of memory")


@click.command("submit")
@files_option
@takes_shaping_options
@server_option
@click.option("--name", help="What the dashboard calls the run.")
@takes_run_options
@click.option("--wait", is_flag=True, help="Wait for the run, and print its summary.")
@output_option()
@reports_errors
def command(
    files: tuple[str, ...],
    server: str | None,
    wait: bool,
    output: str,
    window: tuple[str | None, str | None] | None,
    **options: object,
) -> None:
    """Run it on a server, and print the link.

    With --wait, exits with 1 if the run or one of its expectations fails.
    """
    client = Client(server)
    # Secrets are removed here, so that they never leave this machine.
    uploads = [
        ("files", (source.name, redact(source).encode()))
        for source in read_sources(sources(files), limits_from_environment(os.environ))
    ]
    options["window"] = window and "..".join(end or "" for end in window)
    # Defaults are left out, so that a server of an earlier release accepts the request.
    defaults = {"compress_arrivals": 1, "fold_nodes": False}
    fields = {name: str(value) for name, value in options.items() if value != defaults.get(name)}
    run = client.request("POST", "/runs", data=fields, files=uploads)
    link = f"{client.url}/runs/{run['id']}"
    click.echo(link, err=output == "json")
    if wait:
        run = _wait_for(client, run)
    if output == "json":
        print_json(run)
    if wait:
        _report_outcome(run, quiet=output == "json")


def _wait_for(client: Client, run: dict[str, Any]) -> dict[str, Any]:
    with progress_bar() as show:
        while run["status"] in ("queued", "running"):
            show(run["progress"], run["status"])
            run = client.request("GET", f"/runs/{run['id']}", params={"wait": _POLL_SECONDS})
    return run


def _report_outcome(run: dict[str, Any], *, quiet: bool) -> None:
    if run["problems"]:
        raise invalid_input(run["problems"])
    if run["status"] != "succeeded":
        status = 2 if any(words in run["message"] for words in _OUT_OF_MEMORY) else 1
        fail(f"the run {run['status']}: {run['message']}".removesuffix(": "), status=status)
    summary = run["summary"]
    warn(summary["warnings"])
    if not quiet:
        click.echo(f"\n{summary_text(summary)}")
    if not all(each["passed"] for each in summary["expectations"]):
        sys.exit(1)
