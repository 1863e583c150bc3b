"""Files as tools, editors and spreadsheets really write them."""

import json
from base64 import b64encode

import pytest

import simulation
from simulation.loading import dump, export, read_value, redact
from simulation.loading.redaction.saved_text import redact_credentials
from tests.support.documents import deployment, pod, pool, summary

BOM = "\ufeff"


def source(text, name="input"):
    return simulation.Source(name, text if isinstance(text, bytes) else text.encode())


def refusal(*sources):
    with pytest.raises(simulation.InvalidInput) as raised:
        simulation.load(*sources)
    return raised.value.problems[0].message


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("{a: 1, <<: {a: 2, b: 3}, b: 4}", {"a": 2, "b": 4}),
        ("{<<: [{a: 1}, {a: 2, b: 2}]}", {"a": 1, "b": 2}),
        ("{<<: {a: 1}, <<: {a: 2}}", {"a": 2}),
        ('{"<<": {a: 1}}', {"<<": {"a": 1}}),
        ("{!!binary aGk=: !!binary /2j/4oI=}", {"hi": "\ufffdh\ufffd\ufffd\ufffd"}),
        ("a: !!binary |\n  aG\n  k=", {"a": "hi"}),
        ("[!other 1, !!int '1', ! 1]", ["1", 1, "1"]),
    ],
)
def test_merges_and_tags_mean_what_they_mean_to_kubectl(written, meant):
    assert read_value(written) == meant
    assert read_value(dump([{"value": meant}])) == {"value": meant}


@pytest.mark.parametrize(
    "written", ["<<: 5", "<<:", "<<: [1]", "l: &l [{}]\n<<: *l", "a: !!binary aGk"]
)
def test_what_kubectl_refuses_of_them_is_refused(written):
    assert "is not valid YAML" in refusal(source(written))


def test_a_password_in_base64_leaves_a_saved_text_that_runs_the_same():
    written = pod("web", container={"env": [{"name": "DB_PASSWORD", "value": "WORD"}]})
    encoded = b64encode(b"hunter2").decode()
    text = dump([written]).replace("value: WORD", f"value: !!binary {encoded}")

    saved, _ = redact_credentials(text)

    assert encoded not in saved
    assert export(simulation.load(source(saved))) == export(simulation.load(source(text)))


@pytest.mark.parametrize(
    "text",
    [
        f"{BOM}{dump([pool()])}---\n{BOM}{dump([pod('web')])}",
        f"{dump([pool()])}{BOM}---\r\n{dump([pod('web')])}",
        f"{BOM}{json.dumps(pool())}\r\n{BOM}{json.dumps(pod('web'))}",
    ],
    ids=["after the separator", "before it", "JSON"],
)
def test_joined_files_may_each_have_a_byte_order_mark(text):
    assert len(simulation.load(source(text)).objects) == 2


@pytest.mark.parametrize("write", [json.dumps, lambda each: "---\n" + dump([each])])
def test_the_logs_in_a_cluster_info_dump_are_passed_over_and_not_saved(write):
    marker = b"logs for container main of pod default/web ====\n"
    log = b"\n==== START " + marker + b'---\n{"kind": \xff\0 hunter2==== END ' + marker
    data = log.join(write(each).encode() for each in (pool(), pod("web"), pod("api"))) + log

    assert len(simulation.load(source(data)).objects) == 3
    assert "hunter2" not in redact(source(data))


@pytest.mark.parametrize(
    "other",
    [[{"verbs": ["get"], "resources": ["pods"]}], ["pods is forbidden"], {"info": {"major": "1"}}],
)
def test_a_support_bundles_other_files_are_left_out(other):
    extra = source(json.dumps(other), "extra.json")

    loaded = simulation.load(extra, [pool()])

    assert loaded.warnings == ("A JSON file that holds no object is left out (extra.json)",)
    assert "apiVersion and kind" in refusal(extra) or "is required" in refusal(extra)


def test_a_manifest_that_lacks_its_kind_is_still_a_mistake():
    assert "is required" in refusal(source('{"metadata": {"name": "a"}}', "a.json"), [pool()])


@pytest.mark.parametrize(
    "arrivals",
    [
        ("45720.4166666667", "45730.375"),
        ("45720", "45721"),
        ("45720,5", "45721,25"),
        ("20250304", "20250305"),
        ("2025030409", "2025030410"),
        ("3/4/2025 10:00", "3/5/2025 10:00"),
        ("04.03.2025", "05.03.2025"),
        ("4 Mar 2025", "5 Mar 2025"),
        ("2025-13-04", "2025-14-04"),
        ("1741082400000", "1741082460000"),
        ("2025-03-04T09:00:00Z", "90"),
    ],
)
def test_a_date_that_cannot_be_read_is_refused_with_the_form_that_can(arrivals):
    rows = "".join(f"job-{number};{each};1\n" for number, each in enumerate(arrivals))

    assert "2025-03-04T09:00:00Z" in refusal(source(f"name;arrival;cpu\n{rows}"))


@pytest.mark.parametrize("arrivals", [("0", "45720.5"), ("45720s", "45721.5s"), ("43200", "43200")])
def test_plain_seconds_are_still_seconds(arrivals):
    rows = "".join(f"job-{number},{each},1\n" for number, each in enumerate(arrivals))

    loaded = simulation.load(source(f"name,arrival,cpu\n{rows}"))

    assert [each.at_ms for each in loaded.objects] == [
        float(each.rstrip("s")) * 1000 for each in arrivals
    ]


def test_a_second_scheduler_runs_beside_the_default_one():
    config = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
    config["profiles"] = [{"schedulerName": "packer"}]

    found = summary(pool(), config, deployment("web"), deployment("lab", schedulerName="packer"))

    assert (found["pods"]["running"], found["warnings"]) == (2, [])
