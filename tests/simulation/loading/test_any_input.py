"""Whatever comes in, loading gives a scenario or InvalidInput."""

import copy
import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulation import InvalidInput, Source, load
from simulation.loading import describe, freeze, read_value, redact, scenario_documents, thaw

FILES = {
    path.name: path.read_bytes() for path in sorted(Path(__file__).with_name("inputs").iterdir())
}
DOCUMENTS = [read_value(part) for part in FILES["every-kind.yaml"].decode().split("---\n")]

seeded = settings(max_examples=120, derandomize=True, deadline=None, database=None)
odd_values = st.sampled_from(
    [
        *(None, True, 0, -1, 1.5, 2**63 - 1, 1e308, float("inf"), float("nan")),
        *("", "x", "0", "5%", "1e99", "٣", "²", "a/b", "\0", "Pod", "node/n1", "9" * 5000),
        *([], [None], ["x"], [[]], [{}], {}, {"x": None}, {"x": {}}, {"name": 1}),
    ]
)
odd_bytes = st.sampled_from(
    [b"", b"\n", b"\r", b"---\n", b"\t", b"\xff", b"\xc2\x85", b"\\ud800", b"1e999", b"&a ", b"*a "]
    + [bytes([each]) for each in b"\"'{}[],;:#-!?|>%0 "]
)


def places(value):
    """Each container in a value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def check(source, **options):
    with suppress(InvalidInput):
        redact(source)
    try:
        scenario = load(source, **options)
    except InvalidInput as error:
        assert all(each.message for each in error.problems)  # noqa: PT017
        return
    describe(scenario)
    assert scenario_documents(thaw(freeze(scenario))) == scenario_documents(scenario)


def test_the_unchanged_files_load():
    for name, data in FILES.items():
        assert load(Source(name, data)).objects or name == "top.txt"


@seeded
@given(st.data())
@pytest.mark.slow
def test_any_value_in_any_field(data):
    documents = json.loads(json.dumps(DOCUMENTS))
    everywhere = list(places(documents))
    for _ in range(data.draw(st.integers(1, 2))):
        container, key = everywhere[data.draw(st.integers(0, len(everywhere) - 1))]
        container[key] = copy.deepcopy(data.draw(odd_values))

    check(Source("input.json", json.dumps(documents).encode()), fold_nodes=True)


@seeded
@given(st.sampled_from(list(FILES)), st.data())
def test_any_damage_to_a_file(name, data):
    content = FILES[name]
    for _ in range(data.draw(st.integers(1, 3))):
        at = data.draw(st.integers(0, len(content)))
        content = content[:at] + data.draw(odd_bytes) + content[at + data.draw(st.integers(0, 9)) :]

    check(Source(name, content))


@seeded
@given(st.binary(max_size=40) | st.text(max_size=40).map(str.encode))
def test_any_bytes(content):
    check(Source("input", content))
