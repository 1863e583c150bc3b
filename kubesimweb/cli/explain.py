"""`kubesim explain`"""

import click

from kubesimweb.cli.options import Input, at_option, output_option, takes_input, takes_run_options
from kubesimweb.cli.output import inert, print_json, warn_with_caveats
from kubesimweb.cli.simulating import simulate


@click.command("explain")
@click.argument("pod", metavar="[NAMESPACE/]POD|[NAMESPACE/]KIND/NAME")
@takes_input
@at_option
@takes_run_options
@output_option()
def command(
    given: Input,
    pod: str,
    at: str | None,
    scheduler: str | None,
    seed: int | None,
    until: str | None,
    output: str,
) -> None:
    """Say why a pod is where it is, or why it is pending.

    For a workload, such as deployment/web, it is the pod that has waited the longest, or else the
    newest.
    """
    result = simulate(given.load(scheduler), scheduler=scheduler, seed=seed, until=until, at=at)
    warn_with_caveats(result.summary().to_dict())
    explanation = result.explain(pod, at)
    if output == "json":
        print_json(explanation.to_dict())
    else:
        click.echo(inert(explanation))
