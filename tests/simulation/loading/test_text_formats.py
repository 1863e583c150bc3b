import codecs
import json

import pytest

from simulation import load
from simulation.loading import documents, dump, dump_value, read_value
from simulation.loading.formats import json_text
from tests.support.documents import deployment, pod, pool
from tests.support.inputs import POOL, as_json, problem, problems, read, text, warnings


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        pytest.param("y", True, id="y is true"),
        pytest.param("Off", False, id="off is false"),
        pytest.param("1e3", 1000, id="an exponent needs no point"),
        pytest.param(".5", 0.5, id="a fraction needs no zero"),
        pytest.param("2.0", 2, id="a whole float is an integer"),
        pytest.param("0644", 420, id="a leading zero is octal"),
        pytest.param("0x1F", 31, id="hexadecimal"),
        pytest.param("1_000", 1000, id="underscores group digits"),
        pytest.param("2024-01-01", "2024-01-01", id="a date stays a string"),
        pytest.param("1:30", "1:30", id="there is no base 60"),
        pytest.param("'on'", "on", id="quotes make a string"),
        pytest.param("!!str 5", "5", id="so does a tag"),
        pytest.param("~", None, id="a tilde is null"),
        pytest.param("{a: &x [1], b: *x}", {"a": [1], "b": [1]}, id="an alias repeats"),
        pytest.param("{<<: {a: 1, b: 1}, b: 2}", {"a": 1, "b": 2}, id="a key overrides a merge"),
    ],
)
def test_scalars_mean_what_they_mean_to_kubectl(written, meant):
    value = read_value(written)

    assert (value, type(value)) == (meant, type(meant))
    assert read_value(dump_value(written)) == written


@pytest.mark.parametrize("value", ["on", "y", "1.10", "0644"])
def test_a_label_that_is_not_a_string_is_refused_with_the_remedy(value):
    found = problem(text(POOL.replace("general}", f"general, labels: {{tier: {value}}}}}")))

    assert (found.field, found.line) == ("metadata.labels.tier", 3)
    assert "quote it" in found.message


@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda s: codecs.BOM_UTF8 + s.encode(), id="with a BOM"),
        pytest.param(lambda s: s.replace("\n", "\r\n").encode(), id="with CRLF"),
        pytest.param(lambda s: s.replace("\n", "\r\n").encode("utf-16"), id="by PowerShell"),
    ],
)
@pytest.mark.parametrize(
    "content",
    [
        pytest.param(dump([pool(), deployment("web")]), id="YAML"),
        pytest.param(json.dumps(pool(), indent="\t"), id="JSON"),
        pytest.param("name,cpu\na,1\n", id="CSV"),
        pytest.param("NAME  CPU(cores)  MEMORY(bytes)\na  1m  2Mi\n", id="kubectl top"),
    ],
)
def test_however_a_file_is_saved_it_means_the_same(content, save):
    assert documents(text(save(content))) == documents(text(content)) != []


PODS = [pod("a"), pod("b")]
BARE = [{key: each[key] for key in ("metadata", "spec")} for each in PODS]


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(json.dumps({"kind": "List", "items": PODS}), id="a List"),
        pytest.param(json.dumps(PODS), id="an array"),
        pytest.param("\n".join(map(json.dumps, PODS)), id="JSON Lines"),
        pytest.param(json.dumps(PODS[0]) + "\n---\n" + dump(PODS[1:]), id="JSON, then YAML"),
        pytest.param("---\n# Source: chart\n---\n" + dump(PODS) + "---\n", id="empty documents"),
        pytest.param(
            json.dumps({"kind": "PodList", "apiVersion": "v1", "items": BARE}),
            id="items that name no kind",
        ),
        pytest.param(
            dump([{"apiVersion": "v1", "items": BARE, "kind": "PodList"}]),
            id="the List's kind after its items",
        ),
        pytest.param(
            dump([{"kind": "List", "items": [{"kind": "List", "items": PODS}]}]), id="nested Lists"
        ),
    ],
)
def test_every_way_to_hold_several_objects(content):
    assert documents(text(content)) == documents(PODS)


@pytest.mark.parametrize("padding", [0, 2 << 20], ids=["small", "large"])
@pytest.mark.parametrize(
    ("written", "typed"),
    [
        pytest.param('"Pod",', '"Pod", # a comment\n', id="a comment"),
        pytest.param('"Pod"', "Pod", id="an unquoted string"),
        pytest.param('"Pod"', "'Pod'", id="single quotes"),
        pytest.param('"100m"}', '"100m",}', id="a trailing comma"),
    ],
)
def test_yaml_that_begins_as_json_does_is_read_whatever_its_size(written, typed, padding):
    content = json.dumps(PODS[0]).replace(written, typed) + " " * padding

    assert documents(text(content)) == documents(PODS[:1])


def test_json_reads_the_same_wherever_its_blocks_end(monkeypatch):
    pods = [pod(f"p{n}", priority=1234567, hostname="größer🚀" * n * n) for n in range(30)]
    pods[-1]["spec"]["priority"] = "high"
    content = json.dumps({"kind": "List", "items": pods}, indent=1, ensure_ascii=False)
    monkeypatch.setattr(json_text, "_BLOCK_CHARACTERS", 7)

    assert documents(text(content.replace('"high"', "1")))[:-1] == documents(pods[:-1])
    assert "high" in content.splitlines()[problem(text(content)).line - 1]
    cut = content[: content.index('"p29"') + 2]
    assert problem(text(cut)).line == len(cut.splitlines())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(
            '{"a":\n"\\ud83d"}', ":2: is not valid JSON: expecting both", id="half a pair"
        ),
        pytest.param('{"a": 1\n"b": 2}', ":2: is not valid JSON: expecting ','", id="no comma"),
        pytest.param('{"a":\n["b', ":2: is not valid JSON: unterminated", id="cut short"),
        pytest.param('{"a": 1}\n{"a": 1}\n{"a": oh}', ":3: is not valid JSON", id="a later value"),
    ],
)
def test_broken_json_is_refused_at_its_line(content, message):
    assert message in str(problems(text(content))[-1])


def test_json_keeps_text_outside_ascii():
    manifest = pod("a")
    manifest["metadata"]["annotations"] = {"note": "größer 🚀"}

    assert read(as_json(manifest, ensure_ascii=False)).meta.annotations == {"note": "größer 🚀"}


@pytest.mark.parametrize(
    "write", [lambda v: dump([v]), lambda v: json.dumps(v, indent="\t")], ids=["YAML", "JSON"]
)
def test_a_problem_inside_a_list_has_the_line_of_its_field(write):
    content = write({"kind": "List", "items": [pod("a"), pod("b", cpu="lots")]})

    found = problem(text(content))

    assert "lots" in content.splitlines()[found.line - 1]
    assert (found.file, found.field) == ("input.yaml", "spec.containers[0].resources.requests.cpu")


def test_all_problems_of_all_files_come_at_once(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "a.yaml").write_text("kind: [")
    (tmp_path / "sub" / "b.yml").write_text(dump([pool(-1), deployment("web", "two", cpu="1 GB")]))
    (tmp_path / "README.md").write_text("Not input")
    (tmp_path / ".hidden.yaml").write_text("Not input")

    found = problems(tmp_path, tmp_path / "absent.yaml")

    assert [(each.file.removeprefix(str(tmp_path)), each.field) for each in found] == [
        ("/a.yaml", ""),
        ("/sub/b.yml", "spec.count"),
        ("/sub/b.yml", "spec.replicas"),
        ("/sub/b.yml", "spec.template.spec.containers[0].resources.requests.cpu"),
        ("/absent.yaml", ""),
    ]


def test_of_repeated_keys_the_last_counts_with_a_warning():
    source = text(POOL.replace("count: 3", "count: 3, count: 5"))

    assert read(source).count == 5
    assert "'count' is written twice, and the last one counts (input.yaml:4)" in warnings(source)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        pytest.param(
            "kind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n",
            "helm template",
            id="a Helm value",
        ),
        pytest.param(
            "{{- if .Values.on }}\nkind: Pod\n{{- end }}\n", "helm template", id="a Helm condition"
        ),
        pytest.param("resources:\n- app.yaml\n", "kustomize build", id="a kustomization"),
        pytest.param("Name:         web\nNamespace:    shop\n", "kubectl describe", id="describe"),
        pytest.param(
            "NAME   READY   STATUS\nweb    1/1     Running\n", "-o json", id="a kubectl table"
        ),
        pytest.param("apiVersion: v1\nkind: Config\n", "kubesim snapshot --out", id="a kubeconfig"),
        pytest.param(
            "apiVersion: apps/v1\nkind: Deploymnet\n",
            "Did you mean Deployment?",
            id="a misspelt kind",
        ),
        pytest.param("apiVersion: v1\nkind: Deployment\n", "must be apps/v1", id="a wrong version"),
        pytest.param(
            "apiVersion: kubesim/v1\nkind: Pool\n", "Did you mean NodePool?", id="not our kind"
        ),
        pytest.param("metadata: {name: a}\n", "kind: is required", id="no kind"),
        pytest.param("```yaml\nkind: Pod\n```\n", "Remove the ```", id="a Markdown fence"),
        pytest.param("kind: NODELIST\nitems: [{spec: {}}]\n", "kind: is required", id="no List"),
        pytest.param("a:\n\tb: 1\n", "spaces, not tabs", id="tabs"),
        pytest.param(
            '{"kind": "Pod",\n"spec": [1, }', "input.yaml:2: is not valid JSON", id="broken JSON"
        ),
        pytest.param(b"caf\xe9: 1", "save it as UTF-8", id="another encoding"),
        pytest.param("# nothing\n", "empty", id="nothing"),
    ],
)
def test_a_file_that_is_not_input_gets_advice(content, advice):
    assert advice in str(problem(text(content)))


def test_helms_notice_of_a_pulled_chart_is_passed_over():
    notice = "Pulled: registry.example/charts/web:1.0.0\nDigest: sha256:ab\n---\n"

    assert read(text(notice + POOL)).meta.name == "general"


def test_what_helm_install_prints_is_told_from_manifests():
    printed = "NAME: web\nLAST DEPLOYED: Wed Jan  1 00:00:00 2025\nMANIFEST:\n---\n"

    assert "helm template" in problem(text(printed + POOL)).message


def test_helm_output_loads_without_its_tests_and_with_braces_in_strings():
    test_pod = pod("web-test")
    test_pod["metadata"]["annotations"] = {"helm.sh/hook": "test"}
    rules = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"alert": "{{ .Labels.pod }}"}}
    web = deployment("web", serviceAccountName="absent", nodeSelector=None)

    scenario = load(text(dump([pool(), rules, web, test_pod])))

    assert [obj.meta.name for obj in scenario.objects] == ["general", "web"]
    assert scenario.skipped == {"ConfigMap": 1, "Pod": 1}
    assert "web-test" in scenario.warnings[0]


def test_an_empty_file_among_others_is_named():
    assert "empty" in warnings(text(POOL), text("", "dump.json"))
