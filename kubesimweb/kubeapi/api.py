"""The route that gives a kubeconfig."""

from datetime import timedelta
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from ninja import Router
from pydantic import AfterValidator, Field, HttpUrl, StrictFloat, StrictInt
from typing_extensions import TypedDict

from kubesimweb.accounts.auth import ANY_ROLE, actor
from kubesimweb.accounts.middleware import TOKEN_DIGEST
from kubesimweb.common.bodies import Body
from kubesimweb.common.replies import ERRORS, found, plain_json
from kubesimweb.kubeapi import credentials
from kubesimweb.kubeapi.run_at import END
from kubesimweb.runs.models import Run
from simulation.model.times import DAY_MS, SECOND_MS, format_duration, parse_duration

router = Router()

_MAX_LIFETIME_MS = 30 * DAY_MS


def _check_time(value: str | float) -> str | float:
    parse_duration(value)
    return value


def _check_lifetime(value: str | float) -> str | float:
    if not SECOND_MS <= parse_duration(value) <= _MAX_LIFETIME_MS:
        raise ValueError(f"it must be from 1s to {format_duration(_MAX_LIFETIME_MS)}")
    return value


class KubeconfigIn(Body):
    at: Annotated[str | StrictInt | StrictFloat, AfterValidator(_check_time)] | None = Field(
        None, description="A duration such as 20m. Default: as far as the run has come"
    )
    valid_for: Annotated[str | StrictInt | StrictFloat, AfterValidator(_check_lifetime)] | None = (
        Field(None, description="Default: 12h")
    )
    url: HttpUrl | None = Field(
        None, description="Where kubectl reaches this server. Default: as this request did"
    )


Kubeconfig = TypedDict(
    "Kubeconfig",
    {
        "apiVersion": Literal["v1"],
        "kind": Literal["Config"],
        "clusters": list[dict[str, Any]],
        "users": list[dict[str, Any]],
        "contexts": list[dict[str, Any]],
        "current-context": str,
    },
)


@router.post("/{int:id}/kubeconfig", response={200: Kubeconfig, **ERRORS}, auth=ANY_ROLE)
def create_kubeconfig(
    request: HttpRequest, id: int, body: KubeconfigIn | None = None
) -> HttpResponse:
    """A file with which kubectl reads this run, and no other, as it stood at `at`."""
    body = body or KubeconfigIn.model_validate({})
    run = found(Run.objects.only("created_at"), id)
    expires_at = timezone.now() + timedelta(milliseconds=parse_duration(body.valid_for or "12h"))
    credential = credentials.issue(actor(request), run, expires_at, request.META[TOKEN_DIGEST])
    at = END if body.at is None else format_duration(parse_duration(body.at))
    path = reverse("kubeapi", args=[id, at, "api"]).removesuffix("/api")
    base_url = str(body.url or request.build_absolute_uri("/"))
    response = plain_json(_kubeconfig(f"kubesim-{id}-{at}", base_url, path, credential))
    add_never_cache_headers(response)
    return response


def _kubeconfig(name: str, base_url: str, path: str, credential: str) -> Kubeconfig:
    base = urlsplit(base_url)
    address = base.netloc.rpartition("@")[2] + base.path.rstrip("/") + path
    if base.scheme == "https":
        server, user = f"https://{address}", {"token": credential}
    else:
        # Over plain HTTP kubectl sends no token, but it does send a URL's password as Basic auth.
        # A credential in the path would reach every access log.
        server, user = f"http://kubesim:{credential}@{address}", {}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": {"server": server}}],
        "users": [{"name": name, "user": user}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "current-context": name,
    }
