"""docker-compose.yml as Docker Compose reads it, and its very commands on loopback."""

import json
import re
import secrets
import shutil
import subprocess
from functools import partial

import httpx
import psycopg
import pytest

from tests.support.manifests import SHOP
from tests.support.programs import missing, require
from tests.support.servers import ROOT, Server, clean_environment, eventually
from tests.support.team import Team

HOST = "sim.example.org"
DOT_ENV = {
    "POSTGRES_PASSWORD": "with/odd@characters",
    "KUBESIM_SECRET_KEY": secrets.token_hex(32),
    "KUBESIM_ALLOWED_HOSTS": HOST,
    "KUBESIM_BEHIND_TLS_PROXY": "true",
    "KUBESIM_TOKEN": Server.token,
}
FROM_THE_PROXY = {"Host": HOST, "X-Forwarded-Proto": "https"}


def compose_config(folder, dot_env):
    program = require("docker-compose", "docker", install="Docker Compose")
    compose = [program] if program.endswith("-compose") else [program, "compose"]
    if subprocess.run([*compose, "version"], capture_output=True).returncode:
        missing("docker has no compose plugin: install Docker Compose")
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in dot_env.items()))
    env = {name: value for name, value in clean_environment().items() if name not in DOT_ENV}
    command = [*compose, "config", "--format=json"]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    config = compose_config(tmp_path_factory.mktemp("compose"), DOT_ENV)
    assert (config.returncode, config.stderr) == (0, "")
    return json.loads(config.stdout)["services"]


def health_check(services, name):
    kind, *command = services[name]["healthcheck"]["test"]
    assert kind == "CMD"
    return command


@pytest.mark.parametrize("secret", ["POSTGRES_PASSWORD", "KUBESIM_SECRET_KEY"])
def test_no_secret_has_a_default(tmp_path, secret):
    config = compose_config(tmp_path, DOT_ENV | {secret: ""})

    assert config.returncode != 0
    assert f"set {secret} in .env" in config.stderr


def test_only_the_web_port_is_published_and_only_the_database_is_kept(services):
    (port,) = [port for service in services.values() for port in service.get("ports", ())]

    assert (port, port["host_ip"]) == (services["web"]["ports"][0], "127.0.0.1")
    assert [name for name, service in services.items() if "volumes" in service] == ["postgres"]


def test_the_number_of_workers_outlasts_an_upgrade_and_a_restore(tmp_path):
    manual = (ROOT / "docs/team.md").read_text()
    (workers,) = re.findall(r"^KUBESIM_WORKER_REPLICAS=(\d+)$", manual, re.M)
    counts = {"KUBESIM_WORKER_REPLICAS": workers, "KUBESIM_WEB_REPLICAS": 2}

    services = json.loads(compose_config(tmp_path, DOT_ENV | counts).stdout)["services"]

    assert [services[name]["deploy"]["replicas"] for name in ("worker", "web")] == [3, 2]
    assert not re.search(r"^docker compose .*--scale", manual, re.M)


def test_web_and_workers_start_after_the_one_migration(services):
    for name in ("web", "worker"):
        migration = services[name]["depends_on"]["migrate"]
        assert migration["condition"] == "service_completed_successfully"
        assert services[name]["environment"] == services["migrate"]["environment"]
    assert "restart" not in services["migrate"]


def test_the_image_copies_only_what_exists_and_does_not_run_as_root():
    dockerfile = (ROOT / "Dockerfile").read_text()
    copies = re.findall(r"^COPY (?!--from)(.+) \S+$", dockerfile, re.M)

    assert all((ROOT / source).exists() for sources in copies for source in sources.split())
    assert re.findall(r"^USER (.+)", dockerfile.rpartition("\nFROM ")[2], re.M) == ["kubesim"]


def test_the_health_checks_of_postgresql_and_redis_pass(services, postgres_server, redis_server):
    require("redis-cli", install="Redis (apt install redis-server)")
    pg_isready, *options = health_check(services, "postgres")
    ports = {"5432": postgres_server.port, "6379": redis_server.port}
    on_loopback = partial(re.sub, r"\b(5432|6379)$", lambda port: str(ports[port[0]]))

    for command in (
        [postgres_server.programs / pg_isready, *options],
        health_check(services, "redis"),
    ):
        subprocess.run([command[0], *map(on_loopback, command[1:])], check=True)


def test_the_stack_comes_up_behind_a_tls_proxy(services, tmp_path, postgres_server, redis_server):
    with psycopg.connect(postgres_server.url, autocommit=True) as database:
        database.execute("CREATE DATABASE kubesim")
    settings = dict(services["web"]["environment"])
    for name, backend in (("DATABASE_URL", postgres_server), ("REDIS_URL", redis_server)):
        settings[name] = re.sub(r"\w+:\d+/", f"127.0.0.1:{backend.port}/", settings[name])
    del settings["KUBESIM_TOKEN"]

    with Team(tmp_path, workers=2, **settings) as team:
        (web,), worker = team.webs, team.workers[0]
        get = partial(httpx.get, trust_env=False)
        team.start(only=team.webs)
        assert web.exec(*health_check(services, "web")) != 0
        team.migrate()
        assert web.exec(*health_check(services, "web")) == 0
        assert worker.exec(*health_check(services, "worker")) != 0
        team.start()
        team.api.headers.update(FROM_THE_PROXY)
        eventually(lambda: team.api.get("/server").json()["workers"] == 2, seconds=120)
        assert worker.exec(*health_check(services, "worker")) == 0

        deploy_check = ["check", "--deploy", "--fail-level=WARNING"]
        assert web.exec("python", "manage.py", *deploy_check) == 0, team.log
        assert team.wait(team.launch(SHOP))["summary"]["pods"]["running"] == 5

        sign_in_page = get(f"{team.url}/login", headers=FROM_THE_PROXY)
        in_the_clear = get(f"{team.url}/login", headers={"Host": HOST})
        scraped = get(f"{team.url}/metrics", headers=team.headers)
        assert "Secure" in sign_in_page.headers["Set-Cookie"]
        assert "Strict-Transport-Security" in sign_in_page.headers
        assert in_the_clear.headers["Location"] == f"https://{HOST}/login"
        assert "kubesim_worker_slots 4.0" in scraped.text
        assert 'kubesim_queue_age_seconds{queue="runs"} 0.0' in scraped.text
