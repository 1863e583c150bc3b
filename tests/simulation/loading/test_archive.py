import json
import subprocess
import sys
from dataclasses import replace

import pytest
import zstandard

from simulation import Simulation, load
from simulation.loading import archive, describe, export, freeze, thaw
from tests.support.documents import deployment, document, pool, scenario, stream
from tests.support.inputs import dumped_pod, node, text


@pytest.fixture(scope="module")
def mixed():
    config = {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "percentageOfNodesToScore": 50,
    }
    documents = [
        *(node("n1"), node("n2"), pool(2, labels={"ssd": "y", "version": "1e3"})),
        *(dumped_pod("web-a", "n1", owner="ReplicaSet/web"), deployment("api", 3)),
        stream("ci", count=9, arrivals={"poisson": {"perMinute": 9}}, runtime="1m"),
        scenario({"at": "1m", "drain": "node/n1"}, until="5m", seed=3),
        *(config, document("v1", "ConfigMap", "settings")),
    ]
    trace = text("name,arrival,runtime,cpu\na,10,20,1\n", "trace.csv")
    usage = text("NAME CPU(cores) MEMORY(bytes)\nweb-a 5m 9Mi\n")
    return load(documents, trace, usage, compress_arrivals=2, fold_nodes=True)


def outcome(loaded):
    simulation = Simulation(replace(loaded, warnings=(), skipped={}))
    digests = []
    while not simulation.done:
        digests.append(simulation.step().digest())
    return digests


def test_a_thawed_scenario_runs_the_same_and_keeps_what_loading_said(mixed):
    thawed = thaw(freeze(mixed))

    assert outcome(thawed) == outcome(mixed)
    assert (thawed.warnings, thawed.skipped) == (mixed.warnings, {"ConfigMap": 1})
    assert thawed.scheduler_config.percentage_to_score == 50


@pytest.mark.parametrize("most_as_yaml", [100, 1], ids=["as YAML", "as a large List"])
def test_an_export_reproduces_the_run(mixed, most_as_yaml, monkeypatch):
    monkeypatch.setattr(archive, "_MOST_OBJECTS_AS_YAML", most_as_yaml)
    overridden = replace(mixed, settings=replace(mixed.settings, seed=4, scheduler="random"))

    assert outcome(load(text(export(overridden).encode()))) == outcome(overridden) != outcome(mixed)


def test_an_input_of_format_1_opens_with_the_sentences_that_it_holds():
    warning = "ScaledObject is not simulated: its target keeps its replicas (web)"
    header = {"version": 1, "warnings": [warning], "not_simulated": [warning]}
    lines = [header | {"skipped": {"ScaledObject": 1}, "limits": {}}, pool()]

    thawed = thaw(zstandard.compress("\n".join(map(json.dumps, lines)).encode()))

    assert [each.what for each in thawed.not_simulated] == ["ScaledObject"]
    assert describe(thaw(freeze(thawed)))["not_simulated"] == list(thawed.warnings) == [warning]


def test_the_clusters_readers_need_neither_pydantic_nor_yaml():
    code = (
        "import sys; from simulation.loading import read_object, read_pod_spec, strategic_merge;"
        "sys.exit('pydantic' in sys.modules or 'yaml' in sys.modules)"
    )

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
