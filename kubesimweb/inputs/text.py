"""Several files as one text that may be stored or shown. Secrets are always left out."""

import re
from collections.abc import Sequence
from contextlib import suppress

from kubesimweb.inputs.reading import documents, load, redact
from simulation import InvalidInput, Source
from simulation.loading import dump, scenario_documents

_BLOCK_MANIFEST = re.compile(r"^kind:", re.MULTILINE)
_LIST_OR_OLD = re.compile(r"""^(items:|apiVersion: *["']?v1beta1)""", re.MULTILINE)


def as_one_text(sources: Sequence[Source]) -> str:
    """Valid files as they were written, if they mean the same end to end.

    Otherwise, as when one of them is a CSV trace, the manifests that they stand for.
    """
    joined = _joined([redact(source) for source in sources])
    if len(sources) == 1:
        return joined
    meant = documents(sources)
    with suppress(InvalidInput):
        if documents([Source("manifests", joined.encode())]) == meant:
            return joined
    return dump(meant)


def as_editable_text(sources: Sequence[Source]) -> str:
    """YAML with a document per object, for a form to edit. What is invalid stays as written."""
    texts = [redact(source) for source in sources]
    if not all(_BLOCK_MANIFEST.search(text) and not _LIST_OR_OLD.search(text) for text in texts):
        with suppress(InvalidInput):
            return dump(documents(sources))
    return _joined(texts)


def as_folded_text(sources: Sequence[Source]) -> str:
    """YAML in which alike nodes have become pools."""
    return dump(scenario_documents(load(sources, partial=True, fold_nodes=True)))


def _joined(texts: Sequence[str]) -> str:
    if len(texts) == 1:
        return texts[0]
    return "---\n".join(text.removeprefix("---\n").rstrip("\n") + "\n" for text in texts)
