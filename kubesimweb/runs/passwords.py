"""Runs that release 0.1.0 stored hold passwords. These redact them, to show or to store anew."""

from dataclasses import replace

import orjson
from django.db import transaction

from kubesimweb.common.placeholders import keyed
from kubesimweb.runs.models import JournalChunk, RunInput
from kubesimweb.runs.recipes import frozen_bytes
from simulation import Chunk
from simulation.loading.redaction.manifests import redacted


def redacted_chunk(chunk: Chunk) -> Chunk:
    values = keyed(orjson.dumps(redacted(chunk.values)))
    return replace(chunk, values=orjson.loads(values))


@transaction.atomic
def scrub_input(run_input: RunInput) -> None:
    """Redacts a frozen input for good, and the journals of its runs, which must have ended."""
    chunks = JournalChunk.objects.filter(run__input=run_input)
    for pk in list(chunks.values_list("pk", flat=True)):
        row = chunks.filter(pk=pk)
        chunk = redacted_chunk(Chunk.from_bytes(bytes(row.values_list("data", flat=True).get())))
        row.update(data=chunk.to_bytes(), digest=chunk.digest())
    frozen = run_input.frozen and frozen_bytes(run_input)
    RunInput.objects.filter(pk=run_input.pk).update(frozen=frozen, holds_passwords=False)
