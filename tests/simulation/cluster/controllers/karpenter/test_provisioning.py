"""The tables state outcomes that Karpenter's own provisioning and scheduling suites assert."""

import pytest

from tests.support.documents import deployment, document, pod, pool
from tests.support.karpenter import (
    ARCH,
    CAPACITY,
    HOST,
    POOL,
    TYPE,
    ZONE,
    affinity,
    cases,
    daemon_set,
    instance_type,
    labelled,
    need,
    node,
    node_affinity,
    node_pool,
    pending,
    run,
    running,
    said,
    spread,
    types,
)

GPU = "nvidia.com/gpu"
TAINT = {"key": "dedicated", "value": "db", "effect": "NoSchedule"}
TOLERATING = {"tolerations": [{"key": "dedicated", "operator": "Exists"}]}
PORT = {"container": {"ports": [{"containerPort": 80, "hostPort": 80}]}}
ARM = instance_type("arm", 4, 0.15, labels={ARCH: "arm64"})
GENERATIONS = [instance_type(f"g{n}", 2, n / 10, labels={"generation": str(n)}) for n in (4, 5, 6)]


def kept(name="default", *requirements, **spec):
    """Its nodes stay as they were launched."""
    return node_pool(name, *requirements, consolidateAfter="Never", **spec)


def web(replicas=1, cpu=1, **spec):
    return deployment("web", replicas, cpu=cpu, **spec)


def with_claim(zone=None, allowed=None):
    storage = {"provisioner": "disk.example.com", "volumeBindingMode": "WaitForFirstConsumer"}
    if allowed:
        storage["allowedTopologies"] = [
            {
                "matchLabelExpressions": [
                    {"key": "topology.disk.example.com/zone", "values": allowed}
                ]
            }
        ]
    spec = {"accessModes": ["ReadWriteOnce"], "storageClassName": "disk"}
    claim = spec | {"resources": {"requests": {"storage": "1Gi"}}}
    made = [document("storage.k8s.io/v1", "StorageClass", "disk", **storage)]
    if zone:
        terms = {"nodeSelectorTerms": [{"matchExpressions": [need(ZONE, "In", zone)]}]}
        volume = spec | {"capacity": {"storage": "1Gi"}, "nodeAffinity": {"required": terms}}
        made.append(document("v1", "PersistentVolume", "disk", spec=volume))
        claim["volumeName"] = "disk"
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    return [
        *made,
        document("v1", "PersistentVolumeClaim", "data", spec=claim),
        web(volumes=volumes),
    ]


# The input, the labels to look at, and what the nodes then have.
LAUNCHED = {
    "the cheapest type that holds the pod": ([kept(), web(cpu=3)], [TYPE], ["m"]),
    "pods of one batch share a node": ([kept(), web(7)], [TYPE], ["l"]),
    "a second node once the largest type is full": ([kept(), web(18)], [TYPE], ["s", "xl"]),
    "memory counts as CPU does": (
        [kept(), web(container={"resources": {"requests": {"memory": "20Gi"}}})],
        [TYPE],
        ["l"],
    ),
    "a type's pod limit counts": (
        [instance_type("few", 8, 0.1, pods=2), kept(), web(5, "10m")],
        [TYPE],
        ["few"] * 3,
    ),
    "an init container's request counts": (
        [
            kept(),
            web(
                initContainers=[{"name": "i", "image": "i", "resources": {"requests": {"cpu": 6}}}]
            ),
        ],
        [TYPE],
        ["l"],
    ),
    "a GPU pod gets a type with a GPU": (
        [
            *types(),
            instance_type("gpu", 4, 1, **{GPU: 1}),
            kept(),
            web(2, container={"resources": {"limits": {GPU: 1}}}),
        ],
        [TYPE],
        ["gpu", "gpu"],
    ),
    "no node while one that exists has room": ([kept(), node("n", "l"), web(3)], [HOST], ["n"]),
    "a node that is starting takes a later pod": (
        [kept(), web(), pod("late", at="20s", cpu=1)],
        [TYPE],
        ["s"],
    ),
    "the pool's zones bind": ([kept("p", need(ZONE, "In", "b")), web()], [ZONE], ["b"]),
    "NotIn rules zones out": ([kept("p", need(ZONE, "NotIn", "a", "b")), web()], [ZONE], ["c"]),
    "a pod's selector narrows the pool": ([kept(), web(nodeSelector={ZONE: "c"})], [ZONE], ["c"]),
    "pods that need different zones get a node each": (
        [kept(), *(pod(zone, nodeSelector={ZONE: zone}) for zone in "ab")],
        [ZONE],
        ["a", "b"],
    ),
    "Arm is chosen where it is cheaper": ([*types(), ARM, kept(), web(3)], [ARCH], ["arm64"]),
    "a pod can insist on an architecture": (
        [*types(), ARM, kept(), web(3, nodeSelector={ARCH: "amd64"})],
        [TYPE],
        ["m"],
    ),
    "a beta label means today's": (
        [*types(), ARM, kept(), web(nodeSelector={"beta.kubernetes.io/arch": "arm64"})],
        [TYPE],
        ["arm"],
    ),
    "spot where it is allowed": ([*types(0.4), kept(), web()], [CAPACITY], ["spot"]),
    "on demand where the pool says so": (
        [*types(0.4), kept("p", need(CAPACITY, "In", "on-demand")), web()],
        [CAPACITY],
        ["on-demand"],
    ),
    "Gt leaves out the bound": (
        [*GENERATIONS, kept("p", need("generation", "Gt", "4")), web()],
        [TYPE],
        ["g5"],
    ),
    "Gte takes in the bound": (
        [*GENERATIONS, kept("p", need("generation", "Gte", "6")), web()],
        [TYPE],
        ["g6"],
    ),
    "the template's labels go to the node": (
        [kept(labels={"team": "a"}), web(nodeSelector={"team": "a"})],
        ["team", POOL],
        ["a/default"],
    ),
    "a label that the pool leaves open takes the pod's value": (
        [kept("p", need("team", "Exists")), *(pod(n, nodeSelector={"team": n}) for n in "xy")],
        ["team"],
        ["x", "y"],
    ),
    "NotIn is met by a label that the pool lacks": (
        [kept(), web(**node_affinity(need("team", "NotIn", "a")))],
        [TYPE],
        ["s"],
    ),
    "the heaviest pool wins, whatever the price": (
        [kept("z"), kept("heavy", need(TYPE, "In", "l"), weight=10), web()],
        [POOL, TYPE],
        ["heavy/l"],
    ),
    "a lighter pool takes what the heavy one cannot": (
        [kept("light"), kept("heavy", need(TYPE, "In", "s"), weight=10), web(cpu=3)],
        [POOL],
        ["light"],
    ),
    "of equal weights the later name wins": ([kept("a"), kept("b"), web()], [POOL], ["b"]),
    "a pod can name its pool": (
        [kept("a"), kept("b", weight=50), web(nodeSelector={POOL: "a"})],
        [POOL],
        ["a"],
    ),
    "a pool at its limit passes the rest on": (
        [kept("rest"), kept("first", weight=10, limits={"cpu": 4}), web(2, 3)],
        [POOL, TYPE],
        ["first/m", "rest/m"],
    ),
    "a tolerated taint is no obstacle": (
        [kept(node={"taints": [TAINT]}), web(**TOLERATING)],
        [TYPE],
        ["s"],
    ),
    "a startup taint need not be tolerated": (
        [kept(node={"startupTaints": [TAINT]}), web()],
        [TYPE],
        ["s"],
    ),
    "a pool with a soft taint comes last": (
        [kept("a"), kept("b", node={"taints": [TAINT | {"effect": "PreferNoSchedule"}]}), web()],
        [POOL],
        ["a"],
    ),
    "a soft taint is put up with in the end": (
        [kept(node={"taints": [TAINT | {"effect": "PreferNoSchedule"}]}), web()],
        [TYPE],
        ["s"],
    ),
    "DaemonSets take room": ([kept(), daemon_set("logs", 1), web(cpu=2)], [TYPE], ["m"]),
    "a DaemonSet that does not tolerate the pool takes none": (
        [kept(node={"taints": [TAINT]}), daemon_set("logs", 1), web(cpu=2, **TOLERATING)],
        [TYPE],
        ["s"],
    ),
    "a DaemonSet for other types takes none": (
        [kept(), daemon_set("logs", 1, nodeSelector={TYPE: "xl"}), web(cpu=2)],
        [TYPE],
        ["s"],
    ),
    "a starting node keeps room for its DaemonSets": (
        [kept(), daemon_set("logs", 1), web(), pod("late", at="20s", cpu=1)],
        [TYPE],
        ["s", "s"],
    ),
    "a DaemonSet alone gets no node": ([kept(), daemon_set("logs", 1)], [TYPE], []),
    "one host port, one node each": ([kept(), web(2, **PORT)], [TYPE], ["s", "s"]),
    "minValues splits a batch to keep a choice of types": (
        [kept("p", need(TYPE, "Exists", minValues=2)), web(2, 5)],
        [TYPE],
        ["l", "l"],
    ),
    "a preferred zone is honoured": (
        [kept(), web(**node_affinity(preferred=[need(ZONE, "In", "c")]))],
        [ZONE],
        ["c"],
    ),
    "a preference that cannot be met gives way to the next": (
        [kept(), web(**node_affinity(preferred=[need(ZONE, "In", "z"), need(ZONE, "In", "b")]))],
        [ZONE],
        ["b"],
    ),
    "required alternatives are tried in order": (
        [kept(), web(**node_affinity(*(need(TYPE, "In", each) for each in ("no", "l", "s"))))],
        [TYPE],
        ["l"],
    ),
    "spread over zones": ([kept(), web(3, **spread("web"))], [ZONE], ["a", "b", "c"]),
    "spread only over the zones that the pod may use": (
        [kept(), web(4, **spread("web"), **node_affinity(need(ZONE, "In", "a", "b")))],
        [ZONE, TYPE],
        ["a/s", "b/s"],
    ),
    "spread counts the pods that run already": (
        [
            kept(),
            node("n", "s", zone="b"),
            running("n", "web", 2, owner=None),
            web(2, **spread("web")),
        ],
        [ZONE],
        ["a", "b", "c"],
    ),
    "spread over hosts": ([kept(), web(3, **spread("web", HOST))], [TYPE], ["s"] * 3),
    "a greater skew lets pods share a host": (
        [kept(), web(4, **spread("web", HOST, maxSkew=4))],
        [TYPE],
        ["m"],
    ),
    "spread over capacity types": (
        [*types(0.4), kept(), web(2, **spread("web", CAPACITY))],
        [CAPACITY],
        ["on-demand", "spot"],
    ),
    "spread over a label of the pool's own": (
        [kept("p", need("half", "In", "1", "2")), web(2, **spread("web", "half"))],
        ["half"],
        ["1", "2"],
    ),
    "ScheduleAnyway is honoured where it can be": (
        [kept(), web(3, **spread("web", when="ScheduleAnyway"))],
        [ZONE],
        ["a", "b", "c"],
    ),
    "anti-affinity on hosts": (
        [kept(), web(3, **affinity("podAntiAffinity", "web", HOST))],
        [TYPE],
        ["s"] * 3,
    ),
    "anti-affinity on zones, one batch after another": (
        [kept(), web(3, **affinity("podAntiAffinity", "web", ZONE))],
        [ZONE],
        ["a", "b", "c"],
    ),
    "another pod's anti-affinity keeps a pod out of its zone": (
        [
            kept("default", need(ZONE, "In", "a", "b")),
            node("n", "l"),
            running("n", "db", **affinity("podAntiAffinity", "web", ZONE)),
            web(),
        ],
        [ZONE],
        ["a", "b"],
    ),
    "affinity follows a pod to its zone": (
        [
            kept(),
            node("n", "s", zone="c"),
            running("n", "db", 2),
            web(**affinity("podAffinity", "db", ZONE)),
        ],
        [ZONE],
        ["c", "c"],
    ),
    "affinity shares a new host, whichever pod is larger": (
        [kept(), pod("db", cpu=1), web(cpu=2, **affinity("podAffinity", "db", HOST))],
        [TYPE],
        ["m"],
    ),
    "pods with affinity to each other can begin": (
        [kept(), web(3, **affinity("podAffinity", "web", HOST))],
        [TYPE],
        ["m"],
    ),
    "a preferred affinity to nothing is dropped": (
        [kept(), web(**affinity("podAffinity", "absent", ZONE, preferred=True))],
        [TYPE],
        ["s"],
    ),
    "a bound volume decides the zone": ([kept(), *with_claim(zone="c")], [ZONE], ["c"]),
    "a storage class's zones bind": ([kept(), *with_claim(allowed=["b"])], [ZONE], ["b"]),
}


@cases(LAUNCHED)
def test_what_is_launched(case):
    documents, keys, expected = case
    result = run(*documents)

    assert labelled(result, *keys) == expected
    assert pending(result) == 0


# The input, how many pods are left pending, and part of the reason.
REFUSED = {
    "larger than every type": ([kept(), web(cpu=17)], 1, "no instance type has room for cpu 17"),
    "too large once DaemonSets count": (
        [kept(), daemon_set("logs", 1), web(cpu=16)],
        1,
        "beside its DaemonSets' pods",
    ),
    "an untolerated taint": ([kept(node={"taints": [TAINT]}), web()], 1, "dedicated=db:NoSchedule"),
    "a label that no pool gives": ([kept(), web(nodeSelector={"team": "a"})], 1, "needs team=a"),
    "a zone outside the pool's": (
        [kept("p", need(ZONE, "In", "a")), web(nodeSelector={ZONE: "b"})],
        1,
        f"needs {ZONE}=b",
    ),
    "a host that does not exist": ([kept(), web(nodeSelector={HOST: "x"})], 1, f"needs {HOST}=x"),
    "a pod that shuns Karpenter's nodes": (
        [kept(), web(**node_affinity(need(POOL, "DoesNotExist")))],
        1,
        f"needs !{POOL}",
    ),
    "requirements that no type meets": (
        [kept("p", need(TYPE, "In", "none")), web()],
        1,
        "no instance type meets its requirements",
    ),
    "a limit on CPU": ([kept(limits={"cpu": 10}), web(4, 3)], 2, "exceeds its limit of cpu 10"),
    "a limit on nodes": ([kept(limits={"nodes": 1}), web(2, 10)], 1, "limit of nodes 1"),
    "nodes that exist count against the limit": (
        [kept(limits={"cpu": 5}), node("n"), web(2, 3)],
        1,
        "exceeds its limit",
    ),
    "too few types for minValues": (
        [kept("p", need(TYPE, "Exists", minValues=2)), web(cpu=10)],
        1,
        "minValues",
    ),
    "a DaemonSet has the host port": (
        [kept(), daemon_set("proxy", "10m", **PORT), web(**PORT)],
        1,
        "host port",
    ),
    "more pods than zones, with anti-affinity": (
        [kept(), web(4, **affinity("podAntiAffinity", "web", ZONE))],
        1,
        "pod anti-affinity",
    ),
    "affinity to a pod that does not exist": (
        [kept(), web(**affinity("podAffinity", "absent", ZONE))],
        1,
        "pod affinity",
    ),
    "fewer zones than minDomains": (
        [kept("p", need(ZONE, "In", "a", "b")), web(3, **spread("web", minDomains=3))],
        1,
        "topology spread",
    ),
    "a volume outside the pool's zones": (
        [kept("p", need(ZONE, "In", "a")), *with_claim(zone="c")],
        1,
        "the pod's volume needs",
    ),
    "a claim that does not exist": ([kept(), with_claim()[-1]], 1, "does not exist"),
}


@cases(REFUSED)
def test_what_is_refused_and_why(case):
    documents, count, why = case
    result = run(*documents)

    assert pending(result) == count
    assert any(each.startswith("FailedScheduling") and why in each for each in said(result))
    stuck = result.summary().to_dict()["stuck"]
    assert any(each["reason"] == "Unschedulable" and why in each["text"] for each in stuck)


def test_a_node_claim_requests_room_for_its_daemon_sets_once():
    [claim] = run(kept(), daemon_set("logs", 1), web(2)).get("nodeclaims")

    assert claim["spec"]["resources"]["requests"] == {"cpu": "3", "pods": "3"}


@pytest.mark.parametrize(
    ("settings", "documents", "expected"),
    [
        (
            {"preferencePolicy": "Ignore"},
            [kept(), web(3, **spread("web", HOST, "ScheduleAnyway"))],
            ["m"],
        ),
        (
            {"minValuesPolicy": "BestEffort"},
            [kept("p", need(TYPE, "Exists", minValues=2)), web(cpu=10)],
            ["xl"],
        ),
        ({"enabled": False}, [kept(), web()], []),
    ],
    ids=["preferences are ignored", "minValues is relaxed", "it is turned off"],
)
def test_the_controllers_settings(settings, documents, expected):
    assert labelled(run(*documents, karpenter=settings)) == expected


def test_a_batch_closes_after_a_quiet_second_and_the_node_then_boots():
    result = run(kept(), web(), karpenter={"bootTime": "45s"})

    assert result.summary().to_dict()["wait_seconds"]["max"] == 1 + 45


def test_a_batch_that_keeps_growing_closes_after_ten_seconds():
    pods = [pod(f"p{n}", at=f"{n * 800}ms", cpu=1) for n in range(20)]

    result = run(kept(), *pods)

    assert [len(result.get("nodeclaims", at=at)) for at in ("9s", "10s")] == [0, 1]


def test_a_gated_pod_gets_no_node():
    assert labelled(run(kept(), pod("gated", schedulingGates=[{"name": "wait"}]))) == []


def test_a_pod_that_is_preempting_gets_no_node():
    high = document("scheduling.k8s.io/v1", "PriorityClass", "high", value=100)
    urgent = pod("urgent", at="1m", cpu=4, priorityClassName="high")

    result = run(kept(), pool(1), high, pod("victim", cpu=4), urgent)

    assert result.get("nodeclaims") == []
    assert pending(result) == 0


def test_a_pool_that_comes_later_serves_the_pods_that_wait():
    result = run(kept(at="5m"), web())

    assert (pending(result, at="5m"), pending(result, at="7m")) == (1, 0)


def test_a_raised_limit_serves_the_pods_that_wait():
    raised = {
        "at": "5m",
        "patch": "nodepool.karpenter.sh/default",
        "with": {"spec": {"limits": {"cpu": 8}}},
    }

    result = run(kept(limits={"cpu": 4}), web(2, 3), events=[raised])

    assert (pending(result, at="5m"), pending(result, at="7m")) == (1, 0)


def test_no_node_is_launched_in_a_lost_zone_until_it_recovers():
    zone = {"selector": f"{ZONE}=a"}
    events = [{"at": "1m", "fail": "nodes", **zone}, {"at": "10m", "recover": "nodes", **zone}]
    late = pod("late", at="3m", cpu=6, nodeSelector={ZONE: "a"})

    result = run(kept(), node("n"), late, events=events)

    assert (pending(result, at="9m"), pending(result, at="12m")) == (1, 0)
