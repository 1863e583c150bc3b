"""Seeded clusters in which budgets, preemption, taints and loads all meet."""

from random import Random

from tests.support.documents import budget, deployment, document, pool, scenario
from tests.support.gangs import gang
from tests.support.random_clusters import autoscaled
from tests.support.scheduling import (
    HOSTNAME,
    REQUIRED,
    ZONE,
    priority_class,
    scheduler_config,
    spread,
    term,
)

_RULES = (
    lambda app: {},
    lambda app: {"affinity": {"podAntiAffinity": {REQUIRED: [term(app)]}}},
    lambda app: {"affinity": {"podAntiAffinity": {REQUIRED: [term("low0", HOSTNAME)]}}},
    lambda app: {"affinity": {"podAntiAffinity": {REQUIRED: [term(app, ZONE)]}}},
    lambda app: {"topologySpreadConstraints": spread(app)},
    lambda app: {"topologySpreadConstraints": [spread(app)[0] | {"nodeTaintsPolicy": "Honor"}]},
)
_MORE_RULES = (
    lambda app: {"affinity": {"podAffinity": {REQUIRED: [term("low0", ZONE)]}}},
    lambda app: {"container": {"ports": [{"containerPort": 80, "hostPort": 80}]}},
    lambda app: {
        "topologySpreadConstraints": [spread(app, hard=False)[0] | {"nodeTaintsPolicy": "Honor"}]
    },
)


def contended(seed):
    """Twelve full nodes, of which preemption looks at two unless they would break a budget."""
    rng = Random(seed)
    few = {"name": "DefaultPreemption", "args": {"minCandidateNodesAbsolute": 2}}
    documents = [
        pool(12, zones=list("abc")),
        priority_class("high", 9),
        scheduler_config({"pluginConfig": [few]}),
    ]
    for name in (f"low{number}" for number in range(10)):
        cpu = f"{rng.randrange(600, 1200)}m"
        documents.append(deployment(name, 7, cpu=cpu, **rng.choice(_RULES)(name)))
        if rng.random() < 0.9:
            documents.append(budget(name, maxUnavailable=rng.choice([0, 0, 1, 2])))
    for name in (f"high{number}" for number in range(4)):
        options = {"at": rng.choice([60, 200]), "priorityClassName": "high"}
        documents.append(deployment(name, 3, cpu=2, **options, **rng.choice(_RULES)(name)))
    events = [
        {"at": rng.randrange(400), rng.choice(["fail", "drain"]): f"node/general-{number}"}
        for number in rng.sample(range(12), 3)
    ]
    return [*documents, scenario(*events, until="20m", seed=seed, behaviors=[{"shutdown": "5s"}])]


def loaded(seed):
    """Workloads whose loads rise and fall slowly, some to their limits or to their nodes' CPU."""
    rng = Random(seed)
    documents, loads = [pool(2, cpu=rng.choice([3, 16]))], []
    for name in ("web", "api"):
        limits = {"resources": {"requests": {"cpu": "300m"}, "limits": {"cpu": "900m"}}}
        documents.append(deployment(name, 3, container=rng.choice([limits, None])))
        if rng.random() < 0.6:
            documents.append(autoscaled(name, minReplicas=2, maxReplicas=5))
        for _ in range(rng.choice([1, 1, 2])):
            level, curve = rng.choice([30, 2000, 2600]), []
            for at in sorted(rng.sample(range(7200), 4)):
                level = round(level * rng.choice([0.8, 1, 1.05, 1.3]))
                curve.append({"at": at, "usage": {"cpu": f"{level}m", "memory": f"{level}Mi"}})
            loads.append({"target": f"deployment/{name}", "curve": curve})
    outage = {"at": rng.randrange(7200), "fail": "node/general-0"}
    return [*documents, scenario(outage, until="2h", seed=seed, loads=loads)]


def crowded(seed):
    """More pods of one priority than fit, on nodes whose taints come, pile up and go."""
    rng = Random(seed)
    documents = [pool(6, zones=list("abc")), pool(3, name="small", cpu=1, zones=list("ab"))]
    for name in (f"low{number}" for number in range(10)):
        options = rng.choice(_RULES + _MORE_RULES)(name)
        options["tolerations"] = [
            {"key": key, "operator": "Exists"} for key in rng.sample("xyz", 1)
        ]
        cpu = rng.choice(["200m", "500m", "1200m"])
        documents.append(deployment(name, 6, cpu=cpu, at=rng.choice([None, 90]), **options))
    for app in ("low1", "low2"):
        spec = {"selector": {"app": app}, "ports": [{"port": 80}]}
        documents.append(document("v1", "Service", app, at=rng.randrange(900), spec=spec))
    documents += gang("ring", 3, cpu="300m", runtime="2m", at=rng.randrange(900))
    images = [{"name": f"low{number}:1", "size": "900Mi", "pullTime": 5} for number in range(4)]
    events = []
    for at in sorted(rng.sample(range(91, 900), 30)):
        node = rng.choice([f"node/general-{rng.randrange(6)}", f"node/small-{rng.randrange(3)}"])
        taint = f"{rng.choice('xyz')}:{rng.choice(['NoSchedule', 'PreferNoSchedule'])}"
        choices = (
            {"taint": node, "taints": taint},
            {"taint": node, "taints": f"{taint}-"},
            {rng.choice(["cordon", "uncordon", "fail", "recover"]): node},
            {"scale": f"deployment/low{rng.randrange(10)}", "replicas": rng.randrange(10)},
            {"restart": f"deployment/low{rng.randrange(10)}"},
        )
        events.append({"at": at, **rng.choices(choices, [3, 1, 1, 2, 1])[0]})
    return [*documents, scenario(*events, until="20m", seed=seed, images=images)]
