"""The three roles. They are Django's own flags: an editor is staff, an admin is a superuser."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import User
from django.db import models

# The apps that make up the shared workspace, which every editor may change.
WORKSPACE_APPS = frozenset({"clusters", "workloads", "runs", "studies"})


class Role(models.TextChoices):
    VIEWER = "viewer"
    EDITOR = "editor"
    ADMIN = "admin"


def role_of(user: User) -> Role:
    if user.is_superuser:
        return Role.ADMIN
    return Role.EDITOR if user.is_staff else Role.VIEWER


def give_role(user: User, role: Role) -> None:
    user.is_staff = role != Role.VIEWER
    user.is_superuser = role == Role.ADMIN


def can_edit(user: User) -> bool:
    return user.is_active and role_of(user) != Role.VIEWER


class RoleBackend(ModelBackend):
    """Checks passwords as Django does, but derives the admin's permissions from the role."""

    def has_perm(self, user_obj: Any, perm: str, obj: models.Model | None = None) -> bool:
        return self.has_module_perms(user_obj, perm.partition(".")[0])

    def has_module_perms(self, user_obj: Any, app_label: str) -> bool:
        return app_label in WORKSPACE_APPS and can_edit(user_obj)
