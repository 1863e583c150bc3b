"""Follows what a journal says of the run as a whole: its operations, its nodes and its caveats."""

from collections.abc import Iterable
from typing import Any

from simulation.journal import NONE, RowKind, Values
from simulation.journal.kinds import OPERATION_FAILED
from simulation.model.times import SECOND_MS
from simulation.results.figures.caveats import CAVEAT_ROWS, Remark
from simulation.studies.rehearsal.outcome import (
    Bill,
    FailedJob,
    HeldJob,
    OperationOutcome,
    StuckObject,
    Unserved,
)

_ENDINGS: dict[int, Any] = {0: "cancelled", 1: "finished", OPERATION_FAILED: "failed"}


class Records:
    def __init__(self, values: Values) -> None:
        self._values = values
        self._has_begun = False
        self._stuck: dict[tuple[str, int], StuckObject] = {}
        self._operations: dict[int, tuple[int, OperationOutcome]] = {}
        self._prices: dict[int, float | None] = {}
        self._total_price = 0.0
        self._unpriced = 0
        self.remarks: list[Remark] = []
        self.failed_jobs: list[FailedJob] = []
        self.preempted_jobs: list[str] = []
        self._held: dict[int, int] = {}
        # For each load: the millicores unserved now, since when, and their integral until then.
        self._unserved: dict[int, tuple[int, int, int]] = {}

    def begin(self) -> None:
        self._has_begun = True
        self._operations = {
            number: each
            for number, each in self._operations.items()
            if each[1]["state"] not in ("finished", "cancelled")
        }

    def read(self, rows: Iterable[list[int]]) -> None:
        values = self._values
        for at_ms, kind, subject, _, a, b in rows:
            if kind in CAVEAT_ROWS:
                self.remarks.append(Remark(kind, values[a], None if b == NONE else values[b]))
            elif kind == RowKind.NODE_PUT:
                self._remove_node(subject)
                price = self._prices[subject] = values[a]["price_per_hour"]
                self._total_price += price or 0
                self._unpriced += price is None
            elif kind == RowKind.NODE_REMOVED:
                self._remove_node(subject)
            elif kind == RowKind.EVENT and self._has_begun and _is_job_failure(values[a]):
                key, reason, message = values[subject], values[a]["reason"], values[a]["message"]
                self.failed_jobs.append(FailedJob(object=key, reason=reason, message=message))
            elif RowKind.JOB_QUEUED <= kind <= RowKind.JOB_DEQUEUED:
                self._read_queue_row(kind, subject, a, b)
            elif kind == RowKind.UNSERVED:
                amount, since_ms, total = self._unserved.get(subject, (0, 0, 0))
                self._unserved[subject] = a, at_ms, total + amount * (at_ms - since_ms)
            elif kind == RowKind.STUCK:
                self._set_stuck((values[subject], b), None if a == NONE else values[a])
            elif kind == RowKind.OBJECT_DELETED and self._stuck:
                self._stuck = {
                    k: each for k, each in self._stuck.items() if k[0] != values[subject]
                }
            elif RowKind.OPERATION_STARTED <= kind <= RowKind.OPERATION_ENDED:
                self._read_operation(at_ms, kind, subject, a)

    def _read_queue_row(self, kind: int, job: int, a: int, b: int) -> None:
        self._held.pop(job, None)
        if kind == RowKind.JOB_QUEUED:
            self._held[job] = a
        elif kind == RowKind.JOB_EVICTED and b != NONE and self._has_begun:
            self.preempted_jobs.append(self._values[job])

    def held_jobs(self) -> list[HeldJob]:
        held = ((self._values[job], self._values[why]) for job, why in self._held.items())
        return [
            {"object": key, "queue": why["local_queue"], "message": why.get("message") or ""}
            for key, why in held
        ]

    def _remove_node(self, node: int) -> None:
        if node in self._prices:
            price = self._prices.pop(node)
            self._total_price -= price or 0
            self._unpriced -= price is None

    def _set_stuck(self, what: tuple[str, int], why: Any) -> None:
        earlier = self._stuck.pop(what, None)
        if why is not None:
            is_old = earlier and not earlier["is_new"] and earlier["reason"] == why["reason"]
            is_new = self._has_begun and not is_old
            self._stuck[what] = StuckObject(
                object=what[0], reason=why["reason"], message=why["message"], is_new=is_new
            )

    def _read_operation(self, at_ms: int, kind: int, number: int, a: int) -> None:
        if kind == RowKind.OPERATION_STARTED:
            started = self._values[a]
            self._operations[number] = (
                at_ms,
                {
                    "kind": started["kind"],
                    "target": started["target"],
                    "state": "running",
                    "seconds": 0,
                    "blocked_by": [],
                    "is_new": self._has_begun,
                },
            )
            return
        start_ms, operation = self._operations[number]
        if kind == RowKind.OPERATION_BLOCKED:
            operation["blocked_by"] = self._values[a]
            operation["state"] = "blocked" if operation["blocked_by"] else "running"
        else:
            operation["state"] = _ENDINGS[a]
            operation["seconds"] = (at_ms - start_ms) / SECOND_MS
            if a != OPERATION_FAILED:
                operation["blocked_by"] = []

    def bill(self) -> Bill:
        cost = None if self._unpriced else round(self._total_price, 6)
        return {"nodes": len(self._prices), "cost_per_hour": cost}

    def unserved(self, now_ms: int) -> dict[str, Unserved]:
        return {
            self._values[key]: {
                "millicores": amount,
                "cpu_seconds": (total + amount * (now_ms - since_ms)) / (1000 * SECOND_MS),
            }
            for key, (amount, since_ms, total) in self._unserved.items()
        }

    def stuck(self) -> list[StuckObject]:
        return list(self._stuck.values())

    def operations(self, now_ms: int) -> list[OperationOutcome]:
        return [
            each | {"seconds": (now_ms - start_ms) / SECOND_MS}
            if each["state"] in ("running", "blocked")
            else each
            for start_ms, each in self._operations.values()
        ]


def _is_job_failure(event: Any) -> bool:
    is_warning = event["source"] == "job-controller" and event["type"] == "Warning"
    return bool(is_warning and event["reason"] != "FailedCreate")
