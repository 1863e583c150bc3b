"""Faults between two pages, which a real API server cannot be made to show on cue."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from click.testing import CliRunner

from kubesimweb.cli import main
from tests.support.programs import require

# As behind Rancher, the cluster is under a path.
PREFIX = "/clusters/c-1"
PODS = f"{PREFIX}/api/v1/pods?limit=500"


def page(name, token=""):
    pod = {"metadata": {"name": name, "namespace": "shop"}, "spec": {"containers": []}}
    return 200, {"metadata": {"continue": token}, "items": [pod]}


def refusal(code, **metadata):
    return code, {"kind": "Status", "message": "not now", "metadata": metadata}


@pytest.fixture
def snapshot(tmp_path):
    """Takes the replies to each request for pods after the first."""
    require("kubectl", install="kubectl 1.34")
    replies = {
        f"{PREFIX}/apis": [(200, {"groups": []})],
        f"{PREFIX}/api/v1": [
            (200, {"resources": [{"name": "pods", "kind": "Pod", "namespaced": True}]})
        ],
        PODS: [page("first", "a")],
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            queue = replies.get(self.path, [refusal(404)])
            code, body = queue.pop(0) if len(queue) > 1 else queue[0]
            text = json.dumps(body).encode()
            self.send_response(code)
            self.send_header("Retry-After", "0")
            self.send_header("Content-Length", str(len(text) + ("cut" in body)))
            self.end_headers()
            self.wfile.write(text)

    def take(**by_token):
        replies.update({f"{PODS}&continue={token}": each for token, each in by_token.items()})
        config = {
            "clusters": [{"name": "c", "cluster": {"server": f"{address}{PREFIX}"}}],
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
            "current-context": "c",
        }
        (tmp_path / "config").write_text(json.dumps(config))
        (tmp_path / "out").write_text("earlier")
        arguments = ["snapshot", f"--kubeconfig={tmp_path}/config", f"--out={tmp_path}/out"]
        done = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert sorted(each.name for each in tmp_path.iterdir()) == ["config", "out"]
        return done, (tmp_path / "out").read_text()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield take
        server.shutdown()


def test_it_goes_on_after_throttling_a_cut_reply_and_an_expired_list(snapshot):
    done, text = snapshot(
        a=[refusal(429), (200, {"cut": True}), page("second", "b")],
        b=[refusal(410, **{"continue": "c"})],
        c=[page("third")],
    )

    assert done.exit_code == 0
    names = [each["metadata"]["name"] for each in json.loads(text)["items"]]
    assert names == ["first", "second", "third", "cluster"]


@pytest.mark.parametrize(
    ("code", "message"), [(503, "answered 503 for /api/v1/pods: not now"), (401, "sign in again")]
)
def test_a_failure_halfway_leaves_the_earlier_file(snapshot, code, message):
    done, text = snapshot(a=[refusal(code)])

    assert (done.exit_code, text) == (1, "earlier")
    assert message in done.stderr
