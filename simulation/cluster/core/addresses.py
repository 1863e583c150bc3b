"""IPv4 addresses for pods and Services, as integers."""

from ipaddress import AddressValueError, IPv4Address, IPv4Network

import numpy as np


def parse_address(text: object) -> int | None:
    """`None` for anything but an IPv4 address, such as one that a dump has masked."""
    try:
        return None if text is None else int(IPv4Address(str(text)))
    except AddressValueError:
        return None


class AddressPool:
    """The addresses of a subnet, less its network and broadcast addresses.

    Allocation is round-robin, so that a released address is not reused at once.
    """

    def __init__(self, cidr: str) -> None:
        self.subnet = IPv4Network(cidr)
        self._first = int(self.subnet.network_address) + 1
        self._size = self.free = max(self.subnet.num_addresses - 2, 0)
        # It takes memory only where it is written. The place past the end is always taken.
        self._flags = np.zeros(self._size + 1, np.bool_)
        self._taken = self._flags.data
        self._taken[self._size] = True
        self._cursor = 0

    def __contains__(self, address: int) -> bool:
        return 0 <= address - self._first < self._size

    def allocate_next(self) -> int | None:
        """`None` when the subnet is exhausted."""
        offset = self._cursor
        if self._taken[offset]:
            if not self.free:
                return None
            ahead = int(self._flags[offset:].argmin())
            offset = offset + ahead if ahead else int(self._flags.argmin())
        self._taken[offset] = True
        self._cursor = offset + 1
        self.free -= 1
        return self._first + offset

    def allocate(self, address: int) -> bool:
        """Take this very address, unless it is taken or outside the subnet."""
        if address not in self or self._taken[address - self._first]:
            return False
        self._taken[address - self._first] = True
        self.free -= 1
        return True

    def release(self, address: int) -> None:
        """Harmless for an address that is free or outside the subnet."""
        offset = address - self._first
        if 0 <= offset < self._size and self._taken[offset]:
            self._taken[offset] = False
            self.free += 1
