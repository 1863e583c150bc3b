"""The few pages that are neither the API nor the admin."""

from django.conf import settings
from django.core.exceptions import DisallowedHost, PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_safe

from kubesimweb.common.status import status_response

DASHBOARD_PAGE = settings.PACKAGE / "static" / "dashboard" / "index.html"


@require_safe
@never_cache
@ensure_csrf_cookie
def dashboard(request: HttpRequest) -> HttpResponse:
    """The single page, for every address that the dashboard routes by itself."""
    try:
        return HttpResponse(DASHBOARD_PAGE.read_bytes())
    except FileNotFoundError:
        return render(request, "kubesim/not_built.html", status=503)


def admin_login(request: HttpRequest) -> HttpResponse:
    """Replaces the admin's own sign-in form. Strangers are sent to ours before they get here."""
    if not request.user.is_staff:
        raise PermissionDenied
    return redirect("admin:index")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return status_response(400, "This host name is not in KUBESIM_ALLOWED_HOSTS.")
    return status_response(400, "The request is malformed or too large.")
