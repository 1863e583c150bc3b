"""Who may open a websocket: a token's owner, or a session used from one of our own pages."""

from importlib import import_module
from typing import Any

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.http import HttpRequest, parse_cookie
from django.http.request import split_domain_port, validate_host

from kubesimweb.accounts.tokens import bearer_caller, session_caller
from kubesimweb.common.database import off_thread


class RefuseSocket(AsyncWebsocketConsumer):
    channel_layer_alias = ""

    async def connect(self) -> None:
        await self.close()


def signed_in_only(application: Any) -> Any:
    refuse = RefuseSocket.as_asgi()

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        allowed = await off_thread(is_signed_in, scope)
        await (application if allowed else refuse)(scope, receive, send)

    return guarded


def is_signed_in(scope: Any) -> bool:
    """Asked at the handshake, and again while the socket is open, as access can be revoked."""
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    host = headers.get("host", "")
    if not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
        return False
    authorization = headers.get("authorization", "")
    if authorization.lower().startswith("bearer "):
        return bearer_caller(authorization) is not None
    return _is_our_page(headers.get("origin", ""), host) and _has_session(headers.get("cookie", ""))


def has_credentials(authorization: str, cookies: str) -> bool:
    return bearer_caller(authorization) is not None or _has_session(cookies)


def _is_our_page(origin: str, host: str) -> bool:
    # The port counts: browsers send our cookies from any other page on localhost too.
    return origin in settings.CSRF_TRUSTED_ORIGINS or origin.partition("://")[2] == host


def _has_session(cookies: str) -> bool:
    key = parse_cookie(cookies).get(settings.SESSION_COOKIE_NAME)
    request = HttpRequest()
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
    return session_caller(request) is not None
