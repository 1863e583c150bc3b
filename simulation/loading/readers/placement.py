"""The rules by which a pod chooses its node, and the volumes that tie it to some."""

from simulation.loading.fields import Fields
from simulation.loading.readers.selectors import read_node_term, read_selector
from simulation.loading.readers.storage import read_claim_size
from simulation.model import shapes
from simulation.model.objects import Json
from simulation.model.selectors import Labels, Operator, Requirement, Selector

REQUIRED_TERMS = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED_TERMS = "preferredDuringSchedulingIgnoredDuringExecution"

_LABEL_KEYS = {"matchLabelKeys": Operator.IN, "mismatchLabelKeys": Operator.NOT_IN}
_TERM_FIELDS = ("labelSelector", "topologyKey", "namespaces", "namespaceSelector", *_LABEL_KEYS)
_SPREAD_FIELDS = (
    *("labelSelector", "matchLabelKeys", "maxSkew", "minDomains", "topologyKey"),
    *("nodeAffinityPolicy", "nodeTaintsPolicy", "whenUnsatisfiable"),
)
_DISK_IDENTITIES = {
    "awsElasticBlockStore": "volumeID",
    "gcePersistentDisk": "pdName",
    "iscsi": "iqn",
    "rbd": "image",
}


def affinity_section(spec: Fields, key: str) -> Fields:
    section = spec.child("affinity").child(key)
    section.warn_of_unknown((REQUIRED_TERMS, PREFERRED_TERMS), key)
    return section


def read_preferred_nodes(node_affinity: Fields) -> tuple[shapes.PreferredNodes, ...]:
    return tuple(
        shapes.PreferredNodes(_weight(each), read_node_term(each.child("preference")))
        for each in node_affinity.children(PREFERRED_TERMS)
    )


def read_required_terms(
    section: Fields, namespace: str, labels: Labels
) -> tuple[shapes.PodAffinityTerm, ...]:
    return tuple(
        _read_term(each, namespace, labels, 0) for each in section.children(REQUIRED_TERMS)
    )


def read_preferred_terms(
    section: Fields, namespace: str, labels: Labels
) -> tuple[shapes.PodAffinityTerm, ...]:
    return tuple(
        _read_term(each.child("podAffinityTerm"), namespace, labels, _weight(each))
        for each in section.children(PREFERRED_TERMS)
    )


def _weight(fields: Fields) -> int:
    fields.require("weight", "from 1 to 100")
    return fields.integer("weight", 1, 1, 100)


def _read_term(
    fields: Fields, namespace: str, labels: Labels, weight: int
) -> shapes.PodAffinityTerm:
    fields.warn_of_unknown(_TERM_FIELDS, "a pod affinity term")
    namespaces = fields.strings("namespaces")
    namespace_selector = read_selector(fields, "namespaceSelector")
    return shapes.PodAffinityTerm(
        selector=_read_pod_selector(fields, labels),
        topology_key=fields.required_string("topologyKey"),
        namespaces=namespaces if namespaces or namespace_selector else (namespace,),
        namespace_selector=namespace_selector,
        weight=weight,
    )


def _read_pod_selector(fields: Fields, labels: Labels) -> Selector | None:
    selector = read_selector(fields, "labelSelector")
    from_labels = tuple(
        Requirement(key, operator, (labels[key],))
        for listing, operator in _LABEL_KEYS.items()
        for key in fields.strings(listing)
        if key in labels
    )
    return selector and selector & Selector(from_labels)


def selects_by_own_labels(spec: Json) -> bool:
    """With matchLabelKeys or mismatchLabelKeys, a pod's labels are part of its selectors."""
    rules = spec.get("affinity"), spec.get("topologySpreadConstraints")
    return any(rules) and "atchLabelKeys" in str(rules)


def read_spread(fields: Fields, labels: Labels) -> shapes.SpreadConstraint:
    fields.warn_of_unknown(_SPREAD_FIELDS, "a topology spread constraint")
    fields.require("maxSkew", "1 or more")
    fields.require("whenUnsatisfiable", "DoNotSchedule or ScheduleAnyway")
    action = fields.choice("whenUnsatisfiable", ("DoNotSchedule", "ScheduleAnyway"), None)
    policies = ("Honor", "Ignore")
    return shapes.SpreadConstraint(
        max_skew=fields.integer("maxSkew", 1, 1),
        topology_key=fields.required_string("topologyKey"),
        hard=action == "DoNotSchedule",
        selector=_read_pod_selector(fields, labels),
        min_domains=fields.integer("minDomains", 1, 1),
        honor_node_affinity=fields.choice("nodeAffinityPolicy", policies, "Honor") == "Honor",
        honor_taints=fields.choice("nodeTaintsPolicy", policies, "Ignore") == "Honor",
    )


def read_volumes(
    spec: Fields,
) -> tuple[tuple[shapes.ClaimVolume, ...], tuple[shapes.InlineDisk, ...]]:
    claims = []
    disks = []
    for volume in spec.children("volumes"):
        name = volume.required_string("name")
        if "persistentVolumeClaim" in volume:
            source = volume.child("persistentVolumeClaim")
            claims.append(shapes.ClaimVolume(source.required_string("claimName")))
        elif "ephemeral" in volume:
            read_claim_size(volume.child("ephemeral").child("volumeClaimTemplate").child("spec"))
            claims.append(shapes.ClaimVolume(name, ephemeral=True))
        for kind, identifying in _DISK_IDENTITIES.items():
            if kind in volume:
                disk = volume.child(kind)
                identity = disk.required_string(identifying)
                if kind == "rbd":
                    identity = f"{disk.string('pool', 'rbd')}/{identity}"
                disks.append(shapes.InlineDisk(kind, identity, disk.boolean("readOnly")))
    return tuple(claims), tuple(disks)
