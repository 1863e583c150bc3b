"""How each pod ended: succeeded, failed, OOM-killed, preempted, evicted or deleted."""

from typing import get_args

import numpy as np

from simulation.journal import NONE, Cause
from simulation.results.index import Index, cached_per_index
from simulation.results.index.arrays import Ints
from simulation.results.index.pods import EVICTIONS
from simulation.results.views.words import Outcome

OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
SUCCEEDED, FAILED, OOM_KILLED, PREEMPTED, EVICTED, DELETED = range(len(OUTCOMES))
BAD_OUTCOMES = (FAILED, OOM_KILLED, PREEMPTED, EVICTED)


@cached_per_index
def outcomes(index: Index) -> Ints:
    """Each pod's place in OUTCOMES from its `ending` on, or NONE if it has had none."""
    journal, pods = index.journal, index.pods
    kills = index.containers.oom_rows
    killed = journal.subject[kills]
    out_of_memory = np.zeros(pods.count, np.bool_)
    out_of_memory[killed[journal.at[kills] == journal.ms(pods.finished[killed])]] = True
    rules = {
        NONE: pods.ending == journal.never,
        PREEMPTED: pods.cause == Cause.PREEMPTED,
        EVICTED: np.isin(pods.cause, EVICTIONS),
        DELETED: pods.deleted < pods.finished,
        SUCCEEDED: pods.exit_code == 0,
        OOM_KILLED: out_of_memory,
    }
    return np.select(list(rules.values()), list(rules), FAILED)
