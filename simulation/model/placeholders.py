"""What a run keeps in the place of a value that may be a password.

Equal values get equal placeholders, so a changed password still causes a rollout.

A plain placeholder is a short hash. It needs no key, so a snapshot can be compared with manifests
on any machine. A server turns it into a keyed one before it stores it, so that nobody who reads
it there can test guesses against it.
"""

import hashlib
import hmac
import re

# Few enough that countless values share each hash, and enough that a change is missed only once
# in four thousand million.
_PLAIN_DIGITS = 8
_KEY_ID_DIGITS = 4
_KEYED_DIGITS = 12

_PLAIN = re.compile(rb"<redacted:[0-9a-f]{%d}>" % _PLAIN_DIGITS)
_ANY = re.compile(rb"<redacted:(?:[0-9a-f]+-)?[0-9a-f]+>")


def placeholder(value: str) -> str:
    """A value that is a placeholder already stays as it is."""
    data = value.encode(errors="replace")
    if _ANY.fullmatch(data):
        return value
    digest = hashlib.sha256(b"kubesim placeholder\0" + data).hexdigest()
    return f"<redacted:{digest[:_PLAIN_DIGITS]}>"


def with_key(text: bytes, key: bytes) -> bytes:
    """The text with its plain placeholders made into keyed ones."""

    def keyed(plain: re.Match[bytes]) -> bytes:
        key_id, digest = (hmac.digest(key, each, "sha256").hex() for each in (b"", plain[0]))
        return f"<redacted:{key_id[:_KEY_ID_DIGITS]}-{digest[:_KEYED_DIGITS]}>".encode()

    return _PLAIN.sub(keyed, text)


def without_hashes(text: bytes) -> bytes:
    """What is the same under every key."""
    return _ANY.sub(b"<redacted>", text)
