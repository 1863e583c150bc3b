"""What an editor needs to know before there is any input: examples, schedulers, the schema."""

from typing import Any

from django.http import HttpRequest
from ninja import Router, Schema

from kubesimweb.common.replies import ERRORS
from kubesimweb.common.status import Refusal
from kubesimweb.examples import all_examples
from simulation import scheduler_names
from simulation.loading import json_schema

router = Router()


class ExampleItem(Schema):
    name: str
    question: str
    description: str


class Example(ExampleItem):
    manifests: str


class ExampleList(Schema):
    items: list[ExampleItem]
    count: int


class SchedulerList(Schema):
    items: list[str]
    count: int


@router.get("/examples", response={200: ExampleList, **ERRORS})
def list_examples(request: HttpRequest) -> dict[str, Any]:
    return {"items": all_examples(), "count": len(all_examples())}


@router.get("/examples/{name}", response={200: Example, **ERRORS})
def read_example(request: HttpRequest, name: str) -> dict[str, Any]:
    for example in all_examples():
        if example.name == name:
            return vars(example) | {"manifests": example.text}
    raise Refusal(404, f"There is no example {name}.")


@router.get("/schedulers", response={200: SchedulerList, **ERRORS})
def list_schedulers(request: HttpRequest) -> dict[str, Any]:
    names = scheduler_names()
    return {"items": names, "count": len(names)}


@router.get("/schema", response={200: dict[str, Any], **ERRORS})
def read_schema(request: HttpRequest) -> dict[str, Any]:
    """The JSON Schema of NodePool, PodStream and Scenario."""
    return json_schema()
