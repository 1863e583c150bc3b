import os

import click


@click.command("serve")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 picks a free one.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The IPv4 or IPv6 address to listen on. Put other names for it in KUBESIM_ALLOWED_HOSTS.",
)
@click.option(
    "--workers",
    type=click.IntRange(0),
    default=lambda: min(max(os.cpu_count() or 1, 2), 4),
    show_default="one per core, from 2 to 4",
    help="How many runs compute at once.",
)
@click.option(
    "--plugin",
    "plugins",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True),
    multiple=True,
    envvar="KUBESIM_PLUGINS",
    help="A Python file with scheduling plugins of your own.",
)
def command(port: int, host: str, workers: int, plugins: tuple[str, ...]) -> None:
    """Run the dashboard, the API and the workers."""
    # Imported here, since `kubesim --help` loads every command and must stay quick.
    from kubesimweb.launcher.serve import serve

    os.environ["KUBESIM_PLUGINS"] = os.pathsep.join(plugins)
    serve(host=host, port=port, workers=workers)
