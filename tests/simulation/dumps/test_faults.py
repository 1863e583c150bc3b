"""Pods that a dump shows as broken stay so, and so do their replacements."""

from copy import deepcopy

import pytest

import simulation
from simulation import Source, load, run
from simulation.change import Change
from simulation.loading import documents, export, freeze, thaw
from tests.support.documents import budget, names, pool, scenario, simulate, template
from tests.support.dumped_workloads import (
    FAULTS,
    INIT,
    ago,
    creating,
    deleted,
    dumped,
    live_node,
    pod_of,
    readiness,
    ready,
    ready_count,
    unready,
    workload,
)

NODES = [live_node(name) for name in ("n1", "n2", "n3")]
PROBED = {"readinessProbe": {"tcpSocket": {"port": 80}}}


def web(*statuses, kind="Deployment", **options):
    placed = [(f"n{n % 3 + 1}", each) for n, each in enumerate(statuses)]
    return workload(kind, "web", placed, **INIT, **options)


def after(dump, *events, **spec):
    events = [{"at": f"{10 * n + 1}m", **each} for n, each in enumerate(events)]
    return simulate(*dump, scenario(*events, until="1h", **spec))


def stuck(result):
    return {each["reason"]: each["text"] for each in result.summary().to_dict()["stuck"]}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_pod_counts_against_its_budget(fault):
    dump = [*NODES, *web(ready(), FAULTS[fault]), budget("web", minAvailable=1)]

    result = after(dump, {"drain": "node/n1"}, behaviors=[{"startup": "20s"}])

    assert readiness(result) == {"web-abc-0": True, "web-abc-1": False}
    assert "needs 1 healthy pod and has 1" in stuck(result)["DrainBlocked"]
    assert "ProgressDeadlineExceeded" not in stuck(result)


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_of_all_pods_lasts_until_the_image_changes(kind, fault):
    dump = [*NODES, *web(*[FAULTS[fault]] * 3, kind=kind)]
    container = "init" if "init" in fault else "main"
    mend = {"setImage": f"{kind}/web", "image": "mended:2", "container": container}
    again = {"delete": "pods", "selector": "app=web"}

    result = after(dump, again, {"restart": f"{kind}/web"}, mend, again)

    assert [ready_count(result, at) for at in ("10m", "20m", "1h")] == [0, 0, 3]


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
def test_one_broken_pod_among_healthy_ones_is_replaced_by_one(kind):
    dump = [*NODES, *web(ready(), FAULTS["crashing"], ready(), kind=kind)]
    again = {"delete": "pods", "selector": "app=web"}

    result = after(dump, again, again, {"restart": f"{kind}/web"})

    assert [ready_count(result, at) for at in ("10m", "20m", "1h")] == [2, 2, 3]


def test_more_replicas_are_broken_only_if_all_are():
    more = {"scale": "deployment/web", "replicas": 5}

    assert ready_count(after([*NODES, *web(ready(), unready())], more)) == 4
    assert ready_count(after([*NODES, *web(unready(), unready())], more)) == 0


@pytest.mark.parametrize(("fault", "healed"), [("crashing", 1), ("pulling", 0)])
def test_another_env_heals_a_crash_but_finds_no_image(fault, healed):
    main = {"name": "main", "env": [{"name": "MODE", "value": "safe"}]}
    patch = {"spec": {"template": {"spec": {"containers": [main]}}}}

    result = after([*NODES, *web(FAULTS[fault])], {"patch": "deployment/web", "with": patch})

    assert ready_count(result) == healed


def test_a_crash_loop_keeps_its_exit():
    assert (
        "exits with code 137 (OOMKilled)"
        in stuck(after([*NODES, *web(FAULTS["crashing"])]))["CrashLoopBackOff"]
    )


@pytest.mark.parametrize("fault", ["pulling", "crashing", "unready", "without its config"])
def test_a_bare_pod_is_healed_by_another_image(fault):
    bare = dumped("Pod", "one", spec=template("one", nodeName="n1")["spec"], status=FAULTS[fault])

    result = after([*NODES, bare], {"setImage": "pod/one", "image": "one:2"})

    assert [ready_count(result, at) for at in ("30s", "5m")] == [0, 1]


@pytest.mark.parametrize("node_ready", ["False", "Unknown"])
@pytest.mark.parametrize("status", [unready(), creating(), {"phase": "Pending"}])
def test_a_pod_is_not_blamed_for_its_dead_node(node_ready, status):
    dump = [live_node("n1", node_ready), *NODES[1:], *web(status)]

    assert [ready_count(after(dump), at) for at in ("4m", "1h")] == [0, 1]
    assert readiness(after(dump, {"recover": "node/n1"})) == {"web-abc-0": True}


def test_pods_that_one_node_cannot_create_start_elsewhere():
    both = [each for app in "ab" for each in workload("Deployment", app, [("n1", creating())])]

    result = after([*NODES, *both], {"drain": "node/n1"})

    assert [ready_count(result, at) for at in ("30s", "5m")] == [0, 2]


@pytest.mark.parametrize("state", [creating, unready])
@pytest.mark.parametrize(("age", "count"), [(2, 1), (600, 0)])
def test_a_pod_that_was_just_made_is_starting(state, age, count):
    delayed = {"readinessProbe": PROBED["readinessProbe"] | {"initialDelaySeconds": 5}}

    result = after([*NODES, *web(state(age=age), container=delayed)])

    assert ready_count(result) == count
    assumed = [each["name"] for each in result.summary().to_dict()["assumptions"]]
    assert assumed.count("starting pods") == count


@pytest.mark.parametrize(("took", "count"), [(0, 1), (20, 2)])
def test_a_new_pod_that_fails_its_probe_is_starting_only_if_others_were_as_slow(took, count):
    dump = web(ready(took=took), unready(age=2), container=PROBED)

    assert ready_count(after([*NODES, *dump])) == count


@pytest.mark.parametrize(("running_for", "count"), [(5, 0), (300, 1)])
def test_a_pod_that_is_ready_between_crashes_is_not_well(running_for, count):
    ended = {
        "exitCode": 1,
        "startedAt": ago(running_for + 320),
        "finishedAt": ago(running_for + 300),
    }
    main = {"restartCount": 9, "lastState": {"terminated": ended}}
    main["state"] = {"running": {"startedAt": ago(running_for)}}

    assert ready_count(after([*NODES, *web(ready(main=main))])) == count


def test_a_new_pod_of_a_broken_template_is_broken():
    assert ready_count(after([*NODES, *web(FAULTS["crashing"], creating(age=2))])) == 0


def test_a_cron_jobs_next_pods_cannot_pull_either():
    job, pod = workload("Job", "report", [("n1", FAULTS["pulling"])])
    cron = dumped(
        "CronJob", "report", spec={"schedule": "*/20 * * * *", "jobTemplate": {"spec": job["spec"]}}
    )
    job = dumped("Job", "report", cron, spec=job["spec"])

    pods = after([*NODES, cron, job, pod]).get("pods", at="50m")

    assert [each["status"]["phase"] for each in pods] == ["Pending"] * 3


def test_a_webhook_that_refuses_pods_goes_on_refusing_this_template():
    deployment, replica_set, pod = web(ready())
    deployment["spec"]["replicas"] = replica_set["spec"]["replicas"] = 2
    message = 'pods "web-abc-" is forbidden: serviceaccount "web" not found'
    failure = {"type": "ReplicaFailure", "status": "True", "reason": "FailedCreate"}
    replica_set["status"] = {"conditions": [failure | {"message": message}]}
    dump = [*NODES, deployment, replica_set, pod]

    assert 'serviceaccount "web" not found' in stuck(after(dump))["FailedCreate"]
    assert ready_count(after(dump, {"setImage": "deployment/web", "image": "web:2"})) == 2


COPIES = {
    "frozen": lambda loaded: thaw(freeze(loaded, b"key")),
    "exported": lambda loaded: load(Source("all.yaml", export(loaded).encode())),
    "changed": lambda loaded: Change(fields={"deployment/web:replicas": 3}).apply(loaded),
    "folded": lambda loaded: load(Source("all.yaml", export(loaded).encode()), fold_nodes=True),
}


@pytest.mark.parametrize("copy", COPIES)
def test_faults_outlast_each_copy_of_the_input(copy):
    env = {"env": [{"name": "PASSWORD", "value": "hunter2"}]}
    broken = workload("StatefulSet", "db", [("n1", creating(age=600))], container=env)
    dump = [*NODES, *web(ready(), unready(), creating(age=2)), *broken]
    again = scenario({"at": "5m", "delete": "pods", "selector": "app"}, until="1h")

    result = run(COPIES[copy](load(documents([*dump, again]))))

    assert [ready_count(result, at) for at in ("4m", "1h")] == [2, 2]


def test_faults_follow_their_pods_to_other_nodes():
    assert ready_count(after([pool(2), *web(ready(), unready(), ready())])) == 2


@pytest.mark.parametrize("fault", ["crashing", "pulling"])
def test_a_plan_finds_room_for_broken_pods_without_waiting_for_them(fault):
    broken = workload("Deployment", "db", [("n3", FAULTS[fault])] * 2, cpu="1500m")
    loaded = load([*NODES, *web(ready(), FAULTS[fault], cpu="1500m"), *broken])

    answers = [simulation.plan(loaded, survive=survive) for survive in (None, "node")]

    assert [each["count"] for each in answers] == [2, 3]
    assert [(each["object"], each["pods"]) for each in answers[0]["set_aside"]] == [
        ("default/deployment/db", 2),
        ("default/deployment/web", 1),
    ]


@pytest.mark.parametrize("phase", ["Running", "Failed"])
def test_a_finalizer_holds_a_drain_until_it_is_removed(phase):
    bare = dumped("Pod", "ci", spec=template("ci", nodeName="n1")["spec"], status={"phase": phase})
    dump, drain = [*NODES, deleted(bare, "example.com/cleanup")], {"drain": "node/n1"}
    release = {"patch": "pod/ci", "with": {"metadata": {"finalizers": None}}}

    assert "finalizer example.com/cleanup" in stuck(after(dump, drain))["DrainBlocked"]
    released = after(dump, drain, release)
    assert (stuck(released), names(released.get("pods"))) == ({}, [])


def test_a_stuck_finalizer_holds_the_pods_siblings_and_their_replacements():
    dump = web(ready())
    dump[-1]["metadata"]["finalizers"] = ["example.com/cleanup"]
    dump.append(deleted(pod_of(dump[1], "old", "n2", ready()), "example.com/cleanup"))
    again = {"delete": "pods", "selector": "app=web"}

    result = after([*NODES, *dump], again, again)

    assert sorted(readiness(result).values()) == [False, False, False, True]


def test_a_pod_within_its_grace_period_is_about_to_go():
    dump = web(ready())
    dump.append(deleted(pod_of(dump[1], "old", "n2", ready()), "example.com/cleanup", overdue=-20))

    assert names(after([*NODES, *dump]).get("pods")) == ["web-abc-0"]


def test_a_stateful_set_waits_for_its_pod_on_a_dead_node():
    stateful_set, pod = web(unready(), kind="StatefulSet")
    dump = [live_node("n1", "Unknown"), *NODES[1:], stateful_set, deleted(pod)]

    assert readiness(after(dump)) == {"web-0": False}
    assert readiness(after(dump, {"delete": "node/n1"})) == {"web-0": True}


@pytest.mark.parametrize(
    ("resize", "wants", "has", "held"),
    [
        ({"type": "PodResizePending", "reason": "Infeasible"}, 16, 1, "1"),
        ({"type": "PodResizePending", "reason": "Deferred"}, 3, 1, "3"),
        ({"type": "PodResizeInProgress"}, 1, 2, "2"),
    ],
)
def test_a_pod_that_is_being_resized_holds_what_the_scheduler_counts(resize, wants, has, held):
    def resized(spec):
        spec["containers"][0]["resources"] = {"requests": {"cpu": wants}, "limits": {"cpu": wants}}

    status = ready(main={"resources": {"requests": {"cpu": has}, "limits": {"cpu": has}}})
    status["conditions"].append(resize | {"status": "True"})

    result = after([*NODES, *web(status, admit=resized)], {"drain": "node/n1"})

    assert requests(result, "30s") == [held]
    assert requests(result, "1h") == ["100m"]


def requests(result, at):
    containers = (each["spec"]["containers"][0] for each in result.get("pods", at=at))
    return [str(each["resources"]["requests"]["cpu"]) for each in containers]


def test_a_budget_that_cannot_be_computed_allows_nothing_until_it_needs_no_count():
    operator = {"apiVersion": "example.com/v1", "kind": "WorkerSet", "metadata": {"name": "web"}}
    operator["spec"] = {"template": template("web")}
    pods = [pod_of(operator, f"web-{n}", f"n{n}", ready()) for n in (1, 2)]
    failed = {"type": "DisruptionAllowed", "status": "False", "reason": "SyncFailed"}
    dump = [*NODES, *pods, budget("web", maxUnavailable=1) | {"status": {"conditions": [failed]}}]
    drain = {"drain": "node/n1"}
    mend = {"patch": "pdb/web", "with": {"spec": {"maxUnavailable": None, "minAvailable": 1}}}

    assert "SyncFailed" in stuck(after(dump, drain))["DrainBlocked"]
    assert stuck(after(dump, drain, mend)) == {}
    assert stuck(after([*NODES, *pods, budget("web", maxUnavailable=1)], drain)) == {}


@pytest.mark.parametrize(("behaviors", "seconds"), [([], 45), ([{"startup": "10s"}], 10)])
def test_start_up_time_is_learned_unless_the_scenario_gives_it(behaviors, seconds):
    restarted = ready(took=900, main={"restartCount": 1})
    impatient = {"livenessProbe": {"tcpSocket": {"port": 80}}}
    dump = web(ready(took=45), ready(took=50), ready(took=3000), restarted, container=impatient)
    rollout = {"setImage": "deployment/web", "image": "web:2"}

    result = after(
        [*NODES, *dump], rollout, {"scale": "deployment/web", "replicas": 5}, behaviors=behaviors
    )

    assert [ready_count(result, f"{660 + seconds + late}s") for late in (-1, 0)] == [4, 5]


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
@pytest.mark.parametrize(("image", "count"), [("web:1", 0), ("web:2", 3)])
def test_a_manifest_over_the_dump_heals_only_if_it_changes_the_template(kind, image, count):
    dump = web(*[FAULTS["crashing"]] * 3, kind=kind)
    manifest = deepcopy(dump[0]) | {"metadata": {"name": "web"}}
    manifest.pop("status", None)
    manifest["spec"]["template"]["spec"]["containers"][0]["image"] = image

    result = after([*NODES, *dump, manifest], {"delete": "pods", "selector": "app=web"})

    assert ready_count(result) == count
