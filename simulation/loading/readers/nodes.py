"""Nodes, and bindings to them."""

from simulation.loading.fields import Fields
from simulation.loading.readers.metadata import CommonFields
from simulation.loading.readers.resources import read_amounts
from simulation.loading.readers.selectors import read_taint
from simulation.model.nodes import DEFAULT_MAX_PODS, Node
from simulation.model.quantities import MAX_AMOUNT, PODS
from simulation.model.scenario import Binding


def read_node(doc: Fields, common: CommonFields) -> Node:
    spec, status = doc.child("spec"), doc.child("status")
    allocatable = read_amounts(status, "allocatable") or read_amounts(status, "capacity")
    if not allocatable:
        doc.warn("A Node with no status.allocatable has room only for pods that request nothing")
    ready = "True"
    for condition in status.children("conditions"):
        if condition.string("type") == "Ready" and condition.data.get("status") not in (None, ""):
            ready = str(condition.data["status"])
            if ready not in ("True", "False", "Unknown"):
                condition.choice("status", ("True", "False", "Unknown"), None)
    return Node(
        **common,
        allocatable={**allocatable, PODS: allocatable.get(PODS, DEFAULT_MAX_PODS)},
        taints=tuple(map(read_taint, spec.children("taints"))),
        unschedulable=spec.boolean("unschedulable"),
        images={
            name: image.integer("sizeBytes", 0, -1, MAX_AMOUNT)
            for image in status.children("images")
            for name in image.strings("names")
        },
        ready=ready,
    )


def read_binding(doc: Fields, common: CommonFields) -> Binding:
    return Binding(**common, node_name=doc.child("target").required_string("name"))
