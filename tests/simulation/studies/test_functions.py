import pytest

import simulation
from tests.support.documents import deployment, pool

SHOP = simulation.load([pool(4), deployment("web", 12, cpu=1)])


def test_each_study_is_a_function():
    plan = simulation.plan(SHOP, survive="node", max_wait="2m")
    headroom = simulation.headroom(SHOP, target="deploy/web", at="1m")
    comparison = simulation.compare(SHOP, vary={"deploy/web:replicas": [12, 20]}, seeds=1)

    pending = [each["metrics"]["pods.pending"]["mean"] for each in comparison["variants"]]
    assert (plan["count"], headroom["more"], pending) == (4, 4, [0, 4])


@pytest.mark.parametrize("keywords", [{"max_wait": "soon"}, {"survive": "rack"}, {"pool": "a"}])
def test_a_bad_keyword_is_named(keywords):
    with pytest.raises(simulation.InvalidInput) as raised:
        simulation.plan(SHOP, **keywords)

    assert [problem.field for problem in raised.value.problems] == [*keywords]
