"""Carries a big upload to the worker that will parse it.

Until it is parsed nobody knows whether it holds Secrets, so it waits encrypted, under a key that
is not in the database, and is erased once it has been read.
"""

import os
from collections.abc import Iterable
from typing import Any

import msgpack
import zstandard
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.utils.crypto import salted_hmac

from kubesimweb.workers.isolation import JobFailed
from simulation import Source

_VERSION = b"\x01"
_NONCE_END = len(_VERSION) + 12


def seal(sources: Iterable[Source], **more: object) -> bytes:
    content = msgpack.packb([[(source.name, source.data) for source in sources], more])
    nonce = os.urandom(_NONCE_END - len(_VERSION))
    return _VERSION + nonce + _cipher().encrypt(nonce, zstandard.compress(content, 1), _VERSION)


def unseal(sealed: bytes) -> tuple[list[Source], dict[str, Any]]:
    nonce, ciphertext = sealed[len(_VERSION) : _NONCE_END], sealed[_NONCE_END:]
    try:
        content = _cipher().decrypt(nonce, ciphertext, _VERSION)
    except InvalidTag:
        raise JobFailed(
            "The worker cannot read the upload: its KUBESIM_SECRET_KEY differs from the server's."
        ) from None
    files, more = msgpack.unpackb(zstandard.decompress(content))
    return [Source(name, data) for name, data in files], more


def _cipher() -> AESGCM:
    return AESGCM(salted_hmac("kubesim.upload", b"key", algorithm="sha256").digest())
