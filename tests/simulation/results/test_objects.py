import pytest

from simulation import InvalidInput, NotFound
from simulation.kinds import KINDS
from simulation.results.tables import table
from simulation.results.tables.cells import short_duration
from tests.support.documents import (
    budget,
    condition,
    deployment,
    document,
    names,
    pod,
    pool,
    scenario,
    simulate,
    stream,
    template,
)


def workload(api_version, kind, name, **spec):
    return document(api_version, kind, name, spec={"template": template(name), **spec})


@pytest.fixture(scope="module")
def result():
    ports = {"ports": [{"name": "http", "containerPort": 8080}]}
    once = template("once", restartPolicy="Never")
    return simulate(
        pool(2, zones=["a", "b"]),
        deployment("web", 3, namespace="shop", container=ports),
        document(
            "v1",
            "Service",
            "web",
            namespace="shop",
            spec={"selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": "http"}]},
        ),
        workload(
            "apps/v1", "StatefulSet", "db", replicas=2, selector={"matchLabels": {"app": "db"}}
        ),
        workload("apps/v1", "DaemonSet", "agent", selector={"matchLabels": {"app": "agent"}}),
        document("batch/v1", "Job", "once", spec={"completions": 2, "template": once}),
        budget("db", minAvailable=1),
        stream("ci", count=2, runtime=5),
        pod("short", at=10, runtime=20, initContainers=[{"name": "prepare", "image": "prepare:1"}]),
        pod("big", cpu=9),
        scenario(
            {"at": 200, "setImage": "deployment/web", "image": "web:typo", "namespace": "shop"},
            {"at": 210, "delete": "pod/db-0"},
            {"at": 250, "cordon": "node/general-1"},
            images=[{"name": "web:typo", "missing": True}],
            until=300,
        ),
    )


def rows(result, kind, at=None, wide=False, **filters):
    return table(kind, result.get(kind, at, **filters), result.timestamp(at), wide=wide).rows


@pytest.mark.parametrize(
    "spelling", ["deployments", "deployment", "deploy", "Deployment", "deployments.apps"]
)
def test_kinds_go_by_kubectls_names(result, spelling):
    assert names(result.get(spelling)) == ["web"]


@pytest.mark.parametrize("kind", [each.plural for each in KINDS.listed()])
def test_every_kind_has_a_wide_table(result, kind):
    objects = result.get(kind)
    shown = table(kind, objects, result.timestamp(), wide=True)

    assert [len(row) for row in shown.rows] == [len(shown.columns)] * len(objects)


@pytest.mark.parametrize(
    ("kind", "at", "name", "row"),
    [
        pytest.param("po", 15, "short", ["1/1", "Running", "0", "5s"], id="a running pod"),
        pytest.param("po", 30, "short", ["0/1", "Completed", "0", "20s"], id="a finished pod"),
        pytest.param("po", 130, "big", ["0/1", "Pending", "0", "2m10s"], id="a pending pod"),
        pytest.param("po", 215, "db-0", ["1/1", "Terminating", "0", "3m35s"], id="a deleted pod"),
        pytest.param("po", 245, "db-0", ["1/1", "Running", "0", "5s"], id="its namesake"),
        pytest.param("deploy", 100, "web", ["3/3", 3, 3, "100s"], id="a Deployment at rest"),
        pytest.param("deploy", 300, "web", ["3/3", 1, 3, "5m"], id="a Deployment mid-rollout"),
        pytest.param("sts", 100, "db", ["2/2", "100s"], id="a StatefulSet"),
        pytest.param("ds", 9, "agent", [2, 2, 2, 2, 2, "<none>", "9s"], id="a DaemonSet"),
        pytest.param("job", 70, "once", ["Running", "1/2", "70s", "70s"], id="a Job under way"),
        pytest.param("job", 180, "once", ["Complete", "2/2", "2m", "3m"], id="a finished Job"),
        pytest.param("pdb", 9, "db", ["1", "N/A", 1, "9s"], id="a budget"),
        pytest.param("podstream", 9, "ci", [2, 0, 0, 2, 0, "9s"], id="a stream"),
        pytest.param(
            "no", 300, "general-1", ["Ready,SchedulingDisabled", "<none>", "5m", ""], id="a cordon"
        ),
    ],
)
def test_kubectls_columns(result, kind, at, name, row):
    assert rows(result, kind, at, name=name) == [[name, *row]]


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0, "0s"), (119, "119s"), (120, "2m"), (599, "9m59s"), (601, "10m"), (10_860, "3h1m"),
     (30_000, "8h"), (176_400, "2d1h"), (700_000, "8d"), (63_200_000, "2y1d")],
)  # fmt: skip
def test_ages_are_written_as_kubectl_writes_them(seconds, text):
    assert short_duration(seconds) == text


def test_a_finished_pod_has_a_whole_status(result):
    (short,) = result.get("pods", 30, name="short")

    status = short["status"]
    assert (status["phase"], status["qosClass"]) == ("Succeeded", "Burstable")
    assert status["startTime"] == "2025-01-01T00:00:10Z"
    assert condition(short, "Ready")["reason"] == "PodCompleted"
    assert status["initContainerStatuses"][0]["state"]["terminated"]["exitCode"] == 0
    assert status["containerStatuses"][0]["state"]["terminated"] == {
        "exitCode": 0,
        "reason": "Completed",
        "startedAt": "2025-01-01T00:00:10Z",
        "finishedAt": "2025-01-01T00:00:30Z",
    }


def test_a_pending_pod_says_why(result):
    (big,) = result.get("pods", 5, "app=big")

    assert "nodeName" not in big["spec"]
    assert "2 Insufficient cpu" in condition(big, "PodScheduled")["message"]


def test_endpoints_are_the_ready_pods_on_the_named_port(result):
    (endpoints,) = result.get("ep")
    ready = [p for p in result.get("pods", selector="app=web") if p["status"]["phase"] == "Running"]

    (subset,) = endpoints["subsets"]
    assert subset["ports"] == [{"port": 8080, "protocol": "TCP"}]
    assert {each["ip"] for each in subset["addresses"]} == {p["status"]["podIP"] for p in ready}
    assert len(ready) == 3


def test_events_tell_what_happened_to_a_pod(result):
    events = result.page("events", about="default/pod/db-1")["items"]
    (db,) = result.get("pods", name="db-1")

    assert [each["reason"] for each in events] == ["Scheduled", "Pulled", "Created", "Started"]
    assert events[0]["message"] == f"Successfully assigned default/db-1 to {db['spec']['nodeName']}"
    assert events[0]["involvedObject"]["uid"] == db["metadata"]["uid"]


def test_repeats_of_an_event_are_aggregated(result):
    (early,) = result.event_rows(at=201, search="failed to pull")["items"]
    (late,) = result.event_rows(search="failed to pull")["items"]

    assert (early["count"], early["first_ms"]) == (1, 200_000)
    assert late["count"] > 1
    assert late["at_ms"] > late["first_ms"] == 200_000


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        pytest.param({"selector": "app in (db,big)"}, ["big", "db-0", "db-1"], id="by labels"),
        pytest.param({"search": "SHORT"}, ["short"], id="by name, in any case"),
        pytest.param({"search": "default/db"}, ["db-0", "db-1"], id="by namespace and name"),
        pytest.param({"search": "app=db"}, ["db-0", "db-1"], id="by the text of a label"),
        pytest.param({"state": "deleted"}, ["db-0"], id="a state reaches pods that are gone"),
        pytest.param({"workload": "default/podstream/ci"}, ["ci-0", "ci-1"], id="by workload"),
        pytest.param({"sort": "-cpu", "limit": 1}, ["big"], id="largest first"),
        pytest.param({"selector": "app=db", "offset": 1}, ["db-1"], id="from an offset"),
        pytest.param({"at": "9.999", "search": "short"}, [], id="before it is created"),
        pytest.param({"at": "10s", "search": "short"}, ["short"], id="an instant is inclusive"),
        pytest.param(
            {"selector": "statefulset.kubernetes.io/pod-name=db-1"}, ["db-1"], id="by its own label"
        ),
    ],
)
def test_a_page_of_pods(result, filters, found):
    assert names(result.page("pods", **filters)["items"]) == found
    assert [row["name"] for row in result.pod_rows(**filters)["items"]] == found


@pytest.mark.parametrize(
    ("kind", "options", "field", "message"),
    [
        pytest.param("podz", {}, "kind", "did you mean pods", id="an unknown kind"),
        pytest.param("pods", {"at": "soon"}, "at", "not a duration", id="a bad time"),
        pytest.param("pods", {"selector": "a b"}, "selector", "key=value", id="a bad selector"),
        pytest.param("pods", {"sort": "size"}, "sort", "use name, created", id="an unknown order"),
        pytest.param("nodes", {"state": "up"}, "state", "use booting", id="an unknown state"),
        pytest.param("pods", {"offset": -1}, "offset", "negative", id="a negative offset"),
    ],
)
def test_bad_arguments_are_named(result, kind, options, field, message):
    with pytest.raises(InvalidInput, match=message) as raised:
        result.page(kind, **options)

    assert raised.value.problems[0].field == field


@pytest.mark.parametrize(
    ("name", "at", "message"),
    [
        pytest.param("nobody", None, "no pod default/nobody", id="no such pod"),
        pytest.param("shop/big", None, "there is one in default", id="another namespace"),
        pytest.param("short", 5, "not created until 10s", id="too early"),
    ],
)
def test_a_pod_that_is_not_found(result, name, at, message):
    with pytest.raises(NotFound, match=message):
        result.story(name, at)


def test_changing_an_answer_changes_no_later_one(result):
    result.get("pods", name="big")[0]["metadata"]["labels"].clear()
    result.summary().to_dict()["pods"].clear()

    assert names(result.get("pods", selector="app=big")) == ["big"]
    assert result.summary().metric("pods.deleted") == 1


def test_a_story_runs_from_creation_to_the_end(result):
    story = result.story("db-0", at=100)

    assert [step["reason"] for step in story["steps"]] == [
        *("PodCreated", "Scheduled", "Pulled", "Created", "Started", "Ready"),
        *("Killing", "Terminating", "Gone"),
    ]
    assert (story["pod"]["state"], story["outcome"]) == ("running", "deleted")
    assert result.story("db-0")["pod"]["created_ms"] == 240_000
