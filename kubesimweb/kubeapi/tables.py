"""Server-side Tables: the columns that `kubectl get` prints, with ages in simulated time."""

from datetime import datetime

from simulation.kinds import Kind, imported
from simulation.model.objects import Json
from simulation.results.tables.cells import NAME

_META = "meta.k8s.io/v1"


def is_wanted(accept: str) -> bool:
    return {"as=Table", "v=v1"} <= set(accept.partition(",")[0].replace(" ", "").split(";"))


def as_table(kind: Kind, items: list[Json], now: str, include: str) -> Json:
    """`include` is what each row has of its object: None, Metadata or Object."""
    columns, moment = imported(kind.columns), datetime.fromisoformat(now)
    rows: list[Json] = [{"cells": [each.cell(obj, moment) for each in columns]} for obj in items]
    if include != "None":
        for row, obj in zip(rows, items, strict=True):
            row["object"] = obj if include == "Object" else _metadata_of(obj)
    definitions = [
        {
            "name": column.name,
            "type": "string",
            "format": "name" if column.name == NAME.name else "",
            "description": "",
            "priority": int(column.wide),
        }
        for column in columns
    ]
    return {"apiVersion": _META, "kind": "Table", "columnDefinitions": definitions, "rows": rows}


def _metadata_of(obj: Json) -> Json:
    return {"apiVersion": _META, "kind": "PartialObjectMetadata", "metadata": obj["metadata"]}
