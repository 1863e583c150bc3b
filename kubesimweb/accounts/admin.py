from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import AdminPasswordChangeForm, AdminUserCreationForm, UserChangeForm
from django.contrib.auth.models import Group, User
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import URLPattern

from kubesimweb.accounts.models import Token
from kubesimweb.accounts.roles import Role, give_role, role_of
from kubesimweb.accounts.tokens import sign_in_digests

admin.site.unregister([User, Group])

_ROLE_HELP = "Viewers read. Editors also save and launch. Admins also manage accounts."


class LastAdmin(forms.ValidationError):
    pass


def _keep_an_admin(leaving: Iterable[User]) -> None:
    """Refuses a change after which nobody could sign in to manage accounts."""
    # Locked, so that two admins cannot remove each other at the same moment.
    rows = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").select_for_update()
    admins = {user.pk for user in rows if sign_in_digests(user)}
    if admins <= {user.pk for user in leaving}:
        raise LastAdmin(
            "No admin who can sign in would be left. Make another account an admin first."
        )


def _in_one_transaction(view: Callable[..., Any]) -> Callable[..., Any]:
    """Holds the lock of `_keep_an_admin`, and shows its refusal where no form can."""

    @wraps(view)
    def wrapped(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            with transaction.atomic():
                return view(request, *args, **kwargs)
        except LastAdmin as refusal:
            messages.error(request, refusal.message)
            return redirect("admin:auth_user_changelist")

    return wrapped


class AccountCreationForm(AdminUserCreationForm[User]):
    role = forms.ChoiceField(choices=Role.choices, help_text=_ROLE_HELP)


class AccountChangeForm(UserChangeForm[User]):
    role = forms.ChoiceField(choices=Role.choices, help_text=_ROLE_HELP)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["role"] = role_of(self.instance)

    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("role") != Role.ADMIN or not self.cleaned_data["is_active"]:
            _keep_an_admin([self.instance])


class AccountPasswordForm(AdminPasswordChangeForm):  # type: ignore[type-arg]
    def save(self, commit: bool = True) -> Any:
        # Not in `clean`, since this form's page shows only the errors of fields.
        if not self.cleaned_data["set_usable_password"]:
            _keep_an_admin([self.user])
        return super().save(commit)


@admin.register(User)
class AccountAdmin(UserAdmin[User]):
    form = AccountChangeForm
    add_form = AccountCreationForm
    change_password_form = AccountPasswordForm
    fieldsets = [(None, {"fields": ["username", "password", "email", "role", "is_active"]})]
    add_fieldsets = [(None, {"fields": ["username", "role", "password1", "password2"]})]
    list_display = ["username", "role", "is_active", "last_login"]
    list_filter = ["is_active"]

    def role(self, user: User) -> str:
        return str(role_of(user).label)

    def get_urls(self) -> list[URLPattern]:
        urls = super().get_urls()
        for url in urls:
            url.callback = _in_one_transaction(url.callback)
        return urls

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Both the delete button and the list's action ask this before they delete."""
        _keep_an_admin(objs)
        return super().get_deleted_objects(objs, request)

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        return ["username"] if obj else []

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        give_role(obj, Role(form.cleaned_data["role"]))
        super().save_model(request, obj, form, change)


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin[Token]):
    """Lists everyone's tokens. Deleting one revokes it."""

    list_display = ["name", "user", "created_at", "last_used_at"]
    list_select_related = ["user"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        return False
