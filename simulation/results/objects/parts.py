"""What objects of every kind share."""

from contextlib import suppress
from hashlib import blake2b
from ipaddress import ip_address
from uuid import UUID

from simulation.model.objects import Json, object_key


def uid(identity: str) -> str:
    return str(UUID(bytes=blake2b(identity.encode(), digest_size=16).digest(), version=4))


def pod_uid(pod: int) -> str:
    """By number, because a StatefulSet's pods use their names again."""
    return uid(f"pod {pod}")


def metadata(given: Json, own_uid: str, created: str, **fields: object) -> Json:
    """Uids are our own throughout, so that references to owners lead somewhere."""
    result = {**fields, **given, **fields, "uid": own_uid, "creationTimestamp": created}
    if owners := given.get("ownerReferences"):
        namespace = given.get("namespace", "")
        result["ownerReferences"] = [
            {
                **owner,
                "uid": uid(object_key(owner["kind"], _scope(owner, namespace), owner["name"])),
            }
            for owner in owners
        ]
    return result


def _scope(owner: Json, namespace: str) -> str:
    return "" if owner["kind"] == "Node" else namespace


def condition(
    name: str, status: bool | str, since: str, reason: str = "", message: str = ""
) -> Json:
    entry = {"type": name, "status": str(status), "lastTransitionTime": since}
    return entry | present(reason=reason, message=message) if reason or message else entry


def present(**fields: object) -> Json:
    """The fields that are not empty, which is how Kubernetes writes most."""
    return {name: value for name, value in fields.items() if value}


def internal_address(node: Json) -> str | None:
    """The first that is a real address: a dump may have masked them."""
    for each in (node.get("status") or {}).get("addresses") or ():
        with suppress(ValueError):
            if each.get("type") == "InternalIP":
                return str(ip_address(each.get("address")))
    return None
