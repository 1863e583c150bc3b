"""The credential in a kubeconfig: one user may read one run, until a set time.

It is signed rather than stored. It is also short, because over plain HTTP it is part of the
server's address, which kubectl makes the name of a cache folder.
"""

import re
from base64 import b64decode
from datetime import datetime

from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from kubesimweb.accounts.tokens import BY_PASSWORD, valid_digests
from kubesimweb.common.status import Refusal
from kubesimweb.runs.models import Run

_FORMAT = re.compile(r"([0-9]{1,18})\.([0-9]{1,11})\.[0-9a-f]{40}")


def issue(user: User, run: Run, expires_at: datetime, token_digest: str = BY_PASSWORD) -> str:
    """`token_digest` is of the token that asks for the credential, with which it will end."""
    return _signed(user, run, int(expires_at.timestamp()), token_digest)


def authorized_run(authorization: str, run_id: int) -> Run:
    """The run, if this Authorization header may read it."""
    credential = _credential(authorization)
    if parts := _FORMAT.fullmatch(credential):
        user_id, expiry_seconds = map(int, parts.groups())
        user = User.objects.filter(pk=user_id, is_active=True).first()
        run = Run.objects.only("created_at", "status").filter(pk=run_id).first()
        if (
            user
            and run
            and any(
                constant_time_compare(credential, _signed(user, run, expiry_seconds, digest))
                for digest in valid_digests(user)
            )
        ):
            if timezone.now().timestamp() < expiry_seconds:
                return run
            raise Refusal(401, f"This kubeconfig has expired: run `kubesim kubeconfig {run_id}`.")
    raise Refusal(401, "This kubeconfig is not for this run, or its run, account or token is gone.")


def _signed(user: User, run: Run, expiry_seconds: int, token_digest: str) -> str:
    claims = f"{user.pk}.{expiry_seconds}"
    # A run's id may be used again after a backup is restored, but not with the same date.
    bound_to = f"{claims} {run.pk} {run.created_at.isoformat()} {user.password} {token_digest}"
    return f"{claims}.{salted_hmac(__name__, bound_to, algorithm='sha256').hexdigest()[:40]}"


def _credential(authorization: str) -> str:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() != "basic":
        return value if scheme.lower() == "bearer" else ""
    try:
        return b64decode(value).decode().partition(":")[2]
    except ValueError:
        return ""
