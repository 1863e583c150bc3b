import csv
import io
import json
from itertools import pairwise

import pytest

from simulation import InvalidInput
from simulation.results.exports.spreadsheets import as_text
from tests.support.documents import pod, pool, scenario, simulate, stream


@pytest.fixture(scope="module")
def result():
    return simulate(
        pool(pricePerHour=60),
        pod("a", cpu="1500m", runtime=90),
        pod("big", cpu=9),
        pod("refused", cpu=9, nodeName="general-0"),
        stream("ci", count=3, arrivals={"every": 10}, runtime=15),
        scenario({"at": 100, "cordon": "node/general-0"}, until=150),
    )


def text_of(result, export):
    return b"".join(result.export(export)).decode()


def test_pods_as_csv(result):
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(text_of(result, "pods")))}

    assert len(rows) == 6
    wanted = {"node": "general-0", "state": "succeeded", "ended_seconds": "90", "exit_code": "0"}
    assert rows["a"].items() >= (wanted | {"cpu_requested_cores": "1.5"}).items()
    assert rows["big"].items() >= {"node": "", "bound_seconds": "", "wait_seconds": "150"}.items()


def test_series_as_csv_has_a_row_for_each_tick_and_for_the_end(result):
    rows = list(csv.DictReader(io.StringIO(text_of(result, "series"))))

    names = ("seconds", "cpu_requested_cores", "cpu_used_cores", "cost")
    assert [[row[name] for name in names] for row in rows[1:]] == [
        ["60", "1.5", "", "1"],
        ["120", "0", "", "2"],
        ["150", "0", "", "2.5"],
    ]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t1"])
def test_text_is_never_a_formula(text):
    assert as_text(text) == f"'{text}"


def test_events_as_json_lines(result):
    events = [json.loads(line) for line in text_of(result, "events").splitlines()]

    assert all(a["seconds"] <= b["seconds"] for a, b in pairwise(events))
    assert len(events) == sum(each["count"] for each in result.get("events"))
    assert {"Scheduled", "FailedScheduling", "OutOfcpu"} <= {each["reason"] for each in events}


def test_slices_of_one_thread_of_a_trace_never_overlap(result):
    events = json.loads(text_of(result, "perfetto"))["traceEvents"]

    slices = sorted((e["tid"], e["ts"], e["ts"] + e["dur"]) for e in events if e["ph"] == "X")
    assert len(slices) == 6
    assert all(a[0] != b[0] or a[2] <= b[1] for a, b in pairwise(slices))
    assert next(e["dur"] for e in events if e["name"] == "default/a") == 90_000_000


def test_pfnets_metrics_log(result):
    line = json.loads(text_of(result, "pfnet").splitlines()[1])

    assert line["Clock"] == "2025-01-01T00:01:00Z"
    assert line["Queue"] == {"PendingPodsNum": 1}
    assert line["Nodes"]["general-0"] == {
        "Allocatable": {"cpu": "4", "memory": "16Gi", "pods": "110"},
        "RunningPodsNum": 1,
        "TerminatingPodsNum": 0,
        "FailedPodsNum": 1,
        "TotalResourceRequest": {"cpu": "1500m", "memory": "0"},
        "TotalResourceUsage": {},
    }
    assert {
        key: (each["Status"], each["ExecutedSeconds"]) for key, each in line["Pods"].items()
    } == {
        "default/a": ("Ok", 60),
        "default/refused": ("OverCapacity", 0),
    }


def test_an_unknown_format_is_refused_before_anything_is_sent(result):
    with pytest.raises(InvalidInput, match="use pods, series"):
        result.export("xlsx")
