import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import httpx
import pytest
from django.test import Client
from django.utils import timezone

from kubesimweb.accounts.tokens import issue_token
from kubesimweb.kubeapi import credentials
from kubesimweb.runs.lifecycle import delete_run
from tests.support.certificates import write_certificate


def ask(client, run, **body):
    return client.post(f"/api/v1/runs/{run.pk}/kubeconfig", body, content_type="application/json")


def server_of(config):
    return urlsplit(config["clusters"][0]["cluster"]["server"])


def read(path, credential):
    return Client().get(path, headers={"Authorization": f"Bearer {credential}"})


@pytest.fixture
def viewer(signed_in):
    return signed_in("viewer")


@pytest.fixture
def queued(queue_run):
    return queue_run()


@pytest.fixture
def credential(viewer, queued):
    return server_of(ask(viewer, queued).json()).password


@pytest.fixture
def pods(queued):
    return f"/api/kube/{queued.pk}/end/api/v1/pods"


def test_a_viewer_can_read_a_run_that_has_not_started(pods, credential):
    reply = read(pods, credential)

    assert reply.json()["items"] == []
    assert "the run is queued" in reply["Warning"]


def test_it_opens_no_other_run_and_no_other_route(queue_run, queued, credential):
    other = f"/api/kube/{queue_run().pk}/end/api/v1/pods"

    for path in (other, "/api/v1/runs", f"/api/v1/runs/{queued.pk}"):
        assert read(path, credential).status_code == 401, path


def test_nothing_else_opens_the_run(viewer, pods, credential):
    user, expiry, signature = credential.split(".")
    prolonged = f"{user}.{int(expiry) + 1}.{signature}"

    assert viewer.get(pods).status_code == 401
    assert Client().get(pods, headers={"Authorization": "Basic é"}).status_code == 401
    for wrong in (prolonged, credential[:-1], "", issue_token(viewer.user, "mine")[1]):
        assert read(pods, wrong).status_code == 401, wrong


@pytest.mark.parametrize(("body", "hours"), [({}, 12), ({"valid_for": "2d"}, 48)])
def test_it_lasts_as_long_as_was_asked(viewer, queued, body, hours):
    expiry = int(server_of(ask(viewer, queued, **body).json()).password.split(".")[1])

    assert round((expiry - timezone.now().timestamp()) / 3600) == hours


def test_it_expires(viewer, queued, pods):
    reply = read(pods, credentials.issue(viewer.user, queued, timezone.now()))

    assert reply.status_code == 401
    assert "has expired" in reply.json()["message"]


@pytest.mark.parametrize("change", ["deactivated", "new password", "deleted", "run deleted"])
def test_it_dies_with_the_account_or_the_run(viewer, queued, pods, credential, change):
    user = viewer.user
    if change == "deleted":
        user.delete()
    elif change == "run deleted":
        delete_run(queued)
    else:
        user.is_active = change != "deactivated"
        if change == "new password":
            user.set_unusable_password()
        user.save()

    assert read(pods, credential).status_code == 401


def made_with(token, run):
    return server_of(ask(Client(headers={"Authorization": f"Bearer {token}"}), run).json()).password


def test_it_ends_with_the_token_that_made_it_and_with_no_other(viewer, queued, pods, credential):
    revoked, secret = issue_token(viewer.user, "revoked")
    of_revoked = made_with(secret, queued)
    of_kept = made_with(issue_token(viewer.user, "kept")[1], queued)
    assert read(pods, of_revoked).status_code == 200

    viewer.delete(f"/api/v1/tokens/{revoked.pk}")

    codes = [read(pods, each).status_code for each in (of_revoked, of_kept, credential)]
    assert codes == [401, 200, 200]


def test_it_ends_with_the_local_token_also_if_the_links_session_made_it(
    client, queued, pods, settings
):
    settings.KUBESIM_TOKEN = "sesame"
    client.get("/?token=sesame")
    made = [made_with("sesame", queued), server_of(ask(client, queued).json()).password]
    assert [read(pods, each).status_code for each in made] == [200, 200]

    settings.KUBESIM_TOKEN = "barley"

    assert [read(pods, each).status_code for each in made] == [401, 401]


@pytest.mark.parametrize(
    "body", [{"at": "soon"}, {"valid_for": "31d"}, {"valid_for": 0}, {"url": "ftp://a"}, {"x": 1}]
)
def test_a_bad_request_names_its_field(viewer, queued, body):
    reply = ask(viewer, queued, **body)

    assert reply.status_code == 422
    assert reply.json()["details"]["causes"][0]["field"].startswith(*body)


@pytest.mark.parametrize("query", ["limit=-1", "continue=x", "fieldSelector=x", "labelSelector=(("])
def test_a_bad_query_is_a_400(pods, credential, query):
    assert read(f"{pods}?{query}", credential).json()["reason"] == "BadRequest"


def test_behind_a_tls_proxy_it_is_an_ordinary_token(viewer, queued, settings):
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    viewer.defaults["HTTP_X_FORWARDED_PROTO"] = "https"
    viewer.defaults["HTTP_HOST"] = "testserver"

    reply = ask(viewer, queued, at=90)

    server = server_of(reply.json())
    assert server.geturl() == f"https://testserver/api/kube/{queued.pk}/1m30s"
    assert read(f"{server.path}/api", reply.json()["users"][0]["user"]["token"]).status_code == 200
    assert "no-store" in reply["Cache-Control"]


def test_the_body_may_be_left_out(server, run):
    config = server.api.post(f"/runs/{run['id']}/kubeconfig").json()

    assert server_of(config).path == f"/api/kube/{run['id']}/end"


def test_the_file_that_the_command_is_sent_to_becomes_private(server, run, tmp_path):
    command = [sys.executable, "-m", "kubesimweb", "kubeconfig", str(run["id"])]

    with (file := tmp_path / "run.kubeconfig").open("w") as output:
        file.chmod(0o644)
        subprocess.run(command, env=server.env, stdout=output, check=True)

    assert "kind: Config" in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600


@contextmanager
def proxy_to(server, certificate=None):
    """Gives its address and its access log."""
    log = []

    class Forward(BaseHTTPRequestHandler):
        def do_GET(self):
            reply = upstream.get(self.path, headers=self.headers.items())
            self.send_response(reply.status_code)
            self.send_header("Content-Type", reply.headers["Content-Type"])
            self.send_header("Content-Length", str(len(reply.content)))
            self.end_headers()
            self.wfile.write(reply.content)

        def log_message(self, format, *args):
            log.append(format % args)

    with (
        httpx.Client(base_url=server.url, trust_env=False) as upstream,
        ThreadingHTTPServer(("127.0.0.1", 0), Forward) as proxy,
    ):
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever, args=[0.05]).start()
        try:
            yield f"{'https' if certificate else 'http'}://127.0.0.1:{proxy.server_port}", log
        finally:
            proxy.shutdown()


@pytest.mark.parametrize("tls", [False, True], ids=["plain HTTP", "TLS"])
def test_kubectl_works_through_a_proxy_and_no_log_has_the_credential(
    server, run, kubectl_with, tmp_path, tls
):
    certificate = tmp_path / "proxy.pem"
    write_certificate(certificate)

    with proxy_to(server, certificate if tls else None) as (url, log):
        config = server.api.post(f"/runs/{run['id']}/kubeconfig", json={"url": url}).json()
        kubectl = kubectl_with(config)
        nodes = kubectl(f"--certificate-authority {certificate} get nodes -o name")
        refusal = kubectl.attempt(f"--certificate-authority {certificate} logs huge").stderr
    unreachable = kubectl.attempt(f"--certificate-authority {certificate} get pods").stderr

    credential = config["users"][0]["user"].get("token") or server_of(config).password
    assert len(nodes.split()) == 3
    assert "no logs" in refusal
    assert "refused" in unreachable
    assert any("/api/v1/nodes" in line for line in log)
    assert credential not in "".join([*log, server.log, refusal, unreachable])
