"""A real, private Kubernetes control plane on loopback, with no kubelets."""

import secrets
import socket
import ssl
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import orjson

from simulation.model.objects import Json

_HOST = "127.0.0.1"
_ADMIN = "admin"
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["ResponseStarted", "ResponseComplete"],
    "rules": [{"level": "None", "userGroups": ["system:masters"]}, {"level": "Metadata"}],
}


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
    """`api` and `kubeconfig` are the administrator's. `tokens` has each user's token."""

    api: httpx.Client
    folder: Path
    tokens: Mapping[str, str]
    _binaries: Path
    _stack: ExitStack

    @property
    def kubeconfig(self) -> Path:
        return self.folder / f"{_ADMIN}.kubeconfig"

    def config_for(self, user: Json) -> Json:
        """A kubeconfig. `user` is its entry under `users`, such as `{"token": ...}`."""
        certificate = str(self.folder / "apiserver.crt")
        entries = {
            "cluster": {"server": str(self.api.base_url), "certificate-authority": certificate},
            "user": user,
            "context": {"cluster": "private", "user": "private"},
        }
        lists = {f"{kind}s": [{"name": "private", kind: entry}] for kind, entry in entries.items()}
        return {"apiVersion": "v1", "kind": "Config", "current-context": "private"} | lists

    def requests_of(self, user: str) -> list[Json]:
        """The API server's audit events. The administrator's requests are not logged."""
        lines = (self.folder / "audit.log").read_bytes().splitlines()
        return [event for event in map(orjson.loads, lines) if event["user"]["username"] == user]

    def start_scheduler(self) -> int:
        """Start kube-scheduler with its default profile, and give its process id."""
        config = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "leaderElection": {"leaderElect": False},
            # Its default of 50 requests a second would only make us wait longer for the same work.
            "clientConnection": {"kubeconfig": str(self.kubeconfig), "qps": 5000, "burst": 5000},
            "podMaxBackoffSeconds": 1,
        }
        path = self.folder / "scheduler.json"
        path.write_bytes(orjson.dumps(config))
        flags = {"config": path, "secure-port": 0}
        return _start(self._stack, self._binaries / "kube-scheduler", flags, self.folder)

    def start_controller_manager(self) -> int:
        """Start every default controller, and give the process id."""
        flags = {
            "kubeconfig": self.kubeconfig,
            "leader-elect": "false",
            "secure-port": 0,
            "kube-api-qps": 5000,
            "kube-api-burst": 5000,
            "service-account-private-key-file": self.folder / "apiserver.key",
            "flex-volume-plugin-dir": self.folder / "volume-plugins",
            # No kubelet sends heartbeats, and a node is ready until its status says otherwise.
            "node-monitor-grace-period": "24h",
            "node-monitor-period": "1s",
        }
        return _start(self._stack, self._binaries / "kube-controller-manager", flags, self.folder)


@contextmanager
def control_plane(
    binaries: Path, *, for_controllers: bool = False, users: Sequence[str] = ()
) -> Iterator[ControlPlane]:
    """Starts etcd and the API server. `users` may do only what RBAC grants them."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        etcd, peers = (f"http://{_HOST}:{free_port()}" for _ in range(2))
        port = free_port()
        server = f"https://{_HOST}:{port}"
        etcd_flags = {
            "data-dir": folder / "etcd",
            "unsafe-no-fsync": "true",
            "listen-client-urls": etcd,
            "advertise-client-urls": etcd,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
        }
        tokens = {user: secrets.token_hex() for user in (_ADMIN, *users)}
        lines = [f"{tokens[user]},{user},{user}\n" for user in users]
        (folder / "tokens").write_text(
            "".join([f"{tokens[_ADMIN]},{_ADMIN},{_ADMIN},system:masters\n", *lines])
        )
        (folder / "audit.json").write_bytes(orjson.dumps(_AUDIT_POLICY))
        api_flags = {
            "etcd-servers": etcd,
            "bind-address": _HOST,
            "advertise-address": _HOST,
            "secure-port": port,
            "cert-dir": folder,
            "token-auth-file": folder / "tokens",
            "authorization-mode": "RBAC",
            "audit-policy-file": folder / "audit.json",
            "audit-log-path": folder / "audit.log",
            "service-account-issuer": server,
            "service-account-key-file": folder / "apiserver.key",
            "service-account-signing-key-file": folder / "apiserver.key",
            "endpoint-reconciler-type": "none",
        }
        if not for_controllers:
            # Both wait for a controller to act.
            api_flags["disable-admission-plugins"] = "ServiceAccount,TaintNodesByCondition"
        _start(stack, binaries / "etcd", etcd_flags, folder)
        _start(stack, binaries / "kube-apiserver", api_flags, folder)
        wait_until("the API server's certificate", (folder / "apiserver.key").exists, 60)
        api = httpx.Client(
            base_url=server,
            verify=ssl.create_default_context(cafile=folder / "apiserver.crt"),
            headers={"Authorization": f"Bearer {tokens[_ADMIN]}"},
            timeout=120,
            trust_env=False,
        )
        plane = ControlPlane(stack.enter_context(api), folder, tokens, binaries, stack)
        plane.kubeconfig.write_bytes(orjson.dumps(plane.config_for({"token": tokens[_ADMIN]})))
        wait_until("the API server", lambda: _is_ready(api), 120)
        yield plane


def _start(stack: ExitStack, program: Path, flags: Mapping[str, object], logs: Path) -> int:
    command = [str(program), *(f"--{name}={value}" for name, value in flags.items())]
    with (logs / f"{program.name}.log").open("wb") as log:
        process = subprocess.Popen(command, env={}, stdout=log, stderr=log)
    stack.enter_context(process)
    stack.callback(process.kill)
    return process.pid


def _is_ready(api: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return api.get("/readyz").is_success and api.get("/api/v1/namespaces/default").is_success
    return False
