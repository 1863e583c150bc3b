import io
import subprocess
import sys
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db.models import F
from django.test import Client

from kubesimweb.accounts.models import Token
from kubesimweb.accounts.sockets import is_signed_in
from kubesimweb.accounts.tokens import issue_token
from tests.support.servers import ROOT, clean_environment

pytestmark = pytest.mark.django_db


def me(secret):
    return Client().get("/api/v1/me", headers={"Authorization": f"Bearer {secret}"})


def sign_in(client, password, address="10.0.0.1", **options):
    form = {"username": "viewer", "password": password}
    return client.post("/login", form, REMOTE_ADDR=address, **options)


def test_the_printed_link_signs_in_to_the_admin_too_and_drops_the_token(client, settings):
    settings.KUBESIM_TOKEN = "sesame"

    response = client.get("/runs/7?token=sesame&at=5m")

    assert response.url == "/runs/7?at=5m"
    assert client.get("/admin/auth/user/").status_code == 200


@pytest.mark.parametrize(
    ("configured", "sent"),
    [
        pytest.param("sesame", "barley", id="a wrong token"),
        pytest.param("", "", id="no token on a server that has none"),
        pytest.param("sesame", "sésame", id="a token that is not ASCII"),
    ],
)
def test_other_tokens_sign_nobody_in(client, settings, configured, sent):
    settings.KUBESIM_TOKEN = configured

    client.get("/", {"token": sent})

    assert client.get("/api/v1/me").status_code == 401
    assert me(sent).status_code == 401


@pytest.mark.parametrize("replacement", ["barley", ""])
def test_the_links_sessions_end_with_its_token(settings, replacement):
    settings.KUBESIM_TOKEN = "sesame"
    of_api, of_admin, of_socket = browsers = [Client() for _ in range(3)]
    for browser in browsers:
        browser.get("/?token=sesame")
    cookie = f"kubesim_session={of_socket.cookies['kubesim_session'].value}".encode()
    page = [(b"host", b"localhost"), (b"origin", b"http://localhost"), (b"cookie", cookie)]
    assert is_signed_in({"headers": page})

    settings.KUBESIM_TOKEN = replacement

    assert of_api.get("/api/v1/me").status_code == 401
    assert of_admin.get("/admin/auth/user/").url.startswith("/login")
    assert not is_signed_in({"headers": page})


def test_the_new_link_signs_in_a_browser_that_has_the_old_session(client, settings):
    for token in ("sesame", "barley"):
        settings.KUBESIM_TOKEN = token
        client.get("/", {"token": token})

    assert client.get("/api/v1/me").json()["role"] == "admin"


def test_the_link_never_leads_to_another_site(client):
    assert client.get("/", {"token": "x"}, PATH_INFO="//example.invalid").url.startswith("/%2F")


def test_a_personal_token_in_the_servers_environment_keeps_its_own_role(make_user, settings):
    token, settings.KUBESIM_TOKEN = issue_token(make_user("viewer"), "ci")

    assert me(settings.KUBESIM_TOKEN).json()["role"] == "viewer"
    token.delete()
    assert me(settings.KUBESIM_TOKEN).status_code == 401


def test_a_token_is_shown_once_stored_hashed_and_revocable(editor):
    made = editor.post("/api/v1/tokens", {"name": "ci"}, "application/json").json()

    assert me(made["token"]).json()["username"] == "editor"
    assert made["token"] not in editor.get("/api/v1/tokens").text
    assert made["token"] not in str(list(Token.objects.values()))
    assert editor.delete(f"/api/v1/tokens/{made['id']}").status_code == 204
    assert me(made["token"]).status_code == 401


def test_nobody_sees_or_revokes_the_token_of_another(editor, make_user):
    token, _ = issue_token(make_user("viewer"), "mine")

    assert editor.get("/api/v1/tokens").json()["count"] == 0
    assert editor.delete(f"/api/v1/tokens/{token.pk}").status_code == 404


def test_a_deactivated_account_loses_its_tokens_and_sessions(editor):
    _, secret = issue_token(editor.user, "ci")

    User.objects.update(is_active=False)

    assert me(secret).status_code == editor.get("/api/v1/me").status_code == 401


def test_createtoken_makes_an_account_for_a_script():
    out = io.StringIO()

    call_command("createtoken", "ci", role="editor", stdout=out)

    assert me(out.getvalue().strip()).json()["role"] == "editor"
    assert not User.objects.get().has_usable_password()


def test_five_wrong_passwords_lock_out_that_address_only(client, make_user):
    make_user("viewer")
    for _ in range(5):
        sign_in(client, "guess")

    assert sign_in(client, "correct horse").status_code == 429
    assert sign_in(client, "correct horse", "10.0.0.2").url == "/"


def test_trying_during_a_lockout_does_not_prolong_it(client, make_user):
    def wait(minutes):
        AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))

    make_user("viewer")
    for _ in range(5):
        sign_in(client, "guess")
    wait(14)
    assert [sign_in(client, each).status_code for each in ("guess", "correct horse")] == [429, 429]

    wait(1)

    assert sign_in(client, "correct horse").url == "/"


@pytest.mark.parametrize(
    ("forwarded", "address"),
    [
        ("203.0.113.7", "203.0.113.7"),
        ("198.51.100.1, 203.0.113.7:51234", "203.0.113.7"),
        ("::ffff:203.0.113.7", "203.0.113.7"),
        ("2001:DB8:0::7", "2001:db8::7"),
        ("[2001:db8::7]", "2001:db8::7"),
        ("[2001:db8::7]:443", "2001:db8::7"),
        ("2001:db8::7:51234", "2001:db8::7"),
        ("[fe80::7%eth0]:443", "fe80::7"),
        *[(rubbish, "10.0.0.1") for rubbish in ("", "unknown", "1.2.3.4,", "999.1.1.1", "é:" * 99)],
    ],
)
def test_behind_a_proxy_a_client_has_one_address(client, settings, forwarded, address):
    settings.KUBESIM_BEHIND_TLS_PROXY = True

    sign_in(client, "guess", headers={"X-Forwarded-For": forwarded})

    assert AccessAttempt.objects.get().ip_address == address


def test_a_viewer_changes_their_password_which_signs_out_other_browsers(signed_in):
    viewer, elsewhere = signed_in("viewer"), Client()
    sign_in(elsewhere, "correct horse")

    def change(old, new):
        form = {"old_password": old, "new_password1": new, "new_password2": new}
        return viewer.post("/password", form, follow=True).text

    assert "entered incorrectly" in change("guess", "battery staple")
    assert "too short" in change("correct horse", "pony")
    assert "Your password is changed" in change("correct horse", "battery staple")
    assert viewer.get("/api/v1/me").status_code == 200
    assert elsewhere.get("/api/v1/me").status_code == 401
    assert sign_in(elsewhere, "battery staple").url == "/"


def test_behind_a_proxy_a_made_up_address_does_not_lift_the_lock(client, make_user, settings):
    settings.KUBESIM_BEHIND_TLS_PROXY = True
    make_user("viewer")

    for n in range(6):
        response = sign_in(client, "guess", headers={"X-Forwarded-For": f"10.1.1.{n}, 10.2.2.2"})

    assert response.status_code == 429


def test_a_session_needs_the_csrf_token_and_a_bearer_does_not(signed_in):
    browser = signed_in("editor", enforce_csrf_checks=True)
    browser.get("/")

    def post(**headers):
        return browser.post("/api/v1/tokens", {"name": "ci"}, headers=headers)

    assert post().json()["reason"] == "Forbidden"
    assert post(Authorization="Bearer wrong").status_code == 401
    assert post(Authorization="Basic d3Jvbmc=").status_code == 403
    made = post(**{"X-CSRFToken": browser.cookies["kubesim_csrf"].value})
    assert made.status_code == 201
    assert post(Authorization=f"Bearer {made.json()['token']}").status_code == 201


def test_pages_allow_only_our_own_scripts(editor):
    for page in ("/login", "/", "/admin/", "/api/v1/docs"):
        response = editor.get(page)

        assert "default-src 'self'" in response["Content-Security-Policy"], page
        assert "script-src" not in response["Content-Security-Policy"], page
        assert 'src="http' not in response.text, page


def test_an_unknown_host_is_told_which_setting_allows_it(editor):
    response = editor.get("/api/v1/me", headers={"Host": "rebound.invalid"})

    assert response.status_code == 400
    assert "KUBESIM_ALLOWED_HOSTS" in response.json()["message"]


def test_an_admin_adds_an_account_with_a_role(signed_in):
    admin = signed_in("admin")
    password = "a long enough phrase"
    form = {"username": "ci", "role": "editor", "password1": password, "password2": password}

    admin.post("/admin/auth/user/add/", form)
    user = User.objects.get(username="ci")
    assert (user.is_staff, user.is_superuser) == (True, False)

    admin.post(f"/admin/auth/user/{user.pk}/change/", {"role": "viewer", "is_active": "on"})
    user.refresh_from_db()
    assert not user.is_staff
    assert user.check_password(password)


@pytest.mark.slow
def test_the_deployment_checks_are_clean_behind_a_tls_proxy(tmp_path):
    env = clean_environment(KUBESIM_HOME=tmp_path, KUBESIM_BEHIND_TLS_PROXY="true")
    command = [sys.executable, "manage.py", "check", "--deploy", "--fail-level=WARNING"]

    check = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)

    assert check.returncode == 0, check.stderr
