import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.manifests import SHOP
from tests.support.servers import messages_of


@pytest.fixture(scope="module")
def run(server):
    return server.wait(server.launch(SHOP))


@pytest.fixture(scope="module")
def viewer_cookie(server):
    """The session of a viewer, whom the local admin adds as any admin would."""
    password = "a long enough phrase"

    def submit(browser, page, **form):
        browser.get(page)
        form["csrfmiddlewaretoken"] = browser.cookies["kubesim_csrf"]
        assert browser.post(page, data=form).status_code == 302

    with httpx.Client(base_url=server.url, trust_env=False) as browser:
        browser.get(server.sign_in_url)
        account = {"username": "watcher", "role": "viewer"}
        submit(browser, "/admin/auth/user/add/", **account, password1=password, password2=password)
        browser.cookies.clear()
        submit(browser, "/login", username="watcher", password=password)
        return f"kubesim_session={browser.cookies['kubesim_session']}"


def test_a_viewer_may_watch_from_our_own_page(server, run, viewer_cookie):
    headers = {"Cookie": viewer_cookie}

    with server.socket(run, origin=server.url, additional_headers=headers) as websocket:
        assert list(messages_of(websocket))[-1]["run"]["id"] == run["id"]


@pytest.mark.parametrize(
    "origin",
    [
        pytest.param("https://elsewhere.invalid", id="another site"),
        pytest.param("http://127.0.0.1:1", id="another port of this host"),
        pytest.param("null", id="a sandboxed page"),
        pytest.param(None, id="no origin"),
    ],
)
def test_a_session_is_refused_from_any_other_page(server, run, viewer_cookie, origin):
    with pytest.raises(InvalidStatus, match="403"):
        server.socket(run, origin=origin, additional_headers={"Cookie": viewer_cookie})


@pytest.mark.parametrize(
    "headers",
    [
        pytest.param({}, id="no credential"),
        pytest.param({"Authorization": "Bearer wrong"}, id="a wrong token"),
        pytest.param({"Cookie": "kubesim_session=madeupmadeupmadeup"}, id="a made-up session"),
    ],
)
def test_a_stranger_is_refused(server, run, headers):
    with pytest.raises(InvalidStatus, match="403"):
        server.socket(run, origin=server.url, additional_headers=headers)


def test_there_is_no_other_socket(server):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{server.port}/ws", additional_headers=server.headers, proxy=None)
