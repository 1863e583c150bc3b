import logging

import pytest
from click.testing import CliRunner

from kubesimweb.cli import main
from tests.support.servers import free_port


@pytest.mark.parametrize(
    ("line", "logged"),
    [
        ("<WebRequest uri=/?token=sesame&at=5m> took too long", "uri=/?token=***&at=5m>"),
        ("GET /login?next=/%3Ftoken%3Dsesame 200", "token%3D*** 200"),
        ("Not Found: http://kubesim:1.2.sesame@host/api", "http://kubesim:***@host/api"),
        ("cannot reach unix://:sesame@/redis.sock", "unix://:***@/redis.sock"),
    ],
)
def test_a_log_line_is_masked_and_so_is_its_traceback(line, logged):
    (console,) = [each for each in logging.getLogger().handlers if each.name == "console"]
    error = (ValueError, ValueError(line), None)
    record = logging.makeLogRecord({"msg": "%s", "args": (line,), "exc_info": error})

    console.filter(record)

    assert console.format(record).count(logged) == 2
    assert "sesame" not in console.format(record)


@pytest.mark.parametrize(
    ("query", "token", "words"),
    [
        pytest.param("/?token=sesame", "sesame", "cannot reach", id="the link as the server"),
        pytest.param("", "sesame\nseed", "KUBESIM_TOKEN", id="a token of two lines"),
    ],
)
def test_the_command_line_does_not_repeat_a_token(query, token, words):
    arguments = ["kubeconfig", "1", "--server", f"http://127.0.0.1:{free_port()}{query}"]

    result = CliRunner().invoke(main, arguments, env={"KUBESIM_TOKEN": token})

    assert words in result.output
    assert "sesame" not in result.output
