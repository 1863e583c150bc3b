"""Carries a big upload to the worker that will parse it.

Until it is parsed nobody knows whether it holds Secrets, so it waits encrypted, under a key that
is not in the database. What it is for keeps only a ticket: a version, a parcel and its length.
"""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgpack
import zstandard
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils.crypto import salted_hmac

from kubesimweb.inputs.models import Upload
from kubesimweb.workers import parcels
from kubesimweb.workers.isolation import JobFailed
from simulation import Source

# Version 1 has no parcel. In place of a ticket is a nonce, and the whole upload.
_WHOLE, _IN_PIECES = b"\x01", b"\x02"
_NONCE_BYTES = 12
_PIECE_BYTES = 512 * 1024


@dataclass(frozen=True)
class Sealed:
    """An upload as a worker has fetched it, for a process that has no database to open."""

    version: bytes
    key_name: str
    pieces: list[tuple[bytes, bytes]]  # Each with its nonce


def seal(sources: Sequence[Source], **more: object) -> bytes:
    """Stores the upload. The ticket must be saved in the same transaction."""
    parcel = secrets.token_hex(16)
    cipher = _cipher(parcel)
    pieces = enumerate(_compressed(_packed(sources, more)))
    count = parcels.store(parcel, (cipher.encrypt(_nonce(n), p, _IN_PIECES) for n, p in pieces))
    return _IN_PIECES + f"{parcel} {count}".encode()


def fetch(ticket: bytes | memoryview) -> Sealed:
    version, rest = bytes(ticket[:1]), bytes(ticket[1:])
    if version == _WHOLE:
        return Sealed(version, "key", [(rest[:_NONCE_BYTES], rest[_NONCE_BYTES:])])
    parcel, count = rest.decode().split()
    pieces = parcels.pieces_of(parcel)
    if len(pieces) != int(count):
        raise JobFailed(
            "The upload is gone, as after a crash or a restore of the database. Send it again."
        )
    return Sealed(version, parcel, [(_nonce(n), piece) for n, piece in enumerate(pieces)])


def unseal(sealed: Sealed) -> tuple[list[Source], dict[str, Any]]:
    cipher = _cipher(sealed.key_name)
    try:
        content = b"".join(cipher.decrypt(*piece, sealed.version) for piece in sealed.pieces)
    except InvalidTag:
        raise JobFailed(
            "The worker cannot read the upload: its KUBESIM_SECRET_KEY differs from the server's."
        ) from None
    files, more = msgpack.unpackb(zstandard.ZstdDecompressor().stream_reader(content).read())
    return [Source(name, data) for name, data in files], more


@receiver(post_delete, sender=Upload)
def _erase_with_its_upload(**_: object) -> None:
    parcels.erase_unwanted()


def _packed(sources: Sequence[Source], more: dict[str, object]) -> Iterator[bytes]:
    """`[[[name, data], ...], more]` as MessagePack. The library would copy each file twice."""
    packer = msgpack.Packer()
    yield packer.pack_array_header(2) + packer.pack_array_header(len(sources))
    for source in sources:
        bin_32 = b"\xc6" + len(source.data).to_bytes(4)
        yield packer.pack_array_header(2) + packer.pack(source.name) + bin_32
        yield source.data
    yield packer.pack(more)


def _compressed(parts: Iterator[bytes]) -> Iterator[bytes]:
    chunker = zstandard.ZstdCompressor(level=1).chunker(chunk_size=_PIECE_BYTES)
    for part in parts:
        yield from chunker.compress(part)
    yield from chunker.finish()  # type: ignore[no-untyped-call]


def _nonce(number: int) -> bytes:
    return number.to_bytes(_NONCE_BYTES)  # No other parcel has the same key.


def _cipher(key_name: str) -> AESGCM:
    return AESGCM(salted_hmac("kubesim.upload", key_name, algorithm="sha256").digest())
