"""Kueue's older API versions, and its Configuration, which is a file or lies in a ConfigMap."""

import re
from collections.abc import Iterator

from simulation.kinds import KINDS
from simulation.loading.fields import Fields, dig, without_nulls
from simulation.loading.formats.yaml_text import parse_embedded
from simulation.loading.readers.metadata import AT
from simulation.model.errors import InvalidInput
from simulation.model.objects import Json
from simulation.model.queueing import CONFIGURATION_KIND

_NAME = "kueue"
_OLD, _CURRENT = "config.kueue.x-k8s.io/v1beta1", "config.kueue.x-k8s.io/v1beta2"
_IS_CONFIGURATION = re.compile(r"""\bapiVersion["']?: *["']?config\.kueue\.x-k8s\.io/""")
# The others are about its process: ports, certificates and the credentials of other clusters.
_READ = (
    *("fairSharing", "featureGates", "integrations", "manageJobsWithoutQueueName"),
    *("managedJobsNamespaceSelector", "namespace", "resources", "waitForPodsReady"),
)
_UNREAD = (
    *("admissionFairSharing", "apiVersion", "clientConnection", "controller", "health", "kind"),
    *("internalCertManagement", "leaderElection", "metadata", "metrics", "multiKueue", "tls"),
    *("objectRetentionPolicies", "pprofBindAddress", "queueVisibility", "visibilityServer"),
    "webhook",
)
_RENAMED_POLICIES = {"whenCanBorrow": "Borrow", "whenCanPreempt": "Preempt"}


def convert_cluster_queue(manifest: Json) -> Json:
    spec = dig(manifest, "spec")
    if "cohort" in spec:
        spec["cohortName"] = spec.pop("cohort")
    if isinstance(checks := spec.pop("admissionChecks", None), list) and checks:
        spec["admissionChecksStrategy"] = {"admissionChecks": [{"name": name} for name in checks]}
    fungibility = dig(spec, "flavorFungibility")
    for key, old in _RENAMED_POLICIES.items():
        if fungibility.get(key) == old:
            fungibility[key] = "MayStopSearch"
    return spec


def convert_cohort(manifest: Json) -> Json:
    spec = dig(manifest, "spec")
    if "parent" in spec:
        spec["parentName"] = spec.pop("parent")
    return spec


def recognizes(body: Json) -> bool:
    """Whether it holds a Configuration that `convert` has not yet made into an object."""
    if body.get("kind") == "ConfigMap":
        return _embedded_text(body) is not None
    if body.get("kind") != "Configuration":
        return False
    version = body.get("apiVersion")
    return version == _OLD or (version == _CURRENT and dig(body, "metadata").get("name") != _NAME)


def convert(doc: Fields) -> Iterator[Json]:
    """A cluster has one Kueue, so every Configuration gets the same name."""
    metadata: Json = {"name": _NAME}
    if AT in (annotations := dig(doc.data, "metadata", "annotations")):
        metadata["annotations"] = {AT: annotations[AT]}
    if (text := _embedded_text(doc.data)) is not None:
        try:
            doc = Fields(dig({"it": parse_embedded(text)}, "it"), doc.validation)
        except InvalidInput:
            doc.fail("data", "holds a Configuration of Kueue's that is not valid YAML")
            return
    doc.warn_of_unknown((*_READ, *_UNREAD), "Kueue's Configuration")
    kept = without_nulls({key: doc.data[key] for key in _READ if key in doc})
    if doc.data.get("apiVersion") == _OLD:
        _upgrade_configuration(kept)
    yield KINDS[CONFIGURATION_KIND].type_meta | {"metadata": metadata} | kept


def _embedded_text(body: Json) -> str | None:
    texts = (each for each in dig(body, "data").values() if isinstance(each, str))
    return next(filter(_IS_CONFIGURATION.search, texts), None)


def _upgrade_configuration(config: Json) -> None:
    """Both features had a switch, and were off without it. Waiting had other defaults too."""
    if dig(config, "fairSharing").pop("enable", None) is not True:
        config.pop("fairSharing", None)
    waiting = dig(config, "waitForPodsReady")
    if waiting.pop("enable", None) is True:
        defaults = {"timeout": "5m", "blockAdmission": True, "recoveryTimeout": "0s"}
        config["waitForPodsReady"] = defaults | waiting
    else:
        config.pop("waitForPodsReady", None)
        config["featureGates"] = dig(config, "featureGates") | {"DisableWaitForPodsReady": True}
