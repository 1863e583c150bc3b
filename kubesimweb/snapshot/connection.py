"""GET requests to a cluster, through `kubectl proxy` on a socket in a private folder.

kubectl knows every way of signing in. One proxy for the whole snapshot runs an auth plugin once,
where `kubectl get` would run it for each page.
"""

import re
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import NamedTuple

import httpx
import orjson

from kubesimweb.snapshot.kubeconfig import BadSetup, KubeContext
from simulation.model.objects import Json

# The API server gives up on a request after 60 s. Before that, someone may have to sign in.
_TIMEOUT_SECONDS = 120
_PAUSES_SECONDS = (0.5, 1, 2, 4)
_LONGEST_PAUSE_SECONDS = 30
_PASSING = (429, 500, 502, 503, 504)
# What the proxy says for itself. Its errors also come as replies, and are reported from there.
_PROXY_LINE = re.compile(rb"^(?:Starting to serve on |[EIW]\d{4} \d\d:\d\d:\d\d).*\n?", re.M)


class ClusterError(Exception):
    """The snapshot cannot go on."""


class StatusError(ClusterError):
    """The API server answered with an error. `status` is its Status object."""

    def __init__(self, path: str, code: int, status: Json) -> None:
        super().__init__(f"the cluster answered {code} for {path}: {status.get('message', '')}")
        self.code = code
        self.status = status


class _Reply(NamedTuple):
    status_code: int
    retry_after: str
    content: bytes


class Connection:
    def __init__(self, context: KubeContext, client: httpx.Client) -> None:
        self.context = context
        self._client = client
        self._has_answered = False

    def get(self, path: str, query: Mapping[str, str | int] | None = None) -> Json:
        """Raises ClusterError. Tries again if a cluster that has answered before is busy."""
        for pause in _PAUSES_SECONDS if self._has_answered else ():
            with suppress(httpx.RemoteProtocolError, httpx.ReadError):
                reply = self._send(path, query)
                if reply.status_code not in _PASSING:
                    return self._body(path, reply)
                if reply.retry_after.isdecimal():
                    pause = min(int(reply.retry_after), _LONGEST_PAUSE_SECONDS)
            time.sleep(pause)
        try:
            return self._body(path, self._send(path, query))
        except httpx.HTTPError as error:
            raise self._unreachable(str(error)) from None

    def _send(self, path: str, query: Mapping[str, str | int] | None) -> _Reply:
        try:
            # A reply from the client is part of a reference cycle, so a page that was read into it
            # would stay in memory until the next collection.
            with self._client.stream("GET", path, params=query) as reply:
                content = b"".join(reply.iter_bytes())
            return _Reply(reply.status_code, reply.headers.get("Retry-After", ""), content)
        except httpx.TimeoutException:
            raise self._unreachable(f"no answer in {_TIMEOUT_SECONDS} s") from None
        except httpx.ConnectError:
            raise self._unreachable("kubectl has stopped") from None

    def _body(self, path: str, reply: _Reply) -> Json:
        body = None
        with suppress(orjson.JSONDecodeError):
            body = orjson.loads(reply.content)
        if reply.status_code == 200 and isinstance(body, dict):
            self._has_answered = True
            return body
        text = reply.content[:500].decode(errors="replace").strip()
        status = body if isinstance(body, dict) else {"message": text}
        message, name = str(status.get("message")), self.context.name
        if reply.status_code == 401 or '"system:anonymous"' in message:
            raise ClusterError(
                f"the cluster did not accept the credentials of the context {name!r}. "
                "They may have expired: sign in again"
            )
        if "getting credentials: " in message:
            reason = message.partition("getting credentials: ")[2].partition("\n")[0]
            raise ClusterError(f"the auth plugin of the context {name!r} failed: {reason}")
        if reply.status_code == 500 and body is None:  # The proxy's own errors are plain text.
            raise self._unreachable(message)
        if reply.status_code < 400:
            raise ClusterError(f"{self.context.server} does not answer as a Kubernetes API server")
        raise StatusError(path, reply.status_code, status)

    def _unreachable(self, reason: str) -> ClusterError:
        where = f"{self.context.server} (context {self.context.name!r})"
        return ClusterError(f"cannot reach {where}: {reason}")


@contextmanager
def connect(context: KubeContext) -> Iterator[Connection]:
    with ExitStack() as stack:
        socket = Path(stack.enter_context(TemporaryDirectory(prefix="kubesim-"))) / "api"
        command = [
            *context.kubectl,
            "proxy",
            f"--unix-socket={socket}",
            "--reject-methods=POST,PUT,PATCH,DELETE",
            # Rancher, for one, serves each cluster under a path.
            "--append-server-path",
        ]
        proxy = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        relay = Thread(target=_relay, args=[proxy.stdout], daemon=True)
        relay.start()
        # An auth plugin that is still waiting keeps the pipe open, so the wait is bounded.
        stack.callback(relay.join, 1)
        stack.callback(proxy.wait)
        stack.callback(proxy.kill)
        while not socket.exists():
            if proxy.poll() is not None:
                raise BadSetup(f"kubectl cannot use the context {context.name!r}")
            time.sleep(0.02)
        client = httpx.Client(
            base_url="http://localhost",
            transport=httpx.HTTPTransport(uds=str(socket), retries=2),
            headers={"Accept": "application/json", "User-Agent": "kubesim-snapshot"},
            timeout=_TIMEOUT_SECONDS,
            trust_env=False,
        )
        yield Connection(context, stack.enter_context(client))


def _relay(output: BufferedReader) -> None:
    """Shows what an auth plugin prints, such as a link to open or a prompt for a code."""
    with output:
        while text := output.read1():
            sys.stderr.write(_PROXY_LINE.sub(b"", text).decode(errors="replace"))
            sys.stderr.flush()
