import json

import pytest

from simulation.results.figures.summary import summarize
from simulation.results.index import loops
from tests.support.documents import deployment, document, pool, scenario, simulate

# Five restarts take 410 s, and each of the others 320 s.
RESTARTS_IN_A_DAY = 5 + (86_400 - 410) // 320


def crashing_for_a_day():
    crashes = {"selector": "app=web", "runtime": 20, "exitCode": 3}
    return simulate(pool(), deployment("web", 2), scenario(behaviors=[crashes], until="1d"))


def test_every_turn_of_an_omitted_crash_loop_is_counted():
    result = crashing_for_a_day()
    summary = result.summary().to_dict()
    events = [json.loads(line) for line in b"".join(result.export("events")).splitlines()]

    assert summary["disruptions"]["restarts"] == 2 * RESTARTS_IN_A_DAY
    assert sum(e["count"] for e in events if e["reason"] == "Started") == 2 * RESTARTS_IN_A_DAY + 2
    down = summary["workloads"]["default/deployment/web"]["unavailable_seconds"]
    assert down == 86_400 - 20 * (RESTARTS_IN_A_DAY + 1)
    assert [each["text"] for each in summary["stuck"]] == [
        "2 pods of Deployment default/web keep crashing: container main exits with code 3 (Error)"
    ]
    assert summary["warnings"] == []


def test_past_the_bound_on_expanded_rows_there_is_a_warning_and_counts_stay_exact(monkeypatch):
    monkeypatch.setattr(loops, "MOST_EXPANDED_ROWS", 2)

    summary = crashing_for_a_day().summary().to_dict()

    assert summary["disruptions"]["restarts"] == 2 * RESTARTS_IN_A_DAY
    assert "crash loops" in summary["warnings"][0]


@pytest.mark.parametrize(
    "other_runtime", [20, 100, 33], ids=["one period", "two", "no common round"]
)
def test_compacting_steady_spans_changes_no_figure(other_runtime):
    crashes = {"exitCode": 1, "usage": {"cpu": "300m"}}
    result = simulate(
        pool(),
        deployment("web", 2),
        deployment("api", 1, at=137),
        document(
            "v1", "Service", "web", spec={"selector": {"app": "web"}, "ports": [{"port": 80}]}
        ),
        scenario(
            {"at": "7h", "scale": "deployment/web", "replicas": 3},
            {"at": "15h", "delete": "deployment/api"},
            behaviors=[
                {"selector": "app=web", "runtime": 20, **crashes},
                {"selector": "app=api", "runtime": other_runtime, **crashes},
            ],
            until="1d",
        ),
    )

    assert result.summary().to_dict() == summarize(result._index).to_dict()
    assert result._compact_index.journal.never < result._index.journal.never * 0.7
