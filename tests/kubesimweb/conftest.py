"""Fixtures for tests that call Django in this process. Those with `server` use a real one."""

import uuid

import pytest
from django.contrib.auth.models import User
from django.test import Client

from kubesimweb.accounts.roles import Role, give_role
from kubesimweb.runs.launching import Options, launch_run
from kubesimweb.runs.recipes import Recipe, prepare_input
from simulation import Source
from tests.support.manifests import SHOP


@pytest.fixture
def name():
    """Unlike any other on the shared server."""
    return f"test-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def make_user(db):
    def make(role):
        user = User(username=role)
        user.set_password("correct horse")
        give_role(user, Role(role))
        user.save()
        return user

    return make


@pytest.fixture
def signed_in(make_user):
    def sign_in(role, **options):
        client = Client(**options)
        client.user = make_user(role)
        client.force_login(client.user, "kubesimweb.accounts.roles.RoleBackend")
        return client

    return sign_in


@pytest.fixture
def editor(signed_in):
    return signed_in("editor")


@pytest.fixture
def queue_run(db):
    def queue(manifests=SHOP, **arguments):
        run_input = prepare_input(Recipe([Source("manifests", manifests.encode())]))
        return launch_run(run_input, actor=None, name="test", options=Options(), **arguments)

    return queue
