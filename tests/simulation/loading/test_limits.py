import pytest

from simulation import InvalidInput, Limits, load
from simulation.loading import limits_from_environment
from tests.support.documents import deployment, pod, pool, scenario, stream
from tests.support.inputs import POOL, problem, problems, text

BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30)
)


def python_bomb():
    value = ["x"]
    for _ in range(50):
        value = [value] * 9
    return [{"kind": "ConfigMap", "data": value}]


@pytest.mark.parametrize(
    ("source", "variable"),
    [
        pytest.param([deployment("web", 2_000_000_000)], "PODS", id="replicas"),
        pytest.param([deployment(name, 6_000_000) for name in "ab"], "PODS", id="replicas in all"),
        pytest.param([stream("s", arrivals={"every": "1ms"}, until="7d")], "PODS", id="arrivals"),
        pytest.param([pool(100_001)], "NODES", id="nodes"),
        pytest.param(
            [pool(), scenario({"at": 1, "scale": "nodepool/general", "replicas": 10**9})],
            "NODES",
            id="nodes by an event",
        ),
        pytest.param(
            [
                deployment("web"),
                scenario({"at": 1, "patch": "deploy/web", "spec": {"replicas": 10**9}}),
            ],
            "PODS",
            id="replicas by a patch",
        ),
        pytest.param(text(BOMB), "ALIAS_NODES", id="an alias bomb"),
        pytest.param(python_bomb(), "ALIAS_NODES", id="an alias bomb already parsed"),
        pytest.param(text("a: " + "[" * 100_000), "NESTING_DEPTH", id="deep YAML"),
        pytest.param(text('{"a":' * 100_000), "NESTING_DEPTH", id="deep JSON"),
        pytest.param(text('{"a":' * 120 + "1" + "}" * 120), "NESTING_DEPTH", id="JSON a bit deep"),
    ],
)
def test_input_past_a_limit_is_refused_with_the_setting(source, variable):
    assert f"KUBESIM_MAX_{variable} sets it" in problem(source).message


def test_input_at_a_limit_loads():
    assert load([pool(2), pod("a"), pod("b")], limits=Limits(nodes=2, pods=2)).warnings == ()


def test_the_size_limit_is_on_all_files_together(tmp_path):
    path = tmp_path / "pool.yaml"
    path.write_text(POOL)

    found = problem(text(POOL), path, limits=Limits(input_bytes=2 * len(POOL) - 1))

    assert found.file == str(path)
    assert "KUBESIM_MAX_INPUT_BYTES" in found.message


def test_problems_are_not_listed_without_end():
    found = problems(text("name,cpu\n" + "".join(f"p{n},x\n" for n in range(2000)), "t.csv"))

    assert len(found) == 501


def test_limits_come_from_the_environment():
    environ = {"KUBESIM_MAX_INPUT_BYTES": "1Gi", "KUBESIM_MAX_PODS": "20M"}

    assert limits_from_environment(environ) == Limits(input_bytes=2**30, pods=20_000_000)
    with pytest.raises(InvalidInput, match="KUBESIM_MAX_NODES"):
        limits_from_environment({"KUBESIM_MAX_NODES": "many"})
