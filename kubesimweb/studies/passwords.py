"""Comparisons that release 0.1.0 stored list the passwords in which their inputs differ."""

import orjson

from kubesimweb.common.placeholders import keyed
from kubesimweb.studies.models import Study
from simulation.loading.redaction.manifests import Use, may_hold_passwords, redacted
from simulation.studies.differences import InputDifference


def redacted_differences(study: Study) -> list[InputDifference]:
    rows: list[InputDifference] = study.differences
    if not (rows and study.inputs.filter(input__holds_passwords=True).exists()):
        return rows
    hidden = [
        row | {"values": redacted(row["values"], Use.UNREAD)}
        if may_hold_passwords(row["field"])
        else row
        for row in rows
    ]
    return list(orjson.loads(keyed(orjson.dumps(hidden))))


def scrub_study(study: Study) -> None:
    """Call it before its inputs are scrubbed."""
    Study.objects.filter(pk=study.pk).update(differences=redacted_differences(study))
