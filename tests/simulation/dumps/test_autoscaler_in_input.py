import json
from collections import Counter

import pytest

from simulation import load, run
from simulation.change import Change
from simulation.loading import export, freeze, thaw, with_nodes_folded
from simulation.loading.redaction.manifests import redacted
from simulation.loading.redaction.saved_text import redact_credentials
from tests.support.documents import deployment, document, names, pod, pool, scenario
from tests.support.dumped_nodes import ZONE, aks, eks, gke, kubeadm
from tests.support.inputs import of_kind, text

IMAGE = "registry.k8s.io/autoscaling/cluster-autoscaler:v1.34.3"
ASG = "eks-{}-52c9a1f3-7b1e-4c0a-9d3f-8a6b5e2d4c10"
MIG = "https://www.googleapis.com/compute/v1/projects/p/zones/us-east1-{0}/instanceGroups/{1}-grp"
ANYWHERE = {"cpu": "0", "tolerations": [{"operator": "Exists"}]}


def autoscaler(*args, command=("./cluster-autoscaler",), image=IMAGE, replicas=1):
    container = {"image": image, "command": list(command), "args": list(args)}
    return deployment("scaler", replicas, container=container, **ANYWHERE)


def config_map(name, **data):
    return document("v1", "ConfigMap", f"cluster-autoscaler-{name}", data=data)


def priorities(written):
    return config_map("priority-expander", priorities=written)


def status(*groups, state="NoActivity"):
    listed = [
        {
            "name": name,
            "health": {"nodeCounts": {"registered": {"total": n}}, "minSize": low, "maxSize": high},
            "scaleUp": {"status": state},
        }
        for name, low, n, high in groups
    ]
    return config_map("status", status=json.dumps({"nodeGroups": listed}))


def empty_pools():
    sizes = {"snug": 4, "spot": 8}
    return [pool(0, name=name, cpu=cpu, autoscale={"max": 5}) for name, cpu in sizes.items()]


def by_label(result, key="kubesim/pool", at=None):
    return Counter(each["metadata"]["labels"].get(key) for each in result.get("nodes", at=at))


def missing(result):
    return " ".join(each["text"] for each in result.summary().to_dict()["missing"])


@pytest.mark.parametrize(
    "real",
    [
        autoscaler("--expander=priority", "--cloud-token=hunter2"),
        autoscaler("--cloud-token", "hunter2", "--expander", "priority,least-waste"),
        autoscaler(command=["sh", "-c", "TOKEN=hunter2 /cluster-autoscaler --expander priority"]),
        autoscaler("--expander=priority", "--nodes=1:2:https://me:hunter2@host/x", command=[]),
        pod("static", container={"image": IMAGE, "args": ["--expander=priority"]}),
    ],
)
def test_flags_and_priorities_are_followed_wherever_the_input_is_kept(real):
    preferred = priorities("50:\n  - .*pot\n10:\n  - .*\n")
    preferred["data"]["password"] = "hunter2"
    documents = [*empty_pools(), real, preferred, deployment("web", cpu=3)]
    loaded = load(documents)
    saved, _ = redact_credentials("\n---\n".join(map(json.dumps, documents)))

    copies = loaded, thaw(freeze(loaded, b"key")), load(text(export(loaded))), load(text(saved))

    assert [names(run(each).get("nodes")) for each in copies] == [["spot-0"]] * 4
    assert "hunter2" not in export(loaded)
    assert redacted(redacted(real)) == redacted(real)


def test_another_programs_flags_are_not_kept():
    web = deployment("web", container={"args": ["--expander=priority"]})

    assert "expander" not in export(load([pool(), web]))


def test_a_scenarios_own_settings_win_one_by_one():
    real = autoscaler("--expander=priority", "--scan-interval=1m")
    documents = [*empty_pools(), real, priorities("{1: [spot]}"), deployment("web", cpu=3)]

    result = run(load([*documents, scenario(autoscaler={"expander": "least-waste"})]))

    assert [names(result.get("nodes", at=at)) for at in ("59s", "1m")] == [[], ["snug-0"]]


def test_an_autoscaler_without_replicas_does_nothing_until_it_is_scaled_up():
    start = scenario({"at": "5m", "scale": "deployment/scaler", "replicas": 1})

    result = run(load([*empty_pools(), autoscaler(replicas=0), deployment("web", cpu=3), start]))

    assert [len(result.get("nodes", at=at)) for at in ("299s", "310s")] == [0, 1]


SCRATCH = deployment("web", 3, volumes=[{"name": "scratch", "emptyDir": {}}])


@pytest.mark.parametrize(
    ("flag", "workload", "without", "with_it"),
    [
        ("--scale-down-enabled=false", deployment("web"), 1, 3),
        ("--scale-down-unneeded-time=2h", deployment("web"), 1, 3),
        ("--skip-nodes-with-local-storage=false", SCRATCH, 3, 1),
        ("--scale-down-utilization-threshold=0.2", deployment("web", 3, cpu=1), 1, 3),
        ("--max-nodes-total=4", deployment("web", 6, cpu=3), 6, 4),
        ("--cores-total=0:20", deployment("web", 6, cpu=3), 6, 5),
        ("--cores-total=8:100", deployment("web"), 1, 2),
        ("--new-pod-scale-up-delay=1h", deployment("web", 6, cpu=3), 6, 3),
        ("--expendable-pods-priority-cutoff=1", deployment("web", 6, cpu=3), 6, 1),
    ],
)
def test_a_flag_changes_the_final_size(flag, workload, without, with_it):
    def size(*flags):
        documents = [pool(3, autoscale={"min": 1, "max": 9}), autoscaler(*flags), workload]
        return len(run(load(documents), until="50m").get("nodes"))

    assert (size(), size(flag)) == (without, with_it)


def test_a_pool_is_grown_to_its_minimum_if_that_is_enforced():
    small = pool(1, autoscale={"min": 3, "max": 9})

    assert len(run(load([small, autoscaler("--enforce-node-group-min-size")])).get("nodes")) == 3


def test_similar_groups_are_balanced():
    pools = [pool(1, name=zone, zones=[zone], autoscale={"max": 9}) for zone in "abc"]
    documents = [*pools, autoscaler("--balance-similar-node-groups"), deployment("web", 9, cpu=3)]

    assert by_label(run(load(documents))) == {"a": 3, "b": 3, "c": 3}


def test_an_older_release_keeps_a_node_that_is_at_the_threshold():
    old = autoscaler(image=IMAGE.replace("1.34.3", "1.34.1"))
    documents = [pool(2, autoscale={"max": 2}), old, deployment("web", 2, cpu=2)]

    assert len(run(load(documents), until="1h").get("nodes")) == 2


OLD_STATUS = f"""\
Cluster-autoscaler status at 2024-01-01 10:00:00 +0000 UTC:
Cluster-wide:
  Health:      Healthy (ready=3 unready=0 registered=3 longUnregistered=0)

NodeGroups:
  Name:        {ASG.format("main")}
  Health:      Healthy (ready=2 unready=0 registered=2 cloudProviderTarget=2 (minSize=1, maxSize=4))
  ScaleUp:     NoActivity (ready=2 cloudProviderTarget=2)
"""


def test_a_loaded_dump_folds_as_it_would_have_while_it_was_read():
    nodes = [eks("main", 1), eks("main", 2), eks("other", 3), eks("other", 4, unschedulable=True)]
    given = [*nodes, status((ASG.format("main"), 1, 2, 4)), deployment("web", 3)]
    direct = load(given, fold_nodes=True)

    later = with_nodes_folded(load(given))

    assert [each.meta.name for each in later.objects if each.meta.kind == "NodePool"] == [
        "main",
        "other",
    ]
    assert export(later) == export(with_nodes_folded(later)) == export(direct)
    assert sorted(later.warnings) == sorted(direct.warnings) != []


@pytest.mark.parametrize("fold_nodes", [False, True])
@pytest.mark.parametrize(
    ("make", "said"),
    [
        pytest.param(eks, status((ASG.format("main"), 1, 2, 4)), id="EKS"),
        pytest.param(eks, config_map("status", status=OLD_STATUS), id="the status as text"),
        pytest.param(eks, autoscaler(f"--nodes=1:4:{ASG.format('main')}"), id="--nodes"),
        pytest.param(
            eks, autoscaler("--nodes=1:4:eksctl-a-nodegroup-main-NodeGroup-X1"), id="eksctl"
        ),
        pytest.param(aks, status(("aks-main-31415926-vmss", 1, 2, 4)), id="AKS"),
        pytest.param(gke, status((MIG.format("a", "gke-shop-main-aaaaaaaa"), 1, 2, 4)), id="GKE"),
        pytest.param(kubeadm, status(("made-by-hand", 1, 2, 4)), id="known by its size"),
    ],
)
def test_a_dumps_group_grows_and_shrinks_within_its_bounds(make, said, fold_nodes):
    tainted = make("main-extra", 5, taints=[{"key": "own", "effect": "NoSchedule"}])
    nodes = [make("main", 2), make("main", 3), tainted]
    quiet = scenario({"at": "10m", "scale": "deployment/web", "replicas": 0}, until="1h")
    loaded = load([*nodes, said, deployment("web", 9, cpu=3), quiet], fold_nodes=fold_nodes)

    result = run(thaw(freeze(loaded)))

    assert sorted(names(result.get("nodes", at=0))) == sorted(names(nodes))
    assert [by_label(result, at=at)["main"] for at in ("5m", "1h")] == [4, 1]
    assert tainted["metadata"]["name"] in names(result.get("nodes"))
    assert not missing(result)


def test_each_zone_of_a_gke_pool_has_its_own_bounds():
    sizes = {"a": 1, "b": 1, "c": 0}
    groups = [(MIG.format(z, f"gke-shop-main-{z * 8}"), 0, n, 2) for z, n in sizes.items()]
    pinned = [deployment(z, 5, cpu=3, nodeSelector={ZONE: f"us-east1-{z}"}) for z in "ac"]

    result = run(load([gke("main", 1, "a"), gke("main", 2, "b"), status(*groups), *pinned]))

    assert by_label(result, ZONE, at="5m") == {"us-east1-a": 2, "us-east1-b": 1, "us-east1-c": 2}


def test_priorities_match_the_clouds_names_and_a_group_in_backoff_is_passed_over():
    def grown(state):
        groups = status((ASG.format("spot"), 1, 1, 5), state=state)
        real = autoscaler("--expander=priority", f"--nodes=1:5:{ASG.format('main')}")
        preferred = priorities("{20: ['^eks-spot-'], 10: ['.*']}")
        nodes = [eks("main", 1), eks("spot", 2)]
        result = run(load([*nodes, groups, real, preferred, deployment("web", 3, cpu=3)]))
        return by_label(result).most_common(1)

    assert (grown("NoActivity"), grown("Backoff")) == ([("spot", 2)], [("main", 2)])


def test_bounds_that_a_change_removes_stay_away_and_new_flags_bring_new_ones():
    loaded = load([eks("main", 1), autoscaler("--nodes=1:4:main")])

    fixed = Change(fields={"nodepool/main:autoscale": None}).apply(loaded)
    raised = Change(manifests=[autoscaler("--nodes=1:8:main")]).apply(loaded)

    assert of_kind(fixed, "NodePool")[0].autoscale is None
    assert of_kind(raised, "NodePool")[0].autoscale.max == 8


def test_the_boot_time_of_a_dumps_group_is_assumed_until_an_event_gives_it():
    def outcome(*events):
        documents = [eks("main", 1), autoscaler("--nodes=1:4:main"), deployment("web", 2, cpu=3)]
        figures = run(load([*documents, scenario(*events)])).summary().to_dict()
        assumed = [each["name"] for each in figures["assumptions"]]
        return figures["wait_seconds"]["max"], "boot_time" in assumed

    given = {"at": 0, "patch": "nodepool/main", "with": {"spec": {"bootTime": "90s"}}}

    assert (outcome(), outcome(given)) == ((10, True), (100, False))


MAIN = (ASG.format("main"), 1, 1, 4)


@pytest.mark.parametrize(
    ("documents", "what"),
    [
        ([autoscaler()], "node groups are not known"),
        ([autoscaler("--expander=priority"), status(MAIN)], "without its ConfigMap"),
        ([autoscaler("--expander=priority"), status(MAIN), priorities("{1: ['(']}")], "ConfigMap"),
        ([autoscaler("--expander=$(CHOICE)"), status(MAIN)], "--expander, as it is given"),
        ([autoscaler("--enable-proactive-scaleup"), status(MAIN)], "--enable-proactive-scaleup"),
        ([status(MAIN, (ASG.format("main-gpu"), 0, 0, 4))], "no node in the input"),
        ([status(("mystery", 1, 7, 9))], "cannot be told from its name"),
    ],
)
def test_what_the_input_cannot_tell_is_missing(documents, what):
    assert what in missing(run(load([eks("main", 1), *documents, deployment("web", 2, cpu=3)])))
