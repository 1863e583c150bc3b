"""A mutating webhook on loopback that adds a sidecar to pods, as a service mesh does."""

import json
import ssl
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from benchmarks.control_plane import wait_until
from tests.support.certificates import write_certificate

SIDECAR = {"name": "proxy", "image": "mesh/proxy:1", "resources": {"requests": {"cpu": "1"}}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        patch = [{"op": "add", "path": "/spec/containers/-", "value": SIDECAR}]
        review["response"] = {
            "uid": review.pop("request")["uid"],
            "allowed": True,
            "patchType": "JSONPatch",
            "patch": b64encode(json.dumps(patch).encode()).decode(),
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(review).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def sidecar_injector(plane, namespace):
    """Makes the namespace, and injects into every pod of it."""
    pem, labels = plane.folder / "webhook.pem", {"mesh-injection": "enabled"}
    write_certificate(pem)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            certificate = pem.read_bytes().partition(b"-----BEGIN PRIVATE")[0]
            _register(plane.api, server.server_port, certificate, labels)
            made = {"metadata": {"name": namespace, "labels": labels}}
            plane.api.post("/api/v1/namespaces", json=made).raise_for_status()
            wait_until("the webhook", lambda: _injects(plane.api, namespace), 120)
            yield
        finally:
            server.shutdown()


def _register(api, port, certificate, labels):
    address = {"url": f"https://127.0.0.1:{port}", "caBundle": b64encode(certificate).decode()}
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]}
    webhook = {
        "name": "injector.mesh.invalid",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": address,
        "namespaceSelector": {"matchLabels": labels},
        "rules": [rule | {"operations": ["CREATE"]}],
    }
    path = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"
    api.post(path, json={"metadata": {"name": "mesh"}, "webhooks": [webhook]}).raise_for_status()


def _injects(api, namespace):
    pod = {"metadata": {"name": "trial"}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    reply = api.post(f"/api/v1/namespaces/{namespace}/pods?dryRun=All", json=pod)
    return reply.is_success and SIDECAR["image"] in reply.text
