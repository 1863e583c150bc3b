"""`POST /runs` loads its input as the command line would."""

import pytest

import simulation
from simulation import Source
from tests.support.manifests import POOL, WEB, padded

TRACE = "name,arrival,runtime,cpu\n" + "".join(f"p{n},{n}h,1m,1\n" for n in range(10))
NODES = "---\n".join(
    f"apiVersion: v1\nkind: Node\nmetadata: {{name: n{n}}}\n"
    "status: {allocatable: {cpu: 4, memory: 8Gi, pods: 110}}\n"
    for n in range(3)
)


@pytest.mark.parametrize("nodes", [NODES, padded(NODES)], ids=["read at once", "read by a worker"])
def test_a_trace_is_windowed_and_compressed_and_nodes_are_folded(server, nodes):
    options = {"window": "2h..6h", "compress_arrivals": "4", "fold_nodes": "true"}
    files = [("files", ("nodes.yaml", nodes)), ("files", ("trace.csv", TRACE))]

    run = server.wait(server.api.post("/runs", data=options, files=files).json())

    sources = Source("nodes.yaml", NODES.encode()), Source("trace.csv", TRACE.encode())
    local = simulation.load(*sources, window=("2h", "6h"), compress_arrivals=4, fold_nodes=True)
    assert run["summary"] == simulation.run(local).summary().to_dict()
    assert run["summary"]["pods"]["total"] == 4
    assert "kind: NodePool" in server.api.get(f"/runs/{run['id']}/input").text


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("window", "2h", "FROM..TO"),
        ("window", "2h..soon", "not a duration"),
        ("window", "2h..1h", "must end after"),
        ("compress_arrivals", 0, "greater than 0"),
        ("cluster", "no such\0", "there is no cluster"),
    ],
)
def test_a_bad_option_is_named(server, field, value, words):
    reply = server.api.post("/runs", json={"manifests": POOL, field: value})

    (problem,) = reply.json()["details"]["causes"]
    assert (reply.status_code, problem["field"]) == (422, field)
    assert words in problem["message"]


def test_a_cluster_and_a_workload_are_given_by_name(server, name):
    cluster = server.api.post("/clusters", json={"name": name, "manifests": POOL}).json()
    workload = server.api.post("/workloads", json={"name": name, "manifests": WEB}).json()

    run = server.api.post("/runs", json={"cluster": name, "workload": name}).json()
    misspelt = server.api.post("/runs", json={"cluster": name + "x", "workload": name}).json()

    assert (run["cluster"], run["workload"]) == (cluster["id"], workload["id"])
    assert f"Did you mean {name}" in misspelt["message"]


def test_a_problem_gives_the_path_that_a_file_was_sent_with(server):
    bad = ("files/shop/nodes.yaml", ("nodes.yaml", NODES.replace("cpu: 4", "cpu: lots", 1)))

    reply = server.api.post("/runs", files=[bad])

    assert reply.json()["details"]["causes"][0]["file"] == "shop/nodes.yaml"


@pytest.mark.parametrize("search", ["Run {}", "run{}", "#{}", "{}"])
def test_a_run_is_found_by_its_number_as_pages_write_it(server, search):
    run = server.launch(POOL, name="nameless")

    found = server.api.get("/runs", params={"search": search.format(run["id"])}).json()

    assert run["id"] in [each["id"] for each in found["items"]]
