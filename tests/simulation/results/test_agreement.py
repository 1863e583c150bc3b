"""The indexes, each pod's own replay and the live feed work apart, and must tell one story."""

import random
from collections import Counter
from itertools import islice

import numpy as np
import pytest
from pydantic import TypeAdapter

import simulation
from simulation.journal import Chunk, RowKind
from simulation.journal.chunk import AT, KIND
from simulation.model.summary import SummaryView
from simulation.results import LiveFeed, RunView
from simulation.results.views import instants, spans
from tests.support.documents import deployment, document, pod, pool, scenario, stream

END_SECONDS = 2400


def random_documents(seed):
    rng = random.Random(seed)

    def moment():
        return rng.randrange(END_SECONDS // 2)

    failure = moment()
    return [
        pool(3, pricePerHour=1),
        pool(name="late", at=moment(), bootTime=30, pricePerHour=2),
        document("scheduling.k8s.io/v1", "PriorityClass", "high", value=10),
        document(
            "v1", "Service", "web", spec={"selector": {"app": "web"}, "ports": [{"port": 80}]}
        ),
        deployment("web", rng.randint(2, 5), cpu="500m"),
        deployment("flaky", 2),
        pod("urgent", at=moment(), cpu=3, runtime=200, priorityClassName="high"),
        stream(
            "ci",
            count=25,
            cpu=rng.choice([1, 2]),
            arrivals={"poisson": {"perMinute": 2}},
            runtime={"exponential": {"mean": 200}},
        ),
        scenario(
            {"at": failure, "fail": "node/general-0"},
            {"at": failure + rng.choice([20, 200, 600]), "recover": "node/general-0"},
            {"at": moment(), "drain": "node/general-1"},
            {"at": moment(), "setImage": "deployment/web", "image": "web:2"},
            {"at": moment(), "scale": "nodepool/general", "replicas": 2},
            behaviors=[
                {"selector": "app=web", "startup": 7, "usage": {"cpu": "300m"}},
                {"selector": "app=flaky", "runtime": 11, "exitCode": 1},
            ],
            until=END_SECONDS,
            seed=seed,
        ),
    ]


@pytest.fixture(scope="module", params=range(6))
def chunks(request):
    run = simulation.Simulation(simulation.load(random_documents(request.param)))
    return [Chunk.from_bytes(chunk.to_bytes()) for chunk in run]


@pytest.mark.parametrize("second", [0, 333, 777, 1234, END_SECONDS])
def test_series_and_utilization_agree_with_each_pods_own_rows(chunks, second):
    view = RunView(chunks)
    pods = view.pod_rows(at=second, limit=None)["items"]
    holding = [each for each in pods if each["bound_ms"] is not None and each["ended_ms"] is None]
    states = Counter(each["state"] for each in pods)
    series, nodes = view.series(second * 1000, second * 1000, 1), view.node_utilization(second)
    down = {
        n
        for n, s in zip(nodes["name"], nodes["state"], strict=True)
        if s in ("failed", "unreachable")
    }

    def now(band):
        return band["mean"][0]

    assert (now(series["running"]), now(series["pending"])) == (
        states["running"],
        states["pending"],
    )
    assert sum(map(now, series["pending_by_reason"].values())) == states["pending"]
    assert now(series["resources"]["cpu"]["requested"]) == sum(
        p["requests"]["cpu"] for p in holding
    )
    assert nodes["pods"] == [sum(p["node"] == name for p in holding) for name in nodes["name"]]
    serving = [p for p in pods if p["ready"] and p["state"] == "running" and p["node"] not in down]
    for key, each in series["availability"].items():
        assert now(each["ready"]) == sum(p["workload"] == key for p in serving)


def test_the_summary_agrees_with_the_pods_and_the_series(chunks):
    view = RunView(chunks)
    summary, series = view.summary().to_dict(), view.series(buckets=37)
    pods = view.pod_rows(state="all", limit=None)["items"]

    assert +Counter(summary["pods"]) == Counter(p["state"] for p in pods) + Counter(total=len(pods))
    assert summary["disruptions"]["restarts"] == sum(p["restarts"] for p in pods) > 0
    assert {k: sum(each) for k, each in series["disruptions"].items()} == summary["disruptions"]
    shares = summary["cost_breakdown"]
    assert summary["cost"] == pytest.approx(series["cost"][-1])
    assert summary["cost"] == pytest.approx(shares["idle"] + sum(shares["namespaces"].values()))


def in_small_pieces(chunks, rows=150):
    """The same journal, cut at the ends of instants, as a bigger run's would be."""
    columns = np.concatenate([chunk.columns for chunk in chunks], axis=1)
    values = [value for chunk in chunks for value in chunk.values]
    bases = [base for chunk in chunks for base in chunk.bases]
    names = iter(name for chunk in chunks for name in chunk.pod_names)
    cuts = np.unique(np.searchsorted(columns[AT], columns[AT, rows::rows]))
    for index, piece in enumerate(np.split(columns, cuts[cuts > 0], axis=1)):
        made = list(islice(names, (piece[KIND] == RowKind.POD_CREATED).sum()))
        span = piece[AT, [0, -1]].tolist()
        yield Chunk(index, *span, piece, [] if index else values, made, [] if index else bases)


def test_the_live_feed_agrees_with_the_journal_after_every_chunk(chunks):
    view, feed, pods, nodes = RunView(), LiveFeed(), {}, {}
    for chunk in in_small_pieces(chunks):
        view.append(chunk)
        frame = feed.feed(chunk)
        pods |= {each["id"]: each for each in frame["pods"]}
        nodes |= {each["id"]: each for each in frame["nodes"]}

        for row in view.pod_rows(state="all", limit=None)["items"]:
            shared = row.keys() & pods[row["id"]].keys()
            assert {k: pods[row["id"]][k] for k in shared} == {k: row[k] for k in shared}
        for row in view.node_rows(state="all")["items"]:
            node = nodes[row["id"]]
            assert (node["state"], node["pods"]) == (row["state"], row["pods"])
            for what in ("requested", "used"):
                fed, read = ((each[what] or {}).get("cpu", 0) for each in (node, row))
                assert fed == pytest.approx(read / 4000)
    assert view.chunk_count > 2


def test_every_answer_has_its_published_shape(chunks):
    view = RunView(chunks)
    answers = [
        (SummaryView, view.summary().to_dict()),
        (spans.Overview, view.overview()),
        (spans.Timeline, view.timeline()),
        (spans.Timeline, view.timeline(mode="density")),
        (spans.Series, view.series(pool="late")),
        (spans.RangeStatistics, view.statistics(0, 600_000)),
        (instants.Utilization, view.node_utilization(600)),
        (instants.PodRows, view.pod_rows(at=600)),
        (instants.NodeRows, view.node_rows(at=600)),
        (instants.EventRows, view.event_rows()),
        (instants.QueueMetrics, view.queue_metrics(600)),
        (instants.PodMetricsPage, view.pod_metrics_page(at=600)),
        (instants.NodeMetricsPage, view.node_metrics_page(at=600)),
        (instants.Story, view.story("urgent")),
        (instants.Frame, LiveFeed().feed(chunks[0])),
    ]

    for shape, answer in answers:
        assert TypeAdapter(shape).validate_python(answer, strict=True) == answer
