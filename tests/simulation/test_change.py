from dataclasses import asdict

import orjson
import pytest

import simulation
from simulation.change import Change
from simulation.loading import export
from simulation.loading.applying.field_sets import LAST_APPLIED
from tests.support.documents import deployment, document, pod, pool, scenario, stream


def applied(change, *documents, check=True):
    return change.apply(simulation.load(list(documents)), check=check)


def summary(changed):
    return simulation.run(changed, until="10m").summary().to_dict()


def running(name, node, owner=None):
    made = pod(name, cpu=1, nodeName=node) | {"status": {"phase": "Running"}}
    if owner:
        reference = {"apiVersion": "apps/v1", "kind": owner, "name": "agent", "controller": True}
        made["metadata"]["ownerReferences"] = [reference]
    return made


def dumped(manifest):
    return manifest | {"metadata": manifest["metadata"] | {"uid": "1", "resourceVersion": "7"}}


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(Change(pools={"general": 1}), id="a count"),
        pytest.param(Change(fields={"nodepool/general:count": 1}), id="a field"),
        pytest.param(Change(manifests=[pool(1)]), id="a manifest"),
    ],
)
def test_however_a_pool_shrinks_a_dumped_pod_moves_and_a_daemon_goes(change, check):
    pods = [running("lone", "general-1"), running("agent-1", "general-1", "DaemonSet")]

    result = simulation.run(applied(change, pool(2), *pods, check=check))

    places = {each["metadata"]["name"]: each["spec"]["nodeName"] for each in result.get("pods")}
    assert places["lone"] == "general-0"
    assert ("agent-1" in places, len(places)) == (False, 2), "the inferred DaemonSet has one pod"


def test_a_later_version_follows_only_if_it_repeats_the_old_value():
    versions = [pool(2), pool(2, at="1m", pricePerHour=1), pool(5, at="2m")]

    changed = applied(Change(pools={"general": 3}), *versions)

    assert [each.count for each in changed.objects] == [3, 3, 5]


def test_a_later_release_does_not_undo_a_field():
    release = deployment("web", 2, at="1m", container={"image": "web:2"})

    changed = applied(
        Change(fields={"deploy/web:replicas": 4}), pool(), deployment("web", 2), release
    )

    assert summary(changed)["workloads"]["default/deployment/web"]["ready_final"] == 4


def test_a_manifest_over_a_dump_keeps_the_live_replicas_and_drops_what_it_omits():
    installed = deployment("web", None, nodeSelector={"disk": "ssd"})
    live = dumped(deployment("web", 4, nodeSelector={"disk": "ssd"}))
    live["metadata"]["annotations"] = {LAST_APPLIED: orjson.dumps(installed).decode()}

    changed = applied(Change(manifests=[deployment("web", None)]), pool(), live)

    assert summary(changed)["workloads"]["default/deployment/web"]["ready_final"] == 4


@pytest.mark.parametrize(("is_dump", "replicas"), [(True, 2), (False, 3)])
def test_only_an_object_of_a_real_cluster_has_immutable_fields(is_dump, replicas):
    live, other = deployment("web", 2), deployment("api", 3) | {"metadata": {"name": "web"}}

    found = summary(applied(Change(manifests=[other]), pool(), dumped(live) if is_dump else live))

    refusal = (
        "The change to default/deployment/web at 0s was refused: spec.selector: field is immutable"
    )
    assert found["warnings"] == ([refusal] if is_dump else [])
    assert found["pods"]["running"] == replicas


def test_a_scenario_replaces_only_the_fields_that_it_gives_and_events_are_added():
    cordon, drain = ({"at": "1m", action: "node/general-0"} for action in ("cordon", "drain"))
    settings = document("kubesim/v1", "Scenario", "other", spec={"seed": 7})

    changed = applied(Change([settings], events=[drain]), pool(), scenario(cordon, until="1h"))

    assert (changed.settings.seed, changed.settings.until_ms) == (7, 3_600_000)
    assert [event.action for event in changed.settings.events] == ["cordon", "drain"]


def test_a_stream_that_until_keeps_under_the_limit_can_be_changed():
    jobs = stream("job", count=10**8, arrivals={"every": "1s"}, runtime="1s")
    change = Change(fields={"podstream/job:arrivals.every": "2s"})

    changed = applied(change, pool(), jobs, scenario(until="1m"))

    assert changed.objects[1].arrivals.interval_ms == 2000


def test_usage_reaches_the_pods_of_the_input():
    usage = [{"name": "main", "usage": {"cpu": "250m"}}]
    metrics = document("metrics.k8s.io/v1beta1", "PodMetrics", "lone", containers=usage)

    changed = applied(Change([metrics]), pool(), running("lone", "general-0"))

    assert changed.objects[1].usage == {"cpu": 250}


def test_a_change_survives_json_and_its_result_exports_as_what_was_run():
    change = Change(
        [deployment("api", 2)],
        {"deploy/web:replicas": 3},
        {"general": 2},
        [{"at": "1m", "scale": "deployment/api", "replicas": 4}],
    )
    stored = Change(**orjson.loads(orjson.dumps(asdict(change))))

    changed = applied(stored, pool(3), deployment("web"), running("lone", "general-2"), check=False)

    again = simulation.load(simulation.Source("run.yaml", export(changed).encode()))
    assert summary(changed)["pods"] == summary(again)["pods"]
    assert (summary(again)["pods"]["running"], summary(again)["nodes"]["peak"]) == (8, 2)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        (Change(pools={"gpu": 1}), "pools.gpu"),
        (Change(pools={"general": -1}), "spec.count"),
        (Change(fields={"deploy/api:replicas": 1}), "fields"),
        (Change(events=[{"at": "soon", "drain": "node/general-0"}]), "spec.events[0].at"),
        (Change(events=[{"at": "1m", "drain": "node/general-9"}]), "spec.events[0].drain"),
    ],
)
def test_a_bad_change_names_its_field(change, field):
    with pytest.raises(simulation.InvalidInput) as raised:
        applied(change, pool(), deployment("web"))

    assert raised.value.problems[0].field == field
