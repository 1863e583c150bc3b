"""A kind of another API group, declared in this one file, beside ours of the same name."""

from dataclasses import dataclass, replace

import pytest

from kubesimweb.kubeapi import discovery
from simulation import InvalidInput, load, run
from simulation.cluster.core.controller import Controller
from simulation.kinds import KINDS, Kind, imported
from simulation.loading import freeze, thaw
from simulation.model.objects import ApiObject
from simulation.results.tables import table
from simulation.results.tables.cells import NAME, field
from tests.support.documents import deployment, document, pool, scenario, simulate


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class WeightedPool(ApiObject):
    weight: int


def read_pool(doc, common):
    return WeightedPool(**common, weight=doc.child("spec").integer("weight", 0, high=100))


class WeightReporter(Controller):
    source = "weigher"

    def sync(self):
        self.event("Weighed", f"{self.obj.weight} at {self.cluster.clock.now_ms // 60_000}m")


COLUMNS = (NAME, field("Weight", "spec.weight"))
THEIR_POOL = Kind(
    "NodePool",
    "example.com/v1",
    namespaced=False,
    qualified=True,
    older_versions=("example.com/v1beta1",),
    model=WeightedPool,
    reader=f"{__name__}:read_pool",
    controller=f"{__name__}:WeightReporter",
    columns=f"{__name__}:COLUMNS",
)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    for name, index in vars(KINDS).items():
        monkeypatch.setattr(KINDS, name, dict(index))
    KINDS.add(THEIR_POOL)


def their_pool(weight, at=None, version="v1"):
    return document(f"example.com/{version}", "NodePool", "general", at=at, spec={"weight": weight})


def weights(result, at):
    return [each["spec"]["weight"] for each in result.get("nodepools.example.com", at)]


def test_two_kinds_of_one_name_load_with_keys_of_their_own():
    loaded = thaw(freeze(load([pool(2), their_pool(10, version="v1beta1")])))

    ours, theirs = loaded.objects
    assert (ours.meta.key, ours.count) == ("nodepool/general", 2)
    assert (theirs.meta.key, theirs.weight) == ("nodepool.example.com/general", 10)
    assert theirs.manifest["apiVersion"] == "example.com/v1"
    assert not loaded.skipped
    assert not loaded.warnings


def test_it_is_applied_patched_and_deleted_during_a_run_and_ours_is_left_alone():
    target = "nodepool.example.com/general"
    events = scenario(
        {"at": "3m", "patch": target, "with": {"spec": {"weight": 30}}},
        {"at": "4m", "delete": "nodepools.example.com"},
    )

    result = simulate(
        pool(2), deployment("web"), their_pool(10, "1m"), their_pool(20, "2m"), events
    )

    assert [weights(result, f"{minute}m") for minute in range(5)] == [[], [10], [20], [30], []]
    assert [each["apiVersion"] for each in result.get("nodepools", "3m")] == ["kubesim/v1"]
    assert len(result.get("nodes")) == 2
    assert result.summary().to_dict()["warnings"] == []


def test_its_controller_runs_for_each_change_with_no_other_registration():
    result = simulate(pool(), their_pool(10, "1m"), their_pool(20, "2m"))

    events = [each for each in result.get("events") if each["reason"] == "Weighed"]
    assert [each["message"] for each in events] == ["10 at 1m", "20 at 2m"]


def test_it_has_its_own_table_and_kubectl_discovers_it():
    result = run(load([pool(), their_pool(10)]))
    (found,) = result.get("nodepool.v1.example.com")

    assert (found["apiVersion"], found["kind"]) == ("example.com/v1", "NodePool")
    assert table("nodepools.example.com", [found], result.timestamp()).rows == [["general", 10]]
    (resource,) = discovery.documents()["apis/example.com/v1"]["resources"]
    assert (resource["name"], resource["kind"]) == ("nodepools", "NodePool")
    assert discovery.kind_at("example.com/v1", "nodepools") is THEIR_POOL


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ({"drain": "nodepool.example.com/general"}, "not to a NodePool.example.com"),
        ({"delete": "nodepool.example.com/other"}, "nodepool.example.com/other never exists"),
        (
            {"patch": "nodepool.example.com/general", "with": {"spec": {"weight": 101}}},
            "with.spec.weight: must be from 0 to 100",
        ),
    ],
)
def test_events_are_checked_against_the_kind_of_their_group(event, message):
    with pytest.raises(InvalidInput, match=message):
        load([pool(), pool(name="other"), their_pool(10), scenario({"at": "1m", **event})])


def test_an_owner_is_known_by_its_group():
    owned = deployment("web")
    owned["metadata"]["ownerReferences"] = [
        {**THEIR_POOL.type_meta, "name": "general", "controller": True}
    ]

    result = simulate(pool(), their_pool(10), owned)

    (owner,) = result.get("deployments")[0]["metadata"]["ownerReferences"]
    assert owner["uid"] == result.get("nodepools.example.com")[0]["metadata"]["uid"]
    assert owner["uid"] != result.get("nodepools")[0]["metadata"]["uid"]


def test_a_second_kind_of_one_name_must_be_qualified():
    with pytest.raises(ValueError, match="there is a NodePool already"):
        KINDS.add(replace(THEIR_POOL, qualified=False))


def test_all_the_code_that_a_kind_names_exists():
    parts = ("reader", "converter", "schema", "controller", "status", "columns")

    for kind in KINDS:
        assert all(imported(getattr(kind, part)) for part in parts if getattr(kind, part))
        assert bool(kind.reader) == bool(kind.model) or kind.id == "Pod"
