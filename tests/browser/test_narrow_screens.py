"""At 390 px, as on a phone, every page can be read without scrolling sideways."""

from playwright.sync_api import expect

from tests.browser.take_pictures import first_pod, start
from tests.support.browser import assert_fits
from tests.support.launch_page import POD

PHONE = {"width": 390, "height": 800}


def assert_settled_page_fits(page):
    expect(page.get_by_role("heading", level=1)).to_be_visible()
    page.wait_for_load_state("networkidle")
    expect(page.locator(".mantine-Loader-root")).to_have_count(0)
    assert_fits(page)


def test_a_run_fits_with_each_table_and_each_kind_of_details(page, server):
    run = start(server, "/runs", example="zone-outage", name="A name that is long " * 4)
    pod = first_pod(server, run, labelSelector="app=web", at="10m")
    page.set_viewport_size(PHONE)
    for view in [
        f"tab=events&pod={pod}",
        f"tab=pods&pod={pod}&podTab=story",
        f"tab=nodes&pod={pod}&podTab=spec",
        "tab=workloads&node=general-0",
        "tab=cost&workload=shop/deployment/web",
        "tab=summary&brush=0-900000",
    ]:
        page.goto(f"{run}?at=900000&{view}")
        assert_settled_page_fits(page)
    page.get_by_role("button", name="What if", exact=True).click()
    expect(page.get_by_role("dialog")).to_be_visible()
    assert_fits(page)


def test_the_lists_the_forms_and_the_studies_fit(page, server):
    server.api.post("/workloads", json={"name": "narrow", "manifests": POD}).raise_for_status()
    server.api.post("/tokens", json={"name": "narrow"}).raise_for_status()
    start(server, "/runs", manifests=POD, name="A name that is long " * 4)
    two = {"seeds": 1, "schedulers": ["default", "bin-packing"]}
    page.set_viewport_size(PHONE)
    for address in [
        "/",
        "/runs",
        "/workloads",
        "/account",
        start(server, "/studies/compare", example="zone-outage", **two),
        start(server, "/studies/plan", example="zone-outage"),
        "/compare?example=zone-outage&vary=nodepool/general:count=3,4",
        "/plan?example=zone-outage",
        "/launch?example=zone-outage&cluster=pool",
    ]:
        page.goto(address)
        assert_settled_page_fits(page)
    page.get_by_role("button", name="Tune the scheduler").click()
    page.get_by_role("button", name="Add pods").click()
    page.get_by_role("menuitem", name="Replicas that keep running").click()
    assert_settled_page_fits(page)
