import pytest
from django.contrib.auth.models import User
from django.core.management import call_command

from kubesimweb.accounts.roles import Role, give_role

USERS = "/admin/auth/user/"
REFUSAL = "No admin who can sign in would be left"
WAYS_OUT = {
    "another role": ("{pk}/change/", {"role": "editor", "is_active": "on"}),
    "deactivation": ("{pk}/change/", {"role": "admin"}),
    "no password": ("{pk}/password/", {"usable_password": "false", "unset-password": "1"}),
    "deletion": ("{pk}/delete/", {"post": "yes"}),
    "the list's action": ("", {"action": "delete_selected", "post": "yes"}),
}


def leave(browser, user, way):
    page, form = WAYS_OUT[way]
    form = form | {"_selected_action": user.pk}
    return browser.post(USERS + page.format(pk=user.pk), form, follow=True)


def add_admin(name, **fields):
    user = User(username=name, **fields)
    user.set_password("correct horse")
    give_role(user, Role.ADMIN)
    user.save()
    return user


@pytest.mark.parametrize("way", WAYS_OUT)
def test_the_last_admin_who_can_sign_in_stays_one(signed_in, way):
    admin = signed_in("admin")
    add_admin("has left", is_active=False)
    call_command("createtoken", "script", role="admin")

    assert REFUSAL in leave(admin, admin.user, way).text
    assert admin.get(USERS).status_code == 200


@pytest.mark.parametrize("way", WAYS_OUT)
def test_an_admin_may_step_down_if_there_is_another(signed_in, way):
    admin = signed_in("admin")
    add_admin("successor")

    assert REFUSAL not in leave(admin, admin.user, way).text
    assert admin.get(USERS).status_code != 200


def test_all_admins_cannot_be_deleted_together(signed_in):
    admin = signed_in("admin")
    both = [admin.user.pk, add_admin("other").pk]

    form = {"action": "delete_selected", "post": "yes", "_selected_action": both}

    assert REFUSAL in admin.post(USERS, form, follow=True).text
    assert User.objects.count() == 2


@pytest.mark.parametrize("way", ["another role", "deactivation"])
def test_the_local_user_stays_an_admin(client, db, settings, way):
    settings.KUBESIM_TOKEN = "sesame"
    client.get("/?token=sesame")

    assert REFUSAL in leave(client, User.objects.get(), way).text
    assert client.get("/api/v1/me").json()["role"] == "admin"
