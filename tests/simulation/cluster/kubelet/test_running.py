import pytest
import yaml

from tests.support.documents import deployment, document, pod, pool, scenario, simulate, template
from tests.support.pod_status import assert_course, containers, events, glance, pod_at

SIDECAR = {"name": "proxy", "image": "proxy:1", "restartPolicy": "Always"}
INIT = {"name": "migrate", "image": "migrate:1"}


def phased(name, *phases, **options):
    made = pod(name, **options)
    listed = [{"seconds": seconds, "resourceUsage": usage} for seconds, usage in phases]
    made["metadata"]["annotations"] = {"simSpec": yaml.safe_dump(listed)}
    return made


def behave(*behaviors, until="1h"):
    return scenario(behaviors=list(behaviors), until=until)


@pytest.mark.parametrize(
    ("made", "behaviors", "course"),
    [
        pytest.param(
            pod("p", at="5s", runtime="1500ms"),
            [],
            {0: "gone", 5000: "Running ready", 6500: "Succeeded Completed"},
            id="it runs from its binding until its runtime has passed",
        ),
        pytest.param(
            pod("p", runtime=0), [], {0: "Succeeded Completed"}, id="no runtime at all ends at once"
        ),
        pytest.param(
            phased("p", (10, {"cpu": 1}), (20, {"cpu": 2})),
            [],
            {0: "Running ready", 30_000: "Succeeded Completed"},
            id="it runs for the sum of its phases",
        ),
        pytest.param(
            pod("p"),
            [{"selector": "app=p", "runtime": 10, "exitCode": 3}],
            {0: "Running ready", 10_000: "Failed Error"},
            id="behaviors give a runtime and an exit code",
        ),
        pytest.param(
            pod("p"),
            [{"runtime": 10, "exitCode": 3}, {"image": "p:1", "runtime": 20}],
            {0: "Running ready", 20_000: "Failed Error"},
            id="a later behavior wins field by field",
        ),
        pytest.param(
            pod("p", runtime=5),
            [{"runtime": 10}],
            {0: "Running ready", 5000: "Succeeded Completed"},
            id="the annotation comes before behaviors",
        ),
        pytest.param(
            pod("p", runtime=60, activeDeadlineSeconds=20),
            [],
            {0: "Running ready", 20_000: "Failed DeadlineExceeded"},
            id="it fails at its deadline",
        ),
        pytest.param(
            pod("p", runtime=20, activeDeadlineSeconds=20),
            [],
            {0: "Running ready", 20_000: "Succeeded Completed"},
            id="an exit at the very deadline is in time",
        ),
        pytest.param(
            pod("p", runtime=10, initContainers=[INIT]),
            [{"image": "migrate:1", "runtime": 30}],
            {
                0: "Pending running PodInitializing",
                30_000: "Running ready",
                40_000: "Succeeded Completed Completed",
            },
            id="an init container runs first",
        ),
        pytest.param(
            pod("p", runtime=10, initContainers=[INIT | {"image": "p:1"}]),
            [{"image": "p:1", "exitCode": 1}],
            {0: "Running ready", 10_000: "Failed Completed Error"},
            id="an init container with the application's image does not act as the application",
        ),
        pytest.param(
            pod("p", initContainers=[INIT], restartPolicy="Never"),
            [{"image": "migrate:1", "runtime": 5, "exitCode": 1}],
            {0: "Pending running PodInitializing", 5000: "Failed Error PodInitializing"},
            id="a failed init container fails a pod that never restarts",
        ),
        pytest.param(
            pod("p", initContainers=[INIT]),
            [{"image": "migrate:1", "runtime": 5, "exitCode": 1}],
            {
                0: "Pending running PodInitializing",
                5000: "Pending CrashLoopBackOff PodInitializing",
                15_000: "Pending running PodInitializing",
            },
            id="otherwise it is tried again",
        ),
        pytest.param(
            pod(
                "p",
                runtime=10,
                initContainers=[SIDECAR | {"startupProbe": {"exec": {"command": ["ok"]}}}],
            ),
            [{"image": "proxy:1", "startup": 15}],
            {
                0: "Pending running PodInitializing",
                20_000: "Running ready",
                30_000: "Succeeded Completed Completed",
            },
            id="a sidecar must have started before the application, and ends with it",
        ),
        pytest.param(
            pod("p", runtime=60, initContainers=[SIDECAR], restartPolicy="Never"),
            [{"image": "proxy:1", "runtime": 30, "exitCode": 1}],
            {
                0: "Running ready",
                30_000: "Running CrashLoopBackOff running",
                40_000: "Running ready",
                60_000: "Succeeded Completed Completed",
            },
            id="a sidecar restarts whatever the pod's policy",
        ),
    ],
)
def test_course(made, behaviors, course):
    assert_course(simulate(pool(), made, behave(*behaviors)), "p", course)


@pytest.mark.parametrize(
    ("at_ms", "usage"),
    [
        pytest.param(0, {"cpu": "1", "memory": "1Gi"}, id="the first phase begins at the start"),
        pytest.param(9999, {"cpu": "1", "memory": "1Gi"}, id="its last instant"),
        pytest.param(10_000, {"cpu": "2"}, id="the second begins, capped at the CPU limit"),
        pytest.param(29_999, {"cpu": "2"}, id="the last instant of the second"),
        pytest.param(30_000, {"cpu": "50m"}, id="usage may be below the request"),
    ],
)
def test_usage_is_that_of_the_current_phase(at_ms, usage):
    phases = (10, {"cpu": 1, "memory": "1Gi"}), (20, {"cpu": 3}), (5, {"cpu": "50m"})
    resources = {"requests": {"cpu": "100m"}, "limits": {"cpu": 2}}
    result = simulate(pool(), phased("p", *phases, container={"resources": resources}))

    metrics = result.pod_metrics("p", f"{at_ms}ms")

    assert metrics["usage"] == usage
    assert (metrics["request"], metrics["limit"]) == ({"cpu": "100m"}, {"cpu": "2"})
    assert (metrics["executed_seconds"], metrics["status"]) == (at_ms / 1000, "Ok")


def test_a_finished_pod_has_a_whole_status_and_its_events():
    result = simulate(pool(), pod("p", at=5, runtime=60), behave({"exitCode": 2}))

    status = pod_at(result, "p")["status"]
    terminated = status["containerStatuses"][0]["state"]["terminated"]
    assert (status["qosClass"], status["startTime"]) == ("Burstable", "2025-01-01T00:00:05Z")
    assert (terminated["exitCode"], terminated["reason"]) == (2, "Error")
    assert terminated["startedAt"] == "2025-01-01T00:00:05Z"
    assert terminated["finishedAt"] == "2025-01-01T00:01:05Z"
    reasons = [reason for reason, _ in events(result, "p")]
    assert reasons == ["Scheduled", "Pulled", "Created", "Started"]


def test_an_image_names_one_container_of_several():
    made = deployment("web")
    made["spec"]["template"]["spec"]["containers"].append({"name": "logs", "image": "logs:1"})
    result = simulate(pool(), made, behave({"image": "web:1", "runtime": 5, "exitCode": 1}))

    (shown,) = result.get("pods", at=16)
    assert [each["restartCount"] for each in containers(shown)] == [1, 0]
    assert glance(result, shown["metadata"]["name"], 5000) == "Running CrashLoopBackOff running"


def test_a_run_without_until_waits_for_a_long_pull_and_a_long_exit():
    slow = scenario(images=[{"name": "p:1", "pullTime": "2h"}])

    result = simulate(pool(), pod("p", runtime="3h"), slow)

    assert (glance(result, "p"), result.end_ms) == ("Succeeded Completed", 5 * 3_600_000)


def test_a_job_without_a_runtime_runs_for_a_minute_with_a_warning():
    spec = {"template": template("j", restartPolicy="Never")}
    result = simulate(pool(), document("batch/v1", "Job", "j", spec=spec))

    (shown,) = result.get("pods")
    course = {0: "Running ready", 60_000: "Succeeded Completed"}
    assert_course(result, shown["metadata"]["name"], course)
    (warning,) = result.summary().to_dict()["warnings"]
    assert warning.startswith("default/job/j has no runtime")


@pytest.mark.parametrize(
    ("behavior", "warning"),
    [
        pytest.param({"image": "q:1", "runtime": 5}, "(image q:1) matched no pod", id="unused"),
        pytest.param({"exitCode": 1}, "an exitCode but no runtime", id="it would never exit"),
        pytest.param({"unhealthyAfter": 5}, "no liveness or readiness probe", id="no probe"),
        pytest.param({"usage": {"ephemeral-storage": "1Gi"}}, "eviction for disk", id="disk"),
    ],
)
def test_a_behavior_that_can_have_no_effect_is_named(behavior, warning):
    (found,) = simulate(pool(), pod("p"), behave(behavior)).summary().to_dict()["warnings"]

    assert warning in found


@pytest.mark.parametrize("behaviors", [[], [{"usage": {"cpu": 1}}]], ids=["plain", "with usage"])
def test_nothing_starts_or_exits_on_a_failed_node(behaviors):
    outage = {"at": 10, "fail": "node/general-0"}, {"at": 100, "recover": "node/general-0"}
    pods = pod("ends", runtime=20), pod("stays"), pod("late", at=20, runtime=5)

    result = simulate(pool(), *pods, scenario(*outage, behaviors=behaviors))

    lost = {0: "Running ready", 60_000: "Running running"}
    assert_course(result, "ends", lost | {100_000: "Succeeded Completed"})
    assert_course(result, "stays", lost | {100_000: "Running ready"})
    waiting = {20_000: "Pending ContainerCreating", 100_000: "Running ready"}
    assert_course(result, "late", waiting | {105_000: "Succeeded Completed"})


def test_a_pod_waits_for_an_address_until_one_is_released():
    pods = pod("a", runtime=30), pod("b"), pod("c"), pod("host", hostNetwork=True)

    result = simulate(pool(), *pods, scenario(podSubnet="10.1.0.0/30"))

    assert_course(result, "c", {0: "Pending ContainerCreating", 30_000: "Running ready"})
    assert glance(result, "host", 0) == "Running ready"
    assert pod_at(result, "c")["status"]["podIP"] == pod_at(result, "a", 0)["status"]["podIP"]
    complaint = dict(events(result, "c"))["FailedCreatePodSandBox"]
    assert "no IP addresses available in range 10.1.0.0/30" in complaint
