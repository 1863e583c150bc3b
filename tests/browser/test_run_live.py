"""The run page while a run is computing, and when it ends badly."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible, signed_in_page
from tests.support.inputs import POOL
from tests.support.run_page import figure, launch_dropped, open_run, playhead, timeline

# Far more than any test waits for, so it is computing until it is cancelled.
ENDLESS = f"""{POOL}---
apiVersion: kubesim/v1
kind: PodStream
metadata: {{name: ci}}
spec:
  count: 5000000
  arrivals: {{every: 10s}}
  runtime: 1m
  template: {{spec: {{containers: [{{name: c, image: i, resources: {{requests: {{cpu: 1}}}}}}]}}}}
"""


@pytest.fixture(autouse=True)
def _cancel_what_is_left(server):
    yield
    for status in ("queued", "running"):
        for run in server.api.get("/runs", params={"status": status}).json()["items"]:
            server.api.post(f"/runs/{run['id']}/cancel")


def expect_more_of_the_run(page):
    so_far = playhead(page).get_attribute("aria-valuemax")
    expect(playhead(page)).not_to_have_attribute("aria-valuemax", so_far)


def test_a_newcomer_drops_a_file_and_watches_frames_arrive_while_it_computes(page, server):
    received, sent = [], []

    def listen(socket):
        socket.on("framereceived", lambda text: received.append(json.loads(text)))
        socket.on("framesent", lambda text: sent.append(json.loads(text)))

    page.on("websocket", listen)
    page.goto(server.sign_in_url)
    run = launch_dropped(page, ("ci.yaml", ENDLESS))
    expect(timeline(page)).to_have_attribute("data-drawn", re.compile("."))
    expect(figure(page, "Running")).to_have_text("6")
    expect_more_of_the_run(page)
    expect_more_of_the_run(page)

    assert server.read(run)["status"] == "running"
    assert {"status", "pods", "nodes"} <= {message["type"] for message in received}
    cursors = [message["cursor"] for message in received if "cursor" in message]
    assert len(sent) >= 2
    assert [message["ack"] for message in sent] == cursors[: len(sent)]

    follow = page.get_by_role("button", name="Follow live")
    expect(follow).to_have_attribute("aria-pressed", "true")
    page.get_by_role("button", name="Pause").click()
    expect(follow).to_have_attribute("aria-pressed", "false")
    expect_more_of_the_run(page)

    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text(re.compile("cancelled.*partial"))
    assert_accessible(page)
    page.get_by_role("button", name="Rerun").click()
    expect(page).not_to_have_url(re.compile(rf"/runs/{run['id']}\b"))
    expect(page.get_by_role("heading", level=1)).to_have_text("ci")
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()


def test_an_example_plays_by_itself_one_click_from_the_home_page(browser, server):
    with signed_in_page(browser, server, reduced_motion="no-preference") as page:
        page.goto("/")
        example = page.get_by_role("article").filter(has_text="losing a zone")
        example.get_by_role("button", name="Run").click()
        expect(page.get_by_role("heading", level=1)).to_contain_text("losing a zone")
        expect(page.get_by_role("button", name="Pause")).to_be_visible()
        expect(figure(page, "Nodes ready")).to_have_text("6")

        page.get_by_label("Playback speed").select_option("300")
        expect(figure(page, "Nodes ready")).to_have_text("4")
        expect(page.get_by_role("button", name="Play", exact=True)).to_be_visible()
        expect(playhead(page)).to_have_attribute("aria-valuetext", "00:45:00")


def test_a_lost_connection_keeps_the_picture_and_resumes_where_it_was(page, server):
    passing, lines, cursors = [True], [], []

    def pass_on(line):
        lines.append(line)
        upstream = line.connect_to_server()

        def from_server(text):
            if passing[0]:
                cursors.append(json.loads(text).get("cursor"))
                line.send(text)
            else:
                line.close()

        upstream.on_message(from_server)

    page.route_web_socket("**/ws/runs/*", pass_on)
    open_run(page, server.launch(ENDLESS))
    while not any(cursors):
        expect_more_of_the_run(page)

    passing[0] = False
    notice = page.get_by_role("alert")
    expect(notice).to_contain_text(re.compile(r"Reconnecting.*up to .*\d\d:\d\d"))
    expect(figure(page, "Running")).to_have_text("6")
    last = next(filter(None, reversed(cursors)))

    passing[0] = True
    expect(notice).to_have_count(0)
    assert f"after={last}&" in lines[-1].url
    expect_more_of_the_run(page)


def test_a_queued_run_has_its_place_and_can_be_cancelled(page, server):
    *_, last = [server.launch(ENDLESS) for _ in range(server.workers + 2)]
    page.goto(f"/runs/{last['id']}")
    expect(page.get_by_text("1 run is ahead of this one")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("cancelled before it had results")).to_be_visible()


def test_a_run_that_is_deleted_meanwhile_is_said_to_be_gone(page, server, console):
    console.allow("status of 404")
    run = server.launch(ENDLESS)
    open_run(page, run)
    server.api.delete(f"/runs/{run['id']}").raise_for_status()
    expect(timeline(page)).to_have_count(0)
    expect(page.get_by_text("Not found", exact=True)).to_be_visible()
    assert_accessible(page)
