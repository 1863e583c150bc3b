"""What happened in a run: the rows of `kinds`, written by `writer`, stored as `chunk`s."""

from simulation.journal.chunk import FORMAT_VERSION, Chunk
from simulation.journal.kinds import NONE, Cause, RowKind
from simulation.journal.values import Values
from simulation.journal.writer import JournalWriter

__all__ = ["FORMAT_VERSION", "NONE", "Cause", "Chunk", "JournalWriter", "RowKind", "Values"]
