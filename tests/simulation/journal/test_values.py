import pytest

import simulation
from simulation.journal import Values, values
from simulation.results import LiveFeed
from simulation.results.exports import EXPORTS
from tests.support.documents import deployment, document, pool, template


@pytest.mark.parametrize("most_unpacked", [0, 1, 300, 10_000])
def test_values_are_read_as_they_were_given(most_unpacked, monkeypatch):
    monkeypatch.setattr(values, "MOST_UNPACKED", most_unpacked)
    given = [[f"k\n{n}", {"é": [n, None, 0.1 * n]}, [], None, n][n % 5] for n in range(1500)]
    held = Values()

    for part in (given[:700], [], given[700:701], given[701:]):
        held.extend(part)

    assert [held[n] for n in reversed(range(1500))] == given[::-1]


def test_results_are_the_same_from_packed_values(monkeypatch):
    job = template("report", restartPolicy="Never")
    job["metadata"]["annotations"] = {"kubesim/runtime": "70s"}
    spec = {"schedule": "* * * * *", "jobTemplate": {"spec": {"template": job}}}
    objects = [pool(), deployment("web", 2), document("batch/v1", "CronJob", "tidy", spec=spec)]
    chunks = list(simulation.Simulation(simulation.load(objects), until="40m"))

    def everything():
        result, feed = simulation.Result(chunks), LiveFeed()
        return [
            result.summary().to_dict(),
            result.timeline(selector="app=report"),
            result.explain("cronjob/tidy", "30m"),
            [result.get(kind, "30m") for kind in ("pods", "jobs", "cronjobs", "events", "nodes")],
            [b"".join(result.export(name)) for name in EXPORTS],
            [feed.feed(chunk) for chunk in chunks],
        ]

    unpacked = everything()
    monkeypatch.setattr(values, "MOST_UNPACKED", 0)

    assert everything() == unpacked
