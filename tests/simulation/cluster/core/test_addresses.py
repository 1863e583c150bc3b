from ipaddress import IPv4Address
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from simulation.cluster.core.addresses import AddressPool


def address(text):
    return int(IPv4Address(text))


def test_addresses_come_in_order_without_network_and_broadcast():
    pool = AddressPool("10.0.0.0/30")

    taken = [pool.allocate_next() for _ in range(3)]

    assert taken == [address("10.0.0.1"), address("10.0.0.2"), None]


def test_a_given_address_is_taken_once_and_only_within_the_subnet():
    pool = AddressPool("10.0.0.0/24")

    assert pool.allocate(address("10.0.0.1"))
    assert not pool.allocate(address("10.0.0.1"))
    assert not pool.allocate(address("10.0.0.255"))
    assert pool.allocate_next() == address("10.0.0.2")


def test_a_released_address_waits_its_turn():
    pool = AddressPool("10.0.0.0/24")
    pool.release(pool.allocate_next())

    assert pool.allocate_next() == address("10.0.0.2")


@settings(derandomize=True, deadline=None)
@given(
    st.integers(26, 32),
    st.sampled_from([1, 5, 4096]),
    st.lists(st.none() | st.integers(-2, 66), min_size=80, max_size=200),
)
def test_each_address_is_the_next_that_is_free(prefix, longest_run, steps):
    pool, held, last = AddressPool(f"10.0.0.0/{prefix}"), set(), 0
    usable = set(range(address("10.0.0.1"), address("10.0.0.0") + 2 ** (32 - prefix) - 1))
    with patch("simulation.cluster.core.addresses._LONGEST_RUN", longest_run):
        for step in steps:
            if step is None:
                in_turn = sorted(usable - held, key=lambda each: (each <= last, each))
                assert pool.allocate_next() == (in_turn[0] if in_turn else None)
                last = in_turn[0] if in_turn else last
                held.update(in_turn[:1])
            elif (named := address("10.0.0.0") + step) in usable - held:
                assert pool.allocate(named)
                held.add(named)
            else:
                assert step % 2 or not pool.allocate(named)
                pool.release(named)
                held.discard(named)

    assert pool.free == len(usable - held)
