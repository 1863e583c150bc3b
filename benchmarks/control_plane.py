"""A real, private Kubernetes control plane on loopback, with no kubelets."""

import secrets
import socket
import ssl
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import orjson

_HOST = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((_HOST, 0)) as probe:
        port: int = probe.getsockname()[1]
        return port


def wait_until(what: str, condition: Callable[[], object], seconds: float = 600) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds:.0f} s for {what}")
        time.sleep(0.5)


@dataclass
class ControlPlane:
    api: httpx.Client
    _binaries: Path
    _folder: Path
    _stack: ExitStack

    def start_scheduler(self) -> int:
        """Start kube-scheduler with its default profile, and give its process id."""
        config = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "leaderElection": {"leaderElect": False},
            # Its default of 50 requests a second would only make us wait longer for the same work.
            "clientConnection": {
                "kubeconfig": str(self._folder / "kubeconfig"),
                "qps": 5000,
                "burst": 5000,
            },
        }
        path = self._folder / "scheduler.json"
        path.write_bytes(orjson.dumps(config))
        flags = {"config": path, "secure-port": 0}
        return _start(self._stack, self._binaries / "kube-scheduler", flags)


@contextmanager
def control_plane(binaries: Path) -> Iterator[ControlPlane]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        etcd, peers = (f"http://{_HOST}:{free_port()}" for _ in range(2))
        port, token = free_port(), secrets.token_hex()
        server, certificate = f"https://{_HOST}:{port}", folder / "apiserver.crt"
        etcd_flags = {
            "data-dir": folder / "etcd",
            "unsafe-no-fsync": "true",
            "listen-client-urls": etcd,
            "advertise-client-urls": etcd,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
        }
        (folder / "tokens").write_text(f"{token},benchmark,benchmark,system:masters\n")
        api_flags = {
            "etcd-servers": etcd,
            "bind-address": _HOST,
            "advertise-address": _HOST,
            "secure-port": port,
            "cert-dir": folder,
            "token-auth-file": folder / "tokens",
            "service-account-issuer": server,
            "service-account-key-file": folder / "apiserver.key",
            "service-account-signing-key-file": folder / "apiserver.key",
            "endpoint-reconciler-type": "none",
            # Both wait for controllers, and none runs here.
            "disable-admission-plugins": "ServiceAccount,TaintNodesByCondition",
        }
        _start(stack, binaries / "etcd", etcd_flags)
        _start(stack, binaries / "kube-apiserver", api_flags)
        wait_until("the API server's certificate", (folder / "apiserver.key").exists, 60)
        (folder / "kubeconfig").write_bytes(_kubeconfig(server, certificate, token))
        api = httpx.Client(
            base_url=server,
            verify=ssl.create_default_context(cafile=certificate),
            headers={"Authorization": f"Bearer {token}"},
            timeout=120,
            trust_env=False,
        )
        stack.enter_context(api)
        wait_until("the API server", lambda: _is_ready(api), 120)
        yield ControlPlane(api, binaries, folder, stack)


def _start(stack: ExitStack, program: Path, flags: Mapping[str, object]) -> int:
    command = [str(program), *(f"--{name}={value}" for name, value in flags.items())]
    process = subprocess.Popen(
        command, env={}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    stack.enter_context(process)
    stack.callback(process.kill)
    return process.pid


def _is_ready(api: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return api.get("/readyz").is_success and api.get("/api/v1/namespaces/default").is_success
    return False


def _kubeconfig(server: str, certificate: Path, token: str) -> bytes:
    entries = {
        "cluster": {"server": server, "certificate-authority": str(certificate)},
        "user": {"token": token},
        "context": {"cluster": "benchmark", "user": "benchmark"},
    }
    lists = {f"{kind}s": [{"name": "benchmark", kind: entry}] for kind, entry in entries.items()}
    return orjson.dumps(
        {"apiVersion": "v1", "kind": "Config", "current-context": "benchmark"} | lists
    )
