import pytest

from simulation import load
from tests.support.documents import deployment, pool, scenario
from tests.support.inputs import problem
from tests.support.workloads import workload

PATCH = {"at": 1, "patch": "deployment/web"}
TAINT = {"at": 1, "taint": "node/general-0"}
LABEL = {"at": 1, "label": "node/general-0"}
PARTS = {"key": "a", "value": "b", "effect": "NoExecute"}


@pytest.mark.parametrize(
    ("event", "written", "plain"),
    [
        (PATCH, {"spec": {"paused": None}}, {"with": {"spec": {"paused": None}}}),
        (TAINT, PARTS, {"taints": ["a=b:NoExecute"]}),
        (TAINT, {"taints": PARTS}, {"taints": ["a=b:NoExecute"]}),
        (TAINT, {"taints": "a=b:NoExecute old-"}, {"taints": ["a=b:NoExecute", "old-"]}),
        (LABEL, {"key": "a", "value": "b"}, {"labels": {"a": "b"}}),
        (LABEL, {"labels": "a=b,c= old-"}, {"labels": {"a": "b", "c": "", "old": None}}),
        (LABEL, {"labels": ["a=b"]}, {"labels": {"a": "b"}}),
    ],
    ids=lambda value: "-".join(value),
)
def test_another_spelling_is_the_same_event(event, written, plain):
    assert changes_of(event | written) == changes_of(event | plain)


def changes_of(written):
    (event,) = load([scenario(written)], partial=True).settings.events
    return event.patch, event.add_taints, event.remove_taints, dict(event.labels)


@pytest.mark.parametrize(
    ("event", "said"),
    [
        pytest.param(PATCH | {"merge": {}}, "with: {spec:", id="a wrong guess gets an example"),
        pytest.param(PATCH | {"with": [{"op": "add"}]}, "a map to merge", id="a JSON patch"),
        pytest.param(TAINT, 'taints: ["key=value:NoSchedule"]', id="no taint is given"),
        pytest.param(LABEL | {"lables": {}}, "Did you mean labels?", id="a slip of the finger"),
        pytest.param(LABEL | {"labels": "ssd"}, "must be a map", id="a label without a value"),
        pytest.param(
            {"at": 1, "delete": "deployment/web", "gracePeriod": 0},
            "applies to pod, namespace",
            id="a grace period that would do nothing",
        ),
        pytest.param(
            {"at": 1, "restart": "deployment/api"},
            "name replicaset/api-5d9c",
            id="a Deployment of which only a ReplicaSet is known",
        ),
    ],
)
def test_a_mistake_says_what_to_write(event, said):
    documents = [pool(), deployment("web"), workload("ReplicaSet", "api-5d9c"), scenario(event)]

    assert said in problem(documents).message


def test_an_expectation_on_a_resource_that_no_node_has_is_bad_input():
    plan = scenario(expect=[{"metric": "resources.cpus.requested_mean", "atMost": 1}])

    assert "did you mean 'cpu'?" in problem([pool(), plan]).message
