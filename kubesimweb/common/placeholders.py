"""Placeholders as this server stores them: keyed, so that no reader can test a guess."""

from django.utils.crypto import salted_hmac

from simulation.model.placeholders import with_key


def placeholder_key() -> bytes:
    return salted_hmac("kubesim.placeholders", b"key", algorithm="sha256").digest()


def keyed(text: bytes) -> bytes:
    return with_key(text, placeholder_key()) if b"<redacted:" in text else text
