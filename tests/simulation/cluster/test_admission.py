"""What admission refuses, and when it changes its mind. The recordings cover what it adds."""

import pytest

from simulation.cluster.admission import Admission, Refused
from simulation.loading import read_object
from tests.support.documents import document, pod
from tests.support.scheduling import priority_class

SANDBOX = document(
    "node.k8s.io/v1",
    "RuntimeClass",
    "box",
    handler="box",
    scheduling={"nodeSelector": {"box": "a"}},
)


def limit_range(kind="Container", **rule):
    return document("v1", "LimitRange", "range", spec={"limits": [{"type": kind, **rule}]})


def admit(written, *policies):
    admission = Admission()
    for policy in policies:
        admission.put(read_object(policy))
    return admission.admit(read_object(written).template)


@pytest.mark.parametrize(
    ("policy", "spec", "message"),
    [
        (SANDBOX, {"priorityClassName": "x"}, "no PriorityClass with name x was found"),
        (SANDBOX, {"runtimeClassName": "x"}, 'pod rejected: RuntimeClass "x" not found'),
        (
            SANDBOX,
            {"runtimeClassName": "box", "nodeSelector": {"box": "b"}},
            "conflict: runtimeClass",
        ),
        (
            limit_range(min={"cpu": "200m"}),
            {},
            "minimum cpu usage per Container is 200m, but request is 100m",
        ),
        (
            limit_range(max={"cpu": 1}),
            {"container": {"resources": {"limits": {"cpu": 2}}}},
            "maximum cpu usage per Container is 1, but limit is 2",
        ),
        (limit_range("Pod", max={"memory": "1Gi"}), {}, "per Pod is 1Gi.  No limit is specified"),
        (
            limit_range(default={"cpu": 1}, maxLimitRequestRatio={"cpu": 4}),
            {},
            "ratio per Container is 4, but provided ratio is 10.000000",
        ),
        (limit_range(default={"cpu": "50m"}), {}, "requests"),
    ],
)
def test_a_pod_is_refused_in_the_api_server_s_words(policy, spec, message):
    with pytest.raises(Refused, match=message):
        admit(pod("p", **spec), policy)


def test_a_dumped_pod_is_not_admitted_twice():
    dumped = pod("p", priority=7, priorityClassName="gone", enableServiceLinks=True)

    shape = admit(dumped, limit_range(min={"cpu": 1})).spec.shape

    assert (shape.priority, shape.requests) == (7, {"cpu": 100})


def test_a_template_is_admitted_once_until_a_policy_changes():
    admission, template = Admission(), read_object(pod("p")).template
    default = read_object(priority_class("usual", 5, globalDefault=True))
    assert admission.admit(template) is admission.admit(template)

    admission.put(default)
    assert admission.admit(template).spec.shape.priority == 5
    admission.remove(default)
    assert admission.admit(template).spec.shape.priority == 0


def test_a_toleration_that_is_written_replaces_the_default_one():
    own = {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute"}

    shape = admit(pod("p", tolerations=[{**own, "tolerationSeconds": 20}])).spec.shape

    assert [each.seconds for each in shape.tolerations] == [20, 300]
