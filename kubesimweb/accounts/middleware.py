from collections.abc import Callable

from django.contrib.auth.views import redirect_to_login
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.deprecation import MiddlewareMixin
from django.utils.encoding import escape_uri_path
from django.utils.http import escape_leading_slashes

from kubesimweb.accounts.tokens import bearer_caller, session_caller, sign_in_with_local_token
from kubesimweb.common.errors import database_failed
from kubesimweb.common.middleware import is_api
from kubesimweb.common.status import status_response

# The key in `request.META` for the digest of the token behind the request.
TOKEN_DIGEST = "kubesim.token_digest"


class AccessMiddleware(MiddlewareMixin):
    """Requires a session or a token for every view that is not marked `login_not_required`."""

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
        by_token = is_api(request) and has_bearer(request)
        caller = (
            bearer_caller(request.headers["Authorization"]) if by_token else session_caller(request)
        )
        if caller:
            request.user, request.META[TOKEN_DIGEST] = caller
            return None
        if by_token:
            return status_response(401, "The token is wrong or was revoked.")
        if is_api(request):
            return status_response(401, "Sign in, or send `Authorization: Bearer TOKEN`.")
        return redirect_to_login(request.get_full_path())


def has_bearer(request: HttpRequest) -> bool:
    return request.headers.get("Authorization", "").lower().startswith("bearer ")


def _sign_in_by_link(request: HttpRequest) -> HttpResponse:
    """Redirects at once, so that the token stays out of the history and of copied links."""
    query = request.GET.copy()
    sign_in_with_local_token(request, query.pop("token")[-1])
    path = escape_leading_slashes(escape_uri_path(request.path))
    return HttpResponseRedirect(f"{path}?{query.urlencode()}" if query else path)
