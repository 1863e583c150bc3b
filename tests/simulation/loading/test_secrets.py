import json

import pytest

from simulation import InvalidInput, load
from simulation.loading import documents, export, redact
from tests.support.documents import pool
from tests.support.inputs import POOL, problem, text

PASSWORD = "aHVudGVyMg"
SECRET = f"apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\ndata:\n  key: {PASSWORD}\n"
AS_OBJECT = {"apiVersion": "v1", "kind": "Secret", "stringData": {"key": PASSWORD}}
KUBECONFIG = f"apiVersion: v1\nkind: Config\nusers:\n- user: {{token: {PASSWORD}}}\n"
EMBEDDED = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"config": KUBECONFIG}}


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(f"{POOL}---\n{SECRET}", id="a Secret"),
        pytest.param(f"{POOL}---\n{SECRET}".replace("\n", "\r\n").encode("utf-16"), id="in UTF-16"),
        pytest.param(SECRET + POOL, id="with no separator after it"),
        pytest.param(POOL + SECRET, id="with no separator before it"),
        pytest.param(SECRET.replace("key: ", "key: *"), id="that looks like an alias"),
        pytest.param(SECRET.replace("key: ", 'key: "'), id="with an open quote"),
        pytest.param(SECRET.replace("kind: ", "kind "), id="with a broken kind"),
        pytest.param(SECRET.replace("kind: Secret\n", ""), id="with no kind"),
        pytest.param(SECRET.replace("Secret", "secrets"), id="with a misspelt kind"),
        pytest.param(
            POOL + "".join(f"# {line}\n" for line in SECRET.split("\n")), id="commented out"
        ),
        pytest.param(json.dumps({"kind": "List", "items": [pool(), AS_OBJECT]}), id="in a List"),
        pytest.param(
            json.dumps({"kind": "List", "items": [AS_OBJECT]})[:-3], id="in a List cut short"
        ),
        pytest.param(
            json.dumps({"items": [{"data": {"k": PASSWORD}}], "kind": "SecretList"}),
            id="a SecretList",
        ),
        pytest.param(
            json.dumps({"kind": "Template", "objects": [AS_OBJECT]}), id="inside another kind"
        ),
        pytest.param(json.dumps(EMBEDDED), id="as text in a ConfigMap"),
        pytest.param(f"Name: db\nNamespace: a\n\nData\n====\ntoken: {PASSWORD}\n", id="described"),
        pytest.param(KUBECONFIG, id="a kubeconfig"),
        pytest.param(KUBECONFIG.replace("}", ""), id="a broken kubeconfig"),
    ],
)
def test_credentials_reach_no_scenario_message_or_stored_text(content):
    source = text(content)
    try:
        scenario = load(source)
        said = repr(scenario) + export(scenario) + repr(documents(source))
    except InvalidInput as error:
        said = repr(error) + repr(error.__cause__)

    assert PASSWORD not in said + redact(source) + repr(source)


def test_redaction_keeps_comments_lines_and_meaning():
    settings = "apiVersion: v1\nkind: ConfigMap\ndata: {a: b}  # Stays\n"
    source = text(f"# The cluster\n{settings}---\n{SECRET}---\n{POOL}")

    stored = redact(source)

    assert stored.startswith(f"# The cluster\n{settings}")
    assert stored.endswith(POOL)
    assert stored.count("\n") == source.data.count(b"\n")
    assert load(text(stored)).skipped == load(source).skipped == {"ConfigMap": 1, "Secret": 1}


@pytest.mark.parametrize(
    "content",
    [KUBECONFIG, SECRET.replace("name: db", "name: {{ .Release.Name }}"), SECRET + " a: [\n"],
    ids=["a kubeconfig", "a Helm template", "a syntax error"],
)
def test_what_was_cut_out_still_fails_for_its_own_reason(content):
    source = text(f"{POOL}---\n{content}")

    assert problem(source).message.split(" that begins")[0] in problem(text(redact(source))).message


@pytest.mark.parametrize(
    "spec",
    [
        {"properties": {"kind": {"type": "string"}, "data": {"type": "object"}}},
        {"template": "secretStoreRef: {kind: SecretStore, name: vault}"},
    ],
    ids=["a schema", "a reference to a store"],
)
def test_what_only_resembles_a_secret_stays(spec):
    written = json.dumps({"apiVersion": "example.org/v1", "kind": "Thing", "spec": spec})

    assert redact(text(written)) == written


def test_only_the_comments_that_hold_a_secret_are_cut():
    remark = "# The chart also has a kind: Secret, which is kept elsewhere.\n"
    commented_out = "".join(f"# {line}\n\n" for line in SECRET.splitlines())

    stored = redact(text(remark + POOL + commented_out))

    assert stored.startswith(remark + POOL)
    assert PASSWORD not in stored
