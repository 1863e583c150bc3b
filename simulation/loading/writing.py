"""YAML that reads back as it was, here and in kubectl."""

import re
from collections.abc import Iterable
from typing import Any

import yaml

from simulation.loading.diagnostics import refuse
from simulation.loading.formats.positions import Text
from simulation.loading.formats.yaml_scalars import resolve
from simulation.loading.formats.yaml_text import YamlReader
from simulation.model.limits import Limits
from simulation.model.objects import Json

_UNWRAPPED_WIDTH = 1 << 30


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = "|" if "\n" in text else None if isinstance(resolve(text), str) else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)
_OPTIONS: dict[str, Any] = {
    "Dumper": _Dumper,
    "allow_unicode": True,
    "sort_keys": False,
    "width": _UNWRAPPED_WIDTH,
}


def dump(manifests: Iterable[Json]) -> str:
    text: str = yaml.dump_all(manifests, **_OPTIONS)
    return text


def dump_value(value: Any) -> str:
    """One value, for a field of a form."""
    return re.sub(r"\n(\.\.\.\n)?$", "", yaml.dump(value, **_OPTIONS))


def read_value(text: str) -> Any:
    """One value, as `dump_value` writes it. Raises InvalidInput."""
    values = YamlReader(Limits()).values(Text("", text.encode(errors="replace")))
    if len(values) > 1:
        raise refuse("must be one YAML document, without ---")
    return values[0] if values else None
