"""Turns input files into the model.

`formats` turns each file into documents, `readers` and `kubesim_kinds` read one document each,
`dumps` fills the gaps of a live cluster's dump, and `checks` looks at the input as a whole.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simulation.loading.archive import export as export
    from simulation.loading.archive import freeze as freeze
    from simulation.loading.archive import frozen_documents as frozen_documents
    from simulation.loading.archive import scenario_documents as scenario_documents
    from simulation.loading.archive import thaw as thaw
    from simulation.loading.description import Description as Description
    from simulation.loading.description import describe as describe
    from simulation.loading.environment import limits_from_environment as limits_from_environment
    from simulation.loading.kubesim_kinds.schema import json_schema as json_schema
    from simulation.loading.loader import documents as documents
    from simulation.loading.loader import load as load
    from simulation.loading.loader import with_nodes_folded as with_nodes_folded
    from simulation.loading.patching import strategic_merge as strategic_merge
    from simulation.loading.readers.objects import read_object as read_object
    from simulation.loading.readers.pod_spec import read_pod_spec as read_pod_spec
    from simulation.loading.readers.pod_variants import own_fields as own_fields
    from simulation.loading.readers.pod_variants import read_sibling as read_sibling
    from simulation.loading.readers.pod_variants import read_variant as read_variant
    from simulation.loading.redaction.secrets import redact as redact
    from simulation.loading.sources import Source as Source
    from simulation.loading.sources import read_sources as read_sources
    from simulation.loading.writing import dump as dump
    from simulation.loading.writing import dump_value as dump_value
    from simulation.loading.writing import read_value as read_value

# Imported on first use: the cluster reads pods without waiting for pydantic or PyYAML.
_HOMES = {
    "Description": "description",
    "Source": "sources",
    "describe": "description",
    "documents": "loader",
    "dump": "writing",
    "dump_value": "writing",
    "export": "archive",
    "freeze": "archive",
    "frozen_documents": "archive",
    "json_schema": "kubesim_kinds.schema",
    "limits_from_environment": "environment",
    "load": "loader",
    "own_fields": "readers.pod_variants",
    "read_object": "readers.objects",
    "read_pod_spec": "readers.pod_spec",
    "read_sources": "sources",
    "read_value": "writing",
    "read_sibling": "readers.pod_variants",
    "read_variant": "readers.pod_variants",
    "redact": "redaction.secrets",
    "scenario_documents": "archive",
    "strategic_merge": "patching",
    "thaw": "archive",
    "with_nodes_folded": "loader",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'simulation.loading' has no attribute {name!r}")
        return getattr(import_module(f"simulation.loading.{_HOMES[name]}"), name)
