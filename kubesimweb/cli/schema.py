"""`kubesim schema`"""

import click

from kubesimweb.cli.output import print_json
from simulation.loading import json_schema


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of NodePool, PodStream and Scenario, for editors."""
    print_json(json_schema())
