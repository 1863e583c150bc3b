from django.contrib.auth.decorators import login_not_required
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client.exposition import choose_encoder

from kubesimweb.common.errors import database_failed
from kubesimweb.common.status import status_response
from kubesimweb.operations.metrics import registry
from kubesimweb.operations.readiness import why_not_ready


@login_not_required
@require_safe
@never_cache
def healthz(request: HttpRequest) -> HttpResponse:
    """Liveness. With `?ready` it is `readyz` without the reason, for a probe with no token."""
    if "ready" in request.GET and why_not_ready():
        return status_response(503, "Not ready.")
    return JsonResponse({"status": "ok"})


@require_safe
@never_cache
def readyz(request: HttpRequest) -> HttpResponse:
    reason = why_not_ready()
    return status_response(503, reason) if reason else JsonResponse({"status": "ok"})


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    try:
        return HttpResponse(encode(registry), content_type=content_type)
    except OperationalError as error:
        return database_failed(request, error)
