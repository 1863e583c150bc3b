"""The "why" panel lists all that keeps a pod off each node."""

import re

import yaml
from playwright.sync_api import expect

from tests.support.documents import pod, pool
from tests.support.run_page import details, findings, open_run


def test_a_node_shows_every_obstacle_and_the_nearest_has_the_fewest(page, server):
    pools = pool(name="a", taints=["x=y:NoSchedule"]), pool(name="c", cpu=1, labels={"t": "c"})
    text = yaml.safe_dump_all([*pools, pod("p", cpu=2, nodeSelector={"t": "c"})])
    open_run(page, server.wait(server.launch(text)))

    findings(page).get_by_role("button", name="Show at").click()
    details(page).get_by_text("Node by node").click()

    expect(details(page)).to_contain_text(re.compile("The nearest miss.*?c-0: asks 2 cpu"))
    expect(details(page)).to_contain_text("a-0 it does not tolerate x=y:NoSchedule; needs t=c")
