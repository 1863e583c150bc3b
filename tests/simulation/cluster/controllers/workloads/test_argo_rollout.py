import json

import pytest

import simulation
from simulation.cluster.controllers.workloads.argo.sizes import by_pods
from simulation.cluster.controllers.workloads.deployment_sizes import RollingLimits
from simulation.loading import describe, export, freeze, thaw
from simulation.model.objects import merge_patch
from tests.support.documents import budget, deployment, document, pool, scenario, simulate

KEY = "default/rollout/web"
HASH = "rollouts-pod-template-hash"
RELEASE = {"at": "1m", "setImage": "rollout/web", "image": "web:2"}
STEPS = [{"setWeight": 20}, {"pause": {"duration": "10m"}}, {"setWeight": 60}, {"pause": {}}]


def rollout(replicas=10, strategy=None, spec=None, **options):
    made = deployment("web", replicas, **options)
    spec = {"strategy": strategy or {"canary": {"steps": STEPS}}, **(spec or {})}
    type_meta = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"}
    return (
        made
        | type_meta
        | {"spec": merge_patch(made["spec"], spec) | {"strategy": spec["strategy"]}}
    )


def service(name):
    return document("v1", "Service", name, spec={"selector": {"app": "web"}})


def status_patch(at, **status):
    return {"at": at, "patch": "rollout/web", "with": {"status": status}}


def versions(result, at=None):
    """How many pods of web:1, and of web:2, are not terminating."""
    pods = [
        each for each in result.get("pods", at=at) if "deletionTimestamp" not in each["metadata"]
    ]
    images = [each["spec"]["containers"][0]["image"] for each in pods]
    return images.count("web:1"), images.count("web:2")


def status(result, at=None):
    return result.get("rollouts", at=at)[0]["status"]


@pytest.mark.parametrize(
    ("replicas", "surge", "weight", "split"),
    [
        (10, 3, 20, (2, 8)),
        (10, 1, 5, (1, 10)),
        (10, 0, 5, (1, 9)),
        (10, 0, 96, (9, 1)),
        (3, 0, 50, (2, 1)),
        (3, 1, 50, (2, 2)),
        (1, 1, 5, (1, 1)),
        (1, 1, 95, (1, 1)),
        (1, 0, 5, (0, 1)),
        (4, 1, 100, (4, 0)),
    ],
)
def test_pods_come_as_near_to_the_weight_as_they_can(replicas, surge, weight, split):
    assert by_pods(RollingLimits(replicas, surge, 1), weight) == split


def test_a_canary_follows_its_steps_and_stops_at_a_pause_without_end():
    result = simulate(pool(), rollout(), scenario(RELEASE))

    seen = [versions(result, at) for at in ("30s", "2m", "10m", "12m", None)]
    assert seen == [(10, 0), (8, 2), (8, 2), (4, 6), (4, 6)]
    assert (status(result)["phase"], status(result)["currentStepIndex"]) == ("Paused", 3)
    summary = result.summary().to_dict()
    assert [(each["object"], each["reason"]) for each in summary["stuck"]] == [
        (KEY, "RolloutPaused")
    ]
    assert summary["workloads"][KEY]["ready_final"] == 10
    assert summary["complete"]


@pytest.mark.parametrize(
    ("patch", "final", "phase"),
    [
        ({"pauseConditions": []}, (0, 10), "Healthy"),
        ({"promoteFull": True}, (0, 10), "Healthy"),
        ({"abort": True}, (10, 0), "Degraded"),
    ],
)
def test_a_patch_of_the_status_promotes_or_aborts(patch, final, phase):
    result = simulate(pool(), rollout(), scenario(RELEASE, status_patch("20m", **patch)))

    assert (versions(result), status(result)["phase"]) == (final, phase)
    assert status(result)["updatedReplicas"] == final[1]


def test_a_run_waits_for_a_long_pause_and_the_deadline_does_not():
    steps = [{"setWeight": 50}, {"pause": {"duration": "5h"}}]

    result = simulate(pool(), rollout(4, {"canary": {"steps": steps}}), scenario(RELEASE))

    summary = result.summary().to_dict()
    assert (versions(result, "5h"), versions(result), summary["stuck"]) == ((2, 2), (0, 4), [])
    assert [each["ended_seconds"] for each in summary["operations"]] == [5 * 3600 + 60]


@pytest.mark.parametrize(("aborts", "final"), [(False, (8, 2)), (True, (10, 0))])
def test_a_canary_that_fits_nowhere_times_out(aborts, final):
    spec = {"progressDeadlineAbort": aborts}
    large = rollout(spec=spec, at="1m", cpu=64, container={"image": "web:2"})

    result = simulate(pool(), rollout(spec=spec), large)

    assert (versions(result), status(result)["phase"]) == (final, "Degraded")
    assert status(result, "5m")["currentStepIndex"] == 0


def test_a_return_to_the_stable_template_skips_the_steps():
    back = RELEASE | {"at": "5m", "image": "web:1"}

    result = simulate(pool(), rollout(), scenario(RELEASE, back))

    assert (versions(result, "6m"), status(result, "6m")["phase"]) == ((10, 0), "Healthy")


def test_scaling_during_a_pause_keeps_the_weight():
    scale = {"at": "5m", "scale": "rollout/web", "replicas": 5}

    assert versions(simulate(pool(), rollout(), scenario(RELEASE, scale)), "6m") == (4, 1)


def test_blue_green_runs_both_and_switches_its_service_at_once():
    strategy = {"activeService": "live", "previewService": "preview"}
    strategy |= {"previewReplicaCount": 1, "autoPromotionSeconds": 120}
    services = map(service, ("live", "preview"))

    result = simulate(pool(), *services, rollout(4, {"blueGreen": strategy}), scenario(RELEASE))

    def served(at):
        return [len(each["subsets"][0]["addresses"]) for each in result.get("endpoints", at=at)]

    assert [versions(result, at) for at in ("2m", "3m10s", "3m40s")] == [(4, 1), (4, 4), (0, 4)]
    assert (served("2m"), served("3m10s")) == ([4, 1], [4, 4])
    assert status(result, "3m10s")["phase"] == "Healthy"


def test_behind_a_router_the_stable_pods_stay_and_what_is_left_out_is_missing():
    steps = [{"setWeight": 25}, {"analysis": {"templates": []}}, {"pause": {"duration": 600}}]
    routing = {"plugins": {"mesh": {"login": "hunter2"}}}
    documents = [pool(), rollout(strategy={"canary": {"steps": steps, "trafficRouting": routing}})]

    result = simulate(*documents, scenario(RELEASE))

    assert [versions(result, at) for at in ("2m", "11m10s", "12m")] == [(10, 3), (10, 10), (0, 10)]
    texts = " ".join(each["text"] for each in result.summary().to_dict()["missing"])
    assert "analysis" in texts
    assert "traffic routing" in texts
    assert simulate(*documents).summary().to_dict()["complete"], "no update meets them"
    assert "hunter2" not in export(simulation.load(documents))


@pytest.mark.parametrize("release", ["deployment/web", "rollout/web"])
def test_a_workload_ref_lends_its_template_and_is_scaled_down(release):
    reference = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {
        "template": None,
        "selector": None,
        "workloadRef": reference | {"scaleDown": "onsuccess"},
    }
    documents = [pool(), rollout(spec=spec), deployment("web", 2)]
    loaded = thaw(freeze(simulation.load([*documents, scenario(RELEASE | {"setImage": release})])))

    result = simulation.run(loaded)

    assert (versions(result, "50s"), versions(result, "2m")) == ((10, 0), (8, 2))
    assert describe(loaded)["totals"]["requested"]["cpu"] == 1200


def test_a_workload_ref_to_nothing_is_stuck():
    spec = {"template": None, "workloadRef": {"kind": "Deployment", "name": "gone"}}

    summary = simulate(pool(), rollout(spec=spec)).summary().to_dict()

    assert (summary["pods"]["total"], summary["stuck"][0]["reason"]) == (0, "InvalidSpec")


def owned(manifest, kind, name, api_version):
    owner = {"apiVersion": api_version, "kind": kind, "name": name, "controller": True}
    return merge_patch(manifest, {"metadata": {"uid": "u", "ownerReferences": [owner]}})


def dump(sizes, *, with_sets=True, **status):
    """The last of `sizes` is the present revision. Argo has added a label to each."""
    written = rollout(container={"image": f"web:{len(sizes)}"})
    annotations = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(written)}
    status |= {"stableRS": "v1", "currentPodHash": f"v{len(sizes)}"}
    live = {"metadata": {"uid": "u", "annotations": annotations}, "status": status}
    objects = [pool(), merge_patch(written, live)]
    for number, size in enumerate(sizes, start=1):
        made = deployment("web", size, container={"image": f"web:{number}"})
        labels = {"app": "web", HASH: f"v{number}", "role": f"v{number}"}
        made["spec"]["template"]["metadata"]["labels"] = made["metadata"]["labels"] = labels
        made["spec"]["selector"]["matchLabels"][HASH] = f"v{number}"
        made["kind"], made["metadata"]["name"] = "ReplicaSet", f"web-v{number}"
        objects += [owned(made, "Rollout", "web", "argoproj.io/v1alpha1")] * with_sets
        for index in range(size):
            spec = made["spec"]["template"]["spec"] | {"nodeName": "general-0"}
            pod = document("v1", "Pod", f"web-v{number}-{index}", labels=labels, spec=spec)
            pod["status"] = {"phase": "Running"}
            objects.append(owned(pod, "ReplicaSet", f"web-v{number}", "apps/v1"))
    return objects, written


@pytest.mark.parametrize("with_sets", [True, False])
@pytest.mark.parametrize(("sizes", "step"), [((10,), 4), ((4, 6), 3)])
def test_a_dump_stays_as_it_is_under_its_own_manifest(sizes, step, with_sets):
    objects, written = dump(sizes, with_sets=with_sets, currentStepIndex=step)

    result = simulate(*objects, written, until="1d")

    assert result.summary().to_dict()["pods"]["total"] == 10
    assert versions(result) == (*sizes, 0)[:2]


def test_a_new_manifest_over_a_dump_takes_the_steps():
    objects, _ = dump((10,), currentStepIndex=4)

    assert versions(simulate(*objects, rollout(container={"image": "web:2"})), "1m") == (8, 2)


def test_an_autoscaler_scales_it_and_a_budget_counts_all_its_sets():
    target = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "name": "web"}
    spec = {"scaleTargetRef": target, "minReplicas": 10, "maxReplicas": 20}
    autoscaler = document("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec)

    result = simulate(
        pool(), rollout(2), autoscaler, budget("web", maxUnavailable=1), scenario(RELEASE)
    )

    counts = result.get("pdb", at="5m")[0]["status"]
    assert (counts["desiredHealthy"], counts["disruptionsAllowed"]) == (9, 1)


def test_a_plan_counts_its_pods():
    assert simulation.plan(simulation.load([pool(), rollout(cpu=2)]))["count"] == 5
