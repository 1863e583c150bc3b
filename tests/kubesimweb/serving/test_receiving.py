import json
import random
from pathlib import Path

import httpx
import pytest

from tests.support.manifests import POOL, SHOP, WEB, padded
from tests.support.servers import child_of, serve

PIECE = b" " * 2**20
LIMIT = 3_000_000


def awkward_text(size):
    """A workload whose comments hold all that JSON escapes, and what looks like a field."""
    marks = ["é", "語", "🚢", '"', "\\", "\\u", "\t", "/", ' {"text": "', "\n#", "x" * 5000]
    weights = [100] * (len(marks) - 1) + [1]
    return WEB + "#" + "".join(random.Random(1).choices(marks, weights, k=size // 7)) + "\n"


def encoded(form, name, text):
    """The body and its type."""
    if form in ("json", "utf-8 json", "json files"):
        fields = (
            {"files": [{"name": "a.yaml", "text": text}]}
            if "files" in form
            else {"manifests": text}
        )
        body = json.dumps({"name": name, **fields}, ensure_ascii=form != "utf-8 json")
        return body.encode(), "application/json"
    part = {"files": ("a.yaml", text)} if form == "form file" else {"manifests": (None, text)}
    request = httpx.Request("POST", "/", data={"name": name}, files=part)
    return request.read(), request.headers["Content-Type"]


def send(server, method, path, body, content_type, *, chunked=False):
    content = iter([body[:100], body[100:]]) if chunked else body
    return server.api.request(method, path, content=content, headers={"Content-Type": content_type})


def text_of(server, reply):
    path = f"/workloads/{reply.raise_for_status().json()['id']}"
    assert server.api.get(f"{path}?wait=60").json()["status"] == "ready"
    return server.api.get(f"{path}/manifests").text


@pytest.mark.parametrize("size", [1000, 2_500_000])
@pytest.mark.parametrize("form", ["json", "utf-8 json", "json files", "form file", "form field"])
def test_a_chunked_body_arrives_whole(server, name, form, size):
    text = awkward_text(size)

    created = send(server, "POST", "/workloads", *encoded(form, name, text), chunked=True)
    assert text_of(server, created) == text

    path = f"/workloads/{created.json()['id']}"
    replaced = send(server, "PUT", path, *encoded(form, name, text + "#\n"), chunked=True)
    assert text_of(server, replaced) == text + "#\n"


def test_a_chunked_form_signs_in(server):
    with server.client() as browser:
        browser.get("/login")
        form = {"csrfmiddlewaretoken": (None, browser.cookies["kubesim_csrf"])}
        request = httpx.Request("POST", "/", files=form)
        headers = {"Content-Type": request.headers["Content-Type"]}

        assert browser.post("/login", content=iter([request.read()]), headers=headers).is_success


def test_large_and_small_files_and_fields_go_together(server):
    files = [("files", ("pool.yaml", POOL)), ("files", ("web.yaml", padded(WEB)))]

    with server.client() as browser:
        browser.get(server.sign_in_url, follow_redirects=True)
        headers = {"X-CSRFToken": browser.cookies["kubesim_csrf"]}
        fields = {"seed": "7", "name": "n" * 200 + " " * 100}
        run = browser.post("/api/v1/runs", files=files, data=fields, headers=headers).json()

    run = server.wait(run)
    assert (run["name"], run["seed"], run["summary"]["pods"]["running"]) == ("n" * 200, 7, 5)


def test_a_body_that_is_large_only_by_its_escapes_is_read_at_once(server):
    body = {"manifests": SHOP + "#" + "é" * 400_000}

    assert server.api.post("/preview", content=json.dumps(body)).json()["valid"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        pytest.param(padded(SHOP), "not JSON", id="YAML"),
        pytest.param(padded(SHOP, 9_000_000), "Only manifests and files", id="more YAML"),
        pytest.param(f'{{"manifests": "{padded(SHOP)}"}}', "not JSON", id="unescaped lines"),
        pytest.param(json.dumps({"manifests": padded(SHOP)})[:-2], "not JSON", id="cut short"),
    ],
)
def test_a_large_body_that_is_malformed_is_told_how_to_send(server, body, words):
    reply = server.api.post("/runs", content=body)

    assert reply.status_code == 400
    assert words in reply.json()["message"]
    assert "curl -F" in reply.json()["message"]


def test_the_size_limit_holds_to_the_byte_chunked_or_not(tmp_path):
    with serve(tmp_path, workers=1, KUBESIM_MAX_INPUT_BYTES=LIMIT) as server:
        for form in ("json", "form file"):
            around = len(encoded(form, "n", "")[0])
            for chunked in (False, True):
                at, past = (
                    send(server, "POST", "/runs", *encoded(form, "n", "#" * size), chunked=chunked)
                    for size in (LIMIT - around, LIMIT - around + 1)
                )
                assert (at.status_code, past.status_code) == (202, 413)


@pytest.mark.skipif(not Path("/proc/self/clear_refs").exists(), reason="It reads Linux's peak")
@pytest.mark.parametrize("form", ["json", "form file"])
def test_a_large_body_is_not_copied(server, name, form):
    web = child_of(server, "daphne")
    body, content_type = encoded(form, name, padded(WEB, 60_000_000))
    before = web.memory_info().rss
    Path(f"/proc/{web.pid}/clear_refs").write_text("5")

    reply = send(server, "POST", "/workloads", body, content_type)

    peak_kb = int(Path(f"/proc/{web.pid}/status").read_text().split("VmHWM:")[1].split()[0])
    server.api.delete(f"/workloads/{reply.json()['id']}").raise_for_status()
    assert peak_kb * 1024 - before < 2 * len(body)


def test_a_strangers_large_body_is_not_kept(server):
    web = child_of(server, "daphne")
    sizes = [web.memory_info().rss]

    def body():
        for _ in range(300):
            yield PIECE
        sizes.append(web.memory_info().rss)

    reply = server.api.post("/runs", content=body(), headers={"Authorization": "Bearer wrong"})

    assert reply.status_code == 401
    assert sizes[1] - sizes[0] < 150 * len(PIECE)
