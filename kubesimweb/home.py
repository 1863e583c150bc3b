"""The data folder, and how a client finds the server that runs from it. Imports no Django."""

import json
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from platformdirs import user_data_path

SERVER_FILE = "server.json"
_OUR_FILES = (SERVER_FILE, "secret-key", "token", "serve.lock", "broker", "broker/**/*")


@dataclass(frozen=True)
class LocalServer:
    url: str
    token: str


def home_path() -> Path:
    return Path(os.environ.get("KUBESIM_HOME") or user_data_path("kubesim")).expanduser().resolve()


def make_home() -> Path:
    """A folder that exists may have other uses, so only our files in it are made private."""
    home = home_path()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    for pattern in _OUR_FILES:
        for path in home.glob(pattern):
            _make_private(path)
    return home


def make_private_database(database: Path) -> None:
    """SQLite would create a file that everyone can read. Its logs copy that file's mode."""
    if not database.exists():
        with suppress(OSError):  # SQLite will say why it cannot be created.
            database.touch(mode=0o600)
    for suffix in ("", "-wal", "-shm"):
        _make_private(Path(f"{database.resolve()}{suffix}"))


def _make_private(path: Path) -> None:
    # A worker may just have deleted it, and only its owner can change its mode.
    with suppress(FileNotFoundError, PermissionError):
        if (mode := path.stat().st_mode) & 0o077:
            path.chmod(mode & 0o700)


def stored_secret(name: str) -> str:
    """A random value that is made on first use and then kept in the data folder."""
    path = make_home() / name
    if not path.exists():
        draft = _private_temporary_file(secrets.token_urlsafe(48))
        # If several processes start together, the first link wins and all read that value.
        with suppress(FileExistsError):
            path.hardlink_to(draft)
        draft.unlink()
    return path.read_text().strip()


def write_server_file(server: LocalServer) -> None:
    record = {"url": server.url, "token": server.token, "pid": os.getpid()}
    _private_temporary_file(json.dumps(record)).replace(home_path() / SERVER_FILE)


def remove_server_file() -> None:
    (home_path() / SERVER_FILE).unlink(missing_ok=True)


def local_server() -> LocalServer | None:
    """The `kubesim serve` that is running on this data folder, if there is one."""
    try:
        record = json.loads((home_path() / SERVER_FILE).read_text())
    except FileNotFoundError:
        return None
    return LocalServer(record["url"], record["token"]) if psutil.pid_exists(record["pid"]) else None


def _private_temporary_file(text: str) -> Path:
    with tempfile.NamedTemporaryFile("w", dir=home_path(), delete=False) as file:
        file.write(text)
    return Path(file.name)
