import pytest

from simulation.journal import FORMAT_VERSION, NONE, Chunk, JournalWriter, RowKind


def written_chunk(at_ms=5):
    journal = JournalWriter()
    journal.pod_names.append("wéb")
    journal.write((at_ms, RowKind.POD_CREATED, 0, NONE, journal.value({"a": [1]}), NONE))
    journal.write((2**40, RowKind.WARNING, NONE, NONE, journal.value({"a": [1]}), NONE))
    return journal.cut(2**40)


def test_a_chunk_reads_back_whole():
    chunk = written_chunk()

    read = Chunk.from_bytes(chunk.to_bytes())

    assert read.columns.tolist() == chunk.columns.tolist()
    assert (read.values, read.pod_names, read.end_ms) == ([{"a": [1]}], ["wéb"], 2**40)
    assert read.digest() == chunk.digest() != written_chunk(at_ms=6).digest()


def test_an_empty_chunk_reads_back():
    assert Chunk.from_bytes(JournalWriter().cut(0).to_bytes()).columns.shape == (6, 0)


def test_a_later_format_is_refused_by_name():
    data = bytearray(written_chunk().to_bytes())
    data[3] = FORMAT_VERSION + 1

    with pytest.raises(ValueError, match="upgrade kubesim"):
        Chunk.from_bytes(bytes(data))
