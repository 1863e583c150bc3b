"""Personal tokens, and the local token that `kubesim serve` prints."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from kubesimweb.accounts.models import Token

PERSONAL_PREFIX = "kubesim_"
# Django's forms refuse a space in a user name, so nobody can have taken this one.
LOCAL_USERNAME = "local user"
# Noting every use would turn each read into a write.
_LAST_USED_PRECISION = timedelta(minutes=5)


def issue_token(user: User, name: str) -> tuple[Token, str]:
    secret = PERSONAL_PREFIX + secrets.token_urlsafe(32)
    return Token.objects.create(user=user, name=name, digest=_digest(secret)), secret


def bearer_user(authorization: str) -> User | None:
    """The active user whose token an Authorization header carries."""
    scheme, _, secret = authorization.partition(" ")
    if scheme.lower() != "bearer":
        return None
    secret = secret.strip()
    return _token_owner(secret) or local_user(secret)


def local_user(secret: str) -> User | None:
    """The local admin, if this is the server's own token."""
    # Clients use KUBESIM_TOKEN too: a personal token left in the environment gains nothing.
    if not secret or _is_personal(secret):
        return None
    if not constant_time_compare(secret, settings.KUBESIM_TOKEN):
        return None
    defaults = {"is_staff": True, "is_superuser": True, "password": make_password(None)}
    user, _ = User.objects.get_or_create(username=LOCAL_USERNAME, defaults=defaults)
    return user if user.is_active else None


def _is_personal(secret: str) -> bool:
    return secret.startswith(PERSONAL_PREFIX) and len(secret) == len(PERSONAL_PREFIX) + 43


def _token_owner(secret: str) -> User | None:
    if not _is_personal(secret):
        return None
    tokens = Token.objects.filter(digest=_digest(secret))
    token = tokens.select_related("user").filter(user__is_active=True).first()
    if token is None:
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > _LAST_USED_PRECISION:
        tokens.update(last_used_at=now)
    return token.user


def _digest(secret: str) -> str:
    # The secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
