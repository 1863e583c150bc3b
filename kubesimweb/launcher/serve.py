import fcntl
import hashlib
import os
import signal
import socket
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import click
import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import Error as DatabaseError
from django.db import connection

import kubesimweb
from kubesimweb import environment, home
from kubesimweb.launcher.processes import Child

_POLL_SECONDS = 0.2


def serve(*, host: str, port: int, workers: int) -> None:
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, signal.default_int_handler)
    host = host.strip("[]")
    reached_at = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        folder = stack.enter_context(_lock_home())
        listener = stack.enter_context(_listen(host, port))
        token = environment.text("KUBESIM_TOKEN") or home.stored_secret("token")
        worker_name = _worker_name(folder)
        _set_environment(token, reached_at)
        _prepare_database(worker_name)
        if connection.vendor == "sqlite":
            stack.enter_context(_keep_wal_open(connection.settings_dict["NAME"]))
        stack.callback(_requeue_work, worker_name, lost=False)

        children = [_start_web(listener)]
        stack.callback(children[0].stop)
        if workers:
            children.append(_start_worker(worker_name, workers))
            stack.callback(children[1].stop)

        port = listener.getsockname()[1]
        while not _is_listening(reached_at, port):
            _restart_dead_children(children)
        server = home.LocalServer(f"http://{_in_url(reached_at)}:{port}", token)
        home.write_server_file(server)
        stack.callback(home.remove_server_file)
        click.echo(f"kubesim is running at {server.url}/?{urlencode({'token': token})}")
        click.echo(f"Data is kept in {folder}. Ctrl-C stops everything.", err=True)
        while True:
            _restart_dead_children(children)


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


@contextmanager
def _lock_home() -> Iterator[Path]:
    try:
        folder = home.make_home()
        (folder / "serve.lock").touch(mode=0o600)
        lock = (folder / "serve.lock").open("w")
    except OSError as error:
        raise click.ClickException(f"KUBESIM_HOME cannot be used: {error}") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            other = home.local_server()
            where = f", at {other.url}. Its token is in {home.SERVER_FILE} there" if other else ""
            raise click.ClickException(
                f"kubesim is already running on {folder}{where}."
                "\nFor a second server, set another KUBESIM_HOME."
            ) from None
        yield folder


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host, port), family=family, backlog=1024, dualstack_ipv6=host == "::"
        )
    except OSError as error:
        raise click.ClickException(
            f"Cannot listen on {_in_url(host)}:{port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from None
    listener.setblocking(False)
    return listener


def _worker_name(folder: Path) -> str:
    """The same at each start, so that the jobs of the previous worker can be found."""
    return f"serve-{hashlib.sha256(bytes(folder)).hexdigest()[:8]}@{socket.gethostname()}"


def _set_environment(token: str, host: str) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "kubesimweb.settings"
    os.environ["KUBESIM_TOKEN"] = token
    os.environ["KUBESIM_ALLOWED_HOSTS"] = ",".join(
        [_in_url(host), *environment.names("KUBESIM_ALLOWED_HOSTS")]
    )
    os.environ["C_FORCE_ROOT"] = "1"
    # On macOS, a process that forks after starting a thread is otherwise aborted.
    os.environ["OBJC_DISABLE_INITIALIZE_FORK_SAFETY"] = "YES"
    # The children must run this very code, also from a checkout that is not installed.
    roots = [os.environ.get("PYTHONPATH"), str(Path(kubesimweb.__file__).parents[1])]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, roots))


def _prepare_database(worker_name: str) -> None:
    try:
        django.setup()
        call_command("migrate", verbosity=0, skip_checks=True)
    except ImproperlyConfigured as error:
        raise click.ClickException(str(error)) from None
    except DatabaseError as error:
        raise click.ClickException(f"The database cannot be used: {error}") from None
    _requeue_work(worker_name, lost=True)


@contextmanager
def _keep_wal_open(database: Path) -> Iterator[None]:
    """SQLite deletes its write-ahead log when the last connection closes, as after each request.

    Making it again takes time, and on a full disk it fails, so that nothing could even be read.
    """
    with closing(sqlite3.connect(database)) as keeper:
        keeper.execute("PRAGMA schema_version").fetchall()
        yield


def _requeue_work(worker_name: str, *, lost: bool) -> None:
    """Queues this worker's jobs again now, instead of when their leases expire."""
    # Models cannot be imported before Django is set up.
    from kubesimweb.tasks import retire_worker

    with suppress(DatabaseError):
        retire_worker(worker_name, lost=lost)
    connection.close()


def _start_web(listener: socket.socket) -> Child:
    # No access log, as the sign-in link has the token in it.
    arguments = ["daphne", "--verbosity=0", "kubesimweb.asgi:application"]
    # Daphne's --fd takes every socket for IPv4. This way of passing one names its family.
    endpoint = f"systemd:domain={listener.family.name.removeprefix('AF_')}:index=0"
    return Child("web server", [*arguments, f"--endpoint={endpoint}"], listener=listener)


def _start_worker(name: str, slots: int) -> Child:
    arguments = ["celery", "--app=kubesimweb", "--quiet", "worker", f"--hostname={name}"]
    no_events = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    return Child(
        "worker",
        [*arguments, f"--concurrency={slots}", *no_events],
        before_restart=partial(_requeue_work, name, lost=True),
    )


def _is_listening(host: str, port: int) -> bool:
    probe = HTTPConnection(host, port, timeout=1)
    try:
        probe.request("GET", "/healthz", headers={"Host": "localhost"})
        probe.getresponse()
    except OSError:
        return False
    finally:
        probe.close()
    return True


def _restart_dead_children(children: list[Child]) -> None:
    for child in children:
        child.restart_if_dead()
    time.sleep(_POLL_SECONDS)
