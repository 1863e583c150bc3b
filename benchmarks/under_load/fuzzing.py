"""schemathesis, against a server that has real runs and studies for it to read."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from benchmarks.processes import Server
from benchmarks.speed import Figure
from benchmarks.under_load.setting import Setting, jobs

_CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)
_HOOKS = Path(__file__).with_name("fuzzing_hooks.py")
_PATIENCE_SECONDS = 1800


def fuzzing(setting: Setting) -> Iterator[Figure]:
    with setting.server() as server, TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "schemathesis.toml").write_text(_configuration(server))
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run"),
            f"{server.url}/api/v1/openapi.json",
            f"--header=Authorization: Bearer {server.token}",
            f"--checks={','.join(_CHECKS)}",
            f"--max-examples={setting.scaled(50)}",
            *("--seed=0", "--max-redirects=0", "--request-timeout=60", "--continue-on-failure"),
            *("--suppress-health-check=all", "--warnings=off", "--report-junit-path=report.xml"),
        ]
        ended = subprocess.run(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | {"SCHEMATHESIS_HOOKS": str(_HOOKS)},
            stdout=sys.stderr,
            stderr=subprocess.PIPE,
            text=True,
            timeout=_PATIENCE_SECONDS,
        )
        # After a crash in one of its threads it skips operations, and still reports no fault.
        if "Traceback" in ended.stderr:
            raise RuntimeError(f"schemathesis crashed:\n{ended.stderr}")
        report = ElementTree.parse(folder / "report.xml").getroot().attrib
    faulty = int(report["failures"]) + int(report["errors"])
    yield Figure(f"schemathesis: faults in {report['tests']} suites", faulty, "", ("at most", 0))


def _configuration(server: Server) -> str:
    """Random ids would get nothing but 404, so most requests are given these."""

    def make(path: str, **body: object) -> int:
        made: int = server.api.post(path, json=body).raise_for_status().json()["id"]
        if "manifests" not in body or path.startswith("/studies"):
            server.finished(f"/{path.split('/')[1]}/{made}")
        return made

    pool, stream = jobs(30).split("---")
    saved = {
        "clusters": [make("/clusters", name=f"pool {time.time()}", manifests=pool)],
        "workloads": [make("/workloads", name=f"stream {time.time()}", manifests=stream)],
    }
    examples = server.api.get("/examples").json()["items"]
    saved["runs"] = [make("/runs", example=example["name"]) for example in examples]
    saved["studies"] = [
        make("/studies/compare", manifests=jobs(30), schedulers=["default", "random"], seeds=2),
        make("/studies/plan", manifests=jobs(30), max_wait="5s"),
    ]
    pods = server.api.get(f"/runs/{saved['runs'][-1]}/pods?limit=5").json()["items"]
    values = saved | {
        "names": [pod["metadata"]["name"] for pod in pods],
        "namespaces": [pods[0]["metadata"]["namespace"]],
        "kinds": ["deployments", "replicasets", "services", "endpoints", "pdb", "hpa", "jobs"],
        "times": ["0", "90s", "11m", "1h", "100d"],
        "texts": [jobs(30), pool, stream],
    }
    lines = [f"dictionaries.{name}.values = {json.dumps(each)}" for name, each in values.items()]
    return "\n".join([*lines, _BINDINGS, *(_OWN_IDS.format(noun=noun) for noun in saved)])


_BINDINGS = """
[parameters]
"query.wait" = 0
"path.name" = {dictionary = "names", probability = 0.8}
"path.namespace" = {dictionary = "namespaces", probability = 0.8}
"path.kind" = {dictionary = "kinds", probability = 0.8}
"query.at" = {dictionary = "times", probability = 0.8}
"body.manifests" = {dictionary = "texts", probability = 0.8}
"""
# Left to delete them, it would soon have nothing to read.
_OWN_IDS = """
[[operations]]
include-path-regex = "^/api/v1/{noun}/"
exclude-method = "DELETE"
parameters = {{"path.id" = {{dictionary = "{noun}", probability = 0.9}}}}
"""
