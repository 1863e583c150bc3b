from datetime import datetime

import pytest

from simulation.cluster.controllers.workloads.schedules import Schedule


@pytest.mark.parametrize("zone", [None, "Etc/UTC", "Europe/London"])
@pytest.mark.parametrize("start", ["2025-03-28T22:10:07.25+05:30", "2024-02-27T00:00:00.0005Z"])
@pytest.mark.parametrize(
    "fields", ["7 * * * *", "*/25 0,1,23 * * 1-5", "0 3 * * *", "0,59 */7 29 * 0"]
)
def test_each_next_time_is_what_a_new_schedule_gives(fields, start, zone):
    start = datetime.fromisoformat(start)
    schedule, at_ms = Schedule(fields, zone, start), 0

    for _ in range(80):
        expected = Schedule(fields, zone, start).after(at_ms)
        at_ms = schedule.after(at_ms)
        assert at_ms == expected
