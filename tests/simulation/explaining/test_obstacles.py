import pytest

import simulation
from simulation.explaining.unfit import unfit_pods
from tests.support.documents import (
    deployment,
    document,
    pod,
    pool,
    scenario,
    simulate,
    stream,
    template,
)
from tests.support.scheduling import REQUIRED, spread, term

TAINT = {"taints": ["x=y:NoSchedule"]}
WANTED = {"labels": {"t": "c"}}


def details(view, node):
    return [each["detail"] for each in view["obstacles"][node]]


@pytest.mark.parametrize("scheduler", ["default", "bin-packing"])
def test_every_obstacle_is_listed_beside_the_first_filter_s(scheduler):
    documents = pool(name="a", **TAINT), pool(name="c", cpu=1, **WANTED)
    result = simulate(*documents, pod("p", cpu=2, nodeSelector={"t": "c"}), scheduler=scheduler)

    view = result.explain("p").to_dict()

    assert list(view["obstacles"]) == list(view["rejected"]) == ["c-0", "a-0"]
    assert details(view, "a-0") == [
        "it does not tolerate x=y:NoSchedule",
        "needs t=c (it has no such label)",
    ]
    assert view["rejected"]["a-0"] == ["node(s) had untolerated taint(s)"]
    assert (len(view["reasons"]), len(view["obstacle_counts"])) == (2, 3)
    assert "1 Insufficient cpu, 1 node(s) had untolerated taint(s)." in view["message"]
    assert "needs t=c" in str(result.explain("p"))
    assert list(result.explain("p").to_dict(limit=1)["obstacles"]) == ["c-0"]


def test_a_filter_that_stops_at_its_first_reason_shows_the_rest():
    away = {"podAntiAffinity": {REQUIRED: [term("db"), term("log")]}}
    rules = {
        "affinity": {"podAffinity": {REQUIRED: [term("web")]}, **away},
        "topologySpreadConstraints": [spread("p")[0] | {"topologyKey": key} for key in "xy"],
    }
    barring = {"podAntiAffinity": {REQUIRED: [term("p")]}}

    view = simulate(pool(), pod("db", affinity=barring), pod("log"), pod("p", **rules)).explain("p")

    assert [text.split(", shares")[0] for text in details(view.to_dict(), "general-0")] == [
        "it has no x label",
        "it has no y label",
        "no pod that it must be near shares this node's kubernetes.io/hostname",
        "default/db, which it must avoid",
        "default/log, which it must avoid",
        "default/db, which bars it",
    ]
    assert view.to_dict()["details"] == {"general-0": ["it has no x label"]}


def test_a_missing_claim_does_not_hide_the_rest():
    volumes = [{"name": "v", "persistentVolumeClaim": {"claimName": "gone"}}]

    view = simulate(pool(), pod("p", cpu=9, volumes=volumes)).explain("p").to_dict()

    assert details(view, "general-0") == [
        'persistentvolumeclaim "gone" not found',
        "asks 9 cpu, 4 free of 4 in all",
    ]


def test_a_selector_does_not_hide_the_affinity():
    terms = [{"matchExpressions": [{"key": "z", "operator": "Exists"}]}]
    affinity = {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}

    result = simulate(pool(), pod("p", nodeSelector={"t": "c"}, affinity=affinity))

    assert result.explain("p").to_dict()["nearest_miss"]["text"] == (
        "needs t=c (it has no such label) and z (it has no such label)"
    )


@pytest.mark.parametrize(
    ("far", "near"),
    [
        ({"taints": ["a:NoSchedule", "b:NoSchedule"], **WANTED}, TAINT | WANTED),
        ({"cpu": 1}, {}),
        ({"cpu": 1, **WANTED}, {"cpu": "1500m", **WANTED}),
    ],
    ids=["fewer taints", "fewer rules", "less lacking"],
)
def test_the_nearest_miss_has_the_least_to_mend(far, near):
    pools = pool(name="far", **far), pool(name="near", **near)

    view = simulate(*pools, pod("p", cpu=2, nodeSelector={"t": "c"})).explain("p").to_dict()

    assert view["nearest_miss"]["node"] == "near-0"


def test_a_cordon_is_one_obstacle():
    result = simulate(pool(), pod("p", at="1m"), scenario({"at": 0, "cordon": "node/general-0"}))

    assert details(result.explain("p").to_dict(), "general-0") == ["it is cordoned"]


def test_a_daemon_s_nearest_miss_is_its_own_node():
    hungry = {"resources": {"requests": {"cpu": 2, "memory": "2Gi"}}}
    spec = {"selector": {"matchLabels": {"app": "d"}}, "template": template("d", container=hungry)}
    daemons = document("apps/v1", "DaemonSet", "d", spec=spec)

    view = simulate(pool(), pool(name="tiny", cpu=1, memory="1Gi"), daemons).explain("ds/d")

    assert view.to_dict()["nearest_miss"]["node"] == "tiny-0"


def test_the_check_before_a_launch_lists_them_all_too():
    (unfit,) = unfit_pods(simulation.load([pool(cpu=1, **TAINT), pod("p", cpu=2)]))

    assert unfit["message"].endswith("2 cpu, of 1, and it does not tolerate x=y:NoSchedule")


@pytest.fixture(scope="module")
def shop():
    return simulate(
        pool(),
        deployment("db", 2, namespace="shop") | {"kind": "StatefulSet"},
        deployment("web", 5, cpu=1),
        deployment("late", at="5m"),
        *(deployment("twin", 0, namespace=each) for each in "ab"),
        document("v1", "ResourceQuota", "none", namespace="poor", spec={"hard": {"pods": 0}}),
        deployment("api", 2, namespace="poor"),
        pod("x", namespace="job"),
    )


def test_a_workload_is_explained_by_a_pod_that_waits(shop):
    view = shop.explain("deployment/web").to_dict()

    workload = view.pop("workload")
    assert (workload["key"], workload["pods"], workload["pending"]) == (
        "default/deployment/web",
        5,
        2,
    )
    assert "node" not in view
    assert view == shop.explain(view["pod"]).to_dict()


@pytest.mark.parametrize(
    ("target", "explained"),
    [
        ("shop/statefulset/db", "shop/db-1"),
        ("sts/db", "shop/db-1"),
        ("shop/pod/db-0", "shop/db-0"),
        ("job/x", "job/x"),
    ],
)
def test_what_a_name_stands_for(shop, target, explained):
    assert shop.explain(target).to_dict()["pod"] == explained


@pytest.mark.parametrize("target", ["podstream/ci", "cronjob/report", "job/once"])
def test_batch_workloads_are_explained_too(target):
    job = {"template": template("j", cpu=9, restartPolicy="Never")}
    nightly = {"schedule": "30 0 * * *", "jobTemplate": {"spec": job}}
    documents = [
        stream("ci", cpu=9, count=1),
        document("batch/v1", "Job", "once", spec=job),
        document("batch/v1", "CronJob", "report", spec=nightly),
    ]

    view = simulate(pool(), *documents, until="1h").explain(target).to_dict()

    assert (view["workload"]["key"], view["workload"]["pending"]) == (f"default/{target}", 1)


def test_a_workload_without_pods_says_what_refuses_them(shop):
    text = str(shop.explain("deploy/api"))

    assert "has no pods, and wants 2" in text
    assert "exceeded quota: none" in text


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("deploy/wbe", "Did you mean default/deployment/web"),
        ("shop/deploy/db-0", "has no shop/deploy/db-0"),
        ("deploy/twin", "write a/deployment/twin or b/deployment/twin"),
        ("deploy/late", "not created until 5m"),
        ("nodepool/general", "has no pods"),
    ],
)
def test_a_workload_that_is_not_there(shop, target, message):
    with pytest.raises(simulation.NotFound, match=message):
        shop.explain(target, "1m")


def test_a_workload_of_the_input_stands_for_a_new_pod():
    loaded = simulation.load([pool(), pool(name="big", cpu=8), deployment("web", cpu=6)])

    assert simulation.explain(loaded, "deploy/web").to_dict()["best"] == ["big-0"]
