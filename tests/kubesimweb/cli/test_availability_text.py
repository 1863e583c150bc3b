import click

from kubesimweb.cli.summary_text import summary_text
from tests.support.documents import budget, deployment, pool, scenario, summary
from tests.support.workloads import workload

GROW = {"at": 60, "scale": "nodepool/general", "replicas": 2}
DRAIN = {"at": 300, "drain": "node/general-0"}


def lines_of(found):
    return [" ".join(line.split()) for line in click.unstyle(summary_text(found)).splitlines()]


def test_a_dip_is_shown_with_its_moment_and_a_duration_with_what_it_assumes():
    lines = lines_of(summary(pool(), deployment("web"), scenario(GROW, DRAIN)))

    assert "default/deployment/web 1/1 0 of 1 at 5m a moment 1 at 5m, made up at once" in lines
    assert "drain node/general-0 5m 30s, with assumed shutdown no" in lines


def test_a_drain_whose_node_was_deleted_says_what_blocked_it():
    events = scenario(GROW, DRAIN, {"at": 720, "delete": "node/general-0"})
    lines = lines_of(summary(pool(), deployment("web"), budget("web", minAvailable=1), events))

    assert (
        "drain node/general-0 5m cancelled after 7m 7m by default/poddisruptionbudget/web, "
        "until node general-0 was deleted under it"
    ) in lines


def test_a_suspended_job_is_shown_as_waiting():
    lines = lines_of(summary(pool(), workload("Job", "train", suspend=True), until=600))

    assert "default/job/train waiting 10m Suspended" in lines


def test_a_summary_that_the_first_release_stored_is_shown():
    found = summary(pool(), deployment("web"), scenario(GROW, DRAIN))
    released = ("desired", "ready_final", "ready_min", "desired_at_min", "unavailable_seconds")
    found["workloads"] = {
        key: {name: figures[name] for name in released}
        for key, figures in found["workloads"].items()
    }
    del found["jobs"], found["operations"]

    assert "default/deployment/web 1/1 0 of 1 0s -" in lines_of(found)
