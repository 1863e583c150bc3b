"""The launch page simulates all that the user gave it, and loses none of it."""

import os
import re

import pytest
from playwright.sync_api import expect

from tests.support.launch_page import POD, drop, launched_run

NODES = """\
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: general}
spec: {count: 2, allocatable: {cpu: 4, memory: 16Gi}}
"""
SECRET = """\
apiVersion: v1
kind: Secret
metadata: {name: key}
stringData: {password: hunter2}
"""


def deployment(name, replicas=1, cpu="100m"):
    return f"""\
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec:
  replicas: {replicas}
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec: {{containers: [{{name: c, image: i, resources: {{requests: {{cpu: {cpu}}}}}}}]}}
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def choose_pool(page):
    page.get_by_role("combobox", name="Cluster").click()
    page.get_by_role("option", name="One pool of machines").click()


def test_a_folder_is_read_as_on_the_command_line_and_problems_give_the_path(page, tmp_path):
    write(tmp_path / "app/README.md", "# Our app\n\nRun it: like so: now\n")
    write(tmp_path / "app/.github/ci.yaml", "on: [push\n")
    write(tmp_path / "app/api/deployment.yaml", deployment("api"))
    write(tmp_path / "app/shop/deployment.yaml", deployment("shop", cpu="lots"))
    page.goto("/launch")

    def choose_folder():
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Choose a folder").click()
        chooser.value.set_files(tmp_path / "app")

    choose_folder()
    checks = page.get_by_role("region", name="Checks")
    expect(checks).to_contain_text(re.compile("1 problem.*app/shop/deployment.yaml:9"))
    expect(page.get_by_text(re.compile("Skipped .*app/README.md"))).to_be_visible()

    write(tmp_path / "app/shop/deployment.yaml", deployment("shop"))
    choose_folder()
    expect(page.get_by_text("2 Deployment", exact=True)).to_be_visible()
    expect(page.get_by_role("button", name=re.compile("^Remove app"))).to_have_count(2)


def test_files_of_one_name_are_both_kept_and_a_change_on_disk_is_told(page, server, tmp_path):
    page.goto("/launch?cluster=pool")
    for count, name in enumerate(["api", "shop"], 1):
        path = write(tmp_path / name / "deployment.yaml", deployment(name))
        page.locator("input[type=file]").set_input_files(path)
        expect(page.get_by_text(f"{count} Deployment", exact=True)).to_be_visible()

    write(path, deployment("shop", replicas=5))
    os.utime(path, (0, path.stat().st_mtime + 60))
    expect(page.get_by_text("Changed on disk: deployment (2).yaml")).to_be_visible()
    assert launched_run(page, server)["summary"]["pods"]["total"] == 2

    page.go_back()
    page.locator("input[type=file]").set_input_files(path)
    expect(page.get_by_text("Took the new version of deployment (2).yaml")).to_be_visible()
    assert launched_run(page, server)["summary"]["pods"]["total"] == 6


def test_files_and_the_pool_survive_the_designer_and_a_reload_and_are_saved(page, server):
    page.goto("/")
    drop(page, "kept.yaml", POD)
    choose_pool(page)
    page.get_by_label("Nodes", exact=True).fill("7")

    def expect_all_there():
        expect(page.get_by_text("1 Pod", exact=True)).to_be_visible()
        expect(page.get_by_label("Nodes", exact=True)).to_have_value("7")

    for come_back in (page.go_back, page.get_by_role("link", name="New run").click):
        page.get_by_role("link", name="Design one").first.click()
        page.wait_for_url("**/clusters/new")
        come_back()
        expect_all_there()
    page.reload()
    expect_all_there()

    page.get_by_role("button", name="Save for editing").dblclick(delay=80)
    expect(page.get_by_role("combobox", name="Cluster")).to_have_value("kept")
    assert server.api.get("/clusters", params={"search": "kept"}).json()["count"] == 1
    summary = launched_run(page, server)["summary"]
    assert (summary["nodes"]["final"], summary["pods"]["running"]) == (7, 1)


def test_a_file_with_a_secret_is_not_stored_and_is_asked_for_again(page):
    page.goto("/launch?cluster=pool")
    drop(page, "app.yaml", f"{POD}---\n{SECRET}")
    expect(page.get_by_text("1 Pod", exact=True)).to_be_visible()
    assert "hunter2" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    page.reload()
    expect(page.get_by_text("Drop again: app.yaml")).to_be_visible()
    drop(page, "app.yaml", f"{POD}---\n{SECRET}")
    expect(page.get_by_role("button", name="Launch")).to_be_enabled()


def test_an_added_service_and_pool_replace_nothing(page, server):
    page.goto("/launch")
    drop(page, "shop.yaml", "---\n".join([NODES, deployment("web", 4), deployment("trial-web")]))
    expect(page.get_by_text("2 Deployment", exact=True)).to_be_visible()
    choose_pool(page)
    page.get_by_role("button", name="Add pods").click()
    page.get_by_role("menuitem", name="Replicas that keep running").dblclick()
    name = page.get_by_label("Name", exact=True).last
    expect(name).to_have_value("trial-web-2")

    name.fill("web")
    name.blur()
    expect(page.get_by_text("The input already uses the name web")).to_be_visible()
    expect(page.get_by_role("button", name="Launch")).to_be_disabled()
    name.fill("more")
    page.get_by_label("Applied at").fill("00:10:00")
    summary = launched_run(page, server)["summary"]
    assert (summary["nodes"]["final"], summary["pods"]["total"]) == (2 + 3, 4 + 1 + 6)


PADDING = f"# {'x' * 98}\n" * 22_000


@pytest.mark.parametrize(
    ("name", "text", "has_nodes"),
    [
        ("pods.yaml", PADDING + POD, False),
        ("all.yaml", f"{PADDING}{POD}---\n{NODES}", True),
        ("trace.csv", "arrival,runtime,cpu,memory\n" + "1000,1000,1000m,1000Mi\n" * 100_000, False),
    ],
    ids=["pods", "pods and nodes", "a trace"],
)
def test_input_too_large_to_check_gets_a_cluster_only_if_it_has_no_nodes(
    page, name, text, has_nodes
):
    page.goto("/launch")
    drop(page, name, text)
    expect(page.get_by_text("Too large to check here")).to_be_visible()
    expect(page.get_by_role("button", name="Launch")).to_be_enabled()
    cluster = page.get_by_role("combobox", name="Cluster").input_value()
    assert cluster.startswith("Only what is in") == has_nodes


def test_a_double_click_makes_one_run_study_or_token(page, server):
    def count(route):
        return server.api.get(route).json()["count"]

    for address, button, route in [
        ("/", "Run", "/runs"),
        ("/launch?example=zone-outage&until=00:01:00", "Launch", "/runs"),
        ("/plan?example=zone-outage&question=headroom", "Find the headroom", "/studies"),
    ]:
        page.goto(address)
        before = count(route)
        page.get_by_role("button", name=button, exact=True).first.dblclick()
        page.wait_for_url(re.compile(rf"{route}/\d+"))
        assert count(route) == before + 1

    run = server.wait(server.launch(POD))
    page.goto(f"/runs/{run['id']}")
    before = count("/runs")
    page.get_by_role("button", name="Rerun").click()
    expect(page).not_to_have_url(re.compile(rf"/runs/{run['id']}\b"))
    # A slow double click: its second half comes when the new run has the same button there.
    page.get_by_role("button", name="Rerun").dispatch_event("click", {"detail": 2})

    page.get_by_role("button", name="Account and settings").click()
    page.get_by_role("menuitem", name="API tokens").click()
    page.get_by_label("What is it for?").fill("once")
    page.get_by_role("button", name="Create token").dblclick()
    expect(page.get_by_text("Copy it now")).to_be_visible()
    expect(page.get_by_role("row", name="once")).to_have_count(1)
    assert count("/runs") == before + 1
