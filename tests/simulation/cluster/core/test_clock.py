from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from simulation.cluster.core.clock import Clock

DELAYS = st.integers(0, 3) | st.integers(200, 300) | st.integers(0, 10**7)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(DELAYS, st.integers(0, 6), DELAYS, st.booleans()), max_size=40))
def test_timers_fire_once_at_their_time_in_order_unless_cancelled(timers_wanted):
    clock, fired, expected = Clock(), [], []

    def ring(entry):
        fired.append((clock.now_ms, entry))
        if isinstance(entry, int):
            clock.call_at(clock.now_ms + timers_wanted[entry][2], 7, ring, f"after {entry}")

    for number, (at_ms, phase, later_ms, cancelled) in enumerate(timers_wanted):
        timer = clock.call_at(at_ms, phase, ring, number, True)
        if cancelled:
            clock.cancel(timer)
        else:
            expected += [(at_ms, number), (at_ms + later_ms, f"after {number}")]

    while (due_ms := clock.next_due_ms()) is not None:
        clock.now_ms = due_ms
        assert clock.run(1, SimpleNamespace(idle=False), lambda: False) == 1

    assert sorted(fired, key=str) == sorted(expected, key=str)
    assert [at_ms for at_ms, _ in fired] == sorted(at_ms for at_ms, _ in fired)
    first_round = [(at_ms, timers_wanted[n][1], n) for at_ms, n in fired if isinstance(n, int)]
    assert first_round == sorted(first_round)
    assert clock.one_offs_due == 0
