"""Small designs, and what a user does in a designer."""

import re

from playwright.sync_api import expect

POOL = """\
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: general}
spec: {count: 3, allocatable: {cpu: 8, memory: 32Gi}}
"""
APP = """\
# The shop's front end
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2 # for now
  minReadySeconds: 5
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
"""
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {password: hunter2}\n"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, button, item):
    press(page, button)
    page.get_by_role("menuitem", name=re.compile(f"^{item}")).click()
    expect(page.get_by_role("menu")).to_have_count(0)  # Or the next click may find it fading.


def save(page):
    press(page, "Save")
    expect(page.get_by_text("Saved just now")).to_be_visible()


def store(server, kind, name, text):
    """Saves a cluster or a workload, and gives its address."""
    saved = server.api.post(f"/{kind}", json={"name": name, "manifests": text})
    assert saved.is_success, saved.text
    return f"/{kind}/{saved.json()['id']}"


def stored_text(server, path):
    return server.api.get(path.removesuffix("/edit")).json()["manifests"]


def import_files(page, **texts):
    files = [
        {"name": name.replace("_", "."), "mimeType": "text/plain", "buffer": text.encode()}
        for name, text in texts.items()
    ]
    page.locator("input[type=file]").set_input_files(files)


def add_tag(scope, name, tag):
    box = scope.get_by_role("combobox", name=name)
    box.fill(tag)
    box.press("Enter")
