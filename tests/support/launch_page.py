"""Ways to use the launch page."""

import re

POD = """\
apiVersion: v1
kind: Pod
metadata: {name: lone}
spec: {containers: [{name: c, image: i, resources: {requests: {cpu: 1}}}]}
"""


def drop(page, name, text):
    file = {"name": name, "mimeType": "text/yaml", "buffer": text.encode()}
    page.locator("input[type=file]").set_input_files(file)


def launched_run(page, server):
    page.get_by_role("button", name="Launch").click()
    page.wait_for_url(re.compile(r"/runs/\d+"))
    return server.wait({"id": re.search(r"/runs/(\d+)", page.url)[1]})
