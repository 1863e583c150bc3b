"""Recognises a lack of memory, which each library reports in its own way. Imports no Django."""

import errno
import re

# By the name of the exception's class, since importing these libraries needs memory too.
_PATTERNS = {
    "ImportError": "failed to map segment",
    "OSError": "failed to map segment",
    "RuntimeError": "can't start new thread",
    # Python loses the MemoryError when it has no room for the traceback either.
    "SystemError": "without (setting an exception|exception set)",
    "JSONDecodeError": "not enough memory",
    "ZstdError": "not enough memory",
}
_WORDS = {name: re.compile(pattern, re.I) for name, pattern in _PATTERNS.items()}


def is_out_of_memory(error: BaseException | None) -> bool:
    while error is not None:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
            return True
        if (words := _WORDS.get(type(error).__name__)) and words.search(str(error)):
            return True
        error = error.__cause__ or error.__context__
    return False
