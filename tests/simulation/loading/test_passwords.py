"""Passwords outside Secrets: what a run keeps of them, and what a saved text keeps."""

import json
from random import Random

import pytest
import yaml

import simulation
from simulation.loading import documents, export, freeze, thaw
from simulation.loading.redaction.saved_text import redact_credentials
from simulation.model.placeholders import placeholder, with_key
from tests.support.documents import pool, scenario
from tests.support.inputs import text

PASSWORD = "hunter2x"
# Joined here, so that no scanner takes this file for a leak.
VENDOR_TOKEN = "ghp" + "_" + "hunter2xA" * 4
PEM = f"-----BEGIN PRIVATE KEY-----\n{PASSWORD}\n-----END PRIVATE KEY-----\n"


def workload(kind="Deployment", annotations=None, **container):
    labels = {"app": "web"}
    template = {
        "metadata": {"labels": labels, "annotations": annotations or {}},
        "spec": {"containers": [{"name": "main", "image": "web:1", **container}]},
    }
    spec = {"selector": {"matchLabels": labels}, "template": template}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "web"}, "spec": spec}


def env(name, value):
    return {"env": [{"name": name, "value": value}]}


def later(manifest):
    return manifest | {"metadata": {"name": "web", "annotations": {"kubesim/at": "5m"}}}


def saved(*manifests):
    return redact_credentials(yaml.safe_dump_all(manifests))[0]


def config_map(content):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": content}


def probe(**request):
    return {"readinessProbe": {"httpGet": {"port": 80, **request}}}


CREDENTIALS = {
    "env": env("DB_PASSWORD", PASSWORD),
    "env of one word": env("PGPASSWORD", PASSWORD),
    "env with its owner last": env("TOKEN_GITHUB", PASSWORD),
    "env with a suffix": env("SECRET_KEY_BASE", PASSWORD),
    "a URL": env("DATABASE_URL", f"postgres://app:{PASSWORD}@db/shop"),
    "a URL without a user": env("CACHE", f"redis://:a@{PASSWORD}@cache:6379"),
    "a connection string": env("DB", f"Server=db;User Id=sa;Password={PASSWORD};"),
    "Java options": env("JAVA_OPTS", f"-Xmx1g -Dspring.datasource.password={PASSWORD}"),
    "JSON": env("CONFIG", json.dumps({"host": "db", "apiKey": PASSWORD})),
    "a private key": env("IDENTITY", PEM),
    "a vendor's token": env("GITHUB", VENDOR_TOKEN),
    "a random string": env("X", PASSWORD + "Qz8LkV0aB7cD3fGw9YmJ5s"),
    "env with its stage": env("STRIPE_KEY_LIVE", PASSWORD),
    "env that is run together": env("DBPASS", PASSWORD),
    "env with several": env("API_KEYS", PASSWORD),
    "a URL with a slash in it": env("DB", f"postgres://app:ab/{PASSWORD}@db/shop"),
    "a URL with only a token": env("SENTRY_DSN", f"https://{PASSWORD}0123456789abcdef@sentry/1"),
    "a signed URL": env("BLOB", f"https://example.org/c?sv=1&sig={PASSWORD}"),
    "Go's address of MySQL": env("DB", f"app:{PASSWORD}@tcp(db:3306)/shop"),
    "Oracle's URL": env("DB", f"jdbc:oracle:thin:app/{PASSWORD}@db:1521/shop"),
    "redis-cli": {"command": [f"redis-cli -h cache -a {PASSWORD} ping"]},
    "a login": {"command": [f"docker login -u ci -p {PASSWORD}"]},
    "a flag": {"args": [f"--db-password={PASSWORD}"]},
    "a flag and its value": {"args": ["--requirepass", PASSWORD]},
    "a script": {"command": ["sh", "-c", f"set -e\nmysql -u root -p{PASSWORD} <init.sql\n"]},
    "a hook": {"lifecycle": {"preStop": {"exec": {"command": [f"curl -u a:{PASSWORD} db"]}}}},
    "a header": probe(httpHeaders=[{"name": "Authorization", "value": f"Basic {PASSWORD}"}]),
    "a probe's path": probe(path=f"/ready?full=1&token={PASSWORD}"),
    "an annotation": {"annotations": {"ad.example.org/checks": f'[{{"password": "{PASSWORD}"}}]'}},
}
UNREMARKABLE = {
    "env": env("X", PASSWORD),
    "env written as a map": {"env": {"X": PASSWORD}},
    "a misspelt env": {"envs": [{"name": "X", "value": PASSWORD}]},
    "env as Compose has it": {"environment": {"X": PASSWORD}},
    "args": {"args": ["-w", PASSWORD]},
    "a command written as text": {"command": f"login {PASSWORD}"},
    "an exec probe": {"livenessProbe": {"exec": {"command": ["redis-cli", "-a", PASSWORD]}}},
    "a tool's copy": {"annotations": {"kapp.k14s.io/original": json.dumps(env("X", PASSWORD))}},
}


@pytest.mark.parametrize("place", [*CREDENTIALS.values(), *UNREMARKABLE.values()], ids=str)
def test_a_run_keeps_none(place):
    manifest = workload(**place)
    template = manifest["spec"]["template"]
    pod = template | {"apiVersion": "v1", "kind": "Pod"}
    pod["metadata"] = template["metadata"] | {"name": "bare"}
    patch = {"at": "1m", "patch": "deployment/web", "with": {"spec": {"template": template}}}
    loaded = simulation.load([pool(), manifest, pod, scenario(patch)])

    journal = [chunk.values for chunk in simulation.Simulation(loaded)]

    assert PASSWORD not in export(loaded) + repr(journal) + repr(documents([manifest, pod]))


@pytest.mark.parametrize("place", CREDENTIALS.values(), ids=list(CREDENTIALS))
def test_a_saved_text_loses_them_and_still_means_the_same(place):
    manifest = workload(**place)

    kept = saved(manifest)

    assert PASSWORD not in kept
    assert documents(text(kept)) == documents([manifest])
    assert redact_credentials(kept)[0] == kept


@pytest.mark.parametrize(
    "content",
    [
        {"password": PASSWORD},
        {"app.ini": f"[db]\nhost = db\npassword = correct {PASSWORD}\n"},
        {"app.yaml": f"db:\n  host: db\n  pass: '{PASSWORD}'\n"},
        {"redis.conf": f"port 6379\nrequirepass {PASSWORD}\n"},
        {"settings.xml": f"<server><password>{PASSWORD}</password></server>"},
        {"quote.ini": f"password = it's{PASSWORD}\n"},
        {"tabs.ini": f"password\t= {PASSWORD}\nsecret= {PASSWORD}\n"},
        {"block.yaml": f"db:\n  password: >-\n    {PASSWORD}\n    {PASSWORD}\n  host: db\n"},
        {"fluent-bit.conf": f"[OUTPUT]\n    HTTP_Passwd {PASSWORD}\n"},
        {".netrc": f"machine git login ci password {PASSWORD}"},
        {"nginx.conf": f'proxy_set_header Authorization "Basic {PASSWORD}";'},
        {"config.php": f"define('DB_PASSWORD', '{PASSWORD}');"},
        {"beans.xml": f'<property name="password" value="{PASSWORD}"/>'},
        {"site.xml": f"<name>db.password</name>\n<value>{PASSWORD}</value>"},
        {"twice.json": json.dumps({"settings": json.dumps({"password": PASSWORD})})},
        {"identity": "LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVkt" + PASSWORD * 30},
        {"init.sql": f"CREATE USER app WITH PASSWORD '{PASSWORD}';"},
        {"job.yaml": f"env:\n- name: API_TOKEN\n  value: {PASSWORD}\n"},
        {"applied": json.dumps({"args": ["--token", PASSWORD], **env("OLD_PASSWORD", PASSWORD)})},
    ],
    ids=lambda content: next(iter(content)),
)
def test_so_do_kinds_that_a_run_skips(content):
    assert PASSWORD not in saved(config_map(content))


@pytest.mark.parametrize(
    "place",
    [
        env("LOG_LEVEL", "debug"),
        env("PASSWORD_FILE", "/run/secrets/db"),
        env("DB_PASSWORD", "$(FROM_SECRET)"),
        env("ALLOW_EMPTY_PASSWORD", "yes"),
        env("TOKEN_TTL", "15m"),
        env("TOKEN_ISSUER", "shop"),
        env("PASSWORD_MIN_CHARS", "8"),
        env("VAULT", "https://onepassword-connect:8080"),
        env("SIDECAR", "example.org/basic-auth:v2"),
        env("AUTH", "https://example.org/sign-in"),
        {"args": ["--tls-key=tls.key", "--leader-election-key=web"]},
        {"command": ["PASSWORD=$(cat /run/db) TOKEN=`cat /run/api` start"]},
        env("PARTITION_KEY", "customer"),
        env("COMMIT", "9fceb02d0ae598e95dc970b74767f19372d61af8"),
        env("URL", "https://auth.example.org:8443/token"),
        probe(httpHeaders=[{"name": "Cookie", "value": "visitor=readiness-probe"}]),
        {"args": ["--tls-private-key-file=/etc/tls/key.pem", "--auth", "--port", "80"]},
        {"env": [{"name": "P", "valueFrom": {"secretKeyRef": {"name": "db", "key": "password"}}}]},
        {"annotations": {"checksum/secret": "ab12", "example.org/auth-secret": "basic-auth"}},
    ],
    ids=str,
)
def test_a_saved_text_keeps_what_is_no_credential(place):
    written = yaml.safe_dump(workload(**place))

    assert redact_credentials(written) == (written, [])


def test_a_run_keeps_none_in_an_env_that_is_indented_too_little():
    manifest = workload()
    manifest["spec"]["template"]["spec"]["env"] = {"X": PASSWORD}

    assert PASSWORD not in export(simulation.load([pool(), manifest]))


def test_a_plugins_arguments_lose_only_their_credentials():
    arguments = {"metricProvider": {"token": PASSWORD}, "rackKey": "rack", "args": ["fast"]}
    config = {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "profiles": [{"pluginConfig": [{"name": "LoadPacking", "args": arguments}]}],
    }
    expected = json.loads(json.dumps(config).replace(PASSWORD, placeholder(PASSWORD)))

    assert documents([config]) == [expected] == [yaml.safe_load(saved(config))]


def test_an_external_secret_keeps_the_names_of_its_keys():
    data = [{"secretKey": "password", "remoteRef": {"key": "shop/db"}}]
    written = yaml.safe_dump({"kind": "ExternalSecret", "spec": {"data": data}})

    assert redact_credentials(written) == (written, [])


WRITTEN = """\
# Ünïcode 🙂 comes first.
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  password: &shared %(short)s  # Rotated in May
  again: *shared
  app.ini: |  # Mounted at /etc
    [db]
      password = %(long)s

    mode = 0400

  # token: %(long)s
  mode: 0400
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_only_the_credentials_change_and_each_is_named(newline):
    template = WRITTEN.replace("\n", newline)

    kept, redactions = redact_credentials(template % {"short": "abc", "long": PASSWORD})

    assert kept == template % {"short": f'"{placeholder("abc")}"', "long": placeholder(PASSWORD)}
    assert [tuple(each.values()) for each in redactions] == [
        ("ConfigMap settings", "password"),
        ("ConfigMap settings", "app.ini"),
        ("", "a comment"),
    ]


@pytest.mark.parametrize(
    "write",
    [
        pytest.param(lambda items: json.dumps({"kind": "List", "items": items}), id="a List"),
        pytest.param(lambda items: json.dumps(items, indent="\t"), id="an array with tabs"),
        pytest.param(lambda items: "\n".join(map(json.dumps, items)), id="an object a line"),
        pytest.param(lambda items: json.dumps(items) + " " * 2**20, id="a large file"),
    ],
)
def test_json_loses_them_too(write):
    items = [pool(), workload(**env("DB_PASSWORD", PASSWORD), args=["--port=80"])]

    kept, redactions = redact_credentials(write(items))

    assert (PASSWORD in kept, "--port=80" in kept) == (False, True)
    assert redactions == [{"object": "Deployment web", "field": "DB_PASSWORD"}]
    assert documents(text(kept)) == documents(items)


def test_a_trace_loses_those_in_the_columns_that_are_not_read():
    trace = 'name, cpu, command\r\na,1,"run a,b --token=%s"\r\n\r\nb, 2, "run\nmore"\r\nc,3'

    kept, redactions = redact_credentials(trace % PASSWORD)

    assert kept == trace % placeholder(PASSWORD)
    assert redactions == [{"object": "a trace", "field": "command"}]


def test_any_saved_value_runs_as_the_original_does():
    parts = [
        *("password", "--token", "=", ": ", " ", "\n", '"', "'", "://", "@", "a", "7", "#", ","),
        *("Bearer ", "value: ", "-p", "mysql", VENDOR_TOKEN, PEM, "<secret>", "</", "$(A)"),
        *("\\", "/", "|", "\t", ";", "login ", "sig", "value=", "redis-cli", " -a ", "https", ":"),
    ]
    rng = Random(1)
    values = ["".join(rng.choices(parts, k=rng.randint(1, 9))) for _ in range(3000)]
    manifest = workload(args=values, annotations={f"a{n}": v for n, v in enumerate(values)})

    assert documents(text(saved(manifest))) == documents([manifest])


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
@pytest.mark.parametrize(("second", "pods"), [(PASSWORD, 1), ("another", 2)])
@pytest.mark.parametrize("name", ["DB_PASSWORD", "X"])
def test_only_a_new_password_causes_a_rollout(kind, name, second, pods):
    first = text(saved(pool(1), workload(kind, **env(name, PASSWORD))))
    loaded = simulation.load(first, [later(workload(kind, **env(name, second)))])

    stored = simulation.run(thaw(freeze(loaded, b"key")))

    assert stored.summary().to_dict()["pods"]["total"] == pods
    assert stored.summary().to_dict() == simulation.run(loaded).summary().to_dict()


def test_a_guess_cannot_be_tested_without_the_key():
    plain = placeholder(PASSWORD).encode()

    here, there = with_key(plain, b"here"), with_key(plain, b"there")

    assert len({plain[-9:], here[-9:], there[-9:]}) == 3
    assert with_key(here, b"there") == here


def test_a_run_says_when_it_cannot_compare_a_servers_placeholders():
    manifest = workload(**env("X", PASSWORD))
    exported = export(thaw(freeze(simulation.load([pool(), manifest]), b"key")))
    loaded = simulation.load(text(exported), [later(manifest)])

    elsewhere, there = (simulation.run(thaw(freeze(loaded, key))) for key in (None, b"key"))

    assert "redacted by another server" in elsewhere.summary().to_dict()["warnings"][0]
    assert there.summary().to_dict()["warnings"] == []
    assert there.summary().to_dict()["pods"]["total"] == 1


def test_a_hook_that_sleeps_is_still_simulated():
    hook = {"postStart": {"exec": {"command": ["sh", "-c", "sleep 40"]}}}

    result = simulation.run(simulation.load([pool(), workload(lifecycle=hook)]), until="2m")

    ready = [result.get("deployments", at=at)[0]["status"].get("readyReplicas") for at in (30, 60)]
    assert [bool(count) for count in ready] == [False, True]


def test_a_patch_that_is_written_as_text_is_not_quoted():
    patch = {"at": "1m", "patch": "deployment/web", "with": f"DB={PASSWORD}"}

    with pytest.raises(simulation.InvalidInput, match="must be a map") as refusal:
        simulation.load([pool(), workload(), scenario(patch)])

    assert PASSWORD not in str(refusal.value)
