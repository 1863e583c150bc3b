"""Each drain and rollout: how long it took, and what blocked it on the way."""

from collections import Counter, defaultdict

from simulation.journal import RowKind
from simulation.journal.kinds import OPERATION_FAILED
from simulation.model.summary import Blocker, Operation, OperationState
from simulation.model.times import SECOND_MS
from simulation.results.index.journal import Journal

_OUTCOMES: dict[int, OperationState] = {0: "cancelled", 1: "finished", OPERATION_FAILED: "failed"}


def operations(journal: Journal) -> list[Operation] | None:
    """In the order in which they started. `None` if the journal is too old to have them."""
    if not journal.run.get("has_operations"):
        return None
    later_rows: defaultdict[int, list[int]] = defaultdict(list)
    for row in journal.rows(RowKind.OPERATION_BLOCKED, RowKind.OPERATION_ENDED).tolist():
        later_rows[int(journal.subject[row])].append(row)
    started = journal.rows(RowKind.OPERATION_STARTED).tolist()
    return [_operation(journal, row, later_rows[number]) for number, row in enumerate(started)]


def _operation(journal: Journal, start_row: int, rows: list[int]) -> Operation:
    times_ms = [*journal.at[rows].tolist(), journal.end_ms]
    state: OperationState = "running"
    blocked_ms = 0
    first_cases: dict[tuple[str, str], Blocker] = {}
    causes_ms: Counter[tuple[str, str]] = Counter()
    has_failed = bool(rows) and _is_failure(journal, rows[-1])
    last_row = rows[-1 - has_failed] if rows else None
    for row, from_ms, to_ms in zip(rows, times_ms, times_ms[1:], strict=False):
        if journal.kind[row] == RowKind.OPERATION_ENDED:
            state = _OUTCOMES[int(journal.a[row])]
            break
        blockers = journal.values[journal.a[row]]
        state = "blocked" if blockers else "running"
        if blockers and (to_ms > from_ms or row == last_row):
            blocked_ms += to_ms - from_ms
            for each in blockers:
                first_cases.setdefault((each["reason"], each["object"]), each)
                causes_ms[each["reason"], each["object"]] += to_ms - from_ms
    started = journal.values[journal.a[start_row]]
    return {
        "kind": started["kind"],
        "target": started["target"],
        "state": state,
        "started_seconds": int(journal.at[start_row]) / SECOND_MS,
        "ended_seconds": times_ms[-2] / SECOND_MS if state == "finished" else None,
        "blocked_seconds": blocked_ms / SECOND_MS,
        "blocked_by": [
            {**first_cases[cause], "seconds": ms / SECOND_MS}
            for cause, ms in causes_ms.most_common()
        ],
    }


def _is_failure(journal: Journal, row: int) -> bool:
    return bool(journal.kind[row] == RowKind.OPERATION_ENDED and journal.a[row] == OPERATION_FAILED)
