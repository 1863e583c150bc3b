import subprocess
import sys

import pytest

machine_code = pytest.importorskip("simulation.scheduler.framework.machine_code")


@pytest.fixture
def builds(monkeypatch):
    built = []

    def build():
        built.append(f"build {len(built)}".encode())
        return built[-1]

    monkeypatch.setattr(machine_code, "_build", build)
    return built


@pytest.fixture
def unwritable(tmp_path):
    """Permissions would not stop root, but a folder cannot be made in a file."""
    (tmp_path / "file").touch()
    return tmp_path / "file" / "cache"


def test_the_loops_are_built_once_and_kept_in_the_first_folder_that_can_be_written(
    builds, unwritable, tmp_path
):
    folders = [unwritable, tmp_path / "first", tmp_path / "second"]

    assert [machine_code.machine_code(folders) for _ in range(2)] == [b"build 0"] * 2
    assert [each.exists() for each in folders] == [False, True, False]


def test_the_loops_compile_where_no_folder_may_be_written(builds, unwritable):
    assert [machine_code.machine_code([unwritable]) for _ in range(2)] == [b"build 0", b"build 1"]


@pytest.mark.parametrize("kept_bytes", [0, 10, -1])
def test_a_file_that_was_cut_short_is_never_run(builds, tmp_path, kept_bytes):
    machine_code.machine_code([tmp_path])
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:kept_bytes])

    assert [machine_code.machine_code([tmp_path]) for _ in range(2)] == [b"build 1"] * 2


def test_another_processor_gets_a_build_of_its_own(builds, tmp_path, monkeypatch):
    machine_code.machine_code([tmp_path])
    monkeypatch.setattr(machine_code, "_processor", lambda: {"cpu": "other", "features": ""})

    assert machine_code.machine_code([tmp_path]) == b"build 1"


def test_loops_that_have_been_built_load_without_numba():
    script = f"import sys, {machine_code.__name__}; print('numba' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"False"


def test_with_numba_turned_off_the_build_fails_as_it_does_without_numba(monkeypatch, tmp_path):
    monkeypatch.setattr("numba.core.config.DISABLE_JIT", 1)

    with pytest.raises(ImportError, match="NUMBA_DISABLE_JIT"):
        machine_code.machine_code([tmp_path])
