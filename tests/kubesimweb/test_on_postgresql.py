"""What depends on the database: two web processes on PostgreSQL in the C locale, behind a proxy."""

from concurrent.futures import ThreadPoolExecutor
from http.cookies import SimpleCookie

import httpx
import psycopg
import pytest
import yaml
from websockets.exceptions import ConnectionClosedError

from tests.support.manifests import POOL, SHOP
from tests.support.searches import NAMES, SEARCHES
from tests.support.servers import eventually, messages_of
from tests.support.team import running_team

PASSWORD = "a long enough phrase"
FROM_THE_PROXY = {"X-Forwarded-Proto": "https"}


class Browser:
    """Keeps cookies by hand, since httpx would not send a secure one to the port behind a proxy."""

    def __init__(self, web):
        self._address = f"127.0.0.1:{web.port}"
        self._cookies = SimpleCookie()

    def request(self, method, path, headers=(), **options):
        cookies = {name: cookie.value for name, cookie in self._cookies.items()}
        own = {"Origin": f"https://{self._address}", "X-CSRFToken": cookies.get("kubesim_csrf", "")}
        reply = httpx.request(
            method,
            f"http://{self._address}{path}",
            headers=FROM_THE_PROXY | own | dict(headers),
            cookies=cookies,
            timeout=60,
            trust_env=False,
            verify=False,  # There is no TLS here, and loading the authorities is slow.
            **options,
        )
        for cookie in reply.headers.get_list("Set-Cookie"):
            self._cookies.load(cookie)
        return reply

    def submit(self, page, headers=(), **form):
        self.request("GET", page)
        return self.request("POST", page, headers, data=form)


@pytest.fixture(scope="module")
def team(tmp_path_factory, postgres_server, redis_server):
    options = {"webs": 2, "workers": 0, "KUBESIM_BEHIND_TLS_PROXY": "true"}
    folder = tmp_path_factory.mktemp("team")
    with running_team(folder, postgres_server, redis_server, **options) as team:
        team.api.headers.update(FROM_THE_PROXY)
        yield team


@pytest.fixture
def database(team):
    with psycopg.connect(team.env["DATABASE_URL"], autocommit=True) as connection:
        yield connection


@pytest.fixture(scope="module")
def sign_up(team):
    """The local user adds an account, which then signs in at the other web process."""
    admin = Browser(team.webs[0])
    admin.request("GET", f"/?token={team.token}")

    def sign_up(name, role):
        account = {"username": name, "role": role, "password1": PASSWORD, "password2": PASSWORD}
        assert admin.submit("/admin/auth/user/add/", **account).status_code == 302
        browser = Browser(team.webs[1])
        assert browser.submit("/login", username=name, password=PASSWORD).status_code == 302
        return browser

    return sign_up


def at_once_behind_a_lock(database, lock, *calls):
    """Holds the calls back until each waits for a lock, so that they are sure to overlap."""
    waiting = "SELECT count(DISTINCT pid) FROM pg_locks WHERE NOT granted"
    with ThreadPoolExecutor(len(calls)) as pool:
        with database.transaction():
            database.execute(lock)
            futures = [pool.submit(call) for call in calls]
            eventually(lambda: database.execute(waiting).fetchone() == (len(calls),))
        return [future.result() for future in futures]


@pytest.mark.parametrize(
    ("role", "codes"),
    [
        ("viewer", [200, 403, 403, 302, 302]),
        ("editor", [200, 202, 201, 200, 403]),
        ("admin", [200, 202, 201, 200, 200]),
    ],
)
def test_each_role_may_do_what_it_should_and_change_its_password(sign_up, role, codes):
    browser = sign_up(role, role)

    replies = [
        browser.request("GET", "/api/v1/runs"),
        browser.request("POST", "/api/v1/runs", json={"manifests": SHOP}),
        browser.request("POST", "/api/v1/clusters", json={"name": role, "manifests": POOL}),
        browser.request("GET", "/admin/clusters/cluster/"),
        browser.request("GET", "/admin/auth/user/"),
    ]
    new = {"new_password1": PASSWORD[::-1], "new_password2": PASSWORD[::-1]}

    assert [reply.status_code for reply in replies] == codes
    assert browser.submit("/password", old_password=PASSWORD, **new).status_code == 302
    assert browser.request("GET", "/api/v1/me").json()["role"] == role


def test_two_admins_who_demote_each_other_at_once_leave_one(sign_up, database):
    browsers = {name: sign_up(name, "admin") for name in ("first", "second")}
    ids = dict(database.execute("SELECT username, id FROM auth_user").fetchall())
    others = "UPDATE auth_user SET is_active = %s WHERE username NOT IN ('first', 'second')"

    def demote(by, whom):
        page = f"/admin/auth/user/{ids[whom]}/change/"
        form = {"role": "viewer", "is_active": "on"}
        return lambda: browsers[by].request("POST", page, data=form).status_code

    database.execute(others, [False])
    try:
        codes = at_once_behind_a_lock(
            database,
            "SELECT FROM auth_user FOR UPDATE",
            demote("first", "second"),
            demote("second", "first"),
        )
        left = database.execute("SELECT id FROM auth_user WHERE is_superuser AND is_active")
        assert (len(left.fetchall()), sorted(codes)) == (1, [200, 302])
    finally:
        database.execute(others, [True])


@pytest.mark.parametrize(
    ("forwarded", "stored"),
    [
        ("203.0.113.7:51234", "203.0.113.7"),
        ("[2001:DB8::7]:443", "2001:db8::7"),
        ("_a", "127.0.0.1"),
    ],
)
def test_a_wrong_password_is_counted_whatever_the_proxy_forwards(
    team, database, name, forwarded, stored
):
    headers = {"X-Forwarded-For": forwarded}

    reply = Browser(team.webs[0]).submit("/login", headers, username=name, password="guess")

    attempts = "SELECT host(ip_address) FROM axes_accessattempt WHERE username = %s"
    assert reply.status_code == 200
    assert database.execute(attempts, [name]).fetchall() == [(stored,)]


def test_revoking_a_token_closes_its_websocket_at_another_web_process(team):
    run = team.launch(SHOP)
    token = team.api.post("/tokens", json={"name": "watching"}).json()
    headers = {"Authorization": f"Bearer {token['token']}"}

    with team.socket(run, additional_headers=headers) as websocket:
        Browser(team.webs[1]).request("DELETE", f"/api/v1/tokens/{token['id']}", team.headers)
        with pytest.raises(ConnectionClosedError) as closed:
            list(messages_of(websocket))

    assert closed.value.rcvd.code == 4401


def test_the_run_list_ignores_case_in_every_alphabet(team, database):
    assert database.execute("SELECT upper('ж')").fetchone() == ("ж",), "the locale is not C"
    ours = {team.launch(SHOP, name=name)["id"] for name in NAMES}

    def search(text):
        runs = team.api.get("/runs", params={"search": text}).raise_for_status().json()["items"]
        return [run["name"] for run in reversed(runs) if run["id"] in ours]

    assert {text: search(text) for text in SEARCHES} == SEARCHES


def pool(name):
    return POOL.replace("general", name)


def save(team, web, method, path, **body):
    return lambda: Browser(team.webs[web]).request(method, path, team.headers, json=body)


@pytest.mark.parametrize(
    ("version", "codes"),
    [
        pytest.param({"resourceVersion": "1"}, [200, 409], id="of one version, one is refused"),
        pytest.param({}, [200, 200], id="without a version, the later one wins"),
    ],
)
def test_two_saves_of_one_cluster_at_once_are_not_mixed(team, database, name, version, codes):
    cluster = team.api.post("/clusters", json={"name": name, "manifests": POOL}).json()
    path = f"/api/v1/clusters/{cluster['id']}"
    saves = [
        save(team, web, "PUT", path, name=name, manifests=pool(f"pool-{web}"), **version)
        for web in (0, 1)
    ]

    replies = at_once_behind_a_lock(database, "SELECT FROM clusters_cluster FOR UPDATE", *saves)

    saved = {r.json()["resourceVersion"]: web for web, r in enumerate(replies) if r.is_success}
    stored = team.api.get(f"/clusters/{cluster['id']}").json()
    pools = [each["metadata"]["name"] for each in yaml.safe_load_all(stored["manifests"])]
    assert sorted(reply.status_code for reply in replies) == codes
    assert (stored["resourceVersion"], pools) == (max(saved), [f"pool-{saved[max(saved)]}"])
    assert len(saved) == codes.count(200)


def test_of_two_new_clusters_with_one_name_one_is_refused(team, database, name):
    saves = [
        save(team, web, "POST", "/api/v1/clusters", name=name, manifests=POOL) for web in (0, 1)
    ]

    replies = at_once_behind_a_lock(database, "LOCK clusters_cluster IN EXCLUSIVE MODE", *saves)

    assert sorted(reply.status_code for reply in replies) == [201, 409]
