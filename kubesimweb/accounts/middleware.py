from collections.abc import Callable

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.views import redirect_to_login
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.deprecation import MiddlewareMixin
from django.utils.encoding import escape_uri_path
from django.utils.http import escape_leading_slashes

from kubesimweb.accounts.tokens import bearer_user, local_user
from kubesimweb.common.errors import database_failed
from kubesimweb.common.middleware import is_api
from kubesimweb.common.status import status_response

_ADDRESS_LENGTH = 45


class AccessMiddleware(MiddlewareMixin):
    """Turns strangers away from every view that is not marked `login_not_required`."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., object], *_: object
    ) -> HttpResponse | None:
        try:
            return self._refusal(request, view)
        except OperationalError as error:
            return database_failed(request, error)

    def _refusal(self, request: HttpRequest, view: Callable[..., object]) -> HttpResponse | None:
        if not is_api(request) and request.method == "GET" and "token" in request.GET:
            return _sign_in_by_link(request)
        if not getattr(view, "login_required", True):
            return None
        if not is_api(request):
            signed_in = request.user.is_authenticated
            return None if signed_in else redirect_to_login(request.get_full_path())
        if has_bearer(request):
            user = bearer_user(request.headers["Authorization"])
            if user is None:
                return status_response(401, "The token is wrong or was revoked.")
            request.user = user
        elif not request.user.is_authenticated:
            return status_response(401, "Sign in, or send `Authorization: Bearer TOKEN`.")
        return None


def has_bearer(request: HttpRequest) -> bool:
    return request.headers.get("Authorization", "").lower().startswith("bearer ")


def client_address(request: HttpRequest) -> str | None:
    """Whose failed sign-ins these are. Of X-Forwarded-For, only our proxy's entry is trusted."""
    forwarded = request.headers.get("X-Forwarded-For")
    if settings.KUBESIM_BEHIND_TLS_PROXY and forwarded:
        return forwarded.rpartition(",")[2].strip()[:_ADDRESS_LENGTH]
    return request.META.get("REMOTE_ADDR")


def _sign_in_by_link(request: HttpRequest) -> HttpResponse:
    """Redirects at once, so that the token stays out of the history and of copied links."""
    query = request.GET.copy()
    if user := local_user(query.pop("token")[-1]):
        login(request, user, backend="kubesimweb.accounts.roles.RoleBackend")
    path = escape_leading_slashes(escape_uri_path(request.path))
    return HttpResponseRedirect(f"{path}?{query.urlencode()}" if query else path)
