"""Comparisons that release 0.1.0 stored show the passwords in which their inputs differ."""

import re
from typing import Any

import orjson

from kubesimweb.common.bodies import NAME_LENGTH
from kubesimweb.common.placeholders import keyed
from kubesimweb.runs.models import Run
from kubesimweb.runs.recipes import frozen_bytes
from kubesimweb.studies.lifecycle import without_arguments
from kubesimweb.studies.models import Study
from simulation.loading import thaw
from simulation.loading.redaction.manifests import Use, may_hold_passwords, redacted
from simulation.studies.compare.parameters import label_of, may_be_password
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
    """Call it once the study has ended, and before its inputs are scrubbed."""
    changes = {
        "differences": redacted_differences(study),
        "request": without_arguments(study.request),
    }
    if labels := _new_labels(study):
        for field in ("question", "answer", "sentence", "message"):
            changes[field] = _relabelled(getattr(study, field), labels)
        for row in study.trials.all():
            trial = _relabelled(row.trial, labels)
            # A run's name may have been cut in the middle of a value.
            before, after = (
                f"{t['name']} ({study.name})"[:NAME_LENGTH] for t in (row.trial, trial)
            )
            for pk, name in Run.objects.filter(name__startswith=before).values_list("pk", "name"):
                renamed = name.replace(before, after)[:NAME_LENGTH]
                Run.objects.filter(pk=pk).update(name=renamed)
            study.trials.filter(pk=row.pk).update(trial=trial)
    Study.objects.filter(pk=study.pk).update(**changes)


def _new_labels(study: Study) -> dict[str, str]:
    """For each varied value that its runs would not keep today, what it would be called."""
    labels: dict[str, str] = {}
    varied = study.request.get("arguments", {}).get("vary") or {}
    variants = study.question["variants"] if varied and study.question else []
    for parameter in varied:
        by_value = {variant["choices"][parameter]: variant["input"] for variant in variants}
        for number, (value, place) in enumerate(by_value.items(), start=1):
            if value and may_be_password(parameter, value):
                scenario = thaw(frozen_bytes(study.inputs.get(number=place).input))
                labels[value] = label_of(scenario, parameter, value, number)
    return {old: new for old, new in labels.items() if old != new}


def _relabelled(value: Any, labels: dict[str, str], key: str = "") -> Any:
    """A label stands alone among a variant's choices, and after `=` in names and sentences."""
    if isinstance(value, dict):
        if key == "choices":
            return {
                axis: labels.get(label, label) if may_be_password(axis, label) else label
                for axis, label in value.items()
            }
        return {name: _relabelled(each, labels, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_relabelled(each, labels) for each in value]
    if not isinstance(value, str):
        return value
    longest_first = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    return re.sub(rf"(?<==)(?:{longest_first})(?!\w)", lambda old: labels[old[0]], value)
