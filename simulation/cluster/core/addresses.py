"""IPv4 addresses for pods and Services, as integers."""

import re
from ipaddress import AddressValueError, IPv4Address, IPv4Network

_BYTE_WITH_A_FREE_BIT = re.compile(rb"[^\xff]")


def parse_address(text: object) -> int | None:
    """`None` for anything but an IPv4 address, such as one that a dump has masked."""
    try:
        return None if text is None else int(IPv4Address(str(text)))
    except AddressValueError:
        return None


class AddressPool:
    """A bitmap of a subnet, less its network and broadcast addresses.

    Allocation is round-robin, so that a released address is not reused at once.
    """

    def __init__(self, cidr: str) -> None:
        self.subnet = IPv4Network(cidr)
        self._first = int(self.subnet.network_address) + 1
        self._size = self.free = max(self.subnet.num_addresses - 2, 0)
        self._bitmap = bytearray(self._size // 8 + 1)
        self._bitmap[-1] = 0xFF << self._size % 8 & 0xFF  # The bits past the end are taken.
        self._cursor = 0

    def __contains__(self, address: int) -> bool:
        return 0 <= address - self._first < self._size

    def allocate_next(self) -> int | None:
        """`None` when the subnet is exhausted."""
        if not self.free:
            return None
        bitmap, offset = self._bitmap, self._cursor
        while bitmap[offset >> 3] >> (offset & 7) & 1:
            offset += 1
            if not offset & 7:
                search = _BYTE_WITH_A_FREE_BIT.search
                found = search(bitmap, offset >> 3) or search(bitmap)
                assert found is not None
                offset = found.start() << 3
        bitmap[offset >> 3] |= 1 << (offset & 7)
        self._cursor = offset + 1
        self.free -= 1
        return self._first + offset

    def allocate(self, address: int) -> bool:
        """Take this very address, unless it is taken or outside the subnet."""
        byte, bit = divmod(address - self._first, 8)
        if address not in self or self._bitmap[byte] >> bit & 1:
            return False
        self._bitmap[byte] |= 1 << bit
        self.free -= 1
        return True

    def release(self, address: int) -> None:
        """Harmless for an address that is free or outside the subnet."""
        offset = address - self._first
        if 0 <= offset < self._size and self._bitmap[offset >> 3] >> (offset & 7) & 1:
            self._bitmap[offset >> 3] ^= 1 << (offset & 7)
            self.free += 1
