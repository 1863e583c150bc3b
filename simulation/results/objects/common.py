"""What objects of every kind share."""

from contextlib import suppress
from hashlib import blake2b
from ipaddress import ip_address

from simulation.kinds import KINDS
from simulation.model.objects import Json, object_key


def uid(identity: str) -> str:
    """In the form of a version 4 UUID. The `uuid` module would take several times as long."""
    text = blake2b(identity.encode(), digest_size=16).hexdigest()
    variant = "89ab"[int(text[16], 16) & 3]
    return f"{text[:8]}-{text[8:12]}-4{text[13:16]}-{variant}{text[17:20]}-{text[20:]}"


def pod_uid(pod: int) -> str:
    """By number, because a StatefulSet's pods use their names again."""
    return uid(f"pod {pod}")


def metadata(recorded: Json, object_uid: str, created: str, **fields: object) -> Json:
    """Replaces every uid, a dump's too, so that ownerReferences match their owners."""
    result = {**fields, **recorded, **fields, "uid": object_uid, "creationTimestamp": created}
    if owners := recorded.get("ownerReferences"):
        namespace = recorded.get("namespace", "")
        result["ownerReferences"] = [
            {
                **owner,
                "uid": uid(_key_of(owner, namespace)),
            }
            for owner in owners
        ]
    return result


def _key_of(owner: Json, namespace: str) -> str:
    kind_id = KINDS.id_of(owner)
    is_global = (kind := KINDS.get(kind_id)) and not kind.namespaced
    return object_key(kind_id, "" if is_global else namespace, owner["name"])


def condition(
    name: str, status: bool | str, since: str, reason: str = "", message: str = ""
) -> Json:
    entry = {"type": name, "status": str(status), "lastTransitionTime": since}
    return entry | omit_empty(reason=reason, message=message) if reason or message else entry


def omit_empty(**fields: object) -> Json:
    """The fields that are not empty, which is how Kubernetes writes most."""
    return {name: value for name, value in fields.items() if value}


def internal_address(node: Json) -> str | None:
    """The first that is a real address: a dump may have masked them."""
    for each in (node.get("status") or {}).get("addresses") or ():
        with suppress(ValueError):
            if each.get("type") == "InternalIP":
                return str(ip_address(each.get("address")))
    return None
