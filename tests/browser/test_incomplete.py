from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.manifests import POOL, WEB
from tests.support.run_page import open_run

INPUT = f"""{POOL}---
{WEB}---
{{apiVersion: example.com/v1, kind: Database, metadata: {{name: orders}}, spec: {{members: 3}}}}
---
apiVersion: kubesim/v1
kind: Scenario
metadata: {{name: restart}}
spec: {{events: [{{at: 1m, restart: deployment/web}}]}}
"""


def test_an_incomplete_run_says_so_first_and_has_no_green_tick(page, server):
    open_run(page, server.wait(server.launch(INPUT)))

    findings = page.get_by_role("region", name="Findings")
    expect(findings.get_by_role("listitem").first).to_contain_text("database/orders")
    expect(findings.locator("[data-tone=good]")).to_have_count(0)
    expect(page.get_by_text("Incomplete", exact=True)).to_be_visible()
    findings.get_by_role("button", name="1 omission, 2 assumptions").click()
    expect(page.get_by_text("whole grace period")).to_be_visible()
    assert_accessible(page)


def test_so_does_a_study(page, server):
    study = server.api.post("/studies/plan", json={"manifests": INPUT}).json()
    server.api.get(f"/studies/{study['id']}", params={"wait": 80})

    page.goto(f"/studies/{study['id']}")

    expect(page.get_by_role("region", name="Answer")).to_contain_text("database/orders")
    expect(page.get_by_text("Incomplete", exact=True)).to_be_visible()
    expect(page.get_by_text("Met by what is simulated").first).to_be_visible()
    assert_accessible(page)
