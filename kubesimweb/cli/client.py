"""Talks to a kubesim server."""

import os
from typing import Any

import click
import httpx

from kubesimweb.cli.output import fail
from kubesimweb.home import local_server
from simulation import InvalidInput, Problem

_TIMEOUT_SECONDS = 300

server_option = click.option(
    "--server",
    metavar="URL",
    envvar="KUBESIM_SERVER",
    help="Its token comes from KUBESIM_TOKEN. [default: the local `kubesim serve`]",
)


class Client:
    def __init__(self, url: str | None) -> None:
        local = local_server()
        if url is None and local is None:
            fail("no local server is running: start `kubesim serve`, or give --server", status=2)
        # The printed link may be given whole, and messages must not repeat its token.
        self.url = (url or (local.url if local else "")).partition("?")[0].rstrip("/")
        # The local token is sent to the local server alone.
        own_token = local.token if local and local.url == self.url else None
        token = os.environ.get("KUBESIM_TOKEN", "").strip() or own_token
        if not token:
            fail(f"set KUBESIM_TOKEN to a token for {self.url}", status=2)
        if not (token.isascii() and token.isprintable()):
            # The HTTP client would refuse it too, but by quoting it.
            fail("KUBESIM_TOKEN has a line break or another character that no token has", status=2)
        self._headers = {"Authorization": f"Bearer {token}"}

    def request(self, method: str, path: str, **arguments: Any) -> Any:
        """The reply's JSON. Raises InvalidInput for the server's complaints about the input."""
        try:
            reply = httpx.request(
                method,
                f"{self.url}/api/v1{path}",
                headers=self._headers,
                timeout=_TIMEOUT_SECONDS,
                **arguments,
            )
            body = reply.json()
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            fail(f"cannot reach {self.url}: {error}", status=1)
        except ValueError:
            fail(f"{self.url} answered {reply.status_code}, but not as kubesim does", status=1)
        if not reply.is_success:
            if causes := (body.get("details") or {}).get("causes"):
                raise invalid_input(causes)
            status = 2 if reply.is_client_error else 1
            fail(f"{self.url} answered {reply.status_code}: {body.get('message')}", status=status)
        return body


def invalid_input(causes: list[dict[str, Any]]) -> InvalidInput:
    return InvalidInput(
        Problem(each["message"], each["reason"], each["field"], each.get("file"), each.get("line"))
        for each in causes
    )
