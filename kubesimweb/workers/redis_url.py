"""REDIS_URL for our two Redis clients, so that both reach the same server in the same way.

The channel layer reads a URL as redis-py does. Celery's client, Kombu, knows no `unix://`, and
checks no certificate for `rediss://` unless it is told to.
"""

from typing import Any
from urllib.parse import quote

from django.core.exceptions import ImproperlyConfigured
from kombu.utils.url import as_url
from redis.asyncio.connection import SSLConnection, parse_url


class RedisUrl:
    def __init__(self, url: str) -> None:
        try:
            self._parts: dict[str, Any] = dict(parse_url(url))
        except ValueError:
            # The library's message may quote a part of the password.
            raise ImproperlyConfigured(
                "REDIS_URL must be like redis://host:6379/0, rediss://host:6380/0 or "
                "unix:///path/redis.sock?db=0, with any / ? # or @ in a password percent-encoded."
            ) from None

    def tls_options(self) -> dict[str, Any]:
        """Empty without TLS. The certificate and host name are checked unless the URL says not."""
        if self._parts.get("connection_class") is not SSLConnection:
            return {}
        given = {name: value for name, value in self._parts.items() if name.startswith("ssl_")}
        return {"ssl_cert_reqs": "required", "ssl_check_hostname": True} | given

    def for_celery(self) -> str:
        part = self._parts.get
        scheme, path = "rediss" if self.tls_options() else "redis", str(part("db", 0))
        if socket_path := part("path"):
            scheme, path = "redis+socket", f"{quote(socket_path.lstrip('/'))}?virtual_host={path}"
        return as_url(scheme, part("host"), part("port"), part("username"), part("password"), path)
