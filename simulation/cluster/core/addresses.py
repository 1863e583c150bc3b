"""IPv4 addresses for pods and Services, as integers."""

from collections.abc import Callable, Iterator
from ipaddress import AddressValueError, IPv4Address, IPv4Network

import numpy as np

_LONGEST_RUN = 4096


def parse_address(text: object) -> int | None:
    """`None` for anything but an IPv4 address, such as one that a dump has masked."""
    try:
        return None if text is None else int(IPv4Address(str(text)))
    except AddressValueError:
        return None


class AddressPool:
    """The addresses of a subnet, less its network and broadcast addresses.

    Allocation is round-robin, so that a released address is not reused at once. It gives out a run
    of free addresses at a time, and brings its books up to date only when that run ends.
    """

    def __init__(self, cidr: str) -> None:
        self.subnet = IPv4Network(cidr)
        self._first = int(self.subnet.network_address) + 1
        self._size = max(self.subnet.num_addresses - 2, 0)
        # It takes memory only where it is written. The place past the end is always taken.
        self._taken = np.zeros(self._size + 1, np.bool_)
        self._taken[-1] = True
        self._cursor = self._taken_count = 0
        self._run: Iterator[int] = iter(())
        self._released: list[int] = []
        # Call it once for an address that it has given. One outside the subnet is ignored.
        self.release: Callable[[int], None] = self._released.append

    def __contains__(self, address: int) -> bool:
        return 0 <= address - self._first < self._size

    def allocate_next(self) -> int | None:
        """`None` when the subnet is exhausted."""
        return next(self._run, None) or self._begin_run()

    def allocate(self, address: int) -> bool:
        """Take this very address, unless it is taken or outside the subnet."""
        self._end_run()
        if address not in self or self._taken[address - self._first]:
            return False
        self._taken[address - self._first] = True
        self._taken_count += 1
        return True

    @property
    def free(self) -> int:
        self._end_run()
        return self._size - self._taken_count

    def _begin_run(self) -> int | None:
        self._end_run()
        taken = self._taken
        start = self._cursor + int(taken[self._cursor :].argmin())
        if taken[start]:
            start = int(taken.argmin())
        if taken[start]:
            return None
        self._cursor = start + (int(taken[start : start + _LONGEST_RUN].argmax()) or _LONGEST_RUN)
        taken[start : self._cursor] = True
        self._taken_count += self._cursor - start
        self._run = iter(range(self._first + start, self._first + self._cursor))
        return next(self._run)

    def _end_run(self) -> None:
        if unused := next(self._run, None):
            start = unused - self._first
            self._taken[start : self._cursor] = False
            self._taken_count -= self._cursor - start
            self._cursor, self._run = start, iter(())
        if self._released:
            offsets = np.array(self._released) - self._first
            offsets = offsets[(offsets >= 0) & (offsets < self._size)]
            self._taken[offsets] = False
            self._taken_count -= len(offsets)
            self._released.clear()
