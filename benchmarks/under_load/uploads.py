"""The web process's memory while it takes a large upload, in each form that a body has."""

import base64
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from benchmarks.speed import Figure
from benchmarks.under_load.setting import Setting, child, jobs


def uploads(setting: Setting) -> Iterator[Figure]:
    size_bytes = setting.scaled(100_000_000)
    # Random comments, which hardly compress: the worst case for what waits for a worker.
    noise = base64.encodebytes(random.Random(0).randbytes(size_bytes * 57 // 78))
    text = jobs(10).encode() + b"#" + noise.replace(b"\n", b"\n#")
    forms: dict[str, dict[str, Any]] = {
        "multipart": {"files": {"files": ("input.yaml", text)}},
        "JSON": {"content": orjson.dumps({"manifests": text.decode()})},
        "raw, which is refused": {"content": text},
    }
    for name, body in forms.items():
        with setting.server() as server:
            web = child(server, "daphne")
            before = web.memory_info().rss
            for _ in range(3):
                reply = server.api.post("/runs", **body)
                assert reply.status_code == (400 if body.get("content") is text else 202)
            status = Path(f"/proc/{web.pid}/status").read_text()
        peak = int(status.split("VmHWM:")[1].split()[0]) * 1024
        title = f"peak growth in 3 uploads of {len(text) / 1e6:.0f} MB, {name}"
        yield Figure(title, (peak - before) / 1e6, "MB", ("at most", 2 * len(text) / 1e6))
