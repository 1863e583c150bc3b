"""Signing in by password: whose failed attempts these are, and changing one's own password."""

from contextlib import suppress
from ipaddress import IPv6Address, ip_address

from django.conf import settings
from django.contrib.auth import views
from django.http import HttpRequest

sign_in = views.LoginView.as_view(template_name="kubesim/login.html")
change = views.PasswordChangeView.as_view(template_name="kubesim/password.html")
changed = views.PasswordChangeDoneView.as_view(template_name="kubesim/password_changed.html")


def client_address(request: HttpRequest) -> str | None:
    """The IP address that a lockout applies to. PostgreSQL would refuse any other text."""
    peer = _ip_address(request.META.get("REMOTE_ADDR") or "")
    if not settings.KUBESIM_BEHIND_TLS_PROXY:
        return peer
    # Our proxy wrote the last entry. The client may have made up the others.
    return _ip_address(request.headers.get("X-Forwarded-For", "").rpartition(",")[2]) or peer


def _ip_address(text: str) -> str | None:
    """Drops a port, brackets and an IPv6 zone, so that each client has one spelling."""
    for host in (text.strip(), text.strip().rpartition(":")[0]):
        with suppress(ValueError):
            address = ip_address(host.partition("%")[0].strip("[]"))
            return str((isinstance(address, IPv6Address) and address.ipv4_mapped) or address)
    return None
