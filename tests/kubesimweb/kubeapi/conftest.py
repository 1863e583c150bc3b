import json
import subprocess
from pathlib import Path

import pytest

from tests.support.programs import require

EVERY_KIND = (Path(__file__).parent / "every_kind.yaml").read_text()


class Kubectl:
    """The real kubectl, with one kubeconfig and a home of its own."""

    def __init__(self, config, folder):
        self.program = require("kubectl", install="kubectl (conda-forge's kubernetes-client)")
        self.folder = folder
        self.file = folder / "kubeconfig"
        self.file.write_text(config if isinstance(config, str) else json.dumps(config))

    def attempt(self, command):
        return subprocess.run(
            [self.program, "--kubeconfig", self.file, *command.split()],
            env={"HOME": str(self.folder), "TZ": "UTC"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=60,
        )

    def __call__(self, command):
        done = self.attempt(command)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def rows(self, command):
        return [line.split() for line in self(command).splitlines()]


@pytest.fixture(scope="session")
def run(server):
    finished = server.wait(server.launch(EVERY_KIND))
    assert finished["status"] == "succeeded", finished
    return finished


@pytest.fixture(scope="session")
def kubectl_with(tmp_path_factory):
    return lambda config: Kubectl(config, tmp_path_factory.mktemp("kubectl"))


@pytest.fixture(scope="session")
def kubectl_for(server, kubectl_with):
    def make(run, **body):
        reply = server.api.post(f"/runs/{run['id']}/kubeconfig", json=body)
        return kubectl_with(reply.raise_for_status().json())

    return make


@pytest.fixture(scope="session")
def kubectl(kubectl_for, run):
    return kubectl_for(run, at="20m")
