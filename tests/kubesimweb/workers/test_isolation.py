import os
import signal
import time

import psutil
import pytest

from kubesimweb.runs.lifecycle import cancel_run
from kubesimweb.runs.models import Run
from kubesimweb.workers.isolation import JobFailed, ProcessKilled, isolated
from kubesimweb.workers.models import LeaseLost
from simulation import SimulationError


@pytest.fixture
def job(queue_run):
    queue_run()
    return Run.objects.claim_first("worker")


def raise_(error):
    raise error


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        pytest.param(
            lambda: raise_(SimulationError("a plugin raised")), "^a plugin raised$", id="plain"
        ),
        pytest.param(lambda: raise_(KeyError("hunter2")), r"^[^2]*\(KeyError\)[^2]*$", id="a bug"),
        pytest.param(lambda: bytearray(2**60), "more memory", id="an allocation that fails"),
        pytest.param(lambda: os.kill(os.getpid(), signal.SIGUSR2), "crashed", id="a crash"),
        pytest.param(lambda: raise_(SystemExit(3)), "crashed", id="a plugin that exits"),
    ],
)
def test_a_fault_fails_the_job_after_what_came_before(job, fault, message):
    def compute():
        yield "first"
        fault()

    results = isolated(job, compute)

    assert next(results) == "first"
    with pytest.raises(JobFailed, match=message):
        next(results)


def hang():
    yield os.getpid()
    time.sleep(120)


def test_a_kill_from_outside_is_worth_a_retry(job):
    results = isolated(job, hang)
    os.kill(next(results), signal.SIGKILL)

    with pytest.raises(ProcessKilled):
        next(results)


def test_cancelling_ends_a_computation_that_hangs(job):
    results = isolated(job, hang)
    pid = next(results)
    cancel_run(job)

    with pytest.raises(LeaseLost):
        next(results)
    assert not psutil.pid_exists(pid)


def test_the_lease_is_renewed_through_a_long_step(job, settings):
    settings.KUBESIM_LEASE_SECONDS = 1
    job.renew()
    before = Run.objects.get().lease_expires_at

    list(isolated(job, lambda: iter([time.sleep(0.8)])))

    assert Run.objects.get().lease_expires_at > before
