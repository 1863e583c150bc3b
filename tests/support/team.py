"""The team set-up without Docker: the commands of docker-compose.yml, as processes on loopback."""

import os
import signal
import socket
import subprocess
import sys
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psycopg
import yaml

from tests.support.servers import ROOT, START_SECONDS, Server, eventually, free_port

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


def new_database(postgres):
    """The URL of an empty database."""
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(postgres.url, autocommit=True) as database:
        database.execute(f"CREATE DATABASE {name}")
    return postgres.url_of(name)


class Container:
    """A command in a process group and with a data folder of its own, which die together."""

    def __init__(self, team, command, *, name, port=None):
        self.name, self.port, self.process = name, port, None
        self._team = team
        self._command = command

    def _spawn(self, command):
        # Only the address differs from a container's.
        words = [w.replace("0.0.0.0", "127.0.0.1").replace("8000", str(self.port)) for w in command]
        env = self._team.env | {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "KUBESIM_HOME": str(self._team.home / self.name),
            # A container has a host name of its own, by which Celery names its worker.
            "CELERY_WORKER_HOSTNAME": f"{self.name}@{socket.gethostname()}",
        }
        with self._team.log_path.open("a") as log:
            return subprocess.Popen(
                words, cwd=ROOT, env=env, stdout=log, stderr=log, start_new_session=True
            )

    def start(self):
        self.process = self._spawn(self._command)

    def exec(self, *command):
        """The exit status of another command in this container."""
        return self._spawn(command).wait(START_SECONDS)

    def kill(self):
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None


class Team(Server):
    """Web processes and workers. What it inherits talks to the first web process."""

    def __init__(self, folder, *, webs=1, workers=1, **settings):
        super().__init__(folder, **{"KUBESIM_SECRET_KEY": "shared by every process"} | settings)
        ports = [self.port, *(free_port() for _ in range(webs - 1))]
        self.migration = self._container("migrate", 0)
        self.webs = [self._container("web", n, port=port) for n, port in enumerate(ports)]
        self.workers = [self._container("worker", n) for n in range(workers)]

    def _container(self, service, number, **options):
        return Container(self, SERVICES[service]["command"], name=f"{service}{number}", **options)

    def migrate(self):
        self.migration.start()
        assert self.migration.process.wait(START_SECONDS) == 0, self.log

    def start(self, only=None):
        """Starts whatever is not running."""
        for container in only or self.webs + self.workers:
            if container.process is None:
                container.start()
        for web in self.webs:
            eventually(lambda web=web: self._answers(web), seconds=START_SECONDS)

    def _answers(self, web):
        assert web.process.poll() is None, self.log
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{web.port}/healthz", trust_env=False).is_success

    def stop(self):
        for container in self.webs + self.workers:
            container.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self.api.close()


@contextmanager
def running_team(folder, postgres, redis, **options):
    urls = {"DATABASE_URL": new_database(postgres), "REDIS_URL": redis.url}
    with Team(folder, **urls, **options) as team:
        team.migrate()
        team.start()
        yield team
