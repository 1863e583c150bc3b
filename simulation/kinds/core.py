"""The kinds of Kubernetes' core API group."""

from functools import partial

from simulation.kinds.kind import Kind
from simulation.model import nodes, pods, policies, scenario, services, storage, workloads
from simulation.model.scenario import NODE_ACTIONS

_core = partial(Kind, api_version="v1")

KINDS = (
    _core(
        "Node",
        short_name="no",
        actions=NODE_ACTIONS,
        namespaced=False,
        model=nodes.Node,
        reader="simulation.loading.readers.nodes:read_node",
        columns="simulation.results.tables.cluster:NODE",
    ),
    _core(
        "Pod",
        short_name="po",
        actions=("setImage",),
        in_get_all=True,
        model=pods.PodObject,
        columns="simulation.results.tables.pods:POD",
    ),
    _core("Event", short_name="ev", columns="simulation.results.tables.cluster:EVENT"),
    _core(
        "Service",
        short_name="svc",
        in_get_all=True,
        model=services.Service,
        reader="simulation.loading.readers.services:read_service",
        controller="simulation.cluster.controllers.services:ServiceController",
        columns="simulation.results.tables.cluster:SERVICE",
    ),
    _core(
        "Endpoints",
        short_name="ep",
        irregular_plural="endpoints",
        model=services.Endpoints,
        reader="simulation.loading.readers.services:read_endpoints",
        columns="simulation.results.tables.cluster:ENDPOINTS",
    ),
    _core(
        "Namespace",
        short_name="ns",
        namespaced=False,
        model=policies.Namespace,
        reader="simulation.loading.readers.policies:read_namespace",
        status="simulation.results.objects.workloads:namespace_status",
        columns="simulation.results.tables.cluster:NAMESPACE",
    ),
    _core(
        "ReplicationController",
        short_name="rc",
        actions=("scale", "setImage"),
        in_get_all=True,
        model=workloads.ReplicaSet,
        reader="simulation.loading.readers.workloads:read_replica_set",
        controller="simulation.cluster.controllers.workloads.replica_set:ReplicaSetController",
        status="simulation.results.objects.workloads:replica_set_status",
        columns="simulation.results.tables.workloads:REPLICATION_CONTROLLER",
    ),
    _core(
        "LimitRange",
        short_name="limits",
        model=policies.LimitRange,
        reader="simulation.loading.readers.policies:read_limit_range",
        columns="simulation.results.tables.cluster:LIMIT_RANGE",
    ),
    _core(
        "ResourceQuota",
        short_name="quota",
        model=policies.ResourceQuota,
        reader="simulation.loading.readers.policies:read_quota",
        controller="simulation.cluster.controllers.policy.quotas:QuotaController",
        columns="simulation.results.tables.cluster:RESOURCE_QUOTA",
    ),
    _core(
        "PersistentVolume",
        short_name="pv",
        namespaced=False,
        model=storage.PersistentVolume,
        reader="simulation.loading.readers.storage:read_volume",
        columns="simulation.results.tables.cluster:PERSISTENT_VOLUME",
    ),
    _core(
        "PersistentVolumeClaim",
        short_name="pvc",
        model=storage.VolumeClaim,
        reader="simulation.loading.readers.storage:read_claim",
        columns="simulation.results.tables.cluster:PERSISTENT_VOLUME_CLAIM",
    ),
    _core(
        "Binding",
        listed=False,
        model=scenario.Binding,
        reader="simulation.loading.readers.nodes:read_binding",
    ),
)
