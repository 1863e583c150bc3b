import numpy as np
import pytest

import simulation
from tests.support.documents import deployment, document, pool, scenario, stream, template

WEB = deployment("web", 20)
JOB = {"template": template("report", restartPolicy="Never")}
RUSH = [{"at": at, "perMinute": rate} for at, rate in (("9h", 0), ("10h", 10), ("11h", 0))]
AUTOSCALER = {"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "maxReplicas": 40}
WAVES = [{"at": f"{n * 6}h", "usage": {"cpu": 0.5 + n % 2 * 2}} for n in range(13)]


def cron(schedule):
    spec = {"schedule": schedule, "jobTemplate": {"spec": JOB}}
    return document("batch/v1", "CronJob", "report", spec=spec)


def jobs(**spec):
    return stream("job", runtime="1m", **spec)


RUNS = {
    "an endless stream": ([WEB, jobs(arrivals={"every": "4h"})], {"until": "120d"}),
    "a stream that ends early": ([jobs(arrivals={"every": "1s"}, count=900)], {"until": "1h"}),
    "a rush": ([WEB, jobs(arrivals={"curve": RUSH})], {"until": "1d"}),
    "a stream without an end to the run": ([WEB, jobs(arrivals={"every": "1h"}, until="30d")], {}),
    "a CronJob": ([WEB, cron("0 */12 * * *")], {"until": "120d"}),
    "a CronJob without an end to the run": ([WEB, cron("*/5 * * * *")], {}),
    "an autoscaler without an end to the run": (
        [WEB, document("autoscaling/v1", "HorizontalPodAutoscaler", "web", spec=AUTOSCALER)],
        {"loads": [{"target": "deployment/web", "curve": WAVES}]},
    ),
    "a queue": ([stream("job", cpu=1, count=900, runtime="10m")], {}),
    "a large start": ([deployment("web", 1100, cpu="1m")], {"until": "1h"}),
}


@pytest.mark.parametrize("name", RUNS)
@pytest.mark.slow
def test_progress_is_near_the_share_of_the_work_done(name):
    documents, settings = RUNS[name]
    behaviors = [{"selector": "app=report", "runtime": "1m"}]
    given = simulation.load([pool(10), *documents, scenario(behaviors=behaviors, **settings)])
    run, progress, rows = simulation.Simulation(given), [], []

    while not run.done:
        run.advance(200)
        progress.append(run.progress)
        rows.append(run.flush().columns.shape[1])

    truth = np.cumsum(rows) / sum(rows)
    assert len(progress) > 10
    assert np.abs(progress - truth).max() < 0.25


def test_a_long_run_has_hardly_begun_on_its_first_day_and_asking_changes_nothing():
    given = simulation.load([pool(), WEB, jobs(arrivals={"every": "1d"}), scenario(until="120d")])
    asked, unasked = simulation.Simulation(given), simulation.Simulation(given)

    while not asked.done:
        asked.advance(20)
        assert asked.progress == pytest.approx(asked.now_ms / given.settings.until_ms, abs=0.02)
    unasked.advance(10**9)

    assert np.array_equal(asked.flush().columns, unasked.flush().columns)
