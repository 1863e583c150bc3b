"""Each source of randomness has its own stream, so that one cannot disturb another."""

import hashlib
import random


def stream_seed(seed: int, name: str) -> int:
    digest = hashlib.blake2b(f"{seed}/{name}".encode(), digest_size=8).digest()
    return int.from_bytes(digest)


def random_stream(seed: int, name: str) -> random.Random:
    return random.Random(stream_seed(seed, name))
