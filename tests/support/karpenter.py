"""Short ways to write Karpenter's objects, and to read what it did."""

import pytest

from tests.support.documents import deployment, document, scenario, simulate, template

ZONE = "topology.kubernetes.io/zone"
HOST = "kubernetes.io/hostname"
TYPE = "node.kubernetes.io/instance-type"
ARCH = "kubernetes.io/arch"
CAPACITY = "karpenter.sh/capacity-type"
POOL = "karpenter.sh/nodepool"
DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"
PROTECTED = {"annotations": {DO_NOT_DISRUPT: "true"}}
# Cores and price. Each has 4 GiB to a core.
SIZES = {"s": (2, 0.10), "m": (4, 0.19), "l": (8, 0.36), "xl": (16, 0.70)}


def instance_type(name, cpu, price, *, zones="abc", spot=None, labels=None, **capacity):
    prices = {"on-demand": price} | ({"spot": spot} if spot else {})
    offerings = [
        {"zone": zone, "capacityType": how, "pricePerHour": each}
        for how, each in prices.items()
        for zone in zones
    ]
    spec = {"capacity": {"cpu": cpu, "memory": f"{4 * cpu}Gi", **capacity}, "offerings": offerings}
    return document("kubesim/v1", "InstanceType", name, labels=labels, spec=spec)


def types(spot_share=None):
    return [
        instance_type(name, cpu, price, spot=spot_share and price * spot_share)
        for name, (cpu, price) in SIZES.items()
    ]


def need(key, operator="In", *values, **more):
    return {"key": key, "operator": operator, **({"values": [*values]} if values else {}), **more}


def node_pool(name="default", *requirements, labels=None, node=None, at=None, **spec):
    """`node` has more fields for its template, and `disruption`'s are given directly."""
    keys = ("consolidationPolicy", "consolidateAfter", "budgets")
    disruption = {key: spec.pop(key) for key in keys if key in spec}
    made = {
        "metadata": {"labels": labels or {}},
        "spec": {"requirements": [*requirements], **(node or {})},
    }
    spec |= {"template": made, "disruption": disruption}
    return document("karpenter.sh/v1", "NodePool", name, at=at, spec=spec)


def free_pool(name="default", *requirements, **spec):
    """With no budget to get in the way."""
    return node_pool(name, *requirements, **({"budgets": [{"nodes": "100%"}]} | spec))


def node(name, size="m", *, pool="default", zone="a", how="on-demand", cpu=None, **metadata):
    cpu = cpu or SIZES[size][0]
    labels = {TYPE: size, ZONE: zone, HOST: name, CAPACITY: how} | ({POOL: pool} if pool else {})
    status = {"allocatable": {"cpu": cpu, "memory": f"{4 * cpu}Gi"}}
    made = document("v1", "Node", name, labels=labels, status=status)
    made["metadata"] |= metadata
    return made


def running(node_name, app, cpu=1, *, annotations=None, owner="ReplicaSet", **spec):
    """A dumped pod. Its ReplicaSet is inferred, and makes another if it is evicted."""
    made = template(app, cpu=cpu, nodeName=node_name, **spec)
    metadata = made["metadata"] | {"name": f"{app}-{node_name}", "annotations": annotations or {}}
    if owner:
        reference = {"apiVersion": "apps/v1", "kind": owner, "name": app, "controller": True}
        metadata["ownerReferences"] = [reference]
    status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
    return {"apiVersion": "v1", "kind": "Pod", **made, "metadata": metadata, "status": status}


def daemon_set(name, cpu, **spec):
    made = deployment(name, None, cpu=cpu, **spec)
    return made | {"kind": "DaemonSet"}


def spread(app, key=ZONE, when="DoNotSchedule", **more):
    constraint = {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": when, **more}
    return {"topologySpreadConstraints": [constraint | {"labelSelector": _of(app)}]}


def affinity(kind, app, key, *, preferred=False):
    term = {"labelSelector": _of(app), "topologyKey": key}
    if preferred:
        weighted = [{"weight": 1, "podAffinityTerm": term}]
        return {"affinity": {kind: {"preferredDuringSchedulingIgnoredDuringExecution": weighted}}}
    return {"affinity": {kind: {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}


def node_affinity(*required, preferred=()):
    """Each required one is an alternative. The preferred ones are heaviest first."""
    found = {}
    if required:
        terms = {"nodeSelectorTerms": [{"matchExpressions": [each]} for each in required]}
        found["requiredDuringSchedulingIgnoredDuringExecution"] = terms
    found["preferredDuringSchedulingIgnoredDuringExecution"] = [
        {"weight": 100 - place, "preference": {"matchExpressions": [each]}}
        for place, each in enumerate(preferred)
    ]
    return {"affinity": {"nodeAffinity": found}}


def run(*documents, events=(), until="20m", **settings):
    """With the four usual types, unless the documents have their own."""
    has_types = any(each["kind"] == "InstanceType" for each in documents)
    settings = scenario(*events, until=until, **settings)
    return simulate(*(() if has_types else types()), *documents, settings)


def labelled(result, *keys, at=None):
    """For each node, the values of these labels with `/` between them, sorted."""
    nodes = result.get("nodes", at=at)
    found = ("/".join(n["metadata"]["labels"].get(k, "") for k in keys or [TYPE]) for n in nodes)
    return sorted(found)


def left(result, at=None):
    """The input's nodes by their names, and Karpenter's by their types after a `+`."""
    labels = (each["metadata"]["labels"] for each in result.get("nodes", at=at))
    found = (f"+{n[TYPE]}" if "karpenter.sh/registered" in n else n[HOST] for n in labels)
    return " ".join(sorted(found))


def pending(result, at=None):
    return sum(not pod["spec"].get("nodeName") for pod in result.get("pods", at=at))


def said(result, name=None):
    """Karpenter's events, as `Reason: message`."""
    return [
        f"{each['reason']}: {each['message']}"
        for each in result.get("events")
        if each["source"]["component"] == "karpenter"
        and name in (None, each["involvedObject"]["name"])
    ]


def _of(app):
    return {"matchLabels": {"app": app}}


def cases(table):
    return pytest.mark.parametrize("case", table.values(), ids=table)


def change(at="1m", pool="default", **spec):
    return {"at": at, "patch": f"nodepool.karpenter.sh/{pool}", "with": {"spec": spec}}


def relabel(at="1m"):
    return change(at, template={"metadata": {"labels": {"release": "2"}}})


def oversized(pool=None, **pod_options):
    """One core in use of eight."""
    return [pool or free_pool(), node("n", "l"), running("n", "web", **pod_options)]


def each_with_a_pod(count, size, cpu, **pod_options):
    nodes = [node(f"n{number}", size) for number in range(count)]
    return [*nodes, *(running(f"n{n}", "web", cpu, **pod_options) for n in range(count))]


def gone_at(result, name):
    """In seconds, to the next multiple of five."""
    return next(at for at in range(0, 7200, 5) if name not in left(result, at=at).split())


# A node of somebody else's, with room for four cores.
SPARE = node("spare", pool=None)
