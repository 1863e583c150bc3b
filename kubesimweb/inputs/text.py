"""Several files as one text that may be stored or shown. Secrets are always left out."""

import re
from collections.abc import Sequence
from contextlib import suppress

from django.conf import settings

from kubesimweb.common.placeholders import keyed
from kubesimweb.inputs.reading import documents, load, redact
from simulation import InvalidInput, Source
from simulation.loading import dump, scenario_documents
from simulation.loading.archive import as_one_file
from simulation.loading.redaction.saved_text import Redaction, redact_credentials
from simulation.loading.redaction.secrets import bodies

_MOST_REDACTIONS = 500
_BLOCK_MANIFEST = re.compile(r"^kind:", re.MULTILINE)
_LIST_OR_OLD = re.compile(r"""^(items:|apiVersion: *["']?v1beta1)""", re.MULTILINE)


def text_to_store(sources: Sequence[Source]) -> tuple[str, list[Redaction]]:
    """Valid files as one text, less their credentials, and which values those were."""
    text, redactions = redact_credentials(_as_one_text(sources), settings.KUBESIM_LIMITS)
    return keyed(text.encode()).decode(), redactions[:_MOST_REDACTIONS]


def as_a_run_keeps(source: Source) -> bytes:
    """What a viewer may see of a saved text."""
    return keyed(as_one_file(documents([source])).encode())


def _as_one_text(sources: Sequence[Source]) -> str:
    """The files as they were written, if they mean the same end to end, and otherwise as YAML."""
    texts = [redact(source) for source in sources]
    if len(texts) == 1:
        return texts[0]
    with suppress(InvalidInput):
        if documents([Source("manifests", _joined(texts).encode())]) == documents(sources):
            return _joined(texts)
    return _joined([_as_yaml(text) for text in texts])


def _as_yaml(text: str) -> str:
    """A document for each object. Only JSON, Lists, traces and old formats are written anew."""
    if _BLOCK_MANIFEST.search(text) and not _LIST_OR_OLD.search(text):
        return text
    with suppress(InvalidInput):
        objects = list(bodies(text.encode(), settings.KUBESIM_LIMITS))
        if all(each.get("apiVersion", "v1beta1") != "v1beta1" for each in objects):
            return dump(objects)
    return dump(documents([Source("manifests", text.encode())]))


def as_editable_text(sources: Sequence[Source]) -> str:
    """YAML with a document per object, for a form to edit. What is invalid stays as written."""
    texts = [redact(source) for source in sources]
    with suppress(InvalidInput):
        texts = [_as_yaml(text) for text in texts]
    return _joined(texts)


def as_folded_text(sources: Sequence[Source]) -> str:
    """YAML in which alike nodes have become pools."""
    return dump(scenario_documents(load(sources, partial=True, fold_nodes=True)))


def _joined(texts: Sequence[str]) -> str:
    if len(texts) == 1:
        return texts[0]
    return "---\n".join(text.removeprefix("---\n").rstrip("\n") + "\n" for text in texts)
