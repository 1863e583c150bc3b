from ipaddress import IPv4Address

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
@given(st.integers(26, 32), st.lists(st.none() | st.integers(-2, 66), min_size=80, max_size=200))
def test_no_address_is_held_twice_and_none_is_lost(prefix, steps):
    pool, held = AddressPool(f"10.0.0.0/{prefix}"), set()
    usable = set(range(address("10.0.0.1"), address("10.0.0.0") + 2 ** (32 - prefix) - 1))
    for step in steps:
        if step is not None:
            pool.release(address("10.0.0.0") + step)
            held.discard(address("10.0.0.0") + step)
        elif (taken := pool.allocate_next()) is None:
            assert held == usable
        else:
            assert taken in usable - held
            held.add(taken)
