import json
from contextlib import suppress
from itertools import islice

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.extensions.permessage_deflate import ClientPerMessageDeflateFactory

from kubesimweb.runs.streaming.consumer import UNACKNOWLEDGED_BYTES
from kubesimweb.runs.streaming.messages import pack_frame, unpack_frame
from tests.support.manifests import ENDLESS, LONG
from tests.support.servers import messages_of

# So long that a chunk takes several messages.
JOB = "job" * 60
# So many that one node's share of a chunk fits in one message, wherever chunks are cut.
NODES = 10


def frames(messages):
    return [message for message in messages if "cursor" in message]


def last_cursors(messages):
    """Of each chunk's pods, and of its nodes."""
    return list({(f["chunk"], f["type"]): f["cursor"] for f in frames(messages)}.values())


def close_code(websocket):
    with pytest.raises(ConnectionClosed) as closed:
        list(messages_of(websocket))
    return closed.value.rcvd.code


@pytest.fixture(scope="module")
def run(server):
    text = LONG.replace("metadata: {name: job}", f"metadata: {{name: {JOB}}}")
    return server.launch(text.replace("count: 3", f"count: {NODES}"))


@pytest.fixture(scope="module")
def seen_live(server, run):
    return list(server.stream(run))


def test_a_viewer_sees_every_pod_and_node_and_then_the_end(seen_live):
    states = {pod["name"]: pod["state"] for m in seen_live for pod in m.get("pods", ())}
    nodes = {node["name"] for message in seen_live for node in message.get("nodes", ())}
    chunks = [frame["chunk"] for frame in frames(seen_live)]

    assert states == {f"{JOB}-{n}": "succeeded" for n in range(8000)}
    assert nodes == {f"general-{n}" for n in range(NODES)}
    assert (seen_live[0]["type"], seen_live[-1]["run"]["status"]) == ("status", "succeeded")
    assert chunks == sorted(chunks)
    assert set(chunks) == set(range(seen_live[-1]["run"]["chunks"]))


def test_a_late_viewer_gets_the_same(server, run, seen_live):
    assert frames(server.stream(run)) == frames(seen_live)


@pytest.mark.parametrize("handled", [1, 7, -1])
def test_a_viewer_that_reconnects_gets_the_rest_once(server, run, seen_live, handled):
    everything = frames(seen_live)

    rest = frames(server.stream(run, f"after={everything[:handled][-1]['cursor']}"))

    assert rest == everything[handled:]


def test_latest_skips_what_is_stored(server, run, seen_live):
    assert [message["type"] for message in server.stream(run, "after=latest")] == ["status", "end"]


def test_a_window_narrows_a_chunk_to_one_message_of_each_type(server, run, seen_live):
    narrow = frames(server.stream(run, "nodes=general-1&end_ms=0"))

    assert [frame["cursor"] for frame in narrow] == last_cursors(seen_live)
    assert {(f["chunk"], pod["node"]) for f in narrow for pod in f.get("pods", ())} == {
        (0, "general-1")
    }


def test_a_window_loses_nothing_of_its_nodes_and_resumes_where_it_was(server, run, seen_live):
    narrow = frames(server.stream(run, "nodes=general-1"))

    pods = [pod for frame in seen_live for pod in frame.get("pods", ())]
    seen = [pod for frame in narrow for pod in frame.get("pods", ())]
    assert seen == [pod for pod in pods if pod["node"] == "general-1"]
    assert len(narrow) < len(frames(seen_live))
    assert frames(server.stream(run, f"nodes=general-1&after={narrow[4]['cursor']}")) == narrow[5:]


def test_the_server_waits_for_a_viewer_that_does_not_acknowledge(server, run, seen_live):
    with server.socket(run, compression=None) as websocket:
        texts = [websocket.recv(60), websocket.recv(60)]
        with suppress(TimeoutError):
            while True:
                texts.append(websocket.recv(0.5))
        assert sum(map(len, texts[1:-1])) < UNACKNOWLEDGED_BYTES

        websocket.send(json.dumps({"subscribe": {"nodes": []}}))
        websocket.send(json.dumps({"ack": json.loads(texts[-1])["cursor"]}))
        rest = frames(messages_of(websocket))

    before = frames(map(json.loads, texts))
    assert before == frames(seen_live)[: len(before)]
    assert [frame["cursor"] for frame in rest] == last_cursors(frames(seen_live)[len(before) :])
    assert not any(frame.get("pods") for frame in rest[-3:])


@pytest.mark.parametrize(
    ("extensions", "is_compressed"),
    [
        ([], False),
        ([ClientPerMessageDeflateFactory()], True),
        ([ClientPerMessageDeflateFactory(server_no_context_takeover=True)], True),
        ([ClientPerMessageDeflateFactory(server_max_window_bits=9)], False),
    ],
)
def test_a_viewer_gets_the_same_with_or_without_compression(
    server, run, seen_live, extensions, is_compressed
):
    with server.socket(run, compression=None, extensions=extensions) as websocket:
        assert bool(websocket.protocol.extensions) == is_compressed
        assert frames(messages_of(websocket)) == frames(seen_live)


def test_a_message_that_expands_past_a_megabyte_closes_the_socket(server):
    run = server.launch(ENDLESS)
    with server.socket(run, "nodes=") as websocket:
        piece = json.dumps({"ack": "0-0-0"}).ljust(600_000)
        with pytest.raises(ConnectionClosed) as closed:  # noqa: PT012
            websocket.send([piece, " " * 600_000])
            list(islice(messages_of(websocket), 60))

    server.api.delete(f"/runs/{run['id']}").raise_for_status()
    assert closed.value.rcvd is None


def test_a_frame_that_only_claims_to_be_compressed_closes_the_socket(server, run, seen_live):
    with server.socket(run) as websocket:
        websocket.socket.sendall(b"\xc1\x83\0\0\0\0\xff\xff\xff")
        with pytest.raises(ConnectionClosed):
            list(iter(lambda: websocket.recv(60), None))

    assert "zlib.error" not in server.log


def test_no_message_reaches_a_megabyte_however_long_and_uneven_the_names():
    pods = [{"id": n, "name": "x" * (900 if n < 3000 else 1)} for n in range(20_000)]
    frame = {"chunk": 0, "start_ms": 0, "end_ms": 0, "pods": pods, "nodes": []}

    texts = unpack_frame(pack_frame(frame, epoch=0))

    assert max(map(len, texts)) < 1_000_000
    assert [pod for text in texts for pod in json.loads(text).get("pods", ())] == pods


def test_frames_arrive_while_the_run_computes_and_deleting_it_closes_the_socket(server):
    run = server.launch(ENDLESS)

    with server.socket(run) as websocket:
        assert list(islice((m for m in messages_of(websocket) if m.get("pods")), 2))
        status = server.read(run)["status"]
        server.api.delete(f"/runs/{run['id']}").raise_for_status()

        assert (status, close_code(websocket)) == ("running", 4404)


@pytest.mark.parametrize("query", ["after=nonsense", "start_ms=soon"])
def test_a_bad_query_closes_the_socket(server, run, query):
    with server.socket(run, query) as websocket:
        assert close_code(websocket) == 4400
