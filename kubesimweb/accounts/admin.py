from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import AdminUserCreationForm, UserChangeForm
from django.contrib.auth.models import Group, User
from django.http import HttpRequest

from kubesimweb.accounts.models import Token
from kubesimweb.accounts.roles import Role, give_role, role_of

admin.site.unregister([User, Group])

_ROLE_HELP = "Viewers read. Editors also save and launch. Admins also manage accounts."


class AccountCreationForm(AdminUserCreationForm[User]):
    role = forms.ChoiceField(choices=Role.choices, help_text=_ROLE_HELP)


class AccountChangeForm(UserChangeForm[User]):
    role = forms.ChoiceField(choices=Role.choices, help_text=_ROLE_HELP)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["role"] = role_of(self.instance)


@admin.register(User)
class AccountAdmin(UserAdmin[User]):
    form = AccountChangeForm
    add_form = AccountCreationForm
    fieldsets = [(None, {"fields": ["username", "password", "email", "role", "is_active"]})]
    add_fieldsets = [(None, {"fields": ["username", "role", "password1", "password2"]})]
    list_display = ["username", "role", "is_active", "last_login"]
    list_filter = ["is_active"]

    def role(self, user: User) -> str:
        return str(role_of(user).label)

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
