"""Personal tokens, the local token that `kubesim serve` prints, and what ends with them.

A session or a kubeconfig is bound to the digest of the token that made it, and is good only while
that digest is among its user's `valid_digests`.
"""

import hashlib
import secrets
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth import get_user, login
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from kubesimweb.accounts.models import Token

PERSONAL_PREFIX = "kubesim_"
# Django's forms refuse a space in a user name, so nobody can have taken this one.
LOCAL_USERNAME = "local user"
# In place of a token's digest, for a user who signed in with a password.
BY_PASSWORD = ""
_SESSION_KEY = "token_digest"
# Recording every use would make each API read a database write.
_LAST_USED_PRECISION = timedelta(minutes=5)


class Caller(NamedTuple):
    user: User
    token_digest: str


def issue_token(user: User, name: str) -> tuple[Token, str]:
    secret = PERSONAL_PREFIX + secrets.token_urlsafe(32)
    return Token.objects.create(user=user, name=name, digest=_digest(secret)), secret


def valid_digests(user: User) -> list[str]:
    return [
        *sign_in_digests(user),
        *Token.objects.filter(user=user).values_list("digest", flat=True),
    ]


def sign_in_digests(user: User) -> list[str]:
    """The ways in which this user can get a session: by password, or by the printed link."""
    digests = [BY_PASSWORD] if user.has_usable_password() else []
    if user.username == LOCAL_USERNAME and settings.KUBESIM_TOKEN:
        digests.append(_local_digest())
    return digests


def bearer_caller(authorization: str) -> Caller | None:
    """The active user whose token an Authorization header carries."""
    scheme, _, secret = authorization.partition(" ")
    if scheme.lower() != "bearer":
        return None
    secret = secret.strip()
    return _personal_caller(secret) or _local_caller(secret)


def session_caller(request: HttpRequest) -> Caller | None:
    """The active user whose session this is. Ends a session whose token was replaced."""
    user = get_user(request)
    if not isinstance(user, User):
        return None
    digest = request.session.get(_SESSION_KEY, BY_PASSWORD)
    if digest in sign_in_digests(user):
        return Caller(user, digest)
    request.session.flush()
    return None


def sign_in_with_local_token(request: HttpRequest, secret: str) -> None:
    """Does nothing if the token is wrong."""
    if caller := _local_caller(secret):
        login(request, caller.user, backend="kubesimweb.accounts.roles.RoleBackend")
        request.session[_SESSION_KEY] = caller.token_digest


def _local_caller(secret: str) -> Caller | None:
    # Clients use KUBESIM_TOKEN too. A personal token left in it must not become an admin's.
    if not secret or _is_personal(secret):
        return None
    if not constant_time_compare(secret, settings.KUBESIM_TOKEN):
        return None
    defaults = {"is_staff": True, "is_superuser": True, "password": make_password(None)}
    user, _ = User.objects.get_or_create(username=LOCAL_USERNAME, defaults=defaults)
    return Caller(user, _local_digest()) if user.is_active else None


def _local_digest() -> str:
    # Keyed, because sessions store it and a person may have chosen a token that can be guessed.
    return salted_hmac(__name__, settings.KUBESIM_TOKEN, algorithm="sha256").hexdigest()


def _is_personal(secret: str) -> bool:
    return secret.startswith(PERSONAL_PREFIX) and len(secret) == len(PERSONAL_PREFIX) + 43


def _personal_caller(secret: str) -> Caller | None:
    if not _is_personal(secret):
        return None
    tokens = Token.objects.filter(digest=_digest(secret))
    token = tokens.select_related("user").filter(user__is_active=True).first()
    if token is None:
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > _LAST_USED_PRECISION:
        tokens.update(last_used_at=now)
    return Caller(token.user, token.digest)


def _digest(secret: str) -> str:
    # The secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
