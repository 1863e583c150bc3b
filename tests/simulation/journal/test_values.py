import pytest

import simulation
from simulation.journal import Chunk, JournalWriter, Values, values
from simulation.results import LiveFeed
from simulation.results.exports import EXPORTS
from tests.support.documents import deployment, document, pool, template


@pytest.mark.parametrize("most_unpacked", [0, 1, 300, 10_000])
def test_values_are_read_as_they_were_given(most_unpacked, monkeypatch):
    monkeypatch.setattr(values, "MOST_UNPACKED", most_unpacked)
    given = [[f"k\n{n}", {"é": [n, None, 0.1 * n]}, [], None, n][n % 5] for n in range(1500)]
    journal, held = JournalWriter(), Values()

    for part in (given[:700], [], given[700:701], given[701:]):
        for value in part:
            journal.unique_value(value)
        held.add(journal.cut(0))

    assert [held[n] for n in reversed(range(1500))] == given[::-1]


@pytest.mark.parametrize("most_unpacked", [0, 10])
def test_a_patch_is_read_merged_with_a_base_from_an_earlier_chunk(most_unpacked, monkeypatch):
    monkeypatch.setattr(values, "MOST_UNPACKED", most_unpacked)
    journal, held = JournalWriter(), Values()
    whole = journal.unique_value({"metadata": {"name": "a", "uid": "1"}, "spec": [1]})
    held.add(Chunk.from_bytes(journal.cut(0).to_bytes()))
    named = journal.unique_value({"metadata": {"name": "b"}}, whole)
    ended = journal.unique_value({"metadata": {"uid": None}, "status": {"failed": 1}}, named)
    held.add(Chunk.from_bytes(journal.cut(1).to_bytes()))

    assert held[ended] == {"metadata": {"name": "b"}, "spec": [1], "status": {"failed": 1}}
    assert held.stored(named) == {"metadata": {"name": "b"}}
    assert held[whole] == {"metadata": {"name": "a", "uid": "1"}, "spec": [1]}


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
