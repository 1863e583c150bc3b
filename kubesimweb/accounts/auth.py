"""What a known user may do in the API. `AccessMiddleware` has already established who it is."""

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.security import APIKeyCookie, HttpBearer
from ninja.utils import check_csrf

from kubesimweb.accounts.middleware import has_bearer
from kubesimweb.accounts.roles import can_edit
from kubesimweb.common.status import Refusal

_READING = ("GET", "HEAD", "OPTIONS")


def actor(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise Refusal(401, "Sign in first.")
    return request.user


def _permitted(request: HttpRequest, viewers_may_write: bool) -> User:
    user = actor(request)
    if request.method in _READING or viewers_may_write or can_edit(user):
        return user
    raise Refusal(403, "Viewers cannot change anything. An admin can make you an editor.")


class BearerToken(HttpBearer):
    def __init__(self, *, viewers_may_write: bool) -> None:
        super().__init__()
        self.viewers_may_write = viewers_may_write

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return _permitted(request, self.viewers_may_write) if has_bearer(request) else None


class Session(APIKeyCookie):
    param_name = settings.SESSION_COOKIE_NAME

    def __init__(self, *, viewers_may_write: bool) -> None:
        super().__init__(csrf=False)
        self.viewers_may_write = viewers_may_write

    def authenticate(self, request: HttpRequest, key: str | None) -> User:
        user = _permitted(request, self.viewers_may_write)
        # The CSRF check parses a form, after which an unread body could no longer be read.
        _ = request.body
        if check_csrf(request):
            raise Refusal(403, "The CSRF check failed. Reload the page and try again.")
        return user


# Everyone reads; editors and admins write.
BY_ROLE = [BearerToken(viewers_may_write=False), Session(viewers_may_write=False)]
# For a POST or DELETE that changes no cluster, workload, run or study.
ANY_ROLE = [BearerToken(viewers_may_write=True), Session(viewers_may_write=True)]
