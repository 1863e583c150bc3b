"""The kinds of Kubernetes' named API groups, such as apps and batch."""

from functools import partial
from typing import Any

from simulation.kinds.kind import Kind
from simulation.model import autoscaling, policies, revisions, storage, workloads

_apps = partial(
    Kind,
    api_version="apps/v1",
    older_versions=("apps/v1beta2", "apps/v1beta1", "extensions/v1beta1"),
    converter="simulation.loading.formats.older_versions:convert_workload",
    in_get_all=True,
)


def _cluster_scoped(name: str, group: str, short_name: str = "", **parts: Any) -> Kind:
    older = (f"{group}/v1beta1", f"{group}/v1alpha1")
    return Kind(name, f"{group}/v1", short_name, namespaced=False, older_versions=older, **parts)


KINDS = (
    _apps(
        "Deployment",
        short_name="deploy",
        actions=("scale", "setImage", "restart"),
        model=workloads.Deployment,
        reader="simulation.loading.readers.workloads:read_deployment",
        controller="simulation.cluster.controllers.workloads.deployment:DeploymentController",
        status="simulation.results.objects.deployments:deployment_status",
        columns="simulation.results.tables.workloads:DEPLOYMENT",
    ),
    _apps(
        "ReplicaSet",
        short_name="rs",
        actions=("scale", "setImage"),
        model=workloads.ReplicaSet,
        reader="simulation.loading.readers.workloads:read_replica_set",
        controller="simulation.cluster.controllers.workloads.replica_set:ReplicaSetController",
        status="simulation.results.objects.workloads:replica_set_status",
        columns="simulation.results.tables.workloads:REPLICA_SET",
    ),
    _apps(
        "StatefulSet",
        short_name="sts",
        actions=("scale", "setImage", "restart"),
        model=workloads.StatefulSet,
        reader="simulation.loading.readers.workloads:read_stateful_set",
        controller="simulation.cluster.controllers.workloads.stateful_set:StatefulSetController",
        status="simulation.results.objects.workloads:stateful_set_status",
        columns="simulation.results.tables.workloads:STATEFUL_SET",
    ),
    _apps(
        "DaemonSet",
        short_name="ds",
        actions=("setImage", "restart"),
        model=workloads.DaemonSet,
        reader="simulation.loading.readers.workloads:read_daemon_set",
        controller="simulation.cluster.controllers.workloads.daemon_set:DaemonSetController",
        status="simulation.results.objects.workloads:daemon_set_status",
        columns="simulation.results.tables.workloads:DAEMON_SET",
    ),
    Kind(
        "ControllerRevision",
        "apps/v1",
        listed=False,
        model=revisions.ControllerRevision,
        reader="simulation.loading.readers.revisions:read_controller_revision",
    ),
    Kind(
        "Job",
        "batch/v1",
        older_versions=("extensions/v1beta1", "batch/v2alpha1"),
        actions=("scale", "setImage"),
        in_get_all=True,
        model=workloads.Job,
        reader="simulation.loading.readers.jobs:read_job",
        controller="simulation.cluster.controllers.workloads.job:JobController",
        status="simulation.results.objects.workloads:job_status",
        columns="simulation.results.tables.workloads:JOB",
    ),
    Kind(
        "CronJob",
        "batch/v1",
        "cj",
        older_versions=("batch/v1beta1", "batch/v2alpha1"),
        actions=("setImage",),
        in_get_all=True,
        model=workloads.CronJob,
        reader="simulation.loading.readers.jobs:read_cron_job",
        controller="simulation.cluster.controllers.workloads.cron_job:CronJobController",
        status="simulation.results.objects.workloads:cron_job_status",
        columns="simulation.results.tables.workloads:CRON_JOB",
    ),
    Kind(
        "HorizontalPodAutoscaler",
        "autoscaling/v2",
        "hpa",
        older_versions=("autoscaling/v1", "autoscaling/v2beta2", "autoscaling/v2beta1"),
        in_get_all=True,
        model=autoscaling.PodAutoscaler,
        reader="simulation.loading.readers.autoscaling:read_autoscaler",
        converter="simulation.loading.formats.older_versions:convert_autoscaler",
        controller="simulation.cluster.controllers.autoscaling.horizontal:PodAutoscalerController",
        columns="simulation.results.tables.autoscalers:HORIZONTAL_POD_AUTOSCALER",
    ),
    Kind(
        "PodDisruptionBudget",
        "policy/v1",
        "pdb",
        older_versions=("policy/v1beta1",),
        model=policies.DisruptionBudget,
        reader="simulation.loading.readers.policies:read_budget",
        converter="simulation.loading.formats.older_versions:convert_budget",
        controller="simulation.cluster.controllers.policy.budgets:BudgetController",
        status="simulation.results.objects.workloads:budget_status",
        columns="simulation.results.tables.workloads:POD_DISRUPTION_BUDGET",
    ),
    _cluster_scoped(
        "PriorityClass",
        "scheduling.k8s.io",
        "pc",
        model=policies.PriorityClass,
        reader="simulation.loading.readers.policies:read_priority_class",
        columns="simulation.results.tables.cluster:PRIORITY_CLASS",
    ),
    _cluster_scoped(
        "RuntimeClass",
        "node.k8s.io",
        model=policies.RuntimeClass,
        reader="simulation.loading.readers.policies:read_runtime_class",
        columns="simulation.results.tables.cluster:RUNTIME_CLASS",
    ),
    _cluster_scoped(
        "StorageClass",
        "storage.k8s.io",
        "sc",
        model=storage.StorageClass,
        reader="simulation.loading.readers.storage:read_storage_class",
        columns="simulation.results.tables.cluster:STORAGE_CLASS",
    ),
    _cluster_scoped(
        "CSINode",
        "storage.k8s.io",
        model=storage.CsiNode,
        reader="simulation.loading.readers.storage:read_csi_node",
        columns="simulation.results.tables.cluster:CSI_NODE",
    ),
)
