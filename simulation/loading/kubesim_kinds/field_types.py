"""The types of the fields of kubesim's kinds, and pydantic's errors reworded for users."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import partial, reduce
from ipaddress import IPv4Network
from operator import getitem
from typing import Annotated, Any, TypeVar, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
)
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from simulation.loading.fields import (
    INVALID,
    NOT_SUPPORTED,
    REQUIRED,
    FieldError,
    Fields,
    Path,
    Validation,
    did_you_mean,
    not_a_string,
    parse_path,
    shown,
)
from simulation.loading.readers.metadata import parse_timestamp
from simulation.loading.readers.resources import unit_mistake
from simulation.loading.readers.selectors import EFFECTS, read_selector, read_taint
from simulation.model.errors import InvalidInput
from simulation.model.objects import Json
from simulation.model.quantities import parse_amount
from simulation.model.selectors import Selector
from simulation.model.taints import Taint
from simulation.model.times import parse_duration

M = TypeVar("M", bound="Spec")
T = TypeVar("T")


class Spec(BaseModel):
    """Part of a kubesim/v1 document. A field such as `boot_time_ms` is written `bootTime`."""

    # Built on first use, so that an input pays only for the kinds that it has.
    model_config = ConfigDict(
        alias_generator=lambda name: to_camel(name.removesuffix("_ms")),
        allow_inf_nan=False,
        defer_build=True,
        extra="forbid",
        strict=True,
    )

    @classmethod
    def hint_for(cls, unknown: str, written: Json) -> str:
        """What to say after "unknown field". `written` is the map that has it."""
        known = [field.alias or name for name, field in cls.model_fields.items()]
        return did_you_mean(unknown, known) or f": the fields here are {', '.join(known)}"


def scalar_only(parse: Callable[[Any], T]) -> Callable[[Any], T]:
    def parse_scalar(value: Any) -> T:
        if isinstance(value, dict | list):
            raise ValueError(f"must be a single value, not {shown(value)}")
        return parse(value)

    return parse_scalar


def _read_with(read: Callable[[Fields], T], value: Any) -> T:
    """Reads with one of the Kubernetes readers, which find `value` under the key `it`."""
    validation = Validation()
    result = read(Fields({"it": value}, validation))
    validation.errors = [error._replace(path=error.path[1:]) for error in validation.errors]
    validation.raise_errors()
    return result


def _parse_amounts(value: Any) -> dict[str, int]:
    def parse(resource: str, quantity: object) -> int:
        if mistake := unit_mistake(resource, quantity):
            raise ValueError(mistake)
        return parse_amount(resource, quantity)

    def read(outer: Fields) -> dict[str, int]:
        fields = outer.child("it")
        return {name: fields.parsed(name, partial(parse, name)) or 0 for name in fields.data}

    return _read_with(read, value)


def _parse_selector(value: Any) -> Selector:
    if isinstance(value, str):
        return Selector.parse(value)
    if isinstance(value, dict) and not any(key.startswith("match") for key in value):
        return Selector.of(_read_with(lambda outer: outer.string_map("it"), value))
    return _read_with(lambda outer: read_selector(outer, "it"), value) or Selector()


def parse_taint(value: Any) -> Taint:
    if not isinstance(value, str):
        for key in value if isinstance(value, dict) else ():
            if key not in (known := ("key", "value", "effect")):
                raise ValueError(
                    f"{shown(key)} is not a field of a taint{did_you_mean(key, known)}"
                )
        return _read_with(lambda outer: read_taint(outer.child("it")), value)
    match = re.fullmatch(r"([^=:\s]+)(?:=([^=:\s]*))?:(\w+)", value)
    if not match or match[3] not in EFFECTS:
        form = f"key=value:effect or key:effect, where effect is one of {', '.join(EFFECTS)}"
        raise ValueError(f"{shown(value)} is not a taint: write {form}")
    return Taint(match[1], match[3], match[2] or "")


def _parse_subnet(value: Any) -> str:
    try:
        network = IPv4Network(str(value))
    except ValueError:
        raise ValueError(f"{shown(value)} is not an IPv4 subnet, such as 10.0.0.0/16") from None
    if not 8 <= network.prefixlen <= 30:
        raise ValueError(f"{network} must have a prefix from /8 to /30")
    return str(network)


def _parse_interval(value: Any) -> int:
    if (interval_ms := parse_duration(value)) == 0:
        raise ValueError("must be 1ms or more")
    return interval_ms


_UNIT = r"[0-9.]+(ms|us|µs|ns|d|h|m|s)"
DURATION_SCHEMA = {
    "type": ["string", "number"],
    "pattern": rf"^\+?(({_UNIT})+|[0-9.]+)$",
    "minimum": 0,
}
QUANTITY_SCHEMA = {"type": ["string", "number"], "minimum": 0}
TAINT_SCHEMA = {
    "type": ["object", "string"],
    "properties": {
        "key": {"type": "string"},
        "value": {"type": "string"},
        "effect": {"enum": list(EFFECTS)},
    },
    "required": ["key", "effect"],
    "additionalProperties": False,
}

DurationMs = Annotated[
    int, PlainValidator(scalar_only(parse_duration)), WithJsonSchema(DURATION_SCHEMA)
]
IntervalMs = Annotated[
    int, PlainValidator(scalar_only(_parse_interval)), WithJsonSchema(DURATION_SCHEMA)
]
Bytes = Annotated[
    int,
    PlainValidator(scalar_only(partial(parse_amount, "memory"))),
    WithJsonSchema(QUANTITY_SCHEMA),
]
AmountsField = Annotated[
    dict[str, int],
    PlainValidator(_parse_amounts),
    WithJsonSchema({"type": "object", "additionalProperties": QUANTITY_SCHEMA}),
]
SelectorField = Annotated[
    Any, PlainValidator(_parse_selector), WithJsonSchema({"type": ["string", "object"]})
]
TaintField = Annotated[Any, PlainValidator(parse_taint), WithJsonSchema(TAINT_SCHEMA)]
Timestamp = Annotated[
    datetime, PlainValidator(scalar_only(parse_timestamp)), WithJsonSchema({"type": "string"})
]
Subnet = Annotated[
    str, PlainValidator(scalar_only(_parse_subnet)), WithJsonSchema({"type": "string"})
]
Count = Annotated[int, Field(ge=0)]
Name = Annotated[str, Field(min_length=1)]

_TOP_LEVEL = ("apiVersion", "kind", "metadata", "spec")
_EXPECTED = {
    "bool_type": "true or false",
    "dict_type": "a map",
    "float_type": "a number",
    "int_type": "a whole number",
    "list_type": "a list",
    "model_type": "a map of fields",
}


def spec_of(doc: Fields) -> Fields:
    """The spec of a kubesim/v1 document. An unknown field beside it is an error."""
    for key in doc.data:
        if key not in _TOP_LEVEL:
            hint = did_you_mean(key, _TOP_LEVEL) or ": does it belong under spec?"
            doc.fail(key, f"unknown field{hint}", NOT_SUPPORTED)
    return doc.child("spec")


def validate(model: type[M], fields: Fields) -> M | None:
    """`fields` as a model, or `None` with every error reported."""
    try:
        return model.model_validate(fields.data)
    except ValidationError as error:
        for details in error.errors(include_url=False):
            for path, message, reason in _field_errors(model, fields.data, details):
                fields.validation.errors.append(FieldError(fields.path + path, message, reason))
        return None


def _field_errors(model: type[Spec], data: Any, details: ErrorDetails) -> list[FieldError]:
    path, kind, value = details["loc"], details["type"], details["input"]
    cause = details.get("ctx", {}).get("error")
    if isinstance(cause, InvalidInput):
        return [
            FieldError(path + parse_path(problem.field), problem.message, problem.reason)
            for problem in cause.problems
        ]
    reason = INVALID
    if kind == "extra_forbidden":
        written = reduce(getitem, path[:-1], data)
        hint = _model_at(model, path[:-1]).hint_for(str(path[-1]), written)
        message, reason = f"unknown field{hint}", NOT_SUPPORTED
    elif kind == "missing":
        message, reason = "is required", REQUIRED
    elif kind == "string_type":
        message = not_a_string(value)
    elif kind in _EXPECTED:
        message = f"must be {_EXPECTED[kind]}, not {shown(value)}"
    elif cause is not None:
        message = str(cause)
    else:
        rule = re.sub(r"^\w+ should", "must", details["msg"])
        message = f"{rule}, not {shown(value)}" if "at least 1" not in rule else "may not be empty"
        reason = NOT_SUPPORTED if kind == "literal_error" else INVALID
    return [FieldError(path, message, reason)]


def _model_at(model: type[Spec], path: Path) -> type[Spec]:
    for step in path:
        for field in model.model_fields.values():
            if field.alias == step:
                model = _model_in(field.annotation) or model
    return model


def _model_in(annotation: Any) -> type[Spec] | None:
    if isinstance(annotation, type) and issubclass(annotation, Spec):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
