"""The images, versions and amounts that an operator's object asks for, and that a pod has.

They are only ever compared, so each is a digest, and a record keeps no text of a spec.
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from simulation.loading.fields import dig, maps
from simulation.loading.omitted.roles import fields_in
from simulation.model.objects import Json
from simulation.model.pods import PodTemplate
from simulation.model.quantities import CPU, MEMORY, parse_amount

_RELEASE = re.compile(r"\d+(?:\.\d+)+")


def traits_asked_by(body: Json) -> list[str]:
    asked: list[str] = []
    for name, value, parent in fields_in(dig(body, "spec")):
        if name == "resources":
            asked += _amounts(value)
        elif name in ("image", "imageName") and value and isinstance(value, str):
            asked.append(f"image {_short(value)}")
        elif name == "tag" and value and "repository" in parent:
            asked.append(f"image {_short(str(parent['repository']))}:{value}")
        elif name == "version" and (release := _RELEASE.search(str(value))):
            asked.append(f"version {release[0]}")
    return sorted(set(map(_digest, asked)))


def traits_of(template: PodTemplate) -> set[str]:
    spec, found, versioned = template.manifest["spec"], [], [*template.labels.values()]
    for container in (*maps(spec.get("initContainers")), *maps(spec.get("containers"))):
        image = _short(str(container.get("image")))
        found += [f"image {image}", f"image {image.partition(':')[0]}"]
        found += _amounts(container.get("resources"))
        versioned.append(image)
    for release in _RELEASE.findall(" ".join(versioned)):
        # Version 1.2 is met by 1.2.3.
        parts = release.split(".")
        found += [f"version {'.'.join(parts[:n])}" for n in range(2, min(len(parts), 4) + 1)]
    return set(map(_digest, found))


def _amounts(resources: Any) -> Iterator[str]:
    for side in ("requests", "limits"):
        for name, value in dig(resources, side).items():
            # An object that is skipped is never refused.
            with suppress(ValueError):
                if name in (CPU, MEMORY):
                    yield f"{side} {name} {parse_amount(name, value)}"


def _short(image: str) -> str:
    """A webhook may have sent the pod to a mirror, or pinned the tag's digest."""
    return image.partition("@")[0].rpartition("/")[2]


def _digest(trait: str) -> str:
    return hashlib.sha256(trait.encode(errors="replace")).hexdigest()[:12]
