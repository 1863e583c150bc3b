import io
import subprocess
import sys

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from kubesimweb.accounts.models import Token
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


def test_the_deployment_checks_are_clean_behind_a_tls_proxy(tmp_path):
    env = clean_environment(KUBESIM_HOME=tmp_path, KUBESIM_BEHIND_TLS_PROXY="true")
    command = [sys.executable, "manage.py", "check", "--deploy", "--fail-level=WARNING"]

    check = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)

    assert check.returncode == 0, check.stderr
