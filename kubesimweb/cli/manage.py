import os

import click


@click.command("manage", add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Django's manage.py, for an installed kubesim."""
    # Imported here, since `kubesim --help` loads every command and must stay quick.
    from django.core.management import execute_from_command_line

    os.environ["DJANGO_SETTINGS_MODULE"] = "kubesimweb.settings"
    execute_from_command_line(["kubesim manage", *arguments])
