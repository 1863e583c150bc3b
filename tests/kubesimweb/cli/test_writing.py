import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from kubesimweb.cli import main
from tests.support.manifests import SHOP, jobs
from tests.support.servers import ROOT


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in/deep").mkdir(parents=True)
    Path("in/deep/a.yaml").write_text(SHOP)
    Path("symlink").symlink_to("in/deep/a.yaml")
    Path("linked").symlink_to("in")
    Path("hardlink").hardlink_to("in/deep/a.yaml")
    Path("dangling").symlink_to("new.csv")
    Path("plugin.py").write_text("# mine\n")
    Path("earlier.csv").write_text("earlier")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def run(words):
    return CliRunner().invoke(main, ["run", *words.split()], catch_exceptions=False)


def run_process(words, **options):
    command = [sys.executable, "-m", "kubesimweb", "run", *words.split()]
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(command, env=env, capture_output=True, text=True, **options)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("-f in/deep/a.yaml --export pods=in/deep/a.yaml", "it is the input"),
        ("-f in/deep/a.yaml --export input=in/../in/deep/a.yaml", "it is the input"),
        ("-f in/deep/a.yaml --export pods=symlink", "it is the input"),
        ("-f symlink --export pods=in/deep/a.yaml", "it is the input"),
        ("-f in/deep/a.yaml --export pods=hardlink", "it is the input"),
        ("-f in --export pods=linked/deep/a.yaml", "it is the input"),
        ("-f in --plugin plugin.py --export pods=plugin.py", "it is the input"),
        ("-f in --export pods=earlier.csv --export series=./earlier.csv", "written too"),
        ("-f in --export pods=new.csv --export series=dangling", "written too"),
        ("-f in --export pods=new.csv --export series=in", "it is a folder"),
        ("-f in --export pods=new.csv --export series=no/such.csv", "there is no folder no"),
        ("-f in --scheduler nonsense --export pods=earlier.csv", "nonsense"),
    ],
)
def test_nothing_is_overwritten(words, reason):
    before = contents()

    done = run(words)

    assert (done.exit_code, done.stdout) == (2, "")
    assert reason in done.stderr
    assert contents() == before


def test_nor_is_a_file_that_comes_on_standard_input():
    with Path("hardlink").open() as file:
        done = run_process("-f - --export pods=in/deep/a.yaml", stdin=file)

    assert (done.returncode, Path("in/deep/a.yaml").read_text()) == (2, SHOP)


def test_an_export_that_fails_half_way_leaves_the_earlier_file():
    Path("in/deep/a.yaml").write_text(jobs(500))
    before = contents()

    done = run_process(
        "-f in --export pods=earlier.csv",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )

    assert (done.returncode, contents()) == (2, before)
    assert "cannot write earlier.csv" in done.stderr


def test_a_replaced_file_keeps_its_mode_and_the_link_to_it():
    Path("new.csv").touch(0o600)

    run("-f in --export pods=dangling")

    assert Path("dangling").is_symlink()
    assert Path("new.csv").stat().st_mode & 0o777 == 0o600
    assert len(Path("new.csv").read_text().splitlines()) == 6


def test_several_exports_may_go_to_one_stream():
    done = run_process("-f in --export pods=/dev/stderr --export input=/dev/stderr")

    assert done.returncode == 0
    assert done.stderr.count('"default","web-') == 5
    assert "kind: NodePool" in done.stderr


def test_an_export_that_a_later_run_would_read_is_warned_of():
    assert "a later run will read it" in run("-f in --export pods=in/pods.csv").stderr
