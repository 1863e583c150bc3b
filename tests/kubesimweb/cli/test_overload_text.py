import click

from kubesimweb.cli.summary_text import summary_text
from tests.support.autoscaling import NODES, loaded
from tests.support.documents import deployment, summary


def lines_under(cores):
    web = deployment("web", 2, container={"resources": {"limits": {"cpu": 1}}})
    text = summary_text(summary(NODES, web, loaded((0, cores)), until="10m"))
    return [" ".join(line.split()) for line in click.unstyle(text).splitlines()]


def test_the_summary_lists_a_workload_only_if_some_of_its_load_went_unserved():
    assert "default/deployment/web 10m 1,200 core-seconds" in lines_under(4)
    assert not any("OVERLOADED" in line for line in lines_under(2))
