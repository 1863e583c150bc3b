from hypothesis import given, settings
from hypothesis import strategies as st

from simulation.cluster.core.packed_resources import ResourcePacker
from simulation.model.quantities import MAX_AMOUNT

AMOUNT = st.integers(1, 4) | st.just(MAX_AMOUNT)
REQUESTS = st.dictionaries(st.sampled_from(["cpu", "memory", "a/b", "c/d"]), AMOUNT)


@settings(derandomize=True, deadline=None)
@given(REQUESTS, st.integers(0, 4), st.lists(REQUESTS, max_size=5))
def test_a_pod_fits_if_each_resource_that_it_asks_for_does(allocatable, most_pods, pods):
    packer, left = ResourcePacker(), {**allocatable, "pods": most_pods}
    sizes = [packer.size(requests) for requests in pods]
    free = packer.pack(left)

    for requests, size in zip(pods, sizes, strict=True):
        asked = {**requests, "pods": 1}
        fits = all(amount <= left.get(name, 0) for name, amount in asked.items())
        assert ((free + size.probe) & size.guards == size.guards) == fits
        # Taken whether or not it fits, as the pods of a dump are.
        free -= size.packed
        left |= {name: left.get(name, 0) - amount for name, amount in asked.items()}
        assert packer.unpack(free).items() >= left.items()
