"""Everything that is read from a journal."""
