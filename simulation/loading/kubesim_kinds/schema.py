"""A JSON Schema of our kinds, for editors. It comes from the models that validate them."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from simulation.kinds import KINDS, KUBESIM_API_VERSION, imported
from simulation.loading.kubesim_kinds.scenario import ScenarioSpec
from simulation.model.objects import Json


class _Generator(GenerateJsonSchema):
    def default_schema(self, schema: Any) -> Json:
        """Leaves defaults out: the models hold them in milliseconds, and users write seconds."""
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema() -> Json:
    """Documents of other API versions pass, so the schema suits files that mix them with ours."""
    specs = {kind.name: imported(kind.schema) for kind in KINDS if kind.schema}
    specs["Scenario"] = ScenarioSpec
    references, definitions = models_json_schema(
        [(spec, "validation") for spec in specs.values()], schema_generator=_Generator
    )
    by_kind = [
        {
            "if": {"properties": {"kind": {"const": kind}}},
            "then": {
                "properties": {"spec": references[spec, "validation"]},
                "required": [] if kind == "Scenario" else ["metadata", "spec"],
            },
        }
        for kind, spec in specs.items()
    ]
    return {
        "$schema": _Generator.schema_dialect,
        "title": "kubesim input",
        "type": "object",
        "required": ["apiVersion", "kind"],
        "if": {"properties": {"apiVersion": {"const": KUBESIM_API_VERSION}}},
        "then": {
            "properties": {
                "apiVersion": {"const": KUBESIM_API_VERSION},
                "kind": {"enum": list(specs)},
                "metadata": {"type": "object", "properties": {"name": {"type": "string"}}},
                "spec": {"type": "object"},
            },
            "additionalProperties": False,
            "allOf": by_kind,
        },
        **definitions,
    }
