import pytest
from click.testing import CliRunner

from kubesimweb.cli import main
from tests.support.manifests import POOL, WEB

DATABASE = "{apiVersion: example.com/v1, kind: Database, metadata: {name: a}, spec: {members: 3}}"


def kubesim(words):
    text = f"{POOL}---\n{WEB}---\n{DATABASE}"
    return CliRunner().invoke(main, [*words.split(), "-f", "-"], input=text, catch_exceptions=False)


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("run", 0),
        ("plan --check --workers 1", 3),
        ("headroom deployment/web", 0),
        ("compare --scheduler default --scheduler random --seeds 1 --workers 1", 0),
    ],
)
def test_the_answer_itself_says_what_is_missing(words, status):
    done = kubesim(words)

    assert done.exit_code == status
    assert "\nIncomplete: " in done.stdout
    assert "(database/a)" in done.stdout


def test_a_listing_stays_as_kubectl_prints_it():
    done = kubesim("get pods")

    assert done.stdout.startswith("NAMESPACE")
    assert done.stderr.startswith("warning: incomplete: Database is not simulated")
