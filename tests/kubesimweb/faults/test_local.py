"""Faults of `kubesim serve`, on SQLite."""

import signal

import psutil
import pytest

from tests.kubesimweb.faults.in_either_setup import InEitherSetUp
from tests.kubesimweb.faults.rig import MANIFESTS, Rig, fault_settings
from tests.support.servers import child_of, eventually, has_ended, serve


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    with serve(folder, **fault_settings(folder)) as server:
        yield Rig(server)


class TestLocal(InEitherSetUp):
    def test_the_worker_is_killed(self, rig):
        with rig.half_way():
            child_of(rig.server, "celery").kill()
            eventually(lambda: has_ended(rig.computing))

            assert rig.ends_as_if_undisturbed()["attempt"] > 1

    def test_the_web_process_is_killed(self, rig):
        with rig.half_way():
            child_of(rig.server, "daphne").kill()

            rig.ends_as_if_undisturbed()

    def test_the_whole_server_is_killed_and_started_again(self, rig):
        with rig.half_way():
            others = [rig.server.launch(MANIFESTS, scheduler="Gated") for _ in range(2)]
            processes = psutil.Process(rig.server.process.pid).children(recursive=True)
            rig.server.stop(signal.SIGKILL)
            eventually(lambda: all(map(has_ended, processes)))
            rig.open_gate()
            rig.server.start()

            assert rig.ends_as_if_undisturbed()["attempt"] > 1
        for run in others:
            rig.assert_stored_as_if_undisturbed(run)
