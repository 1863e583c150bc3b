"""Our patches of daphne still take hold, and daphne still needs them. Drop one that it does not."""

import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx
import pytest
from websockets.extensions.permessage_deflate import PerMessageDeflate

from tests.support.manifests import LONG
from tests.support.servers import ROOT, Server, eventually, messages_of

APPLICATION = """
async def application(scope, receive, send):
    await receive()
    if scope["type"] == "websocket":
        await send({"type": "websocket.accept"})
        await receive()
    elif scope["method"] == "POST":
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": repr(scope["headers"]).encode()})
    else:
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": b"half", "more_body": True})
        raise RuntimeError
"""
OVERRIDES = """
from daphne import http_protocol, ws_protocol
request, socket = http_protocol.WebRequest, ws_protocol.WebSocketProtocol
from kubesimweb import asgi
from kubesimweb.serving import deflating, receiving, sending

for ours, theirs in [
    (deflating._Protocol, socket), (receiving._Request, request), (sending.PacedRequest, request)
]:
    public = {name for name, value in vars(ours).items() if callable(value) and name[0] != "_"}
    print(*(name for name in public if not hasattr(theirs, name)))
"""


@contextmanager
def daphne(folder, source):
    (folder / "tiny.py").write_text(source)
    server = Server(folder, PYTHONPATH=ROOT)
    command = [sys.executable, "-m", "daphne", "-p", str(server.port), "tiny:application"]

    def answers():
        with suppress(httpx.ConnectError):
            return server.api.post("/")

    with subprocess.Popen(command, cwd=folder, env=server.env) as process, server.api:
        try:
            eventually(answers)
            yield server
        finally:
            process.kill()


def test_each_method_that_we_override_is_still_there(tmp_path):
    env = Server(tmp_path).env

    missing = subprocess.check_output([sys.executable, "-c", OVERRIDES], env=env, cwd=ROOT)

    # Autobahn sets this one on each connection, unless the class has it.
    assert missing.split() == [b"perMessageCompressionAccept"]


def test_daphne_alone_neither_compresses_nor_measures_a_chunked_body(tmp_path):
    with daphne(tmp_path, APPLICATION) as server, server.socket({"id": 1}) as websocket:
        assert websocket.protocol.extensions == []
        assert "content-length" not in server.api.post("/", content=iter([b"body"])).text


def test_a_reply_that_fails_half_way_breaks_the_connection(tmp_path):
    with (
        daphne(tmp_path, f"import kubesimweb.asgi{APPLICATION}") as server,
        pytest.raises((httpx.ReadError, httpx.RemoteProtocolError)),
    ):
        server.api.get("/", timeout=20)


def test_a_runs_stream_takes_a_fraction_of_its_size_on_the_wire(server, monkeypatch):
    run = server.wait(server.launch(LONG))
    sent, expanded = [], []

    def measured(extension, frame, **options):
        decoded = decode(extension, frame, **options)
        sent.append(len(frame.data))
        expanded.append(len(decoded.data))
        return decoded

    decode = PerMessageDeflate.decode
    monkeypatch.setattr(PerMessageDeflate, "decode", measured)
    with server.socket(run) as websocket:
        list(messages_of(websocket))

    assert sum(sent) * 5 < sum(expanded)
