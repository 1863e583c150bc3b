"""Recognises a lack of memory, which each library reports in its own way. Imports no Django."""

import errno

# By the name of the exception's class, since importing these libraries needs memory too.
_WORDS = {
    "ImportError": "failed to map segment",
    "OSError": "failed to map segment",
    "RuntimeError": "can't start new thread",
    "JSONDecodeError": "not enough memory",
    "ZstdError": "not enough memory",
}


def is_out_of_memory(error: BaseException | None) -> bool:
    while error is not None:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
            return True
        if (words := _WORDS.get(type(error).__name__)) and words in str(error).lower():
            return True
        error = error.__cause__ or error.__context__
    return False
