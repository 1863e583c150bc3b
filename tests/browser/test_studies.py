"""Comparing and planning."""

import re

from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.manifests import SHOP

# Spread out, the small pods leave no node free for the large one. Packed, they do.
INPUT = """\
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: general}
spec: {count: 3, allocatable: {cpu: 4, memory: 16Gi}, zones: [a, b, c], pricePerHour: 1}
---
apiVersion: kubesim/v1
kind: PodStream
metadata: {name: small}
spec:
  count: 3
  template: {spec: {containers: [{name: c, image: i, resources: {requests: {cpu: 1}}}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: large, annotations: {kubesim/at: 1m}}
spec: {containers: [{name: c, image: i, resources: {requests: {cpu: 4}}}]}
"""
FILE = {"name": "fragments.yaml", "mimeType": "text/yaml", "buffer": INPUT.encode()}


def pending_cells(page):
    row = page.get_by_role("table", name="Results").get_by_role("row", name=re.compile("ending"))
    return row.first.get_by_role("cell")


def test_two_schedulers_are_compared(page):
    page.goto("/compare")
    page.locator("input[type=file]").set_input_files(FILE)
    page.get_by_label("Seeds").fill("2")
    expect(page.get_by_text(re.compile("2 variants . 2 seeds = 4 runs"))).to_be_visible()
    expect(page.get_by_text("Stuck at the end of a trial run")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Compare", exact=True).click()

    expect(page.get_by_role("region", name="Answer")).to_contain_text("bin-packing")
    expect(pending_cells(page)).to_have_text([re.compile("."), "1", re.compile("^0.*1 better")])
    expect(page.get_by_role("img", name="Pending pods over time")).to_be_visible()
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Markdown").click()
    assert "bin-packing" in download.value.path().read_text()


def test_the_page_says_that_one_seed_leaves_the_noise_unknown(page, server):
    body = {"manifests": INPUT, "schedulers": ["default", "bin-packing"], "seeds": 1}
    study = server.api.post("/studies/compare", json=body).json()

    page.goto(f"/studies/{study['id']}")

    answer = page.get_by_role("region", name="Answer")
    expect(answer).to_contain_text("bin-packing has 1 fewer pending pod (0 against 1)")
    expect(answer).to_contain_text("With one seed the noise is not known")


def test_runs_are_ticked_in_the_list_and_either_can_be_the_baseline(page, server):
    first, second = (server.launch(INPUT, scheduler=name) for name in ["default", "bin-packing"])
    page.emulate_media(color_scheme="dark")
    page.goto("/runs")
    for run in (first, second):
        page.get_by_label(f"Select run {run['id']}", exact=True).check()
    page.get_by_role("button", name="Compare").click()

    expect(pending_cells(page).last).to_have_text(re.compile("^0.*down 1"))
    expect(page.get_by_role("table", name="Differences")).to_contain_text("bin-packing")
    expect(page.get_by_role("img", name="Cost so far")).to_be_visible()
    assert_accessible(page)
    page.get_by_label(f"Actions for run {second['id']}").click()
    page.get_by_role("menuitem", name="Use as the baseline").click()
    page.reload()
    expect(pending_cells(page).last).to_have_text(re.compile("^1.*up 1"))


def test_a_plan_names_what_it_sets_aside_and_links_to_its_run(page):
    page.goto("/plan?example=zone-outage&survive=zone")
    page.get_by_role("button", name="Plan", exact=True).click()

    answer = page.get_by_role("region", name="Answer")
    expect(answer).to_contain_text("all but shop/statefulset/db through the loss of any zone")
    expect(page.get_by_text("Set aside: shop/statefulset/db")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="See its run").click()
    expect(page.get_by_role("heading", name=re.compile("when zone . fails"))).to_be_visible()


def test_a_plan_counts_its_outages_and_links_to_the_one_that_fails(server, page):
    study = server.api.post("/studies/plan", json={"manifests": SHOP, "survive": "zone"}).json()
    page.goto(f"/studies/{study['id']}")

    expect(page.get_by_role("row", name=re.compile("^6 nodes"))).to_contain_text("in 2 outages")
    page.get_by_role("link", name="See it happen").click()
    expect(page.get_by_role("heading", name=re.compile("^5 nodes.* zone . fails"))).to_be_visible()


def test_a_pool_is_planned_and_opened_in_the_designer(page):
    page.goto("/plan")
    page.locator("input[type=file]").set_input_files(FILE)
    expect(page.get_by_text("Stuck at the end of a trial run")).to_be_visible()
    page.get_by_role("button", name="Plan", exact=True).click()

    expect(page.get_by_role("region", name="Answer")).to_contain_text("4 nodes")
    expect(page.get_by_role("link", name=re.compile("^3 nodes: .* misses"))).to_be_visible()
    assert_accessible(page)
    page.get_by_role("link", name="Open in the cluster designer").click()
    expect(page.get_by_label("Nodes", exact=True)).to_have_value("4")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Saved just now")).to_be_visible()
