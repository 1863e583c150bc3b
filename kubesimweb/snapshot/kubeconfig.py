"""The user's kubeconfig, as kubectl reads it."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import orjson

from simulation.loading.fields import did_you_mean, maps
from simulation.model.objects import Json

_CREDENTIAL_FILES = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


class BadSetup(Exception):
    """There is no kubectl, no kubeconfig or no such context."""


@dataclass(frozen=True)
class KubeContext:
    """`kubectl` is the start of a command line that uses this context."""

    name: str
    server: str
    namespace: str
    kubectl: tuple[str, ...]
    # The kubeconfigs, and the keys that they refer to.
    files: tuple[Path, ...]


def find_context(kubeconfig: Path | None, name: str | None) -> KubeContext:
    """Raises BadSetup wherever kubectl would fall back on a server at localhost:8080."""
    home = Path("~/.kube/config").expanduser()
    listed = [Path(each) for each in os.environ.get("KUBECONFIG", "").split(os.pathsep) if each]
    searched = [kubeconfig] if kubeconfig else listed or [home]
    if not any(map(os.path.exists, searched)):
        places = " or ".join(map(str, searched))
        raise BadSetup(f"there is no kubeconfig at {places}: give --kubeconfig, or set KUBECONFIG")
    if not (program := shutil.which("kubectl")):
        raise BadSetup("kubectl is not on the PATH. A snapshot signs in through it, so install it")
    kubectl = (program, f"--kubeconfig={kubeconfig}") if kubeconfig else (program,)
    config = _view(kubectl)
    contexts = _by_name(config, "context")
    name = name or config.get("current-context")
    if not name or name not in contexts:
        raise BadSetup(_no_such_context(name, list(contexts)))
    context = contexts[name]
    cluster = _by_name(config, "cluster").get(context.get("cluster", ""), {})
    if not cluster.get("server"):
        raise BadSetup(f"the kubeconfig gives no server for the context {name!r}")
    user = _by_name(config, "user").get(context.get("user", ""), {})
    keys = [entry[key] for entry in (cluster, user) for key in _CREDENTIAL_FILES if key in entry]
    return KubeContext(
        name,
        cluster["server"],
        context.get("namespace") or "default",
        (*kubectl, f"--context={name}"),
        (*searched, *listed, home, *(file.parent / key for file in searched for key in keys)),
    )


def _view(kubectl: tuple[str, ...]) -> Json:
    """The kubeconfigs, merged. kubectl masks their credentials."""
    command = [*kubectl, "config", "view", "--output=json"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().removeprefix("error: ")
        raise BadSetup(f"kubectl cannot read the kubeconfig: {reason}")
    config: Json = orjson.loads(done.stdout)
    return config


def _by_name(config: Json, section: str) -> dict[str, Json]:
    return {entry["name"]: entry.get(section) or {} for entry in maps(config.get(f"{section}s"))}


def _no_such_context(name: str | None, known: list[str]) -> str:
    if not known:
        return "the kubeconfig has no context"
    if not name:
        return f"the kubeconfig has no current context: give --context, one of {', '.join(known)}"
    hint = did_you_mean(name, known) or f": it has {', '.join(known)}"
    return f"the kubeconfig has no context {name!r}{hint}"
