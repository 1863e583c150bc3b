import pytest

from tests.support.documents import pod, pool, scenario, simulate
from tests.support.pod_status import assert_course, containers, events, glance, pod_at

READY, UNREADY, BACKING_OFF = "Running ready", "Running running", "Running CrashLoopBackOff"


def run(behavior, *events, **options):
    settings = scenario(*events, behaviors=[behavior] if behavior else [], until="2h")
    return simulate(pool(), pod("p", **options), settings)


def probe(**timing):
    return {"httpGet": {"path": "/", "port": 80}, **timing}


@pytest.mark.parametrize(
    ("policy", "exit_code", "outcome"),
    [
        pytest.param("Always", 0, BACKING_OFF, id="Always restarts after success"),
        pytest.param("Always", 1, BACKING_OFF, id="and after failure"),
        pytest.param("OnFailure", 0, "Succeeded Completed", id="OnFailure ends at success"),
        pytest.param("OnFailure", 1, BACKING_OFF, id="and restarts after failure"),
        pytest.param("Never", 1, "Failed Error", id="Never ends at failure"),
        pytest.param(None, 1, "Failed Error", id="a bare pod with no policy ends at its exit"),
    ],
)
def test_restart_policies(policy, exit_code, outcome):
    written = {"restartPolicy": policy} if policy else {}

    result = run({"runtime": 5, "exitCode": exit_code}, **written)

    assert_course(result, "p", {0: READY, 5000: outcome})


@pytest.mark.parametrize(
    ("runtime_ms", "back_offs"),
    [
        pytest.param(1500, [10, 20, 40, 80, 160, *[300] * 8], id="it doubles up to five minutes"),
        pytest.param(599_999, [10, 20, 40], id="a run of just under ten minutes keeps it"),
        pytest.param(600_000, [10] * 6, id="a run of ten minutes resets it"),
    ],
)
def test_back_off(runtime_ms, back_offs):
    result = run({"runtime": f"{runtime_ms}ms", "exitCode": 1}, restartPolicy="Always")

    course, at_ms = {}, 0
    for seconds in back_offs:
        course |= {at_ms: READY, at_ms + runtime_ms: BACKING_OFF}
        at_ms += runtime_ms + seconds * 1000
    assert_course(result, "p", course | {at_ms: READY})
    assert containers(pod_at(result, "p", at_ms))[0]["restartCount"] == len(back_offs)


def test_a_crash_loop_shows_its_last_state_and_its_wait():
    result = run({"runtime": 5, "exitCode": 7}, restartPolicy="Always")

    (main,) = containers(pod_at(result, "p", 120_000))
    last = main["lastState"]["terminated"]
    assert (main["restartCount"], main["ready"], last["exitCode"]) == (3, False, 7)
    assert (last["startedAt"], last["finishedAt"]) == (
        "2025-01-01T00:01:25Z",
        "2025-01-01T00:01:30Z",
    )
    message = main["state"]["waiting"]["message"]
    assert message.startswith("back-off 1m20s restarting failed container=main pod=p_default(")
    assert "BackOff" in dict(events(result, "p"))


@pytest.mark.parametrize(
    ("container", "behavior", "course"),
    [
        pytest.param({}, {"startup": 12}, {0: UNREADY, 12_000: READY}, id="startup with no probe"),
        pytest.param({"readinessProbe": probe()}, {}, {0: READY}, id="a probe that passes at once"),
        pytest.param(
            {"readinessProbe": {"exec": {"command": ["ok"]}, "initialDelaySeconds": 7}},
            {},
            {0: UNREADY, 7000: READY},
            id="the first probe waits for its initial delay",
        ),
        pytest.param(
            {"readinessProbe": {"tcpSocket": {"port": 80}, "initialDelaySeconds": 5}},
            {"startup": 16},
            {0: UNREADY, 25_000: READY},
            id="readiness comes with the first probe after startup",
        ),
        pytest.param(
            {"readinessProbe": probe(successThreshold=3)},
            {"startup": 10},
            {0: UNREADY, 30_000: READY},
            id="it takes successThreshold passes",
        ),
        pytest.param(
            {"readinessProbe": probe(periodSeconds=5, failureThreshold=2)},
            {"unhealthyAfter": 61},
            {0: READY, 70_000: UNREADY, 7_200_000: UNREADY},
            id="a failed readiness probe restarts nothing",
        ),
        pytest.param(
            {"readinessProbe": probe()},
            {"startup": "never"},
            {0: UNREADY, 7_200_000: UNREADY},
            id="an application that never starts is never ready",
        ),
        pytest.param(
            {"lifecycle": {"postStart": {"sleep": {"seconds": 4}}}},
            {},
            {0: UNREADY, 4000: READY},
            id="postStart delays readiness",
        ),
        pytest.param(
            {"livenessProbe": probe()},
            {"unhealthyAfter": 60},
            {0: READY, 110_000: BACKING_OFF, 120_000: READY},
            id="a failed liveness probe kills it, with its grace period",
        ),
        pytest.param(
            {"livenessProbe": probe(terminationGracePeriodSeconds=2)},
            {"unhealthyAfter": 60},
            {0: READY, 82_000: BACKING_OFF},
            id="or with the probe's",
        ),
        pytest.param(
            {"livenessProbe": probe()},
            {"startup": 21, "shutdown": 0},
            {0: UNREADY, 20_000: BACKING_OFF, 30_000: UNREADY, 50_000: BACKING_OFF},
            id="an impatient liveness probe never lets it start",
        ),
        pytest.param(
            {"livenessProbe": probe()},
            {"startup": 20, "shutdown": 0},
            {0: UNREADY, 20_000: READY, 7_200_000: READY},
            id="passing the last allowed probe is enough",
        ),
        pytest.param(
            {"livenessProbe": probe(), "startupProbe": probe(failureThreshold=30)},
            {"startup": 95},
            {0: UNREADY, 100_000: READY, 7_200_000: READY},
            id="a startup probe holds the others back",
        ),
        pytest.param(
            {"startupProbe": probe(failureThreshold=6)},
            {"startup": "never", "shutdown": 1},
            {0: UNREADY, 51_000: BACKING_OFF},
            id="and kills it when it runs out",
        ),
    ],
)
def test_probes(container, behavior, course):
    assert_course(run(behavior, container=container), "p", course)


@pytest.mark.parametrize(
    ("behavior", "exit_code", "signal"),
    [
        pytest.param({}, 137, 9, id="killed at the end of its grace period"),
        pytest.param({"shutdown": 1}, 143, 15, id="stopped in time"),
    ],
)
def test_a_liveness_kill_is_told(behavior, exit_code, signal):
    options = {"container": {"livenessProbe": probe()}, "restartPolicy": "Never"}

    result = run({"unhealthyAfter": 60, **behavior}, **options)

    ended = containers(pod_at(result, "p"))[0]["state"]["terminated"]
    assert (glance(result, "p"), ended["exitCode"], ended["signal"]) == (
        "Failed Error",
        exit_code,
        signal,
    )
    told = dict(events(result, "p"))
    assert told["Unhealthy"].startswith("Liveness probe failed")
    assert told["Killing"] == "Container main failed liveness probe, will be restarted"


def test_a_container_has_started_only_once_its_startup_probe_has_passed():
    result = run({"startup": 15}, container={"startupProbe": probe()})

    started = [containers(pod_at(result, "p", at_ms))[0]["started"] for at_ms in (19_999, 20_000)]
    assert started == [False, True]
