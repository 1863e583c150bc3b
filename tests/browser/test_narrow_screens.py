"""At 390 px, as on a phone, every page can be read without scrolling sideways."""

from playwright.sync_api import expect

from tests.browser.take_pictures import first_pod, start
from tests.support.browser import assert_fits
from tests.support.launch_page import POD


def test_every_page_fits(page, server):
    run = start(server, "/runs", example="zone-outage", name="A name that is long " * 4)
    other = start(server, "/runs", example="zone-outage", scheduler="bin-packing")
    pod = first_pod(server, run, labelSelector="app=web", at="10m")
    server.api.post("/workloads", json={"name": "narrow", "manifests": POD}).raise_for_status()
    server.api.post("/tokens", json={"name": "narrow"}).raise_for_status()
    tabs = ["events", "pods", "nodes", "workloads", "cost", "summary"]
    details = [f"pod={pod}", f"pod={pod}&podTab=story", f"pod={pod}&podTab=spec", "node=general-0"]
    details += ["workload=shop/deployment/web", "brush=0-900000"]
    page.set_viewport_size({"width": 390, "height": 800})
    bad = []
    for n, address in enumerate(
        [
            "/",
            "/runs",
            "/workloads",
            "/account",
            "/launch?example=zone-outage&cluster=pool",
            f"{run}?at=900000",
            *(
                f"{run}?at=900000&tab={tab}&{shown}"
                for tab, shown in zip(tabs, details, strict=True)
            ),
            f"/compare?runs={run.split('/')[-1]},{other.split('/')[-1]}",
            start(
                server,
                "/studies/compare",
                example="zone-outage",
                seeds=1,
                schedulers=["default", "bin-packing"],
            ),
            start(server, "/studies/plan", example="zone-outage"),
            "/compare?example=zone-outage&vary=nodepool/general:count=3,4",
            "/plan?example=zone-outage",
        ]
    ):
        page.emulate_media(color_scheme=["light", "dark"][n % 2])
        page.goto(address)
        expect(page.get_by_role("heading", level=1)).to_be_visible()
        page.wait_for_load_state("networkidle")
        expect(page.locator(".mantine-Loader-root")).to_have_count(0)
        page.screenshot(path=f"/tmp/pages_shots/{n:02}.png", full_page=True)
        try:
            assert_fits(page)
        except AssertionError as e:
            bad.append(str(e)[:900])
    assert not bad, "\n".join(bad)
